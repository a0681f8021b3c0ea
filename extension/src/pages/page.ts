/** A webview that shows what the server renders, and loads it again while it is in sight. */

import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import path from "node:path";
import type * as vscode from "vscode";
import { runCommand, type Target } from "../commands/register";
import type { Server } from "../server/server";

/** A page can run no other command. */
const LINKS = new Set(
  `openCode explain source diff chapter.show standup report resume unstash copy sourceControl rememberCode
  done edit keep discard changes confirm attach unhelpful`.split(/\s+/),
);

export interface Content {
  html?: string;
  problem?: string;
  /** The editor keeps it, to bring the tab back in the next window. */
  state?: object;
  /** It picks the project for the page's links. */
  uri?: string;
}

type Host = vscode.WebviewPanel | vscode.WebviewView;

export class Page {
  private uri: string | undefined;
  private isLoading = false;
  private isOutdated = false;
  private isClosed = false;

  constructor(
    private readonly host: Host,
    server: Server,
    private readonly load: () => Promise<Content | undefined>,
  ) {
    const media = server.extension.asAbsolutePath("media");
    host.webview.options = { enableScripts: true, localResourceRoots: [] };
    host.webview.html = shell(media, "viewColumn" in host ? "wide" : "narrow");
    host.webview.onDidReceiveMessage(async ({ command, target }: { command: string; target?: Target }) => {
      if (LINKS.has(command)) await runCommand(command, { ...target, uri: this.uri });
      await this.refresh();
    });
    host.onDidDispose(() => (this.isClosed = true));
  }

  /** Calls that come during a load lead to one more, so a slow server is never asked twice at once. */
  async refresh(): Promise<void> {
    this.isOutdated = true;
    if (this.isLoading) return;
    this.isLoading = true;
    while (this.isOutdated && this.isVisible()) {
      this.isOutdated = false;
      const content = await this.load().catch((error: unknown): Content => ({
        problem: (error as Error).message,
      }));
      if (!content || !this.isVisible()) continue;
      this.uri = content.uri;
      void this.host.webview.postMessage(content);
    }
    this.isLoading = false;
  }

  private isVisible(): boolean {
    return !this.isClosed && this.host.visible;
  }
}

/** The policy lets this one script run, and nothing be fetched. */
function shell(media: string, width: string): string {
  const [style, script] = ["page.css", "page.js"].map((name) => readFileSync(path.join(media, name), "utf8"));
  const nonce = randomUUID();
  const policy = `default-src 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'`;
  return `<!doctype html><html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}"><style nonce="${nonce}">${style ?? ""}</style></head>
<body><main class="${width}"><p class="quiet">Loading…</p></main><script nonce="${nonce}">${script ?? ""}</script></body></html>`;
}
