/** Search as you type. Enter opens a note's code, or the whole of any other hit. */

import * as vscode from "vscode";
import { debounce } from "../debounce";
import type { ChapterHit, CommitHit, DocHit, MessageHit, Note } from "../protocol";
import type { Server } from "../server/server";
import { showError } from "../ui/messages";
import { chosenFrom, noteRow, row, type Row } from "../ui/pick";
import { openFile } from "../ui/places";
import { dotted, gist, withoutIcons } from "../ui/words";
import { openNote } from "./notes";
import { runCommand } from "./register";

/** Recent notes are listed like hits, without a snippet. */
type Hit =
  | (Note & { type: "note"; snippet?: string; unsure?: boolean })
  | ChapterHit
  | MessageHit
  | CommitHit
  | DocHit;

const RECENT_NOTES = 20;

export async function recall(server: Server): Promise<void> {
  const picker = vscode.window.createQuickPick<Row<Hit | null>>();
  picker.title = "Recall";
  picker.placeholder = "Search notes, conversations, commits and documents in your own words";
  // The server's order is the ranking. VS Code honours this flag, though its typings leave it out.
  Object.assign(picker, { sortByLabel: false });
  let answered = "";
  const search = async () => {
    const query = picker.value;
    picker.busy = true;
    const hits = await hitsFor(server, query.trim()).finally(() => (picker.busy = false));
    if (query !== picker.value) return;
    const rows = hits.map((hit) => corrected(hitRow(hit)));
    picker.title = hits[0]?.unsure ? "Recall: nothing matches clearly, these are the nearest" : "Recall";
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
  if (hit?.type === "doc") await openFile(server.root, { path: hit.path, line: hit.line });
  if (hit?.type === "message" || hit?.type === "commit") await runCommand("source", { id: hit.id });
}

async function hitsFor(server: Server, query: string): Promise<Hit[]> {
  if (query) return server.call("recall", { query, nearest: true, open_files: openFiles() });
  const notes = await server.call("notes", { limit: RECENT_NOTES });
  return notes.map((note) => ({ ...note, type: "note" }));
}

function openFiles(): string[] {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  const uris = tabs.flatMap(({ input }) => (input instanceof vscode.TabInputText ? [input.uri] : []));
  return uris.filter(({ scheme }) => scheme === "file").map(({ fsPath }) => fsPath);
}

/** What the user said against a hit matters more than its details. */
function corrected(item: Row<Hit>): Row<Hit> {
  const later = "correction" in item.value && item.value.correction;
  return later ? { ...item, detail: withoutIcons(`You said later: ${gist(later.text, 200)}`) } : item;
}

function hitRow(hit: Hit): Row<Hit> {
  const snippet = gist(hit.snippet ?? hit.text, 200);
  if (hit.type === "note")
    return {
      ...noteRow({ ...hit, text: hit.kind === "solution" ? hit.text : (hit.snippet ?? hit.text) }),
      value: hit,
    };
  if (hit.type === "chapter") return row(hit, "book", hit.title, "chapter", snippet);
  if (hit.type === "doc") return row(hit, "file-text", hit.title, `${hit.path}:${hit.line}`, snippet);
  if (hit.type === "commit") {
    const title = gist(hit.title, 200);
    const body = snippet.startsWith(title) ? snippet.slice(title.length).replace(/^[\s*-]+/, "") : snippet;
    const facts = dotted(hit.reverted_by && "reverted", hit.author, hit.created.slice(0, 10), body);
    return row(hit, "git-commit", title, "", facts);
  }
  return row(hit, "comment", snippet, "message");
}
