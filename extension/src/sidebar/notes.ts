/** The rows of the Notes view. */

import path from "node:path";
import * as vscode from "vscode";
import type { Note } from "../protocol";
import type { Server } from "../server/server";
import { activeFileEditor } from "../ui/places";
import { about, count, dayAndTime, dotted, gist, iconOf, isGathered, kindName, linesOf } from "../ui/words";
import { capped, opens, type Node } from "./tree";

const MOST_LOADED = 1000;
/** With more notes on code than this, only the files that matter now are unfolded. */
const FEW = 12;

const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
const firstLine = (note: Note) => note.anchor?.start_line ?? 0;
const isChanged = (note: Note) => note.anchor?.state === "changed";

/** A note's box takes the focus without being a file. */
let lastFile: vscode.Uri | undefined;

export async function loadNotes(server: Server): Promise<Node[]> {
  const root = server.root;
  if (!root) return [];
  lastFile = activeFileEditor()?.document.uri ?? lastFile;
  const [anchored, candidates, newest] = await Promise.all([
    server.call("notes", { file: root.fsPath }),
    server.status?.promote_queue ? server.call("checkpoint", {}) : [],
    server.call("notes", { limit: MOST_LOADED }),
  ]);
  const gone = anchored.filter(({ anchor }) => anchor?.state === "gone");
  const loose = newest.filter((note) => !note.anchor && !isGathered(note));
  const node = (note: Note) => noteNode(note, server);
  return [
    ...fileNodes(server, root, anchored),
    ...group("Code gone", "debug-disconnect", gone, node),
    ...group(
      "Project",
      "repo",
      loose.filter(({ scope }) => scope === "project"),
      node,
    ),
    ...group(
      "All projects",
      "globe",
      loose.filter(({ scope }) => scope === "global"),
      node,
    ),
    ...group("To promote", "arrow-up", candidates, ({ note, target }) => ({
      ...node(note),
      description: `→ ${target}`,
      contextValue: "note candidate",
    })),
  ];
}

/** The file in view comes first, then those with changed code. Each counts what its gutter shows. */
function fileNodes(server: Server, root: vscode.Uri, anchored: Note[]): Node[] {
  const byFile = new Map<string, Note[]>();
  for (const note of anchored.toSorted((a, b) => firstLine(a) - firstLine(b))) {
    const { anchor } = note;
    if (anchor && anchor.state !== "gone")
      byFile.set(anchor.path, [...(byFile.get(anchor.path) ?? []), note]);
  }
  const isInView = (file: string) => lastFile?.path.endsWith(`/${file}`) ?? false;
  const urgency = ([file, notes]: [string, Note[]]) => (isInView(file) ? 2 : Number(notes.some(isChanged)));
  const files = [...byFile].sort((a, b) => urgency(b) - urgency(a) || a[0].localeCompare(b[0]));
  return capped(files, ([file, notes]) => {
    const changed = notes.filter(isChanged).length;
    const folder = path.posix.dirname(file);
    const isOpen = anchored.length <= FEW || urgency([file, notes]) > 0;
    return {
      // A new id lets the row unfold when its file comes into view.
      id: `file ${file} ${String(isOpen)}`,
      label: path.posix.basename(file),
      description: dotted(
        count(notes.length, "note"),
        changed > 0 && `${changed} changed`,
        folder !== "." && folder,
      ),
      tooltip: file,
      resourceUri: vscode.Uri.joinPath(root, file),
      iconPath: vscode.ThemeIcon.File,
      collapsibleState: isOpen ? Expanded : Collapsed,
      children: capped(notes, (note) => ({
        ...noteNode(note, server),
        description: dotted(note.anchor && linesOf(note.anchor), isChanged(note) && "code changed"),
      })),
    };
  });
}

function group<Item>(label: string, icon: string, items: Item[], nodeOf: (item: Item) => Node): Node[] {
  if (items.length === 0) return [];
  const description = String(items.length);
  // VS Code indents the rows under a group fully only if it has an icon, as files do.
  const iconPath = new vscode.ThemeIcon(icon);
  const children = capped(items, nodeOf);
  return [{ id: label, label, description, iconPath, collapsibleState: Expanded, children }];
}

export function noteNode(note: Note, server: Server): Node {
  const target = { id: note.id };
  const isStale = note.anchor && note.anchor.state !== "fresh";
  return {
    target,
    label: gist(note.text),
    description: about(note),
    loadTooltip: () => tooltipOf(server, note),
    iconPath: new vscode.ThemeIcon(
      iconOf(note),
      isStale ? new vscode.ThemeColor("list.warningForeground") : undefined,
    ),
    // The manifest's menus match on these words.
    contextValue: ["note", note.kind, note.anchor?.state, isGathered(note) ? "gathered" : "own"].join(" "),
    command: opens("open", target),
  };
}

async function tooltipOf(server: Server, note: Note): Promise<vscode.MarkdownString> {
  const facts = dotted(about(note) || kindName(note.kind), dayAndTime(note.created));
  const { markdown } = await server.call("render", { text: note.text });
  return new vscode.MarkdownString(`${markdown}\n\n---\n\n`).appendText(facts);
}
