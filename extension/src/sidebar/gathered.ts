/** The rows of the Gathered view: what Backstory noted by itself, and from what. */

import * as vscode from "vscode";
import type { Server } from "../server/server";
import { gist } from "../ui/words";
import { noteNode } from "./notes";
import { capped, opens, type Node } from "./tree";

export async function loadGathered(server: Server): Promise<Node[]> {
  const [notes, origins] = await Promise.all([
    server.call("notes", { automatic: true }),
    server.call("origins", {}),
  ]);
  const originOf = new Map(origins.map((origin) => [origin.id, origin]));
  return capped(notes, (note) => {
    const origin = originOf.get(note.id);
    const node = { ...noteNode(note, server), description: origin && `from ${origin.words}` };
    if (!origin?.source) return node;
    const source = {
      label: gist(origin.words.replace(/^the \w+ /, "")),
      tooltip: `Open ${origin.words}`,
      iconPath: new vscode.ThemeIcon(
        origin.words.startsWith("the commit") ? "git-commit" : "comment-discussion",
      ),
      command: opens("source", { id: origin.source }),
    };
    const collapsibleState = vscode.TreeItemCollapsibleState.Expanded;
    return { ...node, description: undefined, collapsibleState, children: [source] };
  });
}
