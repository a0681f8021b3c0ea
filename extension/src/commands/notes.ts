/** What can be done with one note. */

import * as vscode from "vscode";
import type { Note } from "../protocol";
import type { Server } from "../server/server";
import { documentOf, showText } from "../ui/documents";
import { agree, say, tell } from "../ui/messages";
import { noteRow, pick, row } from "../ui/pick";
import { activeFileEditor, openFile, plainRange } from "../ui/places";
import { about, isGathered, oneLine, withoutLinks } from "../ui/words";
import { runCommand, type Handler, type Target } from "./register";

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
const isChanged = (note: Note) => note.anchor?.state === "changed";

export const noteCommands: Record<string, Handler> = {
  show: onNote("Note", showMenu),
  open: onNote("Open", openNote),
  fix: onNote("Known fix", (_server, note) => showText("Known fix.diff", note.text)),
  edit: onNote("Edit", edit),
  forget: onNote("Forget", forget),
  discard: onNote("Discard", simply("forget", "Discarded"), isGathered),
  keep: onNote("Keep", simply("keep", "Kept"), isGathered),
  done: onNote("Finish a task", simply("done", "Done"), isTask),
  confirm: onNote("Confirm", simply("confirm", "Confirmed"), isChanged),
  changes: onNote("Show what changed", showChanges, isChanged),
  attach: onNote("Attach to the selection", attach),
};

export async function openNote(server: Server, note: Note) {
  const { anchor } = note;
  if (anchor && anchor.state !== "gone") {
    await openFile(server.root, { path: anchor.path, line: anchor.start_line });
  } else if (note.text.includes("\n")) {
    await showText(`Note ${note.id}.md`, note.text);
  } else {
    await runCommand("show", { id: note.id });
  }
}

export function actionsFor(note: Note) {
  const isStale = note.anchor !== null && note.anchor.state !== "fresh";
  return [
    isChanged(note) && row("confirm", "check", "Confirm", "it still holds for the code as it is now"),
    isStale && row("changes", "diff", "Show what changed"),
    isTask(note) && row("done", "pass", "Done"),
    isGathered(note) && row("keep", "check", "Keep", "as a note of your own"),
    row("edit", "edit", "Edit"),
    row("attach", "link", "Attach to other code"),
    row("promote", "arrow-up", "Promote", "to your team, your agents' instructions or all projects"),
    row("forget", "trash", "Forget"),
  ].filter((action) => action !== false);
}

async function showMenu(_server: Server, note: Note, target: Target): Promise<void> {
  const action = await pick(oneLine(note.text, 300), actionsFor(note), about(note));
  if (action) await runCommand(action, target);
}

async function edit(server: Server, note: Note, target: Target & { id: string }): Promise<void> {
  // An input box holds one line, so line breaks go through it as a visible sign.
  const value = note.text.replaceAll("\n", "⏎");
  const typed =
    target.text ?? (await vscode.window.showInputBox({ title: "Edit note", value, ignoreFocusOut: true }));
  if (!typed) return;
  await server.call("edit", { id: note.id, uri: target.uri, text: typed.replaceAll("⏎", "\n") });
  say("✓ Edited");
}

async function forget(server: Server, note: Note, target: Target & { id: string }): Promise<void> {
  if (!(await agree("Forget this note for good?", oneLine(note.text, 300), "Forget"))) return;
  await simply("forget", "Forgotten")(server, note, target);
}

export async function showChanges(server: Server, note: Note, { uri }: Target): Promise<void> {
  const { confirmed, current } = await server.call("changes", { id: note.id, uri });
  const path = note.anchor?.path ?? "";
  const before = documentOf(`${note.id}/confirmed/${path}`, confirmed);
  const now = documentOf(`${note.id}/now/${path}`, current);
  const title = `${oneLine(note.text, 40)} (confirmed ↔ now)`;
  await vscode.commands.executeCommand("vscode.diff", before, now, title, { preserveFocus: true });
}

async function attach(server: Server, note: Note): Promise<void> {
  if (activeFileEditor()?.selection.isEmpty ?? true) {
    const question = `Select the code that “${oneLine(note.text, 80)}” is about.`;
    // A warning stays in sight while the user looks for the code.
    if (!(await vscode.window.showWarningMessage(withoutLinks(question), "Attach to Selection"))) return;
  }
  const editor = activeFileEditor();
  if (!editor) throw new Error("Open a file and select the code first.");
  const uri = editor.document.uri.toString();
  await server.call("attach", { id: note.id, uri, range: plainRange(editor.selection) });
  say("✓ Attached");
}
