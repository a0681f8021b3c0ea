/** `npm run lock`: pins pyproject.toml's requirements for every platform. Arguments go to uv. */

import { existsSync } from "node:fs";
import { PYTHON_LOCK } from "./install.mjs";
import { fail, inVenv, run, which } from "./shell.mjs";

const uv = existsSync(inVenv("uv")) ? inVenv("uv") : which("uv");
if (!uv) fail("Locking needs uv: pip install uv");
const options = "--extra dev --universal --python-version 3.11 --no-annotate --quiet".split(" ");
const output = ["--custom-compile-command", "npm run lock", "--output-file", PYTHON_LOCK];
run(uv, ["pip", "compile", "pyproject.toml", ...options, ...output, ...process.argv.slice(2)]);
