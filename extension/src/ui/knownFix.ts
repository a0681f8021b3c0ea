/** A terminal command's known fix waits in the status bar. It takes no focus and covers nothing. */

import * as vscode from "vscode";
import type { Server } from "../server/server";
import { statusItem } from "./statusBar";
import { oneLine, withoutIcons } from "./words";

const OFFER_MILLISECONDS = 10 * 60 * 1000;

export function offerKnownFixes(server: Server): vscode.Disposable[] {
  const item = statusItem("fix", "Backstory: Known Fix", 0);
  let failed: string | undefined;
  let timer: NodeJS.Timeout | undefined;
  return [
    item,
    server.onKnownFix(({ id, uri, command, error, gist }) => {
      failed = command;
      item.text = `$(wrench) Known fix: ${withoutIcons(oneLine(gist, 40))}`;
      item.tooltip = `${oneLine(error, 200)}\nYou have fixed this before. Click to see how.`;
      item.command = { title: "Show", command: "backstory.fix", arguments: [{ id, uri }] };
      item.show();
      clearTimeout(timer);
      timer = setTimeout(() => item.hide(), OFFER_MILLISECONDS);
    }),
    vscode.window.onDidEndTerminalShellExecution(({ execution, exitCode }) => {
      if (exitCode === 0 && execution.commandLine.value === failed) item.hide();
    }),
  ];
}
