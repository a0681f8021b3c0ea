/** Installs the npm and Python packages, unless they are there already. */

import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { fail, inRoot, inVenv, run, step, succeeds, which } from "./shell.mjs";

export const PYTHON_LOCK = ".ci/requirements.txt";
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

/** The tests get the locked releases. */
export function install() {
  installNodePackages();
  whenChanged(PYTHON_LOCK, ".venv", () => pipInstall("--no-deps", "--requirement", PYTHON_LOCK));
}

/** Some locked releases have no wheel for Intel Macs or Alpine, and a build needs few of them. */
export function installForBuilding() {
  installNodePackages();
  whenChanged("pyproject.toml", ".venv", () => pipInstall("--prefer-binary", "build"));
}

/** Acts unless it has done so in that folder for this content of the file. */
export function whenChanged(file, folder, action) {
  const digest = createHash("sha256")
    .update(inRoot())
    .update(readFileSync(inRoot(file)))
    .digest("hex");
  const stamp = path.resolve(inRoot(), folder, `.installed-${path.basename(file)}`);
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  action();
  writeFileSync(stamp, digest);
}

function installNodePackages() {
  whenChanged("package-lock.json", "node_modules", () => {
    step("Installing the npm packages");
    run(which("npm"), ["ci", "--ignore-scripts", "--loglevel=error"]);
  });
}

function pipInstall(...args) {
  step("Installing the Python packages into .venv");
  if (!existsSync(inVenv("pip"))) createVenv();
  run(inVenv("python"), [
    "-m",
    "pip",
    "install",
    "-qq",
    "--disable-pip-version-check",
    ...args,
    "--editable",
    ".",
  ]);
}

function createVenv() {
  const isNewEnough = ["-c", "import sys; assert sys.version_info >= (3, 11)"];
  const python = PYTHONS.find((name) => succeeds(name, isNewEnough, { stdio: "ignore" }));
  if (python && succeeds(python, ["-m", "venv", ".venv"])) return;
  if (which("uv")) run("uv", ["venv", "--seed", "--allow-existing", "--python", ">=3.11", ".venv"]);
  else fail("Backstory needs Python 3.11 or later with its venv module (on Debian: python3-venv), or uv.");
}
