/** Writing and rewording a note in its box. Text that was typed and not stored is kept for the next time. */

import * as vscode from "vscode";
import { closeDocument, documentOf } from "../ui/documents";
import { say, showError } from "../ui/messages";
import { leaveBox, NoteBox } from "../ui/noteBox";
import { pick, row } from "../ui/pick";
import { dotted, kindName } from "../ui/words";

export interface Draft {
  text: string;
  kind: string;
  critical: boolean;
  /** Only a new note can choose it. */
  reach?: "code" | "project" | "global";
}

export interface Writing {
  /** It is a note's id, or empty for a new note. */
  id: string;
  draft: Draft;
  /** Without one, the box opens on a page of its own. */
  place: { uri: vscode.Uri; range: vscode.Range } | undefined;
  title: (draft: Draft) => string;
  store: (draft: Draft, range: vscode.Range) => Promise<void>;
}

/** They are kept in memory only, since nothing has redacted them. */
export const unsaved = new Map<string, string>();

let previous: Promise<unknown> = Promise.resolve();

/** A box that is still open closes first, so that its text can come back in the new one. */
export function write(writing: Writing): Promise<void> {
  leaveBox();
  const done = previous.then(() => inBox(writing));
  previous = done.catch(() => undefined);
  return done;
}

async function inBox({ id, draft, place, title, store }: Writing): Promise<void> {
  const uri = place?.uri ?? documentOf("Note", "");
  if (!place) await vscode.window.showTextDocument(uri);
  const box = new NoteBox(uri, place?.range ?? new vscode.Range(0, 0, 0, 0), id ? "edit" : "new");
  const original = draft.text;
  const canBeOnCode = draft.reach === "code";
  draft = { ...draft, text: unsaved.get(id) ?? draft.text };
  unsaved.delete(id);
  try {
    for (;;) {
      const name = dotted(kindName(draft.kind), draft.critical && "in every brief");
      const { action, text } = await box.ask(title(draft), name, draft.text);
      draft = { ...draft, text };
      if (action === "leave") keepUnsaved(id, text, original);
      if (action === "leave" || action === "cancel") return;
      if (action === "task" || action === "decision") draft.kind = action;
      if (action === "options") draft = { ...draft, ...(await options(draft, canBeOnCode)) };
      else if (text.trim() && (await succeeds(store(draft, box.range)))) return;
    }
  } finally {
    box.close();
    if (!place) await closeDocument(uri);
  }
}

export function keepUnsaved(id: string, text: string, original: string): void {
  if (!text.trim() || text === original) return;
  unsaved.set(id, text);
  say(`Not saved. ${id ? "Edit Note" : "Remember This"} brings your text back`);
}

export async function succeeds(work: Promise<unknown>): Promise<boolean> {
  try {
    await work;
    return true;
  } catch (error) {
    showError(error);
    return false;
  }
}

function options({ kind, critical, reach }: Draft, canBeOnCode: boolean) {
  const choice = (change: Partial<Draft>, icon: string, label: string, about = "") =>
    row(change, icon, label, about);
  const rows = [
    kind !== "fact" && choice({ kind: "fact" }, "note", "Plain note"),
    kind !== "decision" && choice({ kind: "decision" }, "law", "Decision"),
    kind !== "task" && choice({ kind: "task" }, "circle-large-outline", "Task"),
    critical
      ? choice({ critical: false }, "pin", "Not critical")
      : choice({ critical: true }, "pinned", "Critical", "it is in every brief"),
    canBeOnCode && reach !== "code" && choice({ reach: "code" }, "code", "On this code"),
    reach && reach !== "project" && choice({ reach: "project" }, "repo", "For the whole project"),
    reach && reach !== "global" && choice({ reach: "global" }, "globe", "For all your projects"),
  ];
  return pick(
    "What kind of note is it?",
    rows.filter((each) => typeof each === "object"),
  );
}
