/** What memory says about the branch's and the uncommitted work. */

import * as vscode from "vscode";
import { documentOf } from "../ui/documents";
import type { Handler } from "./register";

export const review: Handler = async (server, target) => {
  // Source Control passes its repository, which need not be the project in the status bar.
  const { rootUri } = target as { rootUri?: vscode.Uri };
  const { page } = await server.call("review", { show: true, uri: rootUri?.toString() ?? target.uri });
  const document = documentOf("Review against memory.md", page ?? "");
  await vscode.commands.executeCommand("vscode.openWith", document, "vscode.markdown.preview.editor");
};
