/**
 * What the server accepts and answers. Each result is what the command prints with `--json`.
 * Generated from server/backstory/commands/: in tests/, run `python -m support.reference`.
 */

import type { Range } from "vscode-languageclient";

export interface ActiveContext {
  name: string;
  reason: string;
  seconds: number;
}

export interface Brief extends Text {
  tokens: number;
}

export interface Candidate {
  note: Note;
  target: string;
}

export interface Changes {
  confirmed: string;
  current: string;
  diff: string;
}

export interface ChangesWith {
  path: string;
  times: number;
}

export interface Chapter {
  id: string;
  title: string;
  started: string;
  ended: string;
  seconds: number;
  contexts: string[];
  branch: string | null;
}

export interface ChapterHit extends Passage {
  type: "chapter";
  title: string;
}

export interface Check {
  name: string;
  state: "ok" | "notice" | "broken";
  detail: string;
}

export interface Commit {
  type: "commit";
  id: string;
  text: string;
  created: string;
  author: string;
  files: string[];
  reverted_by: string | null;
  references: string[];
}

export interface CommitHit extends Commit, Found {
  title: string;
  removed?: string;
}

export interface Conflict {
  older: Note;
  newer: Note;
  resolved: boolean;
}

export interface Context {
  name: string;
  status: "active" | "paused" | "completed" | "archived";
  reason: string;
  seconds: number;
  last_worked: string;
  leading: boolean;
  tasks: Note[];
  key_files: KeyFile[];
  links: Link[];
}

export interface Correction {
  text: string;
  at: string;
}

export interface Counts {
  notes: number;
  chapters: number;
  contexts: number;
  forgotten: number;
}

export interface Delivered {
  id: string;
  type: string;
  at: string;
  session: string;
  path: string | null;
  why: string;
  text: string;
  unhelpful: boolean;
}

export interface Disputed {
  disputed?: boolean;
}

export interface Doc {
  type: "doc";
  id: string;
  text: string;
  created: string;
  path: string;
  line: number;
  title: string;
  status: string | null;
}

export type DocHit = Doc & Found;

export interface Examination {
  ok: boolean;
  checks: Check[];
  repairs: string[];
}

export interface Exported extends Report {
  path: string;
  format: string;
}

export interface Failing {
  test: string | null;
  command: string | null;
  error: string;
  path: string | null;
  line: number | null;
  at: string;
  edited_since: boolean;
  seen_by: string | null;
}

export interface File {
  path: string;
}

export interface FileChange {
  path: string;
  diff: string;
}

export interface Finding {
  type: "broken" | "changed" | "gone" | "reverted" | "outdated" | "companion" | "applies";
  path: string;
  line: number;
  message: string;
  hunk: string;
  note?: Note;
  commit?: string;
}

export interface Forgotten {
  id: string;
  session: string;
  exchanges: string[];
  notes: string[];
}

export interface Found {
  score: number;
  snippet: string;
  marks: [number, number][];
  project?: string;
  project_id?: string;
  unsure?: boolean;
  correction?: Correction;
}

export interface Host {
  host: string;
  name: string;
  installed: boolean;
  connected: boolean;
}

export interface Imported extends Report {
  id: string | null;
  updated: number;
  unchanged: number;
  formats: string[];
  other_projects: string[];
  summary: string;
  preview: string[];
  dry_run: boolean;
  backup: string | null;
}

export interface Initialised {
  path: string;
  written: string[];
}

export interface KeyFile {
  path: string;
  line: number;
  character: number;
}

export interface LastEdit {
  path: string;
  line: number;
  at: string;
}

export interface Learned {
  from: string | null;
}

export interface Link {
  source: string;
  kind: string;
  target: string;
}

export interface Marked {
  id: string;
  type: string;
  unhelpful: boolean;
}

export interface MessageHit extends Passage {
  type: "message";
  role: string;
  request: string;
  files?: string[];
  session?: string;
  published?: boolean;
}

export interface NextTask {
  id: string;
  text: string;
}

export interface Note extends Learned, Disputed {
  id: string;
  text: string;
  kind: string;
  scope: "project" | "global";
  context: string | null;
  critical: boolean;
  created: string;
  source: string;
  status: "current" | "superseded" | "done";
  anchor: Place | null;
  paths: string[];
  never: string[];
}

export interface NoteHit extends Note, Found {
  type: "note";
}

export interface Offer {
  note: Note;
  projects: string[];
}

export interface Origin {
  id: string;
  source: string | null;
  words: string;
}

export interface OtherStrand {
  name: string;
  branch: string | null;
  folder: string | null;
  at: string;
  is_live: boolean;
  request: string | null;
  title: string | null;
  edited: string[];
  failing: string[];
  is_merged: boolean;
  has_stash: boolean;
}

export interface Page {
  html: string;
  path: string | null;
}

export interface Passage extends Found {
  id: string;
  text: string;
  created: string;
}

export interface Passed {
  command: string;
  at: string;
  edited_since: boolean;
}

export interface Place {
  path: string;
  start_line: number;
  end_line: number;
  state: "fresh" | "changed" | "gone";
}

export interface Project {
  id: string;
  name: string;
  root: string;
}

export interface Promoted {
  id: string;
  target: string;
}

export interface RecentCommit {
  id: string;
  subject: string;
  at: string;
}

export interface Remembered extends Note {
  alike: Note[];
  contradicts: Note[];
  redacted: boolean;
}

export interface Rendered {
  markdown: string;
}

export interface Report {
  imported: number;
  skipped: Skip[];
  notes: number;
  chapters: number;
  contexts: number;
  exchanges: number;
}

export interface ResumePlan {
  here: string | null;
  switch_to: string | null;
  uncommitted: string[];
  obstacle: string | null;
}

export interface Resumed {
  files: KeyFile[];
  has_stash: boolean;
}

export interface Review {
  findings: Finding[];
  reviewed: string;
  files: number;
  page?: string;
}

export interface Save {
  id: number;
  at: string;
  triggers: string[];
  has_patch: boolean;
  state: object;
}

export interface SaveWithPatch extends Save {
  patch: string;
}

export interface Situation {
  branch: string | null;
  commit: string | null;
  strand: string | null;
  request: string | null;
  unfinished: string[];
  failing: Failing[];
  passed: Passed[];
  next_task: NextTask | null;
  last_edits: LastEdit[];
  uncommitted: string[] | null;
  commits: RecentCommit[] | null;
  stashes: number;
  operation: string | null;
  merged_into: string | null;
  others: OtherStrand[];
}

export interface Skip {
  where: string;
  why: string;
}

export interface Source {
  path: string;
  format: string;
  description: string;
}

export interface Standup {
  since: string;
  seconds: number;
  worked_on: string[];
  done: string[];
  in_progress: string[];
  failing: string[];
  decided: string[];
  next: string[];
  text: string;
}

export interface Status {
  project: Project;
  contexts: ActiveContext[];
  tags: string[];
  strand: string | null;
  failing: string[];
  pending_tasks: number;
  stale_notes: number;
  last_save: Save | null;
  branch: string | null;
  paused: boolean;
  loaded: string;
  away: boolean;
  revision: number;
  warning: string | null;
  promote_queue: number;
}

export interface Synced {
  remote: string | null;
  sent: Counts;
  received: Counts;
  conflicts: Conflict[];
  offers: Offer[];
  waiting: WaitingProject[];
  skipped: Skip[];
}

export interface Target {
  target: string;
  description: string;
}

export interface Text {
  text: string;
}

export interface Trust {
  trusted: boolean;
}

export interface Undone {
  undone: number;
  skipped: Skip[];
  path: string;
  at: string;
}

export interface View {
  title: string;
  html: string;
}

export interface WaitingProject {
  id: string;
  name: string;
}

export interface WholeChapter extends Chapter {
  text: string;
}

export interface Why {
  path: string;
  start_line: number | null;
  end_line: number | null;
  notes: WhyNote[];
  sources: WhySource[];
  changes_with: ChangesWith[];
  notices: string[];
  page?: string;
}

export interface WhyNote extends Note {
  correction?: Correction;
}

export interface WhySource {
  type: "message" | "commit" | "doc";
  id: string;
  text: string;
  score: number;
  created: string;
  relation: "wrote" | "moved" | "tried" | "reverted" | "mentions";
  lines: [number, number][];
  changed_since: boolean;
  correction?: Correction;
  request?: string;
  reason?: string;
  proposal?: string;
  published?: boolean;
  speaker?: string;
  author?: string;
  files?: string[];
  reverted_by?: string | null;
  references?: string[];
  merged_as?: string;
  earlier_path?: string;
  path?: string;
  line?: number;
  title?: string;
  status?: string | null;
}

export interface Wiring {
  host: string;
  changes: FileChange[];
  hint: string;
}

export interface Commands {
  agent: {
    arguments: {
      tool: string;
      arguments?: object;
    };
    result: Text;
  };
  alike: {
    arguments: object;
    result: [Note, Note][];
  };
  attach: {
    arguments: {
      id: string;
      at?: string;
      range?: Range;
    };
    result: Note;
  };
  "attach.undo": {
    arguments: {
      id: string;
    };
    result: Note;
  };
  brief: {
    arguments: {
      budget?: number;
    };
    result: Brief;
  };
  changes: {
    arguments: {
      id: string;
    };
    result: Changes;
  };
  "chapter.close": {
    arguments: {
      summary?: string;
    };
    result: WholeChapter | null;
  };
  "chapter.list": {
    arguments: {
      limit?: number;
    };
    result: Chapter[];
  };
  "chapter.show": {
    arguments: {
      id?: string;
    };
    result: WholeChapter;
  };
  chapters: {
    arguments: {
      limit?: number;
    };
    result: Chapter[];
  };
  checkpoint: {
    arguments: object;
    result: Candidate[];
  };
  committed_file: {
    arguments: {
      id: string;
      path: string;
      before?: boolean;
    };
    result: Text;
  };
  confirm: {
    arguments: {
      id: string;
    };
    result: Note;
  };
  connect: {
    arguments: {
      host: string;
      project?: boolean;
    };
    result: Wiring;
  };
  "context.archive": {
    arguments: {
      name: string;
    };
    result: Context;
  };
  "context.complete": {
    arguments: {
      name: string;
    };
    result: Context;
  };
  "context.list": {
    arguments: {
      all?: boolean;
    };
    result: Context[];
  };
  "context.resume": {
    arguments: {
      name: string;
    };
    result: Context;
  };
  "context.start": {
    arguments: {
      name: string;
    };
    result: Context;
  };
  contexts: {
    arguments: {
      all?: boolean;
    };
    result: Context[];
  };
  delivered: {
    arguments: {
      limit?: number;
    };
    result: Delivered[];
  };
  discard: {
    arguments: {
      id: string;
    };
    result: Note;
  };
  "discard.undo": {
    arguments: {
      id: string;
    };
    result: Note;
  };
  disconnect: {
    arguments: {
      host: string;
      project?: boolean;
    };
    result: Wiring;
  };
  dismiss: {
    arguments: {
      id: string;
    };
    result: Note;
  };
  doctor: {
    arguments: object;
    result: Examination;
  };
  done: {
    arguments: {
      id: string;
    };
    result: Note;
  };
  edit: {
    arguments: {
      id: string;
      text?: string;
      kind?: string;
      critical?: boolean;
      confirm?: boolean;
    };
    result: Note;
  };
  export: {
    arguments: {
      path: string;
      format?: string;
    };
    result: Exported;
  };
  fix: {
    arguments: {
      id: string;
    };
    result: Note;
  };
  forget: {
    arguments: {
      id: string;
      session?: boolean;
    };
    result: Note | Forgotten;
  };
  hosts: {
    arguments: object;
    result: Host[];
  };
  import: {
    arguments: {
      path: string;
      dry_run?: boolean;
      project?: string;
    };
    result: Imported;
  };
  "import.find": {
    arguments: object;
    result: Source[];
  };
  "import.undo": {
    arguments: {
      id?: string;
    };
    result: Undone;
  };
  init: {
    arguments: object;
    result: Initialised;
  };
  keep: {
    arguments: {
      id: string;
    };
    result: Note;
  };
  merge: {
    arguments: {
      id: string;
      into: string;
    };
    result: Note;
  };
  note: {
    arguments: {
      id: string;
    };
    result: Note;
  };
  notes: {
    arguments: {
      file?: string;
      kind?: string;
      context?: string;
      stale?: boolean;
      automatic?: boolean;
      limit?: number;
    };
    result: Note[];
  };
  origins: {
    arguments: {
      limit?: number;
    };
    result: Origin[];
  };
  outline: {
    arguments: object;
    result: Text;
  };
  pause: {
    arguments: {
      paused?: boolean;
    };
    result: Status;
  };
  promote: {
    arguments: {
      id: string;
      to?: string;
    };
    result: Promoted;
  };
  recall: {
    arguments: {
      query: string;
      limit?: number;
      kind?: string;
      context?: string;
      file?: string;
      since?: string;
      until?: string;
      all_projects?: boolean;
      nearest?: boolean;
      open_files?: string[];
    };
    result: (NoteHit | ChapterHit | MessageHit | CommitHit | DocHit)[];
  };
  remember: {
    arguments: {
      text: string;
      kind?: string;
      at?: string;
      never?: string[];
      range?: Range;
      context?: string;
      global?: boolean;
      critical?: boolean;
      supersedes?: string;
    };
    result: Remembered;
  };
  render: {
    arguments: {
      text: string;
    };
    result: Rendered;
  };
  report: {
    arguments: {
      out?: string;
    };
    result: Page;
  };
  resume: {
    arguments: {
      name?: string;
      branch?: string;
      switch?: boolean;
      stash?: boolean;
    };
    result: Resumed;
  };
  "resume.plan": {
    arguments: {
      name?: string;
      branch?: string;
    };
    result: ResumePlan;
  };
  "resume.unstash": {
    arguments: object;
    result: Resumed;
  };
  review: {
    arguments: {
      range?: string;
      staged?: boolean;
      show?: boolean;
    };
    result: Review;
  };
  save: {
    arguments: object;
    result: Save;
  };
  saves: {
    arguments: {
      id?: number;
      patch?: boolean;
    };
    result: Save[] | Save | SaveWithPatch;
  };
  show: {
    arguments: {
      id: string;
    };
    result: NoteHit | ChapterHit | MessageHit | CommitHit | DocHit;
  };
  situation: {
    arguments: object;
    result: Situation;
  };
  standup: {
    arguments: {
      period?: string;
    };
    result: Standup;
  };
  starting_point: {
    arguments: object;
    result: KeyFile | null;
  };
  status: {
    arguments: object;
    result: Status;
  };
  sync: {
    arguments: {
      remote?: string;
      link?: string;
    };
    result: Synced;
  };
  targets: {
    arguments: object;
    result: Target[];
  };
  trust: {
    arguments: {
      revoke?: boolean;
      trusted?: boolean;
    };
    result: Trust;
  };
  unhelpful: {
    arguments: {
      id: string;
      undo?: boolean;
    };
    result: Marked;
  };
  "view.chapter": {
    arguments: {
      id?: string;
    };
    result: View;
  };
  "view.delivered": {
    arguments: object;
    result: View;
  };
  "view.gathered": {
    arguments: object;
    result: View;
  };
  "view.history": {
    arguments: object;
    result: View;
  };
  "view.outline": {
    arguments: object;
    result: View;
  };
  "view.review": {
    arguments: object;
    result: View;
  };
  "view.source": {
    arguments: {
      id: string;
    };
    result: View;
  };
  "view.standup": {
    arguments: {
      period?: string;
    };
    result: View;
  };
  "view.where": {
    arguments: object;
    result: View;
  };
  "view.why": {
    arguments: {
      range: Range;
    };
    result: View;
  };
  why: {
    arguments: {
      at?: string;
      range?: Range;
      show?: boolean;
    };
    result: Why;
  };
  working_memory: {
    arguments: object;
    result: File;
  };
}
