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

export function placeOf({ path, start_line, state }: Place): string {
  return state === "gone"
    ? `code gone from ${path}`
    : dotted(`${path}:${start_line}`, state === "changed" && "code changed");
}

export function isGathered(note: Note): boolean {
  return note.source.startsWith("auto");
}

export function about(note: Note): string {
  return dotted(
    note.anchor && placeOf(note.anchor),
    note.kind !== "fact" && note.kind,
    note.scope === "global" && "global",
    isGathered(note) ? "gathered" : note.source !== "user" && note.source,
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
