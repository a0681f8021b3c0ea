/** A sidebar view whose rows are loaded from the server, only while it is in sight. */

import * as vscode from "vscode";
import type { Target } from "../commands/register";
import type { Server } from "../server/server";

/** Longer lists are for recall and the timeline. */
const MOST_ROWS = 200;

export interface Node extends vscode.TreeItem {
  /** What the row's commands act on. */
  target?: Target;
  children?: Node[];
  /** It is called when the mouse rests on the row. */
  loadTooltip?: () => Promise<vscode.MarkdownString>;
}

export function opens(command: string, target: Target = {}): vscode.Command {
  return { title: "Open", command: `backstory.${command}`, arguments: [target] };
}

export function capped<Item>(items: Item[], nodeOf: (item: Item) => Node): Node[] {
  const more = {
    label: "Search for more…",
    iconPath: new vscode.ThemeIcon("search"),
    command: opens("recall"),
  };
  return [...items.slice(0, MOST_ROWS).map(nodeOf), ...(items.length > MOST_ROWS ? [more] : [])];
}

export class Tree implements vscode.TreeDataProvider<Node> {
  readonly view: vscode.TreeView<Node>;
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;

  constructor(
    name: string,
    private readonly server: Server,
    private readonly load: (server: Server) => Promise<Node[]>,
  ) {
    this.view = vscode.window.createTreeView(`backstory.${name}`, { treeDataProvider: this });
  }

  /** VS Code puts this off until the view is visible. */
  refresh(): void {
    this.changed.fire(undefined);
  }

  getTreeItem(node: Node): Node {
    return node;
  }

  async resolveTreeItem(item: vscode.TreeItem, node: Node): Promise<vscode.TreeItem> {
    item.tooltip ??= await node.loadTooltip?.();
    return item;
  }

  async getChildren(parent?: Node): Promise<Node[]> {
    if (parent) return parent.children ?? [];
    if (this.server.state !== "running" || !this.server.status) return [];
    try {
      const nodes = await this.load(this.server);
      this.view.message = undefined;
      return nodes;
    } catch (error) {
      this.view.message = (error as Error).message;
      return [];
    }
  }
}
