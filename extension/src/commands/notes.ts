/** What can be done with one note. */

import * as vscode from "vscode";
import type { Note } from "../protocol";
import type { Server } from "../server/server";
import { documentOf, wrapLines } from "../ui/documents";
import { highlight } from "../ui/gutter";
import { agree, offerUndo, say, tell } from "../ui/messages";
import { noteRow, pick, row } from "../ui/pick";
import { activeFileEditor, openFile } from "../ui/places";
import { about, gist, isGathered } from "../ui/words";
import { attach } from "./attach";
import { runCommand, type Handler, type Target } from "./register";
import { write } from "./write";

const SHORT_CODE = 15;

type NoteHandler = (server: Server, note: Note, target: Target & { id: string }) => Promise<unknown>;

/** From the palette no note is named, so the user picks one of those that the command suits. */
export function onNote(
  title: string,
  handler: NoteHandler,
  suits: (note: Note) => boolean = () => true,
): Handler {
  return async (server, target) => {
    const { id, uri } = target;
    const note = id ? await server.call("note", { id, uri }) : await pickNote(server, title, suits);
    if (note) await handler(server, note, { ...target, id: note.id });
  };
}

async function pickNote(server: Server, title: string, suits: (note: Note) => boolean) {
  const notes = (await server.call("notes", {})).filter(suits);
  if (notes.length > 0) return pick(title, notes.map(noteRow), "Choose a note");
  void tell(`${title}: no note fits.`);
  return undefined;
}

function simply(name: "done" | "keep" | "confirm" | "forget", said: string): NoteHandler {
  return async (server, _note, { id, uri }) => {
    await server.call(name, { id, uri });
    say(`✓ ${said}`);
  };
}

const isTask = (note: Note) => note.kind === "task" || note.kind === "debt";
const isLong = (note: Note) => note.text.includes("\n") || note.text.length > 200;
const isChanged = (note: Note) => note.anchor?.state === "changed";

export const noteCommands: Record<string, Handler> = {
  show: onNote("Note", showMenu),
  open: onNote("Open", openNote),
  fix: onNote("Known fix", read),
  read: onNote("Read", read),
  edit: onNote("Edit", edit),
  forget: onNote("Forget", forget),
  discard: onNote("Discard", discard, isGathered),
  keep: onNote("Keep", simply("keep", "Kept"), isGathered),
  done: onNote("Finish a task", simply("done", "Done"), isTask),
  confirm: onNote("Confirm", simply("confirm", "Confirmed"), isChanged),
  changes: onNote("Show what changed", showChanges, isChanged),
  attach: onNote("Attach to other code", (server, note, { uri }) => attach(server, note, uri)),
};

export async function openNote(server: Server, note: Note) {
  const { anchor } = note;
  if (anchor && anchor.state !== "gone") {
    const editor = await openFile(server.root, { path: anchor.path, line: anchor.start_line });
    if (editor) highlight(editor, anchor.start_line, anchor.end_line);
  } else if (isLong(note) && !anchor) {
    await read(server, note);
  } else {
    await runCommand("show", { id: note.id });
  }
}

async function read(_server: Server, note: Note, { uri }: Target = {}): Promise<void> {
  await runCommand("source", { id: note.id, uri });
}

function actionsFor(note: Note) {
  const isStale = note.anchor !== null && note.anchor.state !== "fresh";
  return [
    isChanged(note) && row("confirm", "check", "Confirm", "it still holds for the code as it is now"),
    isStale && row("changes", "diff", "Show what changed"),
    isTask(note) && row("done", "pass", "Done"),
    isGathered(note) && row("keep", "check", "Keep", "as a note of your own"),
    isLong(note) && row("read", "book", "Read all of it"),
    row("edit", "edit", "Edit"),
    row("attach", "link", "Attach to other code"),
    row("promote", "arrow-up", "Promote", "to your team, your agents' instructions or all projects"),
    row("forget", "trash", "Forget"),
  ].filter((action) => action !== false);
}

async function showMenu(_server: Server, note: Note, target: Target): Promise<void> {
  const action = await pick(gist(note.text, 300), actionsFor(note), about(note));
  if (action) await runCommand(action, target);
}

async function edit(server: Server, note: Note, { uri, text }: Target): Promise<void> {
  const { id, kind, critical } = note;
  const store = async (fields: { text: string }) => {
    await server.call("edit", { ...fields, id, uri, confirm: isChanged(note) });
    say(isChanged(note) ? "✓ Edited and confirmed" : "✓ Edited");
  };
  if (text) return store({ text });
  await write({
    id,
    draft: { text: note.text, kind, critical },
    place: await placeForBox(server, note),
    title: () =>
      isChanged(note) ? "Edit note. Saving says that it holds for the code as it is now" : "Edit note",
    store,
  });
}

/** The box opens at the cursor if that is on the note's code, and otherwise where that code starts. */
async function placeForBox(server: Server, { anchor }: Note) {
  if (!anchor || anchor.state === "gone") return undefined;
  const active = activeFileEditor();
  const line = (active?.selection.active.line ?? -1) + 1;
  const isThere =
    active?.document.uri.path.endsWith(`/${anchor.path}`) &&
    anchor.start_line <= line &&
    line <= anchor.end_line;
  const editor = isThere
    ? active
    : await openFile(server.root, { path: anchor.path, line: anchor.start_line });
  if (!editor) return undefined;
  const { range } = editor.document.lineAt(isThere ? line - 1 : anchor.start_line - 1);
  editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  return { uri: editor.document.uri, range };
}

async function discard(server: Server, note: Note, { uri }: Target): Promise<void> {
  const fields = { id: note.id, uri: uri ?? server.root?.toString() };
  await server.call("discard", fields);
  offerUndo(`Discarded “${gist(note.text, 60)}”`, () => server.call("discard.undo", fields));
}

async function forget(server: Server, note: Note, target: Target & { id: string }): Promise<void> {
  if (!(await agree("Forget this note for good?", gist(note.text, 300), "Forget"))) return;
  await simply("forget", "Forgotten")(server, note, target);
}

/** Each side of a diff has half the width, so the indentation that all lines share is dropped. */
function flushLeft(texts: string[]): string[] {
  const indents = texts.flatMap((text) => text.match(/^[ \t]*(?=\S)/gm) ?? []);
  const shared = indents.reduce((least, { length }) => Math.min(least, length), 100);
  return texts.map((text) => text.replace(new RegExp(`^[ \\t]{${shared}}`, "gm"), ""));
}

/** Returns a place for a box that leaves the difference in view: under short code, or its first change. */
export async function showChanges(server: Server, note: Note, { uri, name = "Note" }: Target) {
  const changes = await server.call("changes", { id: note.id, uri });
  const [confirmed = "", current = ""] = flushLeft([changes.confirmed, changes.current]);
  const path = note.anchor?.path ?? "";
  const before = documentOf(`${name}/As confirmed/${path}`, `${confirmed}\n`);
  const now = documentOf(`${name}/Now/${path}`, `${current}\n`);
  const [old, lines] = [confirmed.split("\n"), current.split("\n")];
  const differs = lines.findIndex((line, index) => line !== old[index]);
  const line = differs < 0 || lines.length <= SHORT_CODE ? lines.length - 1 : differs;
  // A box on the line itself would part it where it wraps.
  const range = new vscode.Range(line + 1, 0, line + 1, 0);
  const title = `${gist(note.text, 40)} (confirmed ↔ now)`;
  await vscode.commands.executeCommand("vscode.diff", before, now, title, { selection: range });
  await wrapLines(now);
  return { uri: now, range };
}
