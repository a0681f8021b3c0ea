/** Finding and running the programs that set the server up. */

import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { promisify } from "node:util";

const PYTHONS = [
  "python3",
  "python",
  "python3.15",
  "python3.14",
  "python3.13",
  "python3.12",
  "python3.11",
  "py",
];
const PRINT_IF_NEW_ENOUGH =
  "import json, sys; assert sys.version_info >= (3, 11); print(json.dumps(sys.executable))";
/** Without UTF-8 mode, Python on Windows writes to a pipe in the system's code page. */
export const ISOLATED = ["-I", "-X", "utf8"];

/** Runs outside the workspace, so that a repository can neither supply the program nor configure it. */
export async function run(program: string, args: string[], variables: NodeJS.ProcessEnv = {}) {
  const options = { cwd: homedir(), windowsHide: true, env: { ...process.env, ...variables } };
  return (await promisify(execFile)(program, args, options)).stdout.trim();
}

export function attempt(program: string, ...args: string[]): Promise<string | undefined> {
  return run(program, args).catch(() => undefined);
}

export async function findPython(chosen: string): Promise<string | undefined> {
  for (const name of chosen ? [chosen] : PYTHONS) {
    const printed = await attempt(name, "-I", "-c", PRINT_IF_NEW_ENOUGH);
    if (printed) return lastJson(printed);
  }
  return undefined;
}

/** JSON is ASCII whatever a path holds. A wrapper script may have printed something first. */
export function lastJson(printed: string): string {
  return JSON.parse(printed.slice(printed.lastIndexOf("\n") + 1)) as string;
}
