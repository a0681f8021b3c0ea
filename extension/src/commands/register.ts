/** One handler serves the palette, a key, a menu, a hover link, a code lens and a sidebar row alike. */

import * as vscode from "vscode";
import type { Range } from "vscode-languageclient";
import type { Server } from "../server/server";
import { showError } from "../ui/messages";

/** What the caller already knows. A handler asks the user for the rest. */
export interface Target {
  uri?: string;
  id?: string;
  range?: Range;
  text?: string;
  kind?: string;
  name?: string;
  to?: string;
  path?: string;
  line?: number;
  branch?: string;
  period?: string;
  undo?: boolean;
}

export type Handler = (server: Server, target: Target) => unknown;

export function register(server: Server, handlers: Record<string, Handler>): vscode.Disposable[] {
  return Object.entries(handlers).map(([name, handler]) =>
    vscode.commands.registerCommand(`backstory.${name}`, async (argument: unknown) => {
      try {
        await handler(server, targetOf(argument));
      } catch (error) {
        server.log.error(`${name}: ${String(error)}`);
        showError(error);
      }
    }),
  );
}

function targetOf(argument: unknown): Target {
  if (typeof argument !== "object" || argument === null || argument instanceof vscode.Uri) return {};
  return "target" in argument ? (argument.target as Target) : argument;
}

export async function runCommand(name: string, target: Target = {}): Promise<void> {
  await vscode.commands.executeCommand(`backstory.${name}`, target);
}
