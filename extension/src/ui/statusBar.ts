/** What git's item does not say: the strand, what fails and the open tasks. And a way back in after a break. */

import * as vscode from "vscode";
import type { Status } from "../protocol";
import type { Server } from "../server/server";
import { say } from "./messages";
import { count, dayAndTime, dotted, duration, oneLine, withoutIcons } from "./words";

const GREETING_SECONDS = 15;
const OFFER_MILLISECONDS = 15 * 60 * 1000;
const FAILURES_NAMED = 5;
const ACTIONS = {
  brief: "Where was I?",
  addTask: "Add a task",
  "context.start": "Switch context",
  standup: "Stand-up",
};

export function showStatus(server: Server): vscode.Disposable[] {
  const item = statusItem("status", "Backstory", 2);
  item.command = "backstory.menu";
  const greeted = new Set<string>();
  let shown = "";
  const render = () => {
    const { state, status } = server;
    const isWrong = state === "stopped" || Boolean(status?.warning);
    const [text, tooltip] = appearance(server);
    // Setting the tooltip again would close it under the mouse.
    const look = JSON.stringify([isWrong, text, typeof tooltip === "string" ? tooltip : tooltip.value]);
    if (look !== shown) {
      item.backgroundColor = isWrong ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
      [item.text, item.tooltip, shown] = [text, tooltip, look];
    }
    if (status && !greeted.has(status.project.id)) {
      greeted.add(status.project.id);
      say(status.loaded.replace(` (${status.project.id})`, ""), GREETING_SECONDS);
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
  const { failing, pending_tasks: tasks, paused, project, strand, warning } = status;
  const hasRoots = (vscode.workspace.workspaceFolders?.length ?? 0) > 1;
  const label = dotted(
    hasRoots && oneLine(project.name, 30),
    strand && oneLine(strand, 30),
    failing.length > 0 && `${failing.length} failing`,
    tasks > 0 && count(tasks, "task"),
  );
  const icon = warning ? "warning" : paused ? "debug-pause" : "book";
  const text = paused ? "Backstory paused" : label || oneLine(project.name, 30);
  return [`$(${icon}) ${withoutIcons(text)}`, tooltip(status)];
}

function tooltip(status: Status): vscode.MarkdownString {
  const { failing, pending_tasks: tasks, stale_notes: stale, last_save: save } = status;
  const text = new vscode.MarkdownString();
  text.isTrusted = {
    enabledCommands: [...Object.keys(ACTIONS), "reviewStale"].map((name) => `backstory.${name}`),
  };
  text.appendMarkdown(`**Backstory** · ${literal(status.project.name)}`);
  for (const { name, reason, seconds } of status.contexts) {
    if (status.tags.includes(name)) continue;
    text.appendMarkdown(`\n- **${literal(name)}**: ${literal(dotted(reason, duration(seconds)))}`);
  }
  const more = failing.length > FAILURES_NAMED ? ` and ${failing.length - FAILURES_NAMED} more` : "";
  const lines = [
    status.warning && literal(status.warning),
    failing.length > 0 && `**Failing**: ${failing.slice(0, FAILURES_NAMED).map(literal).join(", ")}${more}`,
    dotted(
      tasks > 0 && count(tasks, "open task"),
      stale > 0 && `[${count(stale, "stale note")}](command:backstory.reviewStale)`,
      save && `Saved ${dayAndTime(save.at)}`,
    ),
    "---",
    dotted(...Object.entries(ACTIONS).map(([name, label]) => `[${label}](command:backstory.${name})`)),
  ];
  for (const line of lines) if (line) text.appendMarkdown(`\n\n${line}`);
  return text;
}

/** The tooltip may run commands, so no name may make a link. */
function literal(words: string): string {
  return oneLine(words, 100).replace(/[!-/:-@[-`{-~]/g, "\\$&");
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
      if (isAway && !wasAway) item.show();
      else if (wasAway && !isAway) setTimeout(() => item.hide(), OFFER_MILLISECONDS);
      wasAway = isAway;
    }),
    vscode.commands.registerCommand(item.command, () => {
      item.hide();
      return vscode.commands.executeCommand("backstory.brief");
    }),
  ];
}

export function statusItem(id: string, name: string, priority: number): vscode.StatusBarItem {
  const item = vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Left, priority);
  item.name = name;
  return item;
}
