/** How the extension speaks: a passing line in the status bar, and a notification only when it must. */

import * as vscode from "vscode";
import { withoutIcons, withoutLinks } from "./words";

export function say(text: string, seconds = 5): void {
  vscode.window.setStatusBarMessage(withoutIcons(text), seconds * 1000);
}

export function tell<Choice extends string>(text: string, ...choices: Choice[]) {
  return vscode.window.showInformationMessage(withoutLinks(text), ...choices);
}

export function showError(error: unknown): void {
  const message = error instanceof Error ? error.message : String(error);
  void vscode.window.showErrorMessage(withoutLinks(`Backstory: ${withoutIds(message)}`));
}

/** The server names a note by its id, which only the terminal shows. */
function withoutIds(message: string): string {
  return message
    .replace(/^There is no note with the id .*/, "That note is no longer there.")
    .replace(/\b([Nn])ote [0-9a-f]{8,}\S*/g, (_all, n: string) => (n === "N" ? "This note" : "this note"));
}

export function offerUndo(done: string, undo: () => Promise<unknown>): void {
  void tell(done, "Undo").then((chosen) => chosen && undo().then(() => say("✓ Undone"), showError));
}

export async function agree(question: string, detail: string, verb: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(question, { modal: true, detail }, verb)) === verb;
}

export function whileBusy<T>(title: string, work: Promise<T>): Thenable<T> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title }, () => work);
}

export async function offerWalkthrough(): Promise<void> {
  const walkthrough = "backstory.backstory#start";
  // VS Code loads walkthroughs only once one is touched, and until then opens its own in their place.
  await vscode.commands
    .executeCommand("welcome.markStepIncomplete", `${walkthrough}#remember`)
    .then(undefined, () => {});
  const choice = await tell(
    "Backstory is ready. See what this repository's history already knows, or take the tour.",
    "Get Started",
    "Show History",
  );
  if (choice === "Show History") await vscode.commands.executeCommand("backstory.history");
  else if (choice) await vscode.commands.executeCommand("workbench.action.openWalkthrough", walkthrough);
}

export async function offerHelp(problem: string): Promise<void> {
  const { executeCommand } = vscode.commands;
  const choice = await vscode.window.showErrorMessage(
    withoutLinks(problem),
    "Try Again",
    "Settings",
    "Show Log",
  );
  if (choice === "Try Again") await executeCommand("backstory.restart");
  if (choice === "Settings") await executeCommand("workbench.action.openSettings", "backstory.server");
  if (choice === "Show Log") await executeCommand("backstory.log");
}
