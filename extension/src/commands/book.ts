/** Reading the story so far, and ending a stretch of it. */

import * as vscode from "vscode";
import { showPage } from "../pages/tabs";
import type { Server } from "../server/server";
import { say } from "../ui/messages";
import { showTimeline } from "../ui/timeline";
import { oneLine } from "../ui/words";
import type { Handler } from "./register";

export const bookCommands: Record<string, Handler> = {
  brief: (server) => showPage(server, { page: "where" }),
  standup: (server, { period, uri }) => showPage(server, { page: "standup", period, uri }),
  outline: (server) => showPage(server, { page: "outline" }),
  report: showTimeline,
  save: (server) => server.call("save", {}).then(() => say("✓ Saved")),
  workingMemory: openWorkingMemory,
  "chapter.show": (server, { id, uri }) => id && showPage(server, { page: "chapter", id, uri }),
  "chapter.close": closeChapter,
};

async function openWorkingMemory(server: Server): Promise<void> {
  const { path } = await server.call("working_memory", {});
  await vscode.window.showTextDocument(vscode.Uri.file(path));
}

async function closeChapter(server: Server): Promise<void> {
  const summary = await vscode.window.showInputBox({
    title: "Close the chapter",
    placeHolder: "What did you achieve, and what comes next? (optional)",
    ignoreFocusOut: true,
  });
  if (summary === undefined) return;
  const chapter = await server.call("chapter.close", { summary: summary || undefined });
  say(chapter ? `✓ Closed “${oneLine(chapter.title, 60)}”` : "No work since the last chapter");
}
