/** A mark in the gutter where a note starts; amber where the code changed since the note was confirmed. */

import * as vscode from "vscode";
import { debounce } from "../debounce";
import type { Server } from "../server/server";

const marksChanged = new vscode.EventEmitter<void>();
/** Lists follow this, so that they never disagree with the gutter. */
export const onMarksChanged = marksChanged.event;

export function markNotedLines(server: Server, media: vscode.Uri): vscode.Disposable[] {
  const marks = (["fresh", "changed"] as const).map((state) => ({
    state,
    decoration: vscode.window.createTextEditorDecorationType({
      gutterIconPath: vscode.Uri.joinPath(media, `gutter-${state}.svg`),
      gutterIconSize: "contain",
    }),
  }));

  const shown = new WeakMap<vscode.TextDocument, string>();
  const mark = async (editor: vscode.TextEditor) => {
    const { uri, version } = editor.document;
    const found = await server.call("notes", { uri: uri.toString(), file: uri.fsPath });
    if (editor.document.version !== version) return;
    const places = JSON.stringify(found.map(({ id, anchor }) => [id, anchor]));
    if (places !== (shown.get(editor.document) ?? "[]")) marksChanged.fire();
    shown.set(editor.document, places);
    const notes = vscode.workspace.getConfiguration("backstory.editor").get<boolean>("gutter") ? found : [];
    for (const { state, decoration } of marks) {
      // Only the first line: an icon on every line would leave no room to set breakpoints.
      const lines = notes.flatMap(({ anchor }) => (anchor?.state === state ? [anchor.start_line - 1] : []));
      editor.setDecorations(
        decoration,
        lines.map((line) => new vscode.Range(line, 0, line, 0)),
      );
    }
  };
  const refresh = debounce(400, () => {
    for (const editor of vscode.window.visibleTextEditors) {
      if (editor.document.uri.scheme !== "file" || server.state !== "running") continue;
      mark(editor).catch((error: unknown) => server.log.debug(String(error)));
    }
  });

  return [
    ...marks.map(({ decoration }) => decoration),
    server.onChange(refresh),
    vscode.window.onDidChangeVisibleTextEditors(refresh),
    vscode.workspace.onDidChangeConfiguration(refresh),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document.uri.scheme === "file") refresh();
    }),
  ];
}

/** Shows which lines a note is about, until the cursor moves. Lines count from 1. */
export function highlight(editor: vscode.TextEditor, first: number, last: number): void {
  const backgroundColor = new vscode.ThemeColor("editor.findMatchHighlightBackground");
  const decoration = vscode.window.createTextEditorDecorationType({ isWholeLine: true, backgroundColor });
  const lines = new vscode.Range(first - 1, 0, last - 1, 0);
  editor.setDecorations(decoration, [lines]);
  editor.revealRange(lines, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  const listener = vscode.window.onDidChangeTextEditorSelection(({ textEditor, selections }) => {
    if (textEditor === editor && selections[0]?.active.isEqual(lines.start)) return;
    decoration.dispose();
    listener.dispose();
  });
}
