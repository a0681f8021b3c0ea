/** The backstory of code, and the ways from there to its sources. */

import * as vscode from "vscode";
import { showDiff } from "../pages/commits";
import { showPage } from "../pages/tabs";
import type { Server } from "../server/server";
import { say } from "../ui/messages";
import { activeFileEditor, openFile } from "../ui/places";
import type { Handler, Target } from "./register";

export const whyCommands: Record<string, Handler> = {
  why,
  explain,
  openCode,
  diff: showDiff,
  source: (server, { id, uri }) => id && showPage(server, { page: "source", id, uri }),
  history: (server) => showPage(server, { page: "history" }),
  reviewGathered: (server) => showPage(server, { page: "gathered" }),
  sourceControl: () => vscode.commands.executeCommand("workbench.view.scm"),
  copy: (_server, { text }) => vscode.env.clipboard.writeText(text ?? "").then(() => say("✓ Copied")),
};

/** A hover's link can be about other lines than the cursor's. */
async function why(_server: Server, { uri, range }: Target): Promise<void> {
  const editor = activeFileEditor();
  if (editor && range && editor.document.uri.toString() === uri) {
    const { start, end } = range;
    editor.selection = new vscode.Selection(start.line, start.character, end.line, end.character);
  }
  await vscode.commands.executeCommand("backstory.why.focus", { preserveFocus: true });
}

async function explain(server: Server, target: Target): Promise<void> {
  await openCode(server, target);
  await why(server, {});
}

async function openCode(server: Server, { path, line, uri }: Target): Promise<void> {
  if (!path) return;
  const root = await server.rootOf(uri);
  if (root && path.endsWith("/")) {
    await vscode.commands.executeCommand("revealInExplorer", vscode.Uri.joinPath(root, path));
    return;
  }
  await openFile(root, { path, line: line ?? 1 }).catch((cause: unknown) => {
    throw new Error(`${path} cannot be opened. It may be deleted, or on another branch.`, { cause });
  });
}
