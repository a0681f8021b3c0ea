/** Short phrases for lists and tooltips. Notes may come from strangers, so their text stays text. */

import type { Note, Place } from "../protocol";

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

export function duration(seconds: number): string {
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return minutes ? `${minutes} min` : "";
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

export function dayAndTime(time: string): string {
  const style = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" } as const;
  return new Date(time).toLocaleString(undefined, style);
}

export function dotted(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

export function oneLine(text: string, length = 120): string {
  const characters = Array.from(text.replace(/\s+/g, " ").trim());
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : characters.join("");
}

/** Quick picks and the status bar would draw `$(pwd)` as an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "\\$(");
}

/** Notifications would turn `[text](command:…)` into a link that runs the command. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

/** A list shows Markdown without its marks. A known fix shows its error and the line that cured it. */
export function gist(markdown: string, length = 120): string {
  const text = markdown
    .slice(0, 20 * length)
    .replace(/\nFixed by:\n`{3,}diff\n(?:[^]*?^\+(?!\+)(.*\S))?[^]*/m, (_all, line?: string) =>
      line ? ` → ${line}` : "",
    );
  const pieces = withoutFences(text).split(/`+([^`\n]+)`+/);
  const words = (prose: string) =>
    prose
      .replace(/(?<=\n|^)(?:#{1,6}|>) /g, "")
      .replace(/(?<![\w/*])(\*\*?)(?=\w)([^*\n]*[^\s*])\1/g, "$2")
      .replace(/!?\[([^\]\n]+)\]\((?:https?:[^\s)]*\)|h[^\s)]*…$)/g, "$1");
  return oneLine(pieces.map((piece, index) => (index % 2 ? piece : words(piece))).join(""), length);
}

function withoutFences(markdown: string): string {
  return markdown.replace(/^ *(?:`{3,}|~{3,})[\w+#-]*$\n?/gm, "");
}

export function kindName(kind: string): string {
  const name = { fact: "note", solution: "known fix" }[kind] ?? kind.replaceAll("_", " ");
  return name.charAt(0).toUpperCase() + name.slice(1);
}

export function linesOf({ start_line, end_line }: Pick<Place, "start_line" | "end_line">): string {
  return end_line > start_line ? `lines ${start_line}–${end_line}` : `line ${start_line}`;
}

export function placeOf({ path, start_line, state }: Place): string {
  return state === "gone"
    ? `code gone from ${path}`
    : dotted(`${path}:${start_line}`, state === "changed" && "code changed");
}

export function isGathered(note: Note): boolean {
  return note.source.startsWith("auto");
}

const AUTHORS: Partial<Record<string, string>> = { agent: "from an agent", team: "from the team" };

export function about(note: Note): string {
  return dotted(
    note.anchor ? placeOf(note.anchor) : note.paths.join(", "),
    note.kind !== "fact" && kindName(note.kind).toLowerCase(),
    note.scope === "global" && "global",
    isGathered(note) ? "gathered" : note.source !== "user" && (AUTHORS[note.source] ?? "imported"),
  );
}

const KIND_ICONS: Partial<Record<string, string>> = {
  decision: "law",
  discovery: "lightbulb",
  task: "circle-large-outline",
  solution: "wrench",
  workflow: "terminal",
  dependency: "package",
  snippet: "code",
};

export function iconOf(note: Note): string {
  if (note.anchor?.state === "gone") return "debug-disconnect";
  if (note.anchor?.state === "changed") return "warning";
  return note.critical ? "pinned" : (KIND_ICONS[note.kind] ?? "note");
}
