/** `npm start`: builds the extension and installs it, or shows the server at work where there is no editor. */

import { existsSync } from "node:fs";
import { installForBuilding } from "./install.mjs";
import { buildPackages } from "./packages.mjs";
import { inVenv, run, step, which } from "./shell.mjs";

// On macOS an editor is on PATH only once its user has asked for that.
const MACOS_EDITORS = [
  "/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code",
  "/Applications/Cursor.app/Contents/Resources/app/bin/cursor",
];

installForBuilding();
const vsix = buildPackages();
const editor = which("code", "cursor", "codium", "code-server") ?? MACOS_EDITORS.find(existsSync);

if (editor) {
  step(`Installing the extension with ${editor}`);
  run(editor, ["--install-extension", vsix, "--force"]);
  console.log(`
Open a repository (reload a window that is open already), and try this:
  1. Select a function, right-click, choose "Remember This" and type why it is so.
  2. Hover over it. Move it to another file, and hover again.
  3. Click the book in the status bar and choose "Where was I?".`);
} else {
  step("No editor was found (code, cursor, codium or code-server)");
  console.log(`Get one from https://code.visualstudio.com and run this again, or install this file by hand:
  ${vsix}`);
  step("Meanwhile, a short editing session against the real server");
  const { playSession } = await import("./demo.mjs");
  await playSession();
}
console.log(`\nThe command line: ${inVenv("backstory")} --help`);
