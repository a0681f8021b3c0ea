/** What memory says about the branch's and the uncommitted work. */

import type * as vscode from "vscode";
import { showPage } from "../pages/tabs";
import type { Handler } from "./register";

export const review: Handler = async (server, target) => {
  // Source Control passes its repository, which need not be the project in the status bar.
  const { rootUri } = target as { rootUri?: vscode.Uri };
  await showPage(server, { page: "review", uri: rootUri?.toString() ?? target.uri });
};
