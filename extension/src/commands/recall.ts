/** Search as you type. Enter opens a note's code, a chapter or a message. */

import * as vscode from "vscode";
import { debounce } from "../debounce";
import type { ChapterHit, MessageHit, Note } from "../protocol";
import type { Server } from "../server/server";
import { showText } from "../ui/documents";
import { showError } from "../ui/messages";
import { chosenFrom, noteRow, row, type Row } from "../ui/pick";
import { openNote } from "./notes";
import { runCommand } from "./register";

/** Recent notes are listed like hits, without a snippet. */
type Hit = (Note & { type: "note"; snippet?: string }) | ChapterHit | MessageHit;

const RECENT_NOTES = 20;

export async function recall(server: Server): Promise<void> {
  const picker = vscode.window.createQuickPick<Row<Hit | null>>();
  picker.title = "Recall";
  picker.placeholder = "Search notes, chapters and messages in your own words";
  // The server's order is the ranking. VS Code honours this flag, though its typings leave it out.
  Object.assign(picker, { sortByLabel: false });
  let answered = "";
  const search = async () => {
    const query = picker.value;
    picker.busy = true;
    const rows = (await hitsFor(server, query.trim()).finally(() => (picker.busy = false))).map(hitRow);
    if (query !== picker.value) return;
    answered = query;
    const nothing = row(null, "info", query ? "Nothing found" : "No notes yet");
    picker.items = (rows.length > 0 ? rows : [nothing]).map((item) => ({ ...item, alwaysShow: true }));
  };
  const searchSoon = debounce(100, () => search().catch(showError));
  picker.onDidChangeValue(searchSoon);
  searchSoon();
  const chosen = await chosenFrom(picker);
  // After a quick Enter the rows still answer what was typed before.
  const isOutdated = chosen !== undefined && answered !== picker.value;
  const hit = isOutdated ? (await hitsFor(server, picker.value.trim()))[0] : chosen;
  if (hit?.type === "note") await openNote(server, hit);
  if (hit?.type === "chapter") await runCommand("chapter.show", { id: hit.id });
  if (hit?.type === "message") await showText("Message.md", hit.text);
}

async function hitsFor(server: Server, query: string): Promise<Hit[]> {
  if (query) return server.call("recall", { query, open_files: openFiles() });
  const notes = await server.call("notes", { limit: RECENT_NOTES });
  return notes.map((note) => ({ ...note, type: "note" }));
}

function openFiles(): string[] {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  const uris = tabs.flatMap(({ input }) => (input instanceof vscode.TabInputText ? [input.uri] : []));
  return uris.filter(({ scheme }) => scheme === "file").map(({ fsPath }) => fsPath);
}

function hitRow(hit: Hit): Row<Hit> {
  const snippet = hit.snippet ?? hit.text;
  if (hit.type === "note") return { ...noteRow({ ...hit, text: snippet }), value: hit };
  if (hit.type === "chapter") return row(hit, "book", hit.title, "chapter", snippet);
  return row(hit, "comment", snippet, "message");
}
