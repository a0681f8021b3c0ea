/** Between the server's paths and lines and the editor's documents and ranges. */

import { realpath } from "node:fs/promises";
import path from "node:path";
import * as vscode from "vscode";
import type { Range } from "vscode-languageclient";

export const NOT_IN_NOTEBOOKS = "A notebook's cells cannot take notes";

export function activeFileEditor(): vscode.TextEditor | undefined {
  const editor = vscode.window.activeTextEditor;
  return editor?.document.uri.scheme === "file" ? editor : undefined;
}

export function plainRange({ start, end }: vscode.Range): Range {
  return {
    start: { line: start.line, character: start.character },
    end: { line: end.line, character: end.character },
  };
}

/** `line` counts from 1. */
export async function openFile(
  root: vscode.Uri | undefined,
  place: { path: string; line: number; character?: number },
  options: vscode.TextDocumentShowOptions = {},
): Promise<vscode.TextEditor | undefined> {
  if (!root) return undefined;
  const cursor = new vscode.Position(place.line - 1, place.character ?? 0);
  const selection = new vscode.Range(cursor, cursor);
  const uri = await spelledAsInWorkspace(path.join(root.fsPath, place.path));
  return vscode.window.showTextDocument(uri, { ...options, selection });
}

/** The server resolves symbolic links, and its spelling would open the file in a second tab. */
async function spelledAsInWorkspace(file: string): Promise<vscode.Uri> {
  for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
    const inside = path.relative(await realpath(uri.fsPath).catch(() => uri.fsPath), file);
    if (!inside.startsWith("..") && !path.isAbsolute(inside))
      return vscode.Uri.file(path.join(uri.fsPath, inside));
  }
  return vscode.Uri.file(file);
}
