/** The status bar's menu, and looking after Backstory itself. */

import type { Server } from "../server/server";
import { showText } from "../ui/documents";
import { say } from "../ui/messages";
import { pick, row } from "../ui/pick";
import { count } from "../ui/words";
import { runCommand, type Handler } from "./register";

export const windowCommands: Record<string, Handler> = {
  menu,
  doctor,
  pause: async (server) =>
    say(
      (await server.call("pause", { paused: !server.status?.paused })).paused
        ? "Tracking is paused"
        : "✓ Tracking again",
    ),
  log: (server) => server.log.show(),
  restart: (server) => server.restart(),
};

async function menu(server: Server): Promise<void> {
  const rows = [
    ...everydayRows(server),
    row("doctor", "pulse", "Check the set-up"),
    row("log", "output", "Show log"),
  ];
  const command = await pick("Backstory", rows, server.status?.project.name);
  if (command) await runCommand(command);
}

function everydayRows({ state, status }: Server) {
  if (state === "stopped") return [row("restart", "refresh", "Restart server")];
  if (!status) return [];
  const { stale_notes: stale, promote_queue: queued, paused } = status;
  return [
    row("brief", "history", "Where was I?"),
    row("remember", "note", "Remember this"),
    row("recall", "search", "Recall"),
    row("context.start", "target", "Switch context", status.contexts[0]?.name),
    row("context.resume", "debug-continue", "Resume a context", "reopens its files"),
    stale > 0 && row("reviewStale", "warning", "Review stale notes", count(stale, "note")),
    queued > 0 && row("checkpoint", "arrow-up", "Checkpoint", `${count(queued, "note")} to promote`),
    row("why", "question", "Why is this code so?"),
    row("standup", "checklist", "Stand-up"),
    row("report", "graph", "Timeline"),
    row("chapter.close", "book", "Close the chapter"),
    paused ? row("pause", "play", "Resume tracking") : row("pause", "debug-pause", "Pause tracking"),
  ].filter((item) => item !== false);
}

async function doctor(server: Server): Promise<void> {
  const { checks } = await server.call("doctor", {});
  await showText(
    "Set-up.txt",
    checks.map(({ state, name, detail }) => `${state.padEnd(8)}${name}: ${detail}`).join("\n"),
  );
}
