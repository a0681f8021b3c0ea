/** The Why view follows the cursor. While it is hidden it listens to nothing and asks for nothing. */

import * as vscode from "vscode";
import { debounce } from "../debounce";
import type { Server } from "../server/server";
import { activeFileEditor, plainRange } from "../ui/places";
import { Page, type Content } from "./page";

const REST_MILLISECONDS = 350;
const HINT = "Put the cursor on some code to see the notes, conversations and commits behind it.";

export function showWhy(server: Server): vscode.Disposable {
  return vscode.window.registerWebviewViewProvider("backstory.why", {
    resolveWebviewView: (view) => follow(server, view),
  });
}

function follow(server: Server, view: vscode.WebviewView): void {
  let last: { key: string; content: Content } | undefined;
  const load = async (): Promise<Content> => {
    const editor = activeFileEditor();
    // A diff or a commit that was opened from here leaves the view as it is.
    if (!editor) return last?.content ?? { problem: HINT };
    const { document, selection } = editor;
    const lines = selection.isSingleLine ? document.lineAt(selection.start).range : selection;
    const [uri, range] = [document.uri.toString(), plainRange(lines)];
    const key = JSON.stringify([uri, range, document.version, stamp(server)]);
    if (last?.key !== key)
      last = { key, content: { ...(await server.call("view.why", { uri, range })), uri } };
    return last.content;
  };
  const page = new Page(view, server, load);
  const soon = debounce(REST_MILLISECONDS, () => page.refresh());
  let listeners: vscode.Disposable | undefined;
  const listen = () => {
    listeners?.dispose();
    if (!view.visible) return;
    listeners = vscode.Disposable.from(
      vscode.window.onDidChangeActiveTextEditor(soon),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor: { document } }) => {
        // Typing moves the cursor too. The view waits for a longer rest then.
        if (document.uri.scheme === "file") (document.isDirty ? later : soon)();
      }),
      server.onChange(later),
    );
  };
  const later = debounce(3 * REST_MILLISECONDS, () => page.refresh());
  listen();
  view.onDidChangeVisibility(listen);
  view.onDidDispose(() => void listeners?.dispose());
}

/** It changes with the notes, the branch and each commit, which leads to a save. */
function stamp({ status }: Server): unknown {
  return [status?.revision, status?.branch, status?.last_save?.id];
}
