/** The walkthrough fills the editor, so its Remember button has to find some code first. */

import * as vscode from "vscode";
import type { Server } from "../server/server";
import { openFile } from "../ui/places";
import { runCommand } from "./register";

export async function rememberCode(server: Server): Promise<void> {
  const beside = { viewColumn: vscode.ViewColumn.Beside };
  const inSight = vscode.window.visibleTextEditors.find(({ document }) => document.uri.scheme === "file");
  const hidden = vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs.map(({ input }) => input))
    .findLast((input) => input instanceof vscode.TabInputText && input.uri.scheme === "file");
  if (inSight) {
    await vscode.window.showTextDocument(inSight.document, inSight.viewColumn);
  } else if (hidden instanceof vscode.TabInputText) {
    await vscode.window.showTextDocument(hidden.uri, beside);
  } else {
    const start = await server.call("starting_point", {});
    if (start) await openFile(server.root, start, beside);
  }
  await runCommand("remember");
}
