/** Memory that comes from elsewhere or goes there: other tools, the team, other machines. */

import * as vscode from "vscode";
import type { Skip } from "../protocol";
import type { Server } from "../server/server";
import { showText } from "../ui/documents";
import { offerUndo, say, tell, whileBusy } from "../ui/messages";
import { pick, row } from "../ui/pick";
import { openFile } from "../ui/places";
import { count, oneLine } from "../ui/words";
import { runCommand, type Handler } from "./register";
import { chooseBetween } from "./review";

export const sharingCommands: Record<string, Handler> = {
  import: importMemory,
  export: exportMemory,
  init,
  trust,
  sync,
};

async function importMemory(server: Server): Promise<void> {
  const found = await server.call("import.find", {});
  const source = await pick<string | { canSelectFolders: boolean }>(
    "Import memory",
    [
      ...found.map(({ path, description }) => row(path, "cloud-download", description, "", path)),
      row({ canSelectFolders: false }, "file", "Choose a file…"),
      row({ canSelectFolders: true }, "folder", "Choose a folder…"),
    ],
    found.length > 0 ? "Found for this project" : "Nothing from other tools was found for this project",
  );
  const path = typeof source === "object" ? await browse(source.canSelectFolders) : source;
  if (!path) return;
  const uri = server.root?.toString();
  const { id, imported, skipped } = await whileBusy("Importing…", server.call("import", { path, uri }));
  await showSkipped(skipped);
  if (!id) return void tell("There was nothing new to import.");
  const name = path.split(/[\\/]/).pop() ?? path;
  offerUndo(`Imported ${count(imported, "item")} from ${name}.`, async () => {
    await showSkipped((await server.call("import.undo", { id, uri })).skipped);
  });
}

async function browse(canSelectFolders: boolean): Promise<string | undefined> {
  const options = { canSelectFolders, canSelectFiles: !canSelectFolders, openLabel: "Import" };
  return (await vscode.window.showOpenDialog(options))?.[0]?.fsPath;
}

async function exportMemory(server: Server): Promise<void> {
  const format = await pick("Export memory", [
    row("jsonl", "json", "JSON Lines", "everything; it imports back equal"),
    row("markdown", "markdown", "Markdown", "to read"),
    row("ai-memory", "folder", "ai_memory tree"),
  ]);
  const uri = format && (await vscode.window.showSaveDialog({ title: "Export to", saveLabel: "Export" }));
  if (!uri) return;
  await whileBusy("Exporting…", server.call("export", { path: uri.fsPath, format }));
  say(`✓ Exported to ${uri.fsPath}`);
}

async function init(server: Server): Promise<void> {
  await server.call("init", {});
  await openFile(server.root, { path: ".memory.md", line: 1 });
  void tell("Promote notes to .memory.md and commit it to share them with your team.");
}

async function trust(server: Server): Promise<void> {
  const trusted = await pick("May agents read this repository's team memory?", [
    row(true, "workspace-trusted", "Trust it", "agents get its notes too"),
    row(false, "workspace-untrusted", "Do not trust it", "only people see its notes"),
  ]);
  if (trusted === undefined) return;
  await server.call("trust", { trusted });
  say(trusted ? "✓ Trusted" : "✓ Not trusted");
}

async function sync(server: Server): Promise<void> {
  const exchange = (remote?: string) => whileBusy("Syncing…", server.call("sync", { remote }));
  let outcome = await exchange();
  if (!outcome.remote) {
    const title = "Sync between your machines";
    const prompt = "A private git remote. Whoever can read it can read all your memory.";
    const remote = await vscode.window.showInputBox({ title, prompt, ignoreFocusOut: true });
    if (remote) outcome = await exchange(remote);
  }
  const { remote, sent, received, skipped, conflicts, offers } = outcome;
  if (remote) void tell(`Synced: sent ${count(sent.notes, "note")}, received ${received.notes}.`);
  await showSkipped(skipped);
  const open = conflicts.filter(({ resolved }) => !resolved);
  await chooseBetween(
    server,
    "These notes disagree",
    open.map(({ older, newer }) => [older, newer]),
  );
  for (const { note, projects } of offers) {
    const learned = `${projects.length} projects have learned “${oneLine(note.text)}”`;
    if (!(await tell(learned, "Make It Global"))) return;
    await runCommand("promote", { id: note.id, to: "global" });
  }
}

async function showSkipped(skipped: Skip[]): Promise<void> {
  if (skipped.length === 0) return;
  await showText("Skipped.txt", skipped.map(({ where, why }) => `${where}: ${why}`).join("\n"));
}
