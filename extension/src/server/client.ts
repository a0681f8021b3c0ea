/** The language client. Standard LSP (hover, lenses, actions, edits, file operations) needs no more. */

import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

const HOVER_LINKS = [
  "show",
  "read",
  "edit",
  "done",
  "forget",
  "keep",
  "promote",
  "confirm",
  "changes",
  "attach",
  "fix",
];

export class Client extends lsp.LanguageClient {
  constructor(program: lsp.Executable, log: vscode.LogOutputChannel, options: () => object) {
    super("backstory", "Backstory", program, {
      documentSelector: [{ scheme: "file" }],
      initializationOptions: options,
      markdown: { isTrusted: { enabledCommands: HOVER_LINKS.map((name) => `backstory.${name}`) } },
      middleware: { provideCodeActions, provideCodeLenses },
      outputChannel: log,
      // A crashed server is restarted without a word; only repeated crashes are shown.
      revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
    });
  }

  /** The default takes a write to a crashed server as a reason to stop for good, before it can restart. */
  override createDefaultErrorHandler(): lsp.ErrorHandler {
    const usual = super.createDefaultErrorHandler();
    return {
      error: () => ({ action: lsp.ErrorAction.Continue, handled: true }),
      closed: () => usual.closed(),
    };
  }

  /** The extension registers the server's commands itself, to ask for what a link or a lens leaves out. */
  override registerFeature(feature: lsp.StaticFeature | lsp.DynamicFeature<unknown>): void {
    const method = "registrationType" in feature ? feature.registrationType.method : undefined;
    if (method === lsp.HoverRequest.method) yieldToLanguages(feature as HoverFeature);
    if (method !== lsp.ExecuteCommandRequest.method) super.registerFeature(feature);
  }
}

type HoverFeature = lsp.DynamicFeature<lsp.HoverRegistrationOptions>;

/** VS Code puts the hover with the vaguer selector last, so the language's own stays on top. */
function yieldToLanguages(feature: HoverFeature): void {
  const register = feature.register.bind(feature);
  feature.register = (data) =>
    register({ ...data, registerOptions: { ...data.registerOptions, documentSelector: [{ scheme: "*" }] } });
}

/** The server's signs suit any editor. This one has icons for them. */
const provideCodeLenses: lsp.Middleware["provideCodeLenses"] = async (document, token, next) => {
  const lenses = await next(document, token);
  for (const { command } of lenses ?? []) {
    if (command)
      command.title = command.title.replace(/^✎ /, "$$(note)\u00a0").replace(/^⚠ /, "$$(warning)\u00a0");
  }
  return lenses;
};

/** "Remember this" fits any line, so unasked it would put a light bulb beside every cursor. */
const provideCodeActions: lsp.Middleware["provideCodeActions"] = (document, range, context, token, next) => {
  const isUnasked = context.triggerKind === vscode.CodeActionTriggerKind.Automatic;
  return isUnasked && range.isEmpty && context.diagnostics.length === 0
    ? []
    : next(document, range, context, token);
};
