/** Wiring coding agents to the memory. */

import { showPage } from "../pages/tabs";
import type { Host } from "../protocol";
import type { Server } from "../server/server";
import { showText } from "../ui/documents";
import { tell } from "../ui/messages";
import { pick, row } from "../ui/pick";
import type { Handler } from "./register";

export const agentCommands: Record<string, Handler> = {
  connect,
  disconnect,
  delivered: (server) => showPage(server, { page: "delivered" }),
  unhelpful: (server, { id, undo, uri }) => id && server.call("unhelpful", { id, undo, uri }),
};

async function connect(server: Server): Promise<void> {
  const hosts = await server.call("hosts", {});
  const installedFirst = hosts.toSorted((a, b) => Number(b.installed) - Number(a.installed));
  const host = await pick("Connect an agent", installedFirst.map(hostRow));
  if (host) await wire(server, "connect", host);
}

async function disconnect(server: Server): Promise<void> {
  const hosts = (await server.call("hosts", {})).filter(({ connected }) => connected);
  if (hosts.length === 0) return void tell("No agent is connected.");
  const host = await pick("Disconnect an agent", hosts.map(hostRow));
  if (host) await wire(server, "disconnect", host);
}

function hostRow(host: Host) {
  if (host.connected) return row(host, "check", host.name, "connected");
  return row(host, "plug", host.name, host.installed ? "found on this machine" : "");
}

async function wire(server: Server, action: "connect" | "disconnect", { host, name }: Host): Promise<void> {
  const { changes, hint } = await server.call(action, { host });
  const outcome = `${name} is ${action}ed. ${hint}`;
  if (changes.length === 0) return void tell(outcome);
  if (await tell(outcome, "Show Changes"))
    await showText(`${name}.diff`, changes.map(({ diff }) => diff).join("\n"));
}
