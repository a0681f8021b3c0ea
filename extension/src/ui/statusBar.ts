/** The leading context, one greeting for each project, and a way back in after a long break. */

import * as vscode from "vscode";
import type { Status } from "../protocol";
import type { Server } from "../server/server";
import { say } from "./messages";
import { count, dayAndTime, dotted, duration, oneLine, withoutIcons } from "./words";

const GREETING_SECONDS = 15;
const OFFER_MILLISECONDS = 15 * 60 * 1000;

export function showStatus(server: Server): vscode.Disposable[] {
  const item = statusItem("status", "Backstory", 2);
  item.command = "backstory.menu";
  const greeted = new Set<string>();
  const render = () => {
    const { state, status } = server;
    const isWrong = state === "stopped" || Boolean(status?.warning);
    item.backgroundColor = isWrong ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    [item.text, item.tooltip] = appearance(server);
    if (status && !greeted.has(status.project.id)) {
      greeted.add(status.project.id);
      say(status.loaded, GREETING_SECONDS);
    }
  };
  render();
  item.show();
  return [item, server.onChange(render), ...offerBrief(server)];
}

function appearance({ state, status }: Server): [string, string | vscode.MarkdownString] {
  if (state === "starting") return ["$(loading~spin) Backstory", "Backstory is starting"];
  if (state === "stopped") return ["$(warning) Backstory", "Backstory is not running"];
  if (!status) return ["$(book) Backstory", "Open a folder or a file to give it a memory"];
  const icon = status.warning ? "warning" : status.paused ? "debug-pause" : "book";
  const label = status.paused ? "Backstory paused" : (status.contexts[0]?.name ?? status.project.name);
  return [`$(${icon}) ${withoutIcons(oneLine(label, 40))}`, tooltip(status)];
}

function tooltip(status: Status): vscode.MarkdownString {
  const text = new vscode.MarkdownString().appendMarkdown("**Backstory** · ").appendText(status.project.name);
  for (const { name, reason, seconds } of status.contexts.filter(
    (each) => !status.tags.includes(each.name),
  )) {
    text.appendMarkdown("\n- **").appendText(name).appendMarkdown("**: ");
    text.appendText(dotted(reason, duration(seconds)));
  }
  const { pending_tasks: tasks, stale_notes: stale, last_save: save } = status;
  const lines = [
    status.tags.length > 0 && `Tags: ${status.tags.join(", ")}`,
    status.warning,
    dotted(tasks > 0 && count(tasks, "open task"), stale > 0 && count(stale, "stale note")),
    save && `Saved ${dayAndTime(save.at)} (${save.triggers.join(", ")})`,
  ];
  for (const line of lines) if (line) text.appendMarkdown("\n\n").appendText(line);
  return text;
}

/** The first keystroke ends `away`, so the offer stays for a while or until it is taken. */
function offerBrief(server: Server): vscode.Disposable[] {
  const item = statusItem("away", "Backstory: Where Was I?", 1);
  item.text = "$(history) Where was I?";
  item.tooltip = "See where the work stood when you left";
  item.command = "backstory.welcomeBack";
  let wasAway = false;
  return [
    item,
    server.onChange(() => {
      const isAway = server.status?.away ?? false;
      if (isAway) item.show();
      else if (wasAway) setTimeout(() => item.hide(), OFFER_MILLISECONDS);
      wasAway = isAway;
    }),
    vscode.commands.registerCommand(item.command, () => {
      item.hide();
      return vscode.commands.executeCommand("backstory.brief");
    }),
  ];
}

function statusItem(id: string, name: string, priority: number): vscode.StatusBarItem {
  const item = vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Left, priority);
  item.name = name;
  return item;
}
