/** The page that `backstory report` writes, in an editor tab. It brings its own content security policy. */

import * as vscode from "vscode";
import { runCommand, type Target } from "../commands/register";
import type { Server } from "../server/server";
import { newPanel } from "./panels";

const TYPE = "backstory.timeline";
let open: { panel: vscode.WebviewPanel; uri: string | undefined } | undefined;

export async function showTimeline(server: Server, { uri = server.root?.toString() }: Target): Promise<void> {
  const { html } = await server.call("report", { uri });
  const panel = open?.panel ?? newPanel(TYPE, "Timeline", { retainContextWhenHidden: true });
  panel.iconPath = vscode.Uri.joinPath(server.extension.extensionUri, "media", "icon.png");
  fill(panel, uri, html);
  panel.reveal();
}

export function restoreTimeline(server: Server): vscode.Disposable {
  return vscode.window.registerWebviewPanelSerializer(TYPE, {
    deserializeWebviewPanel: async (panel, state: { uri?: string } | undefined) => {
      const page = await server.call("report", { uri: state?.uri }).catch(() => undefined);
      if (page && !open) fill(panel, state?.uri, page.html);
      else panel.dispose();
    },
  });
}

function fill(panel: vscode.WebviewPanel, uri: string | undefined, html: string): void {
  if (!open) {
    panel.onDidDispose(() => (open = undefined));
    panel.webview.onDidReceiveMessage(({ path, line }: Target) =>
      runCommand("openCode", { path, line, uri: open?.uri }),
    );
  }
  open = { panel, uri };
  panel.webview.options = { enableScripts: true, localResourceRoots: [] };
  panel.webview.html = html;
}
