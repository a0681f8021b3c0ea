/** One server for the window: starts it, calls it and relays its status. */

import * as vscode from "vscode";
import { ExecuteCommandRequest, State } from "vscode-languageclient/node";
import type { Commands, Status } from "../protocol";
import { offerHelp } from "../ui/messages";
import { Client } from "./client";
import { SetupError } from "./failures";
import { attempt } from "./programs";
import { currentOptions, serverSetting } from "./settings";
import { proxyVariables, setUpAnd } from "./setup";

/** A terminal command failed with an error that was fixed before. */
interface KnownFix {
  id: string;
  uri: string;
  command: string;
  error: string;
  gist: string;
}

export class Server {
  /** Of the project that was last in focus. */
  status: Status | undefined;
  state: "starting" | "running" | "stopped" = "starting";
  private client: Promise<Client | undefined> = Promise.resolve(undefined);
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly started = new vscode.EventEmitter<void>();
  private readonly knewFix = new vscode.EventEmitter<KnownFix>();
  readonly onKnownFix = this.knewFix.event;
  readonly onChange = this.changed.event;
  readonly onStart = this.started.event;

  constructor(
    readonly extension: vscode.ExtensionContext,
    readonly log: vscode.LogOutputChannel,
  ) {}

  /** Starts that overlap run one after the other. */
  restart(): void {
    this.client = this.stop().then(() =>
      this.launch().catch((error: unknown) => {
        this.log.error(error as Error, (error as Error).cause ?? "");
        this.enter("stopped");
        void offerHelp(error instanceof SetupError ? error.message : "Backstory's server did not start.");
        return undefined;
      }),
    );
  }

  async stop(): Promise<void> {
    const client = await this.client;
    await client?.dispose().catch((error: unknown) => this.log.warn(String(error)));
  }

  /** `uri` picks the project; without one it is the project that the status bar shows. */
  async call<Name extends keyof Commands>(
    name: Name,
    args: Commands[Name]["arguments"] & { uri?: string },
  ): Promise<Commands[Name]["result"]> {
    const client = await this.client;
    if (!client || this.state === "stopped") {
      throw new Error('The server is not running. Try "Backstory: Restart Server".');
    }
    const uri = args.uri ?? this.root?.toString();
    const request = { command: `backstory.${name}`, arguments: [{ ...args, uri }] };
    return (await client.sendRequest(ExecuteCommandRequest.type, request)) as Commands[Name]["result"];
  }

  notify(name: "focus" | "diagnostics" | "command" | "debug" | "settings", params: object): void {
    this.client
      .then((client) => client?.sendNotification(`backstory/${name}`, params))
      .catch((error: unknown) => this.log.debug(String(error)));
  }

  sendSettings(): void {
    this.notify("settings", currentOptions(this.extension));
  }

  get root(): vscode.Uri | undefined {
    return this.status && vscode.Uri.file(this.status.project.root);
  }

  /** A restored tab can belong to another project than the one in focus. */
  async rootOf(uri: string | undefined): Promise<vscode.Uri | undefined> {
    if (!uri || uri === this.root?.toString()) return this.root;
    return vscode.Uri.file((await this.call("status", { uri })).project.root);
  }

  private async launch(): Promise<Client> {
    this.enter("starting");
    const chosen = serverSetting("path");
    if (chosen) {
      if (await attempt(chosen, "--version")) return this.connect(chosen, ["lsp"]);
      throw new SetupError(`"${chosen}" (backstory.server.path) cannot be run.`);
    }
    // -I keeps the workspace's own modules from being imported in place of the server's.
    return setUpAnd(this.extension, this.log, (python) =>
      this.connect(python, ["-I", "-m", "backstory", "lsp"]),
    );
  }

  private async connect(command: string, args: string[]): Promise<Client> {
    const options = { env: { ...process.env, ...proxyVariables() } };
    const client = new Client({ command, args, options }, this.log, () => currentOptions(this.extension));
    client.onNotification("backstory/status", (status: Status | null) => {
      this.status = status ?? undefined;
      this.changed.fire();
    });
    client.onNotification("backstory/knownFix", (fix: KnownFix) => this.knewFix.fire(fix));
    client.onDidChangeState(({ newState }) => {
      this.enter(
        newState === State.Running ? "running" : newState === State.Starting ? "starting" : "stopped",
      );
    });
    await client.start();
    return client;
  }

  private enter(state: Server["state"]): void {
    this.state = state;
    void vscode.commands.executeCommand("setContext", "backstory.state", state);
    this.changed.fire();
    if (state === "running") this.started.fire();
  }
}
