/** Installs the locked npm and Python packages, unless they are there already. */

import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { fail, inRoot, inVenv, run, step, succeeds, which } from "./shell.mjs";

export const PYTHON_LOCK = ".ci/requirements.txt";
const PYTHONS = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11", "py"];

export function install() {
  whenChanged("package-lock.json", "node_modules", () => {
    step("Installing the npm packages");
    run(which("npm"), ["ci", "--ignore-scripts", "--loglevel=error"]);
  });
  whenChanged(PYTHON_LOCK, ".venv", () => {
    step("Installing the Python packages into .venv");
    if (!existsSync(inVenv("pip"))) createVenv();
    const pipInstall = ["-m", "pip", "install", "-qq", "--disable-pip-version-check", "--no-deps"];
    run(inVenv("python"), [...pipInstall, "--requirement", PYTHON_LOCK, "--editable", "."]);
  });
}

export function whenChanged(lock, folder, action) {
  const digest = createHash("sha256")
    .update(inRoot())
    .update(readFileSync(inRoot(lock)))
    .digest("hex");
  const stamp = path.resolve(inRoot(), folder, ".installed");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  action();
  writeFileSync(stamp, digest);
}

function createVenv() {
  const isNewEnough = ["-c", "import sys; assert sys.version_info >= (3, 11)"];
  const python = PYTHONS.find((name) => succeeds(name, isNewEnough, { stdio: "ignore" }));
  if (python && succeeds(python, ["-m", "venv", ".venv"])) return;
  if (which("uv")) run("uv", ["venv", "--seed", "--allow-existing", "--python", ">=3.11", ".venv"]);
  else fail("Backstory needs Python 3.11 or later with its venv module (on Debian: python3-venv), or uv.");
}
