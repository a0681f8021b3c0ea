"use strict";

const story = JSON.parse(document.getElementById("story").textContent);
const DAY = 86_400_000;
const LENGTHS = { Day: 1, Week: 7, Month: 30, Quarter: 91, Year: 364 };
const KINDS = { All: null, Decisions: "decision", Fixes: "solution", Tasks: "task" };
const STANDUPS = { Today: "today", "Since the last working day": "since-last-day", "Last 7 days": "week" };
const HOUR = 3600;
const MOST_LANES = 10;
const PAGE = 25;

// Days are whole numbers, so that no time zone can shift them.
const dayOf = (date) => Date.parse(date) / DAY;
const dateOf = (day) => new Date(day * DAY).toISOString().slice(0, 10);
const today = dayOf(story.today);
const dates = [...Object.keys(story.days), ...story.chapters.map((chapter) => chapter.date)].sort();
const firstDay = dayOf(dates[0] ?? story.today);
const lastDay = dayOf(dates.at(-1) ?? story.today);
const length = Object.values(LENGTHS).find((days) => days > lastDay - firstDay || days === LENGTHS.Month);
const view = { length, last: lastDay, kind: null, words: [], standup: "since-last-day" };

// This exists only inside VS Code.
const editor = globalThis.acquireVsCodeApi?.();
editor?.setState({ uri: story.root });

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const quiet = (text, tag = "p") => element(tag, { className: "quiet" }, text);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function spelled(day, more = {}) {
  return new Date(day * DAY).toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC", ...more });
}

function duration(seconds) {
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return `${seconds && !minutes ? "<1" : minutes} min`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

/** Seconds by context and column; the longest first, with the rest in one lane. */
function lanesOf(first, columns, daysEach) {
  const lanes = new Map();
  for (let offset = 0; offset < view.length; offset++) {
    for (const [name, from, to] of story.days[dateOf(first + offset)] ?? []) {
      if (!lanes.has(name)) lanes.set(name, Array(columns).fill(0));
      lanes.get(name)[Math.floor(offset / daysEach)] += to - from;
    }
  }
  const ranked = [...lanes].sort(([, one], [, other]) => sum(other) - sum(one));
  if (ranked.length > MOST_LANES) {
    const rest = ranked.splice(MOST_LANES - 1).map(([, cells]) => cells);
    ranked.push([counted(rest.length, "other"), rest[0].map((_, column) => sum(rest.map((cells) => cells[column])))]);
  }
  return ranked;
}

function lane(name, index, bars, totals) {
  const share = element("i", { style: `width: ${(100 * totals[index]) / Math.max(...totals)}%` });
  return element(
    "div",
    { className: "lane", style: `--hue: ${215 + index * 137.5}` },
    element("span", { className: "name" }, name),
    element("div", { className: view.length > 1 ? "days" : "days hours", ariaHidden: "true" }, ...bars),
    element("div", { className: "total" }, duration(totals[index]), share),
  );
}

const clock = (second) => new Date(second * 1000).toISOString().slice(11, 16);

/** Each stretch of work lies where it was on the clock. */
function dayLanes() {
  const stretches = story.days[dateOf(view.last)] ?? [];
  const first = Math.floor(Math.min(...stretches.map(([, from]) => from)) / HOUR);
  const hours = Math.ceil(Math.max(...stretches.map(([, , to]) => to)) / HOUR) - first;
  const percent = (seconds) => `${(100 * seconds) / (hours * HOUR)}%`;
  const lanes = [...Map.groupBy(stretches, ([name]) => name)];
  const totals = lanes.map(([, own]) => sum(own.map(([, from, to]) => to - from)));
  const rows = lanes.map(([name, own], index) => {
    const bars = own.map(([, from, to]) =>
      element("i", {
        title: `${clock(from)}–${clock(to)}`,
        style: `left: ${percent(from - first * HOUR)}; width: ${percent(to - from)}`,
      }),
    );
    return lane(name, index, bars, totals);
  });
  return { rows, totals, labels: Array.from({ length: hours }, (_, hour) => clock((first + hour) * HOUR)) };
}

function periodLanes() {
  const first = view.last - view.length + 1;
  const daysEach = view.length > LENGTHS.Quarter ? 7 : 1;
  const starts = Array.from({ length: view.length / daysEach }, (_, column) => first + column * daysEach);
  const lanes = lanesOf(first, starts.length, daysEach);
  const tallest = Math.max(...lanes.flatMap(([, cells]) => cells));
  const totals = lanes.map(([, cells]) => sum(cells));
  const rows = lanes.map(([name, cells], index) => {
    const bars = cells.map((seconds, column) =>
      element("i", {
        title: `${daysEach > 1 ? "Week of " : ""}${spelled(starts[column])}: ${duration(seconds)}`,
        style: `height: ${seconds && Math.max(8, (90 * seconds) / tallest)}%`,
      }),
    );
    return lane(name, index, bars, totals);
  });
  return { rows, totals, labels: starts.map((day) => spelled(day)) };
}

function showLanes() {
  const first = view.last - view.length + 1;
  const { rows, totals, labels } = view.length > 1 ? periodLanes() : dayLanes();
  const empty = quiet("No working time in this period. It is counted while you work in the editor or with an agent.");
  const from = view.length > 1 ? `${spelled(first)} – ` : "";
  byId("lanes").replaceChildren(...(rows.length ? [...rows, axis(labels)] : [empty]));
  byId("period").textContent = `${from}${spelled(view.last, { year: "numeric" })} · ${duration(sum(totals))}`;
  byId("earlier").disabled = first <= firstDay;
  byId("later").disabled = view.last >= today;
}

function axis(labels) {
  const every = Math.ceil(labels.length / 7);
  const shown = labels.map((label, column) => quiet(column % every ? "" : label, "span"));
  const days = element("div", { className: "days" }, ...shown);
  return element("div", { className: "lane axis", ariaHidden: "true" }, element("span"), days);
}

/** The server has made the HTML, which can run and fetch nothing. */
function textView(tag, { text, html }) {
  return element(tag, { className: "text", ...(html ? { innerHTML: html } : { textContent: text }) });
}

/** From a browser the link asks for VS Code. */
function codeLink(path, line) {
  const file = `${story.root.slice("file://".length)}/${path.split("/").map(encodeURIComponent).join("/")}`;
  const href = editor ? "#" : `vscode://file${file}:${line ?? 1}`;
  const open = (event) => {
    event.preventDefault();
    event.stopPropagation();
    editor.postMessage({ path, line });
  };
  return element("a", { href, onclick: editor ? open : null }, line ? `${path}:${line}` : path);
}

/** A page at a time, so that a year of notes costs no more than a week's. */
function showList(list, items, render, whenEmpty) {
  const more = element("button", { className: "more" }, "Show more");
  function addPage() {
    const shown = list.children.length - 1;
    const added = items.slice(shown, shown + PAGE).map(render);
    more.before(...added);
    more.hidden = shown + PAGE >= items.length;
    return added[0];
  }
  more.onclick = () => {
    const first = addPage();
    (first.querySelector("summary") ?? first).focus();
  };
  list.replaceChildren(more);
  addPage();
  if (!items.length) list.replaceChildren(quiet(whenEmpty));
}

function chapterView(chapter) {
  const about = [`${chapter.date} ${chapter.time}`, duration(chapter.seconds), ...chapter.contexts];
  const parts = Object.entries(chapter.sections).flatMap(([heading, lines]) => [
    element("h3", {}, heading),
    element("ul", {}, ...lines.map((line) => textView("li", line))),
  ]);
  if (chapter.files.length) {
    const files = chapter.files.map((path) => element("li", {}, codeLink(path)));
    parts.push(element("h3", {}, "Files"), element("ul", {}, ...files));
  }
  return element("details", {}, element("summary", {}, chapter.title, quiet(about.join(" · "), "span")), ...parts);
}

function noteView(note) {
  return element(
    "article",
    { tabIndex: -1 },
    textView("div", note),
    quiet(note.about, "span"),
    note.path && element("span", { className: "quiet" }, " · ", note.line ? codeLink(note.path, note.line) : note.path),
    note.stale && element("span", { className: "stale" }, ` · ${note.stale}`),
  );
}

const folded = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

function matching(items, textOf) {
  return items.filter((item) => view.words.every((word) => (item.folded ??= folded(textOf(item))).includes(word)));
}

function showChapters() {
  const [from, to] = [dateOf(view.last - view.length + 1), dateOf(view.last)];
  const linesOf = (chapter) => Object.values(chapter.sections).flatMap((lines) => lines.map(({ text }) => text));
  const textOf = (chapter) => [chapter.title, chapter.contexts, linesOf(chapter)].join(" ");
  const found = view.words.length
    ? matching(story.chapters, textOf)
    : story.chapters.filter((chapter) => from <= chapter.date && chapter.date <= to);
  const scope = view.words.length ? "matching your search" : "in this period";
  byId("chapters-title").textContent = `${counted(found.length, "chapter")} ${scope}`;
  showList(byId("chapters"), found, chapterView, "A chapter closes after each stretch of work.");
}

function showNotes() {
  const ofKind = story.notes.filter((note) => !view.kind || note.kind === view.kind);
  const found = matching(ofKind, (note) => `${note.text} ${note.about} ${note.path ?? ""}`);
  byId("found").textContent = found.length ? counted(found.length, "note") : "";
  const hint = story.notes.length ? "Nothing found." : "No notes yet. Select some code and choose “Remember this”.";
  showList(byId("notes"), found, noteView, hint);
}

function showPeriod() {
  showLanes();
  showChapters();
}

function offer(group, choices, key, show) {
  for (const [label, value] of Object.entries(choices)) {
    const button = element("button", { ariaPressed: String(view[key] === value) }, label);
    button.onclick = () => {
      view[key] = value;
      for (const other of group.children) other.ariaPressed = String(other === button);
      show();
    };
    group.append(button);
  }
}

function move(direction) {
  view.last = Math.min(today, view.last + direction * view.length);
  showPeriod();
}

function showStandup() {
  byId("standup").textContent = story.standups[view.standup];
  byId("copy").textContent = "Copy";
}

async function copyStandup() {
  getSelection().selectAllChildren(byId("standup"));
  try {
    await navigator.clipboard.writeText(story.standups[view.standup]);
    byId("copy").textContent = "Copied";
  } catch {
    byId("copy").textContent = "Selected: press Ctrl+C";
  }
}

offer(byId("lengths"), LENGTHS, "length", showPeriod);
offer(byId("kinds"), KINDS, "kind", showNotes);
offer(byId("standups"), STANDUPS, "standup", showStandup);
byId("earlier").onclick = () => move(-1);
byId("later").onclick = () => move(1);
byId("copy").onclick = copyStandup;
byId("search").oninput = () => {
  view.words = folded(byId("search").value).split(/\s+/).filter(Boolean);
  showNotes();
  showChapters();
};
document.onkeydown = (event) => {
  if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
};
showPeriod();
showStandup();
showNotes();
