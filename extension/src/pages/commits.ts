/** A commit's change to one file, in the editor's own diff. */

import * as vscode from "vscode";
import type { Target } from "../commands/register";
import type { Server } from "../server/server";

const SCHEME = "backstory-commit";

export function provideCommittedFiles(server: Server): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: async ({ path, query }) => {
      const fields = JSON.parse(query) as { id: string; uri?: string; before: boolean };
      return (await server.call("committed_file", { ...fields, path: path.slice(1) })).text;
    },
  });
}

export async function showDiff(server: Server, { id, path, uri }: Target): Promise<void> {
  if (!id || !path) return;
  // Asked first, a commit that this clone lacks is an error in plain words.
  await server.call("committed_file", { id, path, uri });
  const side = (before: boolean) =>
    vscode.Uri.from({ scheme: SCHEME, path: `/${path}`, query: JSON.stringify({ id, uri, before }) });
  const title = `${path.replace(/.*\//, "")} (before ↔ after the commit)`;
  await vscode.commands.executeCommand("vscode.diff", side(true), side(false), title);
}
