/** Going back to a context, a branch or the last edits. Git changes nothing that the user has not agreed to. */

import * as vscode from "vscode";
import type { Resumed, ResumePlan } from "../protocol";
import type { Server } from "../server/server";
import { say, tell } from "../ui/messages";
import { openFile } from "../ui/places";
import { count } from "../ui/words";
import type { Target } from "./register";

const FILES_NAMED = 5;

export async function resume(server: Server, { name, branch, uri }: Target): Promise<void> {
  const plan = await server.call("resume.plan", { name, branch, uri });
  const root = await server.rootOf(uri);
  const unsaved = vscode.workspace.textDocuments.filter(
    (each) => each.isDirty && each.uri.scheme === "file" && isIn(root, each.uri),
  );
  const answer = plan.switch_to ? await ask(plan, plan.switch_to, name, unsaved.length) : "stay";
  if (!answer) return;
  if (answer === "stash") await Promise.all(unsaved.map((each) => each.save()));
  const wishes = { switch: answer !== "stay", stash: answer === "stash" };
  const resumed = await server.call("resume", { name, branch, uri, ...wishes });
  await reopen(server, root, resumed);
  say(wishes.switch ? `✓ Resumed on ${plan.switch_to ?? ""}` : `✓ Resumed ${name ?? ""}`);
  if (wishes.switch && resumed.has_stash) void offerStash(server, uri, plan.switch_to ?? "");
}

export async function unstash(server: Server, { uri }: Target): Promise<void> {
  if (!vscode.workspace.isTrusted) throw new Error("Trust this workspace first: git may run its hooks.");
  await reopen(server, await server.rootOf(uri), await server.call("resume.unstash", { uri }));
  say("✓ The stashed work is back");
}

async function offerStash(server: Server, uri: string | undefined, branch: string): Promise<void> {
  if (await tell(`You stashed some work on ${branch}.`, "Bring It Back"))
    await vscode.commands.executeCommand("backstory.unstash", { uri: uri ?? server.root?.toString() });
}

async function ask(plan: ResumePlan, branch: string, name: string | undefined, unsaved: number) {
  const here = plan.here ?? "a detached head";
  const obstacle = vscode.workspace.isTrusted
    ? plan.obstacle
    : "Branches are only switched in a trusted workspace.";
  const files = plan.uncommitted;
  const loose = [
    files.length > 0 &&
      `Not committed: ${files.slice(0, FILES_NAMED).join(", ")}${files.length > FILES_NAMED ? " and more" : ""}.`,
    unsaved > 0 && `Not saved: ${count(unsaved, "file")}.`,
  ].filter((each) => each !== false);
  const going =
    loose.length > 0
      ? { title: unsaved ? "Save, Stash and Switch" : "Stash and Switch", value: "stash" as const }
      : { title: "Switch Branch", value: "switch" as const };
  const choices = [
    ...(obstacle ? [] : [going]),
    ...(name ? [{ title: "Stay Here", value: "stay" as const }] : []),
  ];
  const detail = [`You are on ${here}.`, ...(obstacle ? [obstacle] : loose)].join(" ");
  const question = `This work is on the branch ${branch}.`;
  return (await vscode.window.showInformationMessage(question, { modal: true, detail }, ...choices))?.value;
}

function isIn(root: vscode.Uri | undefined, file: vscode.Uri): boolean {
  // The root's links are resolved, so the workspace may spell it otherwise.
  const folder = root && vscode.workspace.getWorkspaceFolder(root);
  return !folder || vscode.workspace.getWorkspaceFolder(file) === folder;
}

/** The file that belongs in front opens last. One that is gone is passed over. */
async function reopen(server: Server, root: vscode.Uri | undefined, { files }: Resumed): Promise<void> {
  for (const file of files.toReversed()) {
    await openFile(root, file, { preview: false }).catch((error: unknown) => server.log.info(String(error)));
  }
}
