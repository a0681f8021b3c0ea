/** `npm test`: every check and every test. Arguments after `--` go to pytest. */

import { install } from "./install.mjs";
import { buildPackages } from "./packages.mjs";
import { WINDOWS, fail, inVenv, nodeTool, run, step, succeeds } from "./shell.mjs";
import { installTools } from "./tools.mjs";

install();
if (WINDOWS) console.log("code-server has no Windows build, so the tests that drive an editor are left out.");
else installTools();
buildPackages();
// The tests start thousands of processes, which would each compile the source where bytecode is turned off.
run(inVenv("python"), ["-m", "compileall", "-q", "server"]);

const selection = WINDOWS ? ["-m", "not editor"] : [];
// Where there is no `main` to compare with, only the uncommitted work is reviewed.
const exists = (ref) => succeeds("git", ["rev-parse", "-q", "--verify", ref], { stdio: "ignore" });
const range = ["main", "origin/main"].some(exists) ? [] : ["HEAD"];
const CHECKS = [
  ["ruff check", inVenv("ruff"), "check"],
  ["ruff format", inVenv("ruff"), "format", "--check"],
  ["mypy", inVenv("mypy")],
  ["import-linter", inVenv("lint-imports")],
  ["tsc", nodeTool("tsc"), "--project", "extension"],
  ["eslint", nodeTool("eslint"), "--config", "extension/eslint.config.mjs", "extension", "server"],
  ["prettier", nodeTool("prettier"), "--check", "extension/**/*.{ts,mjs}"],
  ["memory", inVenv("python"), "-m", "backstory", "review", "--check", ...range],
  [
    "pytest",
    inVenv("pytest"),
    "-q",
    "-rfEs",
    "-n",
    "2",
    "--dist",
    "worksteal",
    ...selection,
    ...process.argv.slice(2),
  ],
];

const failed = CHECKS.filter(([name, program, ...args]) => {
  step(name);
  return !succeeds(program, args);
});
if (failed.length > 0) fail(`\nFailed: ${failed.map(([name]) => name).join(", ")}`);
