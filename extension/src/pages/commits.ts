/** A commit's change to one file, in the editor's own diff. */

import * as vscode from "vscode";
import type { Target } from "../commands/register";
import type { Server } from "../server/server";

const SCHEME = "backstory-commit";

/** VS Code restores the tabs of a file system, and not those of a content provider. */
export function provideCommittedFiles(server: Server): vscode.Disposable {
  const refuse = (uri: vscode.Uri) => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  const files: vscode.FileSystemProvider = {
    readFile: async ({ path, query }) => {
      const fields = JSON.parse(query) as { id: string; uri?: string; before: boolean };
      return Buffer.from((await server.call("committed_file", { ...fields, path: path.slice(1) })).text);
    },
    stat: () => ({ type: vscode.FileType.File, ctime: 0, mtime: 0, size: 0 }),
    onDidChangeFile: new vscode.EventEmitter<vscode.FileChangeEvent[]>().event,
    watch: () => vscode.Disposable.from(),
    readDirectory: () => [],
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
  return vscode.workspace.registerFileSystemProvider(SCHEME, files, {
    isReadonly: true,
    isCaseSensitive: true,
  });
}

export async function showDiff(
  server: Server,
  { id, path, uri = server.root?.toString() }: Target,
): Promise<void> {
  if (!id || !path) return;
  // Asked first, a commit that this clone lacks is an error in plain words.
  await server.call("committed_file", { id, path, uri });
  const side = (before: boolean) =>
    vscode.Uri.from({ scheme: SCHEME, path: `/${path}`, query: JSON.stringify({ id, uri, before }) });
  const title = `${path.replace(/.*\//, "")} (before ↔ after the commit)`;
  await vscode.commands.executeCommand("vscode.diff", side(true), side(false), title);
}
