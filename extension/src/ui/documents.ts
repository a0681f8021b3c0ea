/** Read-only documents: diffs, reports and the set-up check. */

import * as vscode from "vscode";

const SCHEME = "backstory";
const contents = new Map<string, string>();
const changed = new vscode.EventEmitter<vscode.Uri>();

export function provideDocuments(): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    onDidChange: changed.event,
    provideTextDocumentContent: (uri) => contents.get(uri.path) ?? "Open this again from Backstory.",
  });
}

/** The name's ending picks the language. */
export function documentOf(name: string, text: string): vscode.Uri {
  const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name}` });
  contents.set(uri.path, text);
  changed.fire(uri);
  return uri;
}

const wrapped = new WeakSet<vscode.TextDocument>();

/** Half a window would hide a change at the end of a line. The editor offers only a toggle. */
export async function wrapLines(uri: vscode.Uri): Promise<void> {
  const document = await vscode.workspace.openTextDocument(uri);
  const setting = (section: string) => vscode.workspace.getConfiguration(section, document).get("wordWrap");
  if (wrapped.has(document) || setting("diffEditor") !== "inherit" || setting("editor") !== "off") return;
  wrapped.add(document);
  await vscode.commands.executeCommand("editor.action.toggleWordWrap");
}

export async function closeDiffs(): Promise<void> {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  const ours = tabs.filter(
    ({ input }) => input instanceof vscode.TabInputTextDiff && input.original.scheme === SCHEME,
  );
  await vscode.window.tabGroups.close(ours);
}

export async function closeDocument(uri: vscode.Uri): Promise<void> {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  const showing = ({ input }: vscode.Tab) =>
    input instanceof vscode.TabInputText && input.uri.toString() === uri.toString();
  await vscode.window.tabGroups.close(tabs.filter(showing));
}

export async function showText(name: string, text: string): Promise<void> {
  await vscode.window.showTextDocument(documentOf(name, text));
}
