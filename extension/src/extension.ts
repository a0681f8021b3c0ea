/** The extension starts the server, forwards what LSP does not carry, and displays. It decides nothing. */

import * as vscode from "vscode";
import { offerChatTools } from "./chatTools";
import { agentCommands } from "./commands/agents";
import { attachCommands } from "./commands/attach";
import { bookCommands } from "./commands/book";
import { contextCommands } from "./commands/contexts";
import { rememberCode } from "./commands/firstNote";
import { noteCommands } from "./commands/notes";
import { recall } from "./commands/recall";
import { register } from "./commands/register";
import { rememberCommands } from "./commands/remember";
import { reviewCommands } from "./commands/review";
import { review } from "./commands/reviewChange";
import { sharingCommands } from "./commands/sharing";
import { windowCommands } from "./commands/window";
import { whyCommands } from "./commands/why";
import { forwardEditor } from "./forward/editor";
import { forwardTerminal } from "./forward/terminal";
import { provideCommittedFiles } from "./pages/commits";
import { keepTabsLive } from "./pages/tabs";
import { showWhy } from "./pages/why";
import { Server } from "./server/server";
import { showSidebar } from "./sidebar/sidebar";
import { provideDocuments } from "./ui/documents";
import { markNotedLines } from "./ui/gutter";
import { offerKnownFixes } from "./ui/knownFix";
import { provideNoteBoxes } from "./ui/noteBox";
import { showStatus } from "./ui/statusBar";
import { restoreTimeline } from "./ui/timeline";

const commands = {
  review,
  recall,
  rememberCode,
  ...whyCommands,
  ...rememberCommands,
  ...noteCommands,
  ...attachCommands,
  ...reviewCommands,
  ...contextCommands,
  ...bookCommands,
  ...agentCommands,
  ...sharingCommands,
  ...windowCommands,
};

let running: Server | undefined;

export function activate(extension: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Backstory", { log: true });
  const server = (running = new Server(extension, log));
  extension.subscriptions.push(
    log,
    provideDocuments(),
    provideCommittedFiles(server),
    restoreTimeline(server),
    showWhy(server),
    ...keepTabsLive(server),
    ...offerKnownFixes(server),
    ...register(server, commands),
    ...forwardEditor(server),
    ...forwardTerminal(server),
    ...showStatus(server),
    ...showSidebar(server),
    ...markNotedLines(server, vscode.Uri.joinPath(extension.extensionUri, "media")),
    ...provideNoteBoxes(vscode.Uri.joinPath(extension.extensionUri, "media")),
    ...offerChatTools(server, extension),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.sendSettings()),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("backstory.server")) server.restart();
      else if (change.affectsConfiguration("backstory")) server.sendSettings();
    }),
  );
  server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
