/** Tells the server what LSP does not: the active editor, other tools' diagnostics and debug sessions. */

import * as vscode from "vscode";
import { debounce } from "../debounce";
import type { Server } from "../server/server";
import { activeFileEditor, plainRange } from "../ui/places";

export function forwardEditor(server: Server): vscode.Disposable[] {
  const sendFocus = () => {
    const editor = activeFileEditor();
    if (!editor) return;
    const { line, character } = editor.selection.active;
    server.notify("focus", { uri: editor.document.uri.toString(), position: { line, character } });
  };
  return [
    // The server knows the extension by this message, so it is sent also when no file is open.
    server.onStart(() => (activeFileEditor() ? sendFocus() : server.notify("focus", { uri: "" }))),
    vscode.window.onDidChangeActiveTextEditor(sendFocus),
    vscode.window.onDidChangeTextEditorSelection(debounce(1500, sendFocus)),
    vscode.window.onDidChangeWindowState(({ focused, active }) => {
      if (focused && active) sendFocus();
    }),
    forwardDiagnostics(server),
    vscode.debug.onDidStartDebugSession((session) => sendDebug(server, "start", session)),
    vscode.debug.onDidTerminateDebugSession((session) => sendDebug(server, "end", session)),
  ];
}

function forwardDiagnostics(server: Server): vscode.Disposable {
  return vscode.languages.onDidChangeDiagnostics(({ uris }) => {
    for (const uri of uris.filter(({ scheme }) => scheme === "file")) {
      const diagnostics = vscode.languages.getDiagnostics(uri).map(plainDiagnostic);
      server.notify("diagnostics", { uri: uri.toString(), diagnostics });
    }
  });
}

function plainDiagnostic({ range, message, severity, source, code }: vscode.Diagnostic) {
  // LSP counts severities from 1, VS Code from 0.
  const plainCode = typeof code === "object" ? code.value : code;
  return { range: plainRange(range), message, severity: severity + 1, source, code: plainCode };
}

function sendDebug(server: Server, phase: "start" | "end", session: vscode.DebugSession): void {
  if (session.parentSession) return;
  server.notify("debug", { phase, name: session.name, uri: session.workspaceFolder?.uri.toString() });
}
