/** Sets the server up with the editor's storage and proxy, and tells the user what could not be installed. */

import { readFile } from "node:fs/promises";
import path from "node:path";
import * as vscode from "vscode";
import { offerHelp, offerWalkthrough, tell } from "../ui/messages";
import { type Bundle, Environment } from "./environment";
import { SetupError, explain } from "./failures";
import { serverSetting } from "./settings";

const TOLD_OF_SEARCH = "toldWhySearchIsMissing";

/** The editor's proxy, as pip, uv and the server read it. Only the user's own settings can name one. */
export function proxyVariables(): NodeJS.ProcessEnv {
  const http = vscode.workspace.getConfiguration("http");
  const proxy = http.inspect<string>("proxy")?.globalValue;
  if (!proxy) return {};
  const direct = http.inspect<string[]>("noProxy")?.globalValue?.join(",");
  return { HTTPS_PROXY: proxy, https_proxy: proxy, ...(direct && { NO_PROXY: direct, no_proxy: direct }) };
}

/** Calls `start` with the environment's Python as soon as the server can run, and installs the rest after. */
export async function setUpAnd<T>(
  extension: vscode.ExtensionContext,
  log: vscode.LogOutputChannel,
  start: (python: string) => Promise<T>,
): Promise<T> {
  const environment = await environmentOf(extension, log);
  const { isNew, failedUpgrade } = await environment
    .prepare(serverSetting("python"))
    .catch((error: unknown) => {
      const { message, cause } = explain(error);
      throw new SetupError(`Backstory could not be set up. ${message}`, { cause });
    });
  const started = await start(environment.python);
  if (failedUpgrade) {
    log.error(failedUpgrade, failedUpgrade.cause ?? "");
    void offerHelp(`Backstory's server could not be upgraded, so the old one runs. ${failedUpgrade.message}`);
    return started;
  }
  if (isNew) void offerWalkthrough();
  environment.addSearchByMeaning().catch(async (error: unknown) => {
    const { message, cause } = explain(error);
    log.warn("Search by meaning was not installed; the next start tries again.", cause);
    if (extension.globalState.get(TOLD_OF_SEARCH) === message) return;
    await extension.globalState.update(TOLD_OF_SEARCH, message);
    void tell(`Backstory searches by words alone, as search by meaning could not be installed. ${message}`);
  });
  return started;
}

async function environmentOf(extension: vscode.ExtensionContext, log: vscode.LogOutputChannel) {
  const folder = extension.asAbsolutePath("server");
  const bundle = JSON.parse(await readFile(path.join(folder, "bundle.json"), "utf8")) as Bundle;
  const progress = { location: vscode.ProgressLocation.Notification, title: "Setting up Backstory" };
  return new Environment({
    storage: extension.globalStorageUri.fsPath,
    bundle: { ...bundle, wheel: path.join(folder, bundle.wheel) },
    variables: proxyVariables(),
    warn: (message) => log.warn(message),
    whileBusy: (work) =>
      vscode.window.withProgress(progress, (shown) => work((message) => shown.report({ message }))),
  });
}
