/** Putting a note on other code. The window stays usable while the user looks for that code. */

import * as vscode from "vscode";
import type { Note } from "../protocol";
import type { Server } from "../server/server";
import { offerUndo, tell } from "../ui/messages";
import { activeFileEditor, NOT_IN_NOTEBOOKS, plainRange } from "../ui/places";
import { gist, placeOf, withoutIcons } from "../ui/words";
import type { Handler } from "./register";

let choosing: { accept: () => Promise<void>; stop: () => void } | undefined;

export const attachCommands: Record<string, Handler> = {
  "attach.here": () => choosing?.accept(),
  "attach.cancel": () => choosing?.stop(),
};

/** It ends when the note is attached or the user gives up. */
export function attach(server: Server, note: Note, project: string | undefined): Promise<void> {
  choosing?.stop();
  const uri = project ?? server.root?.toString();
  const prompts = prompt(gist(note.text, 30));
  return new Promise((resolve) => {
    const stop = () => {
      choosing = undefined;
      for (const each of prompts) each.dispose();
      void vscode.commands.executeCommand("setContext", "backstory.attaching", false);
      resolve();
    };
    const toSelection = async () => {
      const editor = activeFileEditor();
      if (!editor) {
        throw new Error(vscode.window.activeNotebookEditor ? NOT_IN_NOTEBOOKS : "Select the code first.");
      }
      const where = { uri: editor.document.uri.toString(), range: plainRange(editor.selection) };
      const { anchor } = await server.call("attach", { id: note.id, ...where });
      stop();
      const undo = () => server.call("attach.undo", { id: note.id, uri });
      offerUndo(`Attached “${gist(note.text, 60)}” to ${anchor ? placeOf(anchor) : "that code"}.`, undo);
    };
    choosing = { accept: toSelection, stop };
    void vscode.commands.executeCommand("setContext", "backstory.attaching", true);
    if (!activeFileEditor())
      void tell("Open a file, select the code that the note is about, and press Enter.");
  });
}

/** Says what to do beside the cursor and in the status bar, for as long as it takes. */
function prompt(words: string): vscode.Disposable[] {
  const hint = vscode.window.createTextEditorDecorationType({});
  const follow = () => {
    for (const editor of vscode.window.visibleTextEditors) {
      const { selection, document } = editor;
      const step = selection.isEmpty ? "Select the note's code" : "Enter attaches the note";
      const after = {
        contentText: `${step} · Esc cancels`,
        color: new vscode.ThemeColor("editorWarning.foreground"),
        fontStyle: "italic",
        margin: "0 0 0 2em",
      };
      const { end } = document.lineAt(selection.start.line).range;
      const here = [{ range: new vscode.Range(end, end), renderOptions: { after } }];
      editor.setDecorations(hint, editor === activeFileEditor() ? here : []);
    }
  };
  follow();
  return [
    hint,
    button("here", `$(link) Attach “${withoutIcons(words)}” to the selection`, 1001),
    button("cancel", "$(close) Cancel", 1000),
    vscode.window.onDidChangeTextEditorSelection(follow),
    vscode.window.onDidChangeActiveTextEditor(follow),
  ];
}

function button(name: string, text: string, priority: number): vscode.StatusBarItem {
  const item = vscode.window.createStatusBarItem(`attach.${name}`, vscode.StatusBarAlignment.Left, priority);
  item.text = text;
  item.command = `backstory.attach.${name}`;
  item.backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");
  item.show();
  return item;
}
