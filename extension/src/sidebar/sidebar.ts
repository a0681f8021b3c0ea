/** The four views, and when they are loaded again. */

import * as vscode from "vscode";
import { contextIcon, contextSummary } from "../commands/contexts";
import { debounce } from "../debounce";
import type { Server } from "../server/server";
import { onMarksChanged } from "../ui/gutter";
import { count, dayAndTime, dotted, duration } from "../ui/words";
import { loadGathered } from "./gathered";
import { loadNotes, noteNode } from "./notes";
import { capped, opens, Tree, type Node } from "./tree";

export function showSidebar(server: Server): vscode.Disposable[] {
  const contexts = new Tree("contexts", server, loadContexts);
  const notes = new Tree("notes", server, loadNotes);
  const trees = [
    contexts,
    notes,
    new Tree("gathered", server, loadGathered),
    new Tree("chapters", server, loadChapters),
  ];
  const refreshNotes = debounce(200, () => notes.refresh());
  let loaded = "";
  const onChange = () => {
    const { state, status } = server;
    const [stale, queued] = [status?.stale_notes ?? 0, status?.promote_queue ?? 0];
    const tooltip = dotted(stale > 0 && count(stale, "stale note"), queued > 0 && `${queued} to promote`);
    notes.view.badge = { value: stale + queued, tooltip };
    contexts.view.description = status?.project.name;
    const latest = JSON.stringify([state, status?.project, status?.revision, stale, queued]);
    for (const tree of latest === loaded ? [contexts] : trees) tree.refresh();
    loaded = latest;
  };
  return [
    ...trees.map(({ view }) => view),
    server.onChange(onChange),
    onMarksChanged(() => notes.refresh()),
    vscode.window.onDidChangeActiveTextEditor(refreshNotes),
    vscode.workspace.onDidSaveTextDocument(refreshNotes),
  ];
}

async function loadContexts(server: Server): Promise<Node[]> {
  const contexts = (await server.call("contexts", {})).filter(({ status }) => status !== "archived");
  const { None, Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
  return capped(contexts, (context) => ({
    // A new id lets the row unfold when its first task arrives.
    id: `${context.name} ${String(context.tasks.length > 0)}`,
    target: { name: context.name },
    label: context.name,
    description: contextSummary(context),
    // Screen readers read this in place of the label.
    tooltip: dotted(context.name, context.reason, ...context.key_files.map(({ path }) => path)),
    iconPath: new vscode.ThemeIcon(contextIcon(context)),
    contextValue: `context ${context.status}`,
    collapsibleState: context.tasks.length === 0 ? None : context.status === "active" ? Expanded : Collapsed,
    children: capped(context.tasks, (task) => noteNode(task, server)),
  }));
}

async function loadChapters(server: Server): Promise<Node[]> {
  return capped(await server.call("chapters", {}), ({ id, title, started, seconds, contexts }) => ({
    label: title,
    description: dotted(dayAndTime(started), duration(seconds)),
    tooltip: dotted(title, ...contexts),
    iconPath: new vscode.ThemeIcon("book"),
    command: opens("chapter.show", { id }),
  }));
}
