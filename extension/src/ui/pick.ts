/** Quick picks that answer with the value behind the chosen row. */

import * as vscode from "vscode";
import type { Note } from "../protocol";
import { about, gist, iconOf, oneLine, withoutIcons } from "./words";

export type Row<Value> = vscode.QuickPickItem & { value: Value };

export function row<Value>(
  value: Value,
  icon: string,
  label: string,
  description = "",
  detail = "",
): Row<Value> {
  return {
    value,
    iconPath: new vscode.ThemeIcon(icon),
    label: withoutIcons(oneLine(label, 200)),
    description: withoutIcons(description),
    detail: withoutIcons(oneLine(detail, 200)),
  };
}

export function noteRow(note: Note): Row<Note> {
  return row(note, iconOf(note), gist(note.text, 200), "", about(note));
}

export async function pick<Value>(
  title: string,
  rows: Row<Value>[],
  placeHolder = "",
): Promise<Value | undefined> {
  const options = { title: withoutIcons(title), placeHolder, matchOnDescription: true, matchOnDetail: true };
  return (await vscode.window.showQuickPick(rows, options))?.value;
}

/** Shows a picker that the caller has filled, and waits until something is chosen or it is dismissed. */
export function chosenFrom<Value>(picker: vscode.QuickPick<Row<Value>>): Promise<Value | undefined> {
  return new Promise((resolve) => {
    picker.onDidAccept(() => {
      // Enter can come before a row that answers the typing has reached the screen.
      const chosen = picker.selectedItems[0] ?? picker.items.find(({ alwaysShow }) => alwaysShow);
      if (!chosen) return;
      resolve(chosen.value);
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(undefined);
      picker.dispose();
    });
    picker.show();
  });
}
