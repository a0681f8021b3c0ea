/** Live pages in editor tabs. They follow the memory, and come back with the window. */

import * as vscode from "vscode";
import { debounce } from "../debounce";
import type { View } from "../protocol";
import type { Server } from "../server/server";
import { newPanel } from "../ui/panels";
import { Page } from "./page";

const TYPE = "backstory.page";
const REFRESH_MILLISECONDS = 30_000;

/** It holds all that is needed to load a page again. */
type Address = { uri?: string } & (
  | { page: "where" | "outline" | "gathered" | "history" | "delivered" | "review" }
  | { page: "standup"; period?: string }
  | { page: "chapter" | "source"; id: string }
);

interface Tab {
  address: Address;
  panel: vscode.WebviewPanel;
  page: Page;
}

const tabs = new Map<string, Tab>();
/** Chapters share one tab, and sources another, as files do in a preview. */
const keyOf = ({ page, uri }: Address) => `${page} ${uri ?? ""}`;

export function keepTabsLive(server: Server): vscode.Disposable[] {
  const refresh = debounce(300, () => {
    if (server.state !== "running") return;
    for (const { address, page } of tabs.values()) if (address.page !== "history") void page.refresh();
  });
  const timer = setInterval(() => vscode.window.state.active && refresh(), REFRESH_MILLISECONDS);
  return [
    new vscode.Disposable(() => clearInterval(timer)),
    server.onChange(refresh),
    vscode.workspace.onDidSaveTextDocument(refresh),
    vscode.window.onDidChangeWindowState(({ focused }) => focused && refresh()),
    vscode.window.registerWebviewPanelSerializer(TYPE, {
      deserializeWebviewPanel: (panel, address: Address | undefined) => {
        // The tab that was clicked stays, and one that shows another chapter or source makes way.
        (address ? tabs.get(keyOf(address))?.panel : panel)?.dispose();
        if (address) fill(server, panel, address);
        return Promise.resolve();
      },
    }),
  ];
}

export async function showPage(server: Server, wanted: Address): Promise<void> {
  const address = { ...wanted, uri: wanted.uri ?? server.root?.toString() };
  // What cannot be shown is an error, not an empty tab.
  const { title } = await viewAt(server, address);
  const open = tabs.get(keyOf(address));
  if (open) {
    open.address = address;
    open.panel.reveal();
    await open.page.refresh();
  } else {
    // Another project's tab can have the same title.
    const isShared = [...tabs.values()].some(({ panel }) => panel.title === title);
    const panel = newPanel(TYPE, title, { enableFindWidget: true }, !isShared);
    fill(server, panel, address);
  }
}

function fill(server: Server, panel: vscode.WebviewPanel, address: Address): void {
  const load = async () => {
    const state = tab.address;
    const { title, html } = await viewAt(server, state);
    if (tabs.get(keyOf(state)) === tab) panel.title = title;
    return { html, state, uri: state.uri };
  };
  const tab: Tab = { address, panel, page: new Page(panel, server, load) };
  tabs.set(keyOf(address), tab);
  panel.iconPath = vscode.Uri.joinPath(server.extension.extensionUri, "media", "icon.png");
  panel.onDidDispose(() => tabs.delete(keyOf(address)));
}

function viewAt(server: Server, { page, ...fields }: Address): Promise<View> {
  return server.call(`view.${page}`, fields);
}
