/** Going through notes one by one: stale ones, alike ones, and the candidates for permanent memory. */

import { setTimeout as delay } from "node:timers/promises";
import type { Note } from "../protocol";
import type { Server } from "../server/server";
import { closeDiffs } from "../ui/documents";
import { say, tell } from "../ui/messages";
import { NoteBox, type Answer } from "../ui/noteBox";
import { pick, row } from "../ui/pick";
import { dotted, gist, kindName, placeOf } from "../ui/words";
import { onNote, showChanges } from "./notes";
import { runCommand, type Handler, type Target } from "./register";
import { keepUnsaved, succeeds, unsaved } from "./write";

export const reviewCommands: Record<string, Handler> = {
  reviewStale,
  mergeAlike,
  checkpoint,
  promote: onNote("Promote", promote),
  dismiss: onNote("Dismiss", (server, { id }) => server.call("dismiss", { id })),
};

const LAYOUT_MILLISECONDS = 300;
const SKIP = row("skip", "arrow-right", "Skip");

async function reviewStale(server: Server): Promise<void> {
  const notes = await server.call("notes", { stale: true });
  if (notes.length === 0) void tell("Every note is on the code that it was written for.");
  for (const [index, note] of notes.entries()) {
    if (!(await review(server, note, `Stale note ${index + 1} of ${notes.length}`))) return;
  }
}

/** The note stands in a box under its diff, where it can be reworded. Returns whether to go on. */
async function review(server: Server, note: Note, name: string): Promise<boolean> {
  const { id } = note;
  const { uri, range } = await showChanges(server, note, { name });
  // VS Code sizes the box once, and makes it as tall as the window if the diff has no width yet.
  await delay(LAYOUT_MILLISECONDS);
  const box = new NoteBox(uri, range, note.anchor?.state === "gone" ? "gone" : "changed");
  const title = dotted(name, note.anchor && placeOf(note.anchor));
  const settle = async ({ action, text }: Answer) => {
    if (action === "leave" || action === "skip") keepUnsaved(id, text, note.text);
    else if (action !== "forget" && text !== note.text) await server.call("edit", { id, text });
    if (action === "confirm") await runCommand("confirm", { id });
  };
  let answer: Answer = { action: "leave", text: unsaved.get(id) ?? note.text };
  unsaved.delete(id);
  do answer = await box.ask(title, kindName(note.kind), answer.text);
  while (!(await succeeds(settle(answer))));
  box.close();
  await closeDiffs();
  if (answer.action === "attach" || answer.action === "forget") await runCommand(answer.action, { id });
  return answer.action !== "leave";
}

async function mergeAlike(server: Server): Promise<void> {
  const pairs = await server.call("alike", {});
  if (pairs.length === 0) void tell("No notes are alike.");
  await chooseBetween(server, "These notes are alike", pairs);
}

export async function chooseBetween(server: Server, title: string, pairs: [Note, Note][]): Promise<void> {
  const merged = new Set<string>();
  for (const [index, [first, second]] of pairs.entries()) {
    if (merged.has(first.id) || merged.has(second.id)) continue;
    const choice = await pick<{ id: string; into: string } | "both">(
      `${title} (${index + 1} of ${pairs.length})`,
      [
        row("both", "arrow-right", "Keep both"),
        row({ id: second.id, into: first.id }, "merge", gist(first.text, 200), "", "Keep only this one"),
        row({ id: first.id, into: second.id }, "merge", gist(second.text, 200), "", "Keep only this one"),
      ],
    );
    if (!choice) return;
    if (choice === "both") continue;
    await server.call("merge", choice);
    merged.add(choice.id);
  }
}

async function checkpoint(server: Server): Promise<void> {
  const candidates = await server.call("checkpoint", {});
  if (candidates.length === 0) void tell("Nothing is waiting to be promoted.");
  for (const [index, { note, target }] of candidates.entries()) {
    const action = await pick(step(note, index, candidates.length), [
      row("suggested", "arrow-up", `Promote to ${target}`),
      row("promote", "ellipsis", "Promote elsewhere"),
      row("dismiss", "close", "Dismiss", "it stays a note, and is not proposed again"),
      SKIP,
    ]);
    if (!action) return;
    if (action === "suggested") await runCommand("promote", { id: note.id, to: target });
    else if (action !== SKIP.value) await runCommand(action, { id: note.id });
  }
}

function step(note: Note, index: number, total: number): string {
  return `${gist(note.text, 300)} (${index + 1} of ${total})`;
}

async function promote(server: Server, note: Note, { uri, to }: Target): Promise<void> {
  const targets = await server.call("targets", { uri });
  const rows = targets.map(({ target, description }) =>
    row(target, target === "global" ? "globe" : "file", target, description),
  );
  const chosen = to ?? (await pick(`Promote “${gist(note.text, 80)}”`, rows, "Where should it be kept?"));
  if (!chosen) return;
  const { target } = await server.call("promote", { id: note.id, uri, to: chosen });
  say(`✓ Promoted to ${target}`);
}
