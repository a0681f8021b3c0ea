/** A real editor for a note, between the lines of a document. It is a comment thread with one comment. */

import { setTimeout as pause } from "node:timers/promises";
import * as vscode from "vscode";

/** The manifest says which buttons each purpose has. `leave` is Escape, or another box opening. */
const ACTIONS = [
  "save",
  "task",
  "decision",
  "options",
  "cancel",
  "confirm",
  "attach",
  "forget",
  "skip",
  "leave",
] as const;
type Purpose = "new" | "edit" | "changed" | "gone";

export interface Answer {
  action: (typeof ACTIONS)[number];
  text: string;
}

const ENTER = { new: "saves", edit: "saves", changed: "confirms", gone: "attaches it" };
const FILL_TRIES = 4;
const PATIENCE_MILLISECONDS = 5000;

let controller: vscode.CommentController;
let icon: vscode.Uri;
let open: NoteBox | undefined;

export function provideNoteBoxes(media: vscode.Uri): vscode.Disposable[] {
  controller = vscode.comments.createCommentController("backstory", "Backstory");
  icon = vscode.Uri.joinPath(media, "icon.png");
  return [
    controller,
    ...ACTIONS.map((action) =>
      vscode.commands.registerCommand(`backstory.box.${action}`, (comment?: vscode.Comment) =>
        open?.answer(action, typeof comment?.body === "string" ? comment.body : undefined),
      ),
    ),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (open && isInput(document)) open.text = document.getText();
    }),
  ];
}

export function leaveBox(): void {
  open?.answer("leave");
}

function isInput({ uri }: vscode.TextDocument): boolean {
  return uri.scheme === "comment";
}

export class NoteBox {
  text = "";
  private readonly thread: vscode.CommentThread;
  private waiting: ((answer: Answer) => void) | undefined;

  constructor(
    uri: vscode.Uri,
    private readonly lines: vscode.Range,
    private readonly purpose: Purpose,
  ) {
    leaveBox();
    // eslint-disable-next-line @typescript-eslint/no-this-alias
    open = this;
    this.thread = controller.createCommentThread(uri, lines, []);
    this.thread.canReply = false;
    this.thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
  }

  /** It moves with the code while the box is open. */
  get range(): vscode.Range {
    return this.thread.range ?? this.lines;
  }

  /** Puts the cursor in the box, and waits for a button or a key. */
  async ask(title: string, name: string, text: string): Promise<Answer> {
    if (open !== this) return { action: "leave", text };
    this.thread.label = title;
    const answer = new Promise<Answer>((resolve) => (this.waiting = resolve));
    await this.show(name, text);
    return answer;
  }

  answer(action: Answer["action"], text = this.text): void {
    this.waiting?.({ action, text });
    this.waiting = undefined;
  }

  close(): void {
    this.thread.dispose();
    if (open !== this) return;
    open = undefined;
    void vscode.commands.executeCommand("workbench.action.focusActiveEditorGroup");
  }

  /** A comment that has words makes VS Code open its Comments panel, so they are typed into an empty one. */
  private async show(name: string, text: string): Promise<void> {
    const comment = (body: string): vscode.Comment => ({
      body,
      mode: vscode.CommentMode.Editing,
      author: { name, iconPath: icon },
      label: `Enter ${ENTER[this.purpose]} · Shift+Enter adds a line`,
      contextValue: this.purpose,
    });
    this.text = text;
    const appearing = text ? nextInput() : undefined;
    const empty = comment("");
    this.thread.comments = [empty];
    const input = await appearing;
    const isWanted = () => this.waiting && this.thread.comments[0] === empty;
    if (!text || !isWanted() || (input && (await fill(input, text)))) return;
    if (isWanted()) this.thread.comments = [comment(text)];
  }
}

async function nextInput(): Promise<vscode.TextEditor | undefined> {
  let listener: vscode.Disposable | undefined;
  const appears = new Promise<vscode.TextEditor>((resolve) => {
    const known = new Set(vscode.workspace.textDocuments);
    listener = vscode.window.onDidChangeVisibleTextEditors((editors) => {
      const input = editors.find(({ document }) => isInput(document) && !known.has(document));
      if (input) resolve(input);
    });
  });
  return Promise.race([appears, pause(PATIENCE_MILLISECONDS, undefined)]).finally(
    () => void listener?.dispose(),
  );
}

/** An edit is refused while VS Code is still setting the editor up. */
async function fill(input: vscode.TextEditor, text: string): Promise<boolean> {
  for (let tries = 0; tries < FILL_TRIES; tries++) {
    const edit = input.edit((change) => change.insert(new vscode.Position(0, 0), text));
    if (await edit.then(undefined, () => false)) return true;
  }
  return false;
}
