/** Switching between strands of work. */

import * as vscode from "vscode";
import type { Context } from "../protocol";
import type { Server } from "../server/server";
import { chosenFrom, pick, row, type Row } from "../ui/pick";
import { count, dotted, duration } from "../ui/words";
import type { Handler, Target } from "./register";
import { resume, unstash } from "./resume";

export const contextCommands: Record<string, Handler> = {
  "context.start": switchContext,
  "context.resume": onContext("Resume a context", (server, name) => resume(server, { name })),
  resume,
  unstash,
  "context.complete": onContext("Complete a context", (server, name) =>
    server.call("context.complete", { name }),
  ),
  "context.archive": onContext("Archive a context", (server, name) =>
    server.call("context.archive", { name }),
  ),
};

const STATUS_ICONS = {
  active: "circle-filled",
  paused: "debug-pause",
  completed: "pass",
  archived: "archive",
};

export function contextIcon(context: Context): string {
  return context.leading ? "target" : STATUS_ICONS[context.status];
}

export function contextSummary({ status, seconds, tasks }: Context): string {
  return dotted(
    status !== "active" && status,
    duration(seconds),
    tasks.length > 0 && count(tasks.length, "task"),
  );
}

async function contextRows(server: Server): Promise<Row<string>[]> {
  const contexts = await server.call("contexts", {});
  return contexts.map((context) =>
    row(context.name, contextIcon(context), context.name, contextSummary(context)),
  );
}

function onContext(title: string, handler: (server: Server, name: string) => Promise<unknown>): Handler {
  return async (server, target) => {
    const name = target.name ?? (await pick(title, await contextRows(server)));
    if (name) await handler(server, name);
  };
}

async function switchContext(server: Server, target: Target): Promise<void> {
  const name = target.name ?? (await askForContext(await contextRows(server)));
  if (name) await server.call("context.start", { name });
}

function askForContext(known: Row<string>[]): Promise<string | undefined> {
  const picker = vscode.window.createQuickPick<Row<string>>();
  picker.title = "What are you working on?";
  picker.placeholder = "Choose a context or name a new one";
  picker.items = known;
  picker.onDidChangeValue((typed) => {
    const name = typed.trim();
    const isNew = name && !known.some(({ value }) => value === name);
    picker.items = isNew ? [...known, { ...row(name, "add", `Start “${name}”`), alwaysShow: true }] : known;
  });
  return chosenFrom(picker);
}
