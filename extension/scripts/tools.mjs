/** Installs the programs that the tests drive. A test whose program is missing says so; in CI it fails. */

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { ROOT, inRoot, inVenv, step, succeeds, which } from "./shell.mjs";

// code-server does not run from a path that holds a space.
export const TOOLS = ROOT.includes(" ") ? path.join(homedir(), ".cache/backstory-tools") : inRoot(".tools");
const FROM_CONDA_FORGE = {
  "code-server": "code-server=4.114.0",
  nvim: "nvim=0.12",
  hx: "helix=25.07",
  pwsh: "powershell=7",
};

export function installTools() {
  process.env.BACKSTORY_TEST_TOOLS = TOOLS;
  for (const [name, release] of Object.entries(FROM_CONDA_FORGE)) installFromCondaForge(name, release);
  if (!which("chromium", "chromium-browser", "google-chrome")) installChromium();
}

function installFromCondaForge(name, release) {
  const folder = path.join(TOOLS, name);
  if (!existsSync(path.join(folder, "bin", name))) fromCondaForge(name, folder, [release]);
}

export function fromCondaForge(name, folder, packages, platform) {
  step(`Installing ${name} into ${folder}`);
  const conda = which("micromamba", "mamba", "conda");
  const args = ["create", "--yes", "--quiet", "--prefix", folder, "--override-channels", "-c", "conda-forge"];
  if (platform) args.push("--platform", platform);
  if (!conda) console.log(`${name} comes from conda-forge, which needs micromamba, mamba or conda on PATH.`);
  else if (!succeeds(conda, [...args, ...packages])) console.log(`${name} could not be installed.`);
}

/** Only root can, and nobody is asked for a password. */
export function fromApt(...packages) {
  const apt = (...args) =>
    succeeds("apt-get", ["-qq", "--yes", ...args], {
      stdio: ["ignore", "ignore", "inherit"],
      env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
    });
  return process.getuid?.() === 0 && apt("update") && apt("install", "--no-install-recommends", ...packages);
}

function installChromium() {
  step("Installing Chromium");
  if (fromApt("chromium")) return;
  process.env.PLAYWRIGHT_BROWSERS_PATH = path.join(TOOLS, "browsers");
  if (!succeeds(inVenv("playwright"), ["install", "chromium"]))
    console.log("Chromium could not be installed.");
}
