/** `npm run test:windows`: quick tests that need no git, on Windows' Python and Node under Wine. */

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { PYTHON_LOCK, install, whenChanged } from "./install.mjs";
import { ROOT, fail, inVenv, nodeTool, run, step, which } from "./shell.mjs";
import { TOOLS, fromApt, fromCondaForge } from "./tools.mjs";

// These deal with files, processes and text. There is no git here, so a test that asks for it is skipped.
const TESTS = `cli formats hooks mcp rules store workspace
  lsp/test_notes_on_code.py lsp/test_protocol.py lsp/test_uris.py system/setup system/test_platforms.py
  features/imports features/settings features/team features/agents/test_connect.py
  features/book/test_files.py features/book/test_working_memory.py
  features/recall/test_model_files.py features/recall/test_words.py
  features/test_doctor.py features/test_exports.py features/test_forgetting.py
  features/test_global_notes.py features/test_notes.py`
  .split(/\s+/)
  .map((name) => `tests/${name}`);
const QUICK = "not (editor or agents or packages or model)";

const PROGRAMS = path.join(TOOLS, "windows");
const PYTHON = path.join(PROGRAMS, "python.exe");
const COMPILER = "x86_64-w64-mingw32-gcc";
const onDriveZ = (file) => `Z:${file.replaceAll("/", "\\")}`;

// Wine 8 lacks this function, from which libraries written in Rust take their random numbers.
const PROCESS_PRNG = `#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return SystemFunction036(data, size); }`;

// Wine 8 says that it has made a link, and makes none. This refuses, as Windows does for an ordinary user.
const NO_LINKS = `import os
def refuse(*_, **__):
    raise OSError(22, "A required privilege is not held by the client", None, 1314)
os.symlink = refuse
`;

function installWine() {
  const packages = ["wine", "wine64", "gcc-mingw-w64-x86-64-win32"];
  if (!which("wine") || !which(COMPILER)) {
    step("Installing Wine");
    if (!fromApt(...packages))
      fail(`Install Wine and MinGW first: sudo apt-get install ${packages.join(" ")}`);
  }
  Object.assign(process.env, {
    WINEPREFIX: path.join(TOOLS, "wine"),
    WINEPATH: [PROGRAMS, path.join(PROGRAMS, "Library/bin")].map(onDriveZ).join(";"),
    // numpy needs Microsoft's own C library. A crash must end the program, not open a debugger.
    WINEDLLOVERRIDES: "ucrtbase=n,b;mscoree,mshtml,winedbg.exe,winemenubuilder.exe=",
    WINEDEBUG: "-all",
    LC_ALL: "C.UTF-8",
  });
  mkdirSync(process.env.WINEPREFIX, { recursive: true });
  run("wine", ["winecfg", "-v", "win10"], { stdio: "ignore" });
}

function installPrograms() {
  const name = "Python and Node for Windows";
  if (!existsSync(PYTHON)) fromCondaForge(name, PROGRAMS, ["python=3.11", "nodejs=20"], "win-64");
  if (!existsSync(PYTHON)) fail(`${name} are missing.`);
  whenChanged(PYTHON_LOCK, PROGRAMS, () => {
    step("Installing the Python packages for Windows");
    const packages = path.join(PROGRAMS, "Lib/site-packages");
    const target = ["--python", inVenv("python"), "--python-platform", "windows", "--python-version", "3.11"];
    const locked = ["--no-deps", "--requirement", PYTHON_LOCK, "--target", packages];
    run(inVenv("uv"), ["pip", "install", "--quiet", "--no-python-downloads", ...target, ...locked]);
    run(inVenv("uv"), [
      "pip",
      "install",
      "--quiet",
      "--no-deps",
      ...target,
      "--target",
      packages,
      "--editable",
      ".",
    ]);
    writeFileSync(path.join(packages, "backstory-source.pth"), onDriveZ(path.join(ROOT, "server")));
    writeFileSync(path.join(packages, "sitecustomize.py"), NO_LINKS);
    const library = ["-shared", "-o", path.join(PROGRAMS, "bcryptprimitives.dll")];
    run(COMPILER, [...library, "-xc", "-", "-ladvapi32"], { input: PROCESS_PRNG, stdio: "pipe" });
  });
}

install();
installWine();
installPrograms();
// There is no esbuild for Wine, so the tests of the extension's set-up get their script from here.
const driver = path.join(PROGRAMS, "setup-driver.js");
run(nodeTool("esbuild"), [
  "tests/system/setup/driver.ts",
  "--bundle",
  "--platform=node",
  "--log-level=warning",
  `--outfile=${driver}`,
]);
process.env.SETUP_DRIVER = onDriveZ(driver);
step("pytest on Windows' Python");
const chosen = process.argv.length > 2 ? process.argv.slice(2) : TESTS;
// Every test's folder has a space and an accent in its name, as a user's often does.
const options = ["-q", "-m", QUICK, "-p", "no:cacheprovider", "--basetemp", "C:\\José Díaz"];
// Python for Windows cannot use the sockets that Node gives a child for pipes, nor a terminal's input.
run("bash", [
  "-c",
  'set -o pipefail; "$@" </dev/null 2>&1 | cat',
  "-",
  "wine",
  PYTHON,
  "-m",
  "pytest",
  ...options,
  ...chosen,
]);
