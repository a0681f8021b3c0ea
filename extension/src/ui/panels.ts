/** A restored tab reaches the extension only once it is shown. Until then it can be closed, but not reused. */

import * as vscode from "vscode";

/** The new panel takes the place of restored tabs with its title, so that none is there twice. */
export function newPanel(type: string, title: string, options: vscode.WebviewPanelOptions, replaces = true) {
  const isTwin = ({ input, label }: vscode.Tab) =>
    input instanceof vscode.TabInputWebview && input.viewType.endsWith(type) && label === title;
  const twins = vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter(isTwin);
  if (replaces) void vscode.window.tabGroups.close(twins, true);
  return vscode.window.createWebviewPanel(type, title, vscode.ViewColumn.Active, options);
}
