/** A real editor for a note, between the lines of a document. It is a comment thread with one comment. */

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

let controller: vscode.CommentController;
let icon: vscode.Uri;
let open: NoteBox | undefined;

export function provideNoteBoxes(media: vscode.Uri): vscode.Disposable[] {
  controller = vscode.comments.createCommentController("backstory", "Backstory");
  icon = vscode.Uri.joinPath(media, "icon.png");
  const buttons = ACTIONS.map((action) =>
    vscode.commands.registerCommand(`backstory.box.${action}`, (comment?: vscode.Comment) => {
      if (!comment) open?.answer(action);
      else if (open?.holds(comment)) open.answer(action, comment.body as string);
    }),
  );
  // VS Code holds back the first use of a command until the extensions answer. On a busy machine the next key
  // would overtake Enter, so each is used once now.
  for (const action of ACTIONS) void vscode.commands.executeCommand(`backstory.box.${action}`);
  return [
    controller,
    ...buttons,
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (open && isInput(document) && contentChanges.length > 0) open.text = document.getText();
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
  ask(title: string, name: string, text: string): Promise<Answer> {
    if (open !== this) return Promise.resolve({ action: "leave", text });
    this.text = text;
    this.thread.label = title;
    // Only a new comment gets the cursor.
    this.thread.comments = [
      {
        body: text,
        mode: vscode.CommentMode.Editing,
        author: { name, iconPath: icon },
        label: `Enter ${ENTER[this.purpose]} · Shift+Enter adds a line`,
        contextValue: this.purpose,
      },
    ];
    return new Promise((resolve) => (this.waiting = resolve));
  }

  /** A button of a box that has closed must not act on the next one. */
  holds(comment: vscode.Comment): boolean {
    return this.thread.comments.includes(comment);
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
}
