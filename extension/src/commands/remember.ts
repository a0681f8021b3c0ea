/** Writing a note, and what follows when it resembles or contradicts an older one. */

import * as vscode from "vscode";
import type { Range } from "vscode-languageclient";
import type { Remembered } from "../protocol";
import type { Server } from "../server/server";
import { say, showError, tell } from "../ui/messages";
import { activeFileEditor, NOT_IN_NOTEBOOKS, plainRange } from "../ui/places";
import { gist, linesOf, placeOf } from "../ui/words";
import type { Handler, Target } from "./register";
import { write, type Draft } from "./write";

export const rememberCommands: Record<string, Handler> = { remember, addTask };

async function remember(server: Server, target: Target): Promise<void> {
  const editor = activeFileEditor();
  const uri = target.uri ?? editor?.document.uri.toString();
  if (target.text) return store(server, { uri, ...target, text: target.text });
  const isHere = editor && uri === editor.document.uri.toString();
  const place = isHere ? wholeLines(editor.document, target.range ?? editor.selection) : undefined;
  const hasCode = place && editor?.document.getText(place.range).trim();
  const isInNotebook = !editor && vscode.window.activeNotebookEditor;
  if (place) editor?.revealRange(new vscode.Range(place.range.end, place.range.end.translate(1)));
  await write({
    id: "",
    draft: { text: "", kind: target.kind ?? "fact", critical: false, reach: hasCode ? "code" : "project" },
    place,
    title: (draft) =>
      `${isInNotebook ? `${NOT_IN_NOTEBOOKS}. ` : ""}Remember this ${whereItGoes(draft, place?.range)}`,
    store: ({ reach, ...draft }, range) =>
      store(server, {
        ...draft,
        uri,
        global: reach === "global",
        range: reach === "code" ? plainRange(range) : undefined,
      }),
  });
}

/** A selection that ends at the start of a line leaves that line out. */
function wholeLines(document: vscode.TextDocument, { start, end }: Range) {
  const last = end.character === 0 && end.line > start.line ? end.line - 1 : end.line;
  return { uri: document.uri, range: document.lineAt(start.line).range.union(document.lineAt(last).range) };
}

function whereItGoes({ reach }: Draft, range: vscode.Range | undefined): string {
  if (reach === "code" && range) {
    return `on ${linesOf({ start_line: range.start.line + 1, end_line: range.end.line + 1 })}`;
  }
  return reach === "global" ? "for all your projects" : "for the project";
}

async function store(server: Server, fields: Target & { text: string; global?: boolean }): Promise<void> {
  const note = await server.call("remember", fields);
  say(note.anchor ? `✓ Remembered on ${placeOf(note.anchor)}` : "✓ Remembered");
  if (note.redacted) void tell("The note held something like a secret. That part was not stored.");
  offerToReplace(server, note, fields.uri).catch(showError);
}

async function offerToReplace(server: Server, note: Remembered, uri: string | undefined): Promise<void> {
  const [contradicted] = note.contradicts;
  const older = contradicted ?? note.alike[0];
  if (!older) return;
  const [relation, verb] = contradicted ? ["seems to contradict", "Supersede It"] : ["is much like", "Merge"];
  if ((await tell(`This note ${relation} “${gist(older.text)}”`, verb, "Keep Both")) !== verb) return;
  await server.call("merge", { uri, id: older.id, into: note.id });
  say("✓ The new note replaces the old one");
}

async function addTask(server: Server): Promise<void> {
  const text = await vscode.window.showInputBox({ title: "Add a task", placeHolder: "What is left to do?" });
  if (text) await remember(server, { uri: server.root?.toString(), text, kind: "task" });
}
