// Written by `backstory connect`, which replaces it; `backstory disconnect opencode` removes it.
// It hands OpenCode's events to `backstory hook opencode` and puts the answers where the model sees them.
import { execFile } from "node:child_process";

const COMMAND = ["backstory"];
const TIMEOUT_MS = 5000;
const TOOLS = new Set(["bash", "read", "edit", "multiedit", "write", "patch", "apply_patch"]);

function run(payload) {
  return new Promise((resolve) => {
    const [program, ...rest] = COMMAND;
    const child = execFile(program, [...rest, "hook", "opencode"], { timeout: TIMEOUT_MS }, (_, stdout) =>
      resolve(stdout),
    );
    child.stdin.on("error", () => resolve(""));
    child.stdin.end(JSON.stringify(payload));
  });
}

// An exception in a hook would fail the user's whole run.
function guarded(hooks) {
  const guard = (hook) => (input, output) => hook(input, output).catch(() => undefined);
  return Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, guard(hook)]));
}

export const Backstory = async ({ client, directory }) => {
  const sessions = new Map();
  let queue = Promise.resolve("");

  function session(id) {
    if (!sessions.has(id)) sessions.set(id, {});
    return sessions.get(id);
  }

  // One at a time, in order: OpenCode does not wait for its `event` hook.
  function ask(id, input, output, more = async () => ({})) {
    const { parent, window, tokens, answer } = session(id);
    const send = async () => run({ input, output, directory, parent, window, tokens, answer, ...(await more()) });
    queue = queue
      .then(send)
      .then((stdout) => JSON.parse(stdout).context)
      .catch(() => "");
    return queue;
  }

  const transcript = (id) => async () => ({ messages: (await client.session.messages({ path: { id } })).data });

  // The system prompt is built anew for every request, so the brief is fetched once and repeated.
  const brief = (id) => (session(id).brief ??= ask(id, { sessionID: id }, { system: [] }));

  function observe({ type, properties: { info, part } }) {
    if (type === "session.created") session(info.id).parent = info.parentID;
    if (type === "message.updated" && info.role === "assistant") {
      const state = session(info.sessionID);
      state.answering = info.summary ? undefined : info.id;
      if (state.answering && info.tokens?.input) state.tokens = info.tokens;
    }
    if (part?.type === "text" && part.messageID === session(part.sessionID).answering) {
      session(part.sessionID).answer = part.text;
    }
  }

  return guarded({
    "experimental.chat.system.transform": async ({ sessionID, model }, output) => {
      if (!sessionID) return;
      session(sessionID).window = model?.limit?.context;
      const text = await brief(sessionID);
      if (text) output.system.push(text);
    },
    "chat.message": async (input, output) => {
      const { sessionID } = input;
      await brief(sessionID);
      const parts = output.parts.filter((part) => part.type === "text");
      const text = await ask(sessionID, input, { parts });
      if (!text) return;
      const id = `${output.parts.at(-1).id}b`;
      output.parts.push({ id, sessionID, messageID: output.message.id, type: "text", text, synthetic: true });
    },
    "tool.execute.before": async (input, output) => {
      if (input.tool === "bash") await ask(input.sessionID, input, output);
    },
    "tool.execute.after": async (input, output) => {
      const text = TOOLS.has(input.tool) && (await ask(input.sessionID, input, output));
      if (text) output.output += `\n\n${text}`;
    },
    "experimental.session.compacting": async (input, output) => {
      const text = await ask(input.sessionID, input, { context: [] });
      if (text) output.context.push(text);
    },
    event: async ({ event }) => {
      observe(event);
      const id = event.properties.sessionID;
      if (event.type === "session.compacted") {
        session(id).tokens = undefined;
        session(id).brief = ask(id, event, {}, transcript(id));
      }
      if (event.type === "session.idle") {
        ask(id, event, {});
        session(id).answer = undefined;
      }
    },
    dispose: async () => {
      for (const [sessionID, { brief: started }] of sessions) {
        if (started) ask(sessionID, { type: "dispose", properties: { sessionID } }, {});
      }
      await queue;
    },
  });
};
