/**
 * The server's own Python environment. Agents' hooks point into it, so upgrades keep its path.
 *
 * Packages go into layers, which never change once they have their name, and one .pth file says which
 * layers are in use. So an upgrade touches no file that a running program holds, and a failed one changes nothing.
 */

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { copyFile, mkdir, readFile, readdir, rename, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import path from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { lock } from "proper-lockfile";
import { SetupError, explain } from "./failures";
import { ISOLATED, attempt, findPython, lastJson, run } from "./programs";

/** Written by the build, beside the wheel. */
export interface Bundle {
  wheel: string;
  digest: string;
  essentials: string[];
  /** The large libraries that search by meaning needs. */
  search: string[];
}

export interface Surroundings {
  storage: string;
  bundle: Bundle;
  /** These are added to the environment of pip and uv. */
  variables: NodeJS.ProcessEnv;
  warn(message: string): void;
  whileBusy(work: (report: (step: string) => void) => Promise<void>): PromiseLike<void>;
}

const WINDOWS = process.platform === "win32";
const WAIT_FOR_OTHER_WINDOWS = { retries: { retries: 900, factor: 1, minTimeout: 1000 }, stale: 30_000 };
const PRINT_SITE_PACKAGES = "import json, pip, sysconfig; print(json.dumps(sysconfig.get_path('purelib')))";
const MAKE_FOLDER = "import os, sys; os.makedirs(sys.argv[1], exist_ok=True)";
const LOAD_SERVER = "import site, sys; [*map(site.addsitedir, sys.argv[1:])]; import backstory.lsp.server";
const SWITCH = "backstory.pth";

export class Environment {
  private readonly layers: Record<"server" | "libraries" | "search", string>;
  private readonly usualFolder: string;
  /** This one is for a Python that cannot write to the usual one. */
  private readonly spareFolder: string;

  constructor(private readonly around: Surroundings) {
    const { digest, essentials, search } = around.bundle;
    this.layers = {
      server: `server-${short(digest)}`,
      libraries: `libraries-${short(essentials.join())}`,
      search: `search-${short(search.join())}`,
    };
    this.usualFolder = path.join(around.storage, "server");
    this.spareFolder = path.join(homedir(), ".backstory-server", short(around.storage));
  }

  get python(): string {
    return this.program("python");
  }

  /** Installs as much as the server needs to start. Where an upgrade fails, the release before it stays. */
  async prepare(chosenPython: string): Promise<{ isNew: boolean; failedUpgrade?: SetupError }> {
    if (await this.isCurrent()) return { isNew: false };
    const isNew = (await attempt(this.python, "-I", "-m", "backstory", "--version")) === undefined;
    try {
      await this.alone("server", async () => {
        if (await this.isCurrent()) return;
        await this.around.whileBusy((report) => this.setUp(chosenPython, report));
      });
      return { isNew };
    } catch (error) {
      if (isNew) throw explain(error);
      return { isNew, failedUpgrade: explain(error) };
    }
  }

  /** A running server finds the libraries as soon as their layer has its name. */
  async addSearchByMeaning(): Promise<void> {
    if (existsSync(this.layer(this.layers.search))) return;
    try {
      await this.alone("search", () => this.addLayer(this.layers.search, this.around.bundle.search));
    } catch (error) {
      throw explain(error);
    }
    // The first release kept them here.
    const sitePackages = await this.sitePackages();
    if (sitePackages) await this.discard(path.join(sitePackages, "backstory-search"));
  }

  private async setUp(chosenPython: string, report: (step: string) => void): Promise<void> {
    const { server, libraries } = this.layers;
    report("making a Python environment…");
    const file = path.join((await this.sitePackages()) ?? (await this.create(chosenPython)), SWITCH);
    const before = await readFile(file, "utf8").catch(() => "");
    report("installing the server…");
    await this.addLayer(libraries, this.around.bundle.essentials);
    await this.addLayer(server, ["--no-deps", this.around.bundle.wheel]);
    // -S keeps the layers that are in use from making up for something that the new ones lack.
    await run(this.python, [...ISOLATED, "-S", "-c", LOAD_SERVER, this.layer(server), this.layer(libraries)]);
    await this.addLauncher();
    await writeFile(`${file}.part`, this.switchText());
    await move(`${file}.part`, file);
    // An agent may still run the release before, and load more of it.
    for (const name of await readdir(this.layer(""))) {
      const isKept = (before + this.switchText()).includes(`"${name.replace(/\.part.*/, "")}"`);
      if (!isKept) await this.discard(this.layer(name));
    }
  }

  /** The layers come first, since the first release installed into site-packages itself. pywin32 needs addsitedir. */
  private switchText(): string {
    const line = (name: string, add: string) =>
      `import os, site, sys; layer = os.path.join(sys.prefix, "layers", "${name}"); layer in sys.path or ${add}\n`;
    const first = "(sys.path.insert(0, layer), site.addsitedir(layer))";
    const { server, libraries, search } = this.layers;
    return line(libraries, first) + line(server, first) + line(search, "sys.path.append(layer)");
  }

  private async isCurrent(): Promise<boolean> {
    const sitePackages = await this.sitePackages();
    const text = sitePackages && (await readFile(path.join(sitePackages, SWITCH), "utf8").catch(() => ""));
    const parts = [
      this.layer(this.layers.server),
      this.layer(this.layers.libraries),
      this.program("backstory"),
    ];
    return text === this.switchText() && parts.every(existsSync);
  }

  /** There is none if the Python that the environment was made from is gone, or making it was cut short. */
  private async sitePackages(): Promise<string | undefined> {
    const printed = await attempt(this.python, "-I", "-c", PRINT_SITE_PACKAGES);
    return printed === undefined ? undefined : lastJson(printed);
  }

  /** Returns the new environment's site-packages. */
  private async create(chosenPython: string): Promise<string> {
    const [python, hasUv] = [await findPython(chosenPython), await attempt("uv", "--version")];
    if (!python && chosenPython) {
      throw new SetupError(`"${chosenPython}" (backstory.server.python) is not Python 3.11 or later.`);
    }
    if (!python && !hasUv) throw new SetupError("It needs Python 3.11 or later. Install Python or uv.");
    const folder = this.folder;
    await remove(folder);
    await this.settle(python, folder);
    if (hasUv) await this.installer("uv", "venv", "--seed", "--python", python ?? ">=3.11", this.folder);
    else if (python) await run(python, [...ISOLATED, "-m", "venv", this.folder]);
    return lastJson(await run(this.python, ["-I", "-c", PRINT_SITE_PACKAGES]));
  }

  /** What the Microsoft Store's Python creates under AppData goes to a private copy, which nobody else sees. */
  private async settle(python: string | undefined, folder: string): Promise<void> {
    if (python) await run(python, [...ISOLATED, "-c", MAKE_FOLDER, folder]);
    if (python && !existsSync(folder)) await mkdir(this.spareFolder, { recursive: true });
    // The memory must not go there either, since the copy is deleted with that Python. A folder that exists stays real.
    const { LOCALAPPDATA, BACKSTORY_HOME } = process.env;
    if (WINDOWS && LOCALAPPDATA && !BACKSTORY_HOME) {
      await mkdir(path.join(LOCALAPPDATA, "backstory"), { recursive: true });
    }
  }

  private async addLayer(name: string, packages: string[]): Promise<void> {
    const [layer, staging] = [this.layer(name), this.layer(`${name}.part`)];
    if (existsSync(layer)) return;
    await remove(staging);
    await mkdir(staging, { recursive: true });
    // A user's machine may have no compiler, and an older release may have the wheel that the newest lacks.
    const args = ["--only-binary", ":all:", "--target", staging, ...packages];
    try {
      if (await attempt("uv", "--version")) {
        await this.installer("uv", "pip", "install", "--python", this.python, ...args);
      } else await this.pip(args, `${staging}.log`);
      await move(staging, layer);
    } finally {
      await this.discard(staging);
    }
  }

  /** pip tells only its log why it could not read an index. */
  private async pip(args: string[], log: string): Promise<void> {
    const options = "--quiet --no-input --no-compile --no-user --disable-pip-version-check".split(" ");
    try {
      await this.installer(
        this.python,
        ...ISOLATED,
        "-m",
        "pip",
        "install",
        ...options,
        "--log",
        log,
        ...args,
      );
    } catch (error) {
      const unread = (await readFile(log, "utf8").catch(() => "")).match(/Could not fetch URL.*/g);
      throw Object.assign(error as Error, { stdout: unread?.slice(-3).join("\n") });
    } finally {
      await remove(log);
    }
  }

  private installer(program: string, ...args: string[]): Promise<string> {
    // Unless told, uv does not trust the certificates that a company put into the system. It has had two names for that.
    return run(program, args, { UV_SYSTEM_CERTS: "1", UV_NATIVE_TLS: "1", ...this.around.variables });
  }

  /** It names only the environment's Python, so it suits every release, and is never replaced while an agent runs it. */
  private async addLauncher(): Promise<void> {
    const launcher = this.program("backstory");
    if (existsSync(launcher)) return;
    await copyFile(
      path.join(this.layer(this.layers.server), "bin", path.basename(launcher)),
      `${launcher}.part`,
    );
    await move(`${launcher}.part`, launcher);
  }

  /** The rename keeps a half-deleted layer from passing for a whole one. What is in use goes another time. */
  private async discard(folder: string): Promise<void> {
    if (!existsSync(folder)) return;
    const gone = this.layer(`gone-${short(`${folder}${Date.now()}`)}`);
    await rename(folder, gone)
      .then(() => remove(gone))
      .catch((error: unknown) => this.around.warn(String(error)));
  }

  private async alone(part: string, work: () => Promise<void>): Promise<void> {
    await mkdir(this.around.storage, { recursive: true });
    const release = await lock(`${this.usualFolder}-${part}`, {
      ...WAIT_FOR_OTHER_WINDOWS,
      realpath: false,
      onCompromised: (error) => this.around.warn(error.message),
    });
    await work().finally(release);
  }

  private get folder(): string {
    return existsSync(this.spareFolder) ? this.spareFolder : this.usualFolder;
  }

  private layer(name: string): string {
    return path.join(this.folder, "layers", name);
  }

  private program(name: string): string {
    return path.join(this.folder, WINDOWS ? `Scripts/${name}.exe` : `bin/${name}`);
  }
}

function short(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 8);
}

function remove(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true, maxRetries: 3 });
}

/** On Windows a virus scanner holds new files for a while. */
async function move(from: string, to: string, tries = WINDOWS ? 60 : 1): Promise<void> {
  try {
    await rename(from, to);
  } catch (error) {
    if (tries === 1) throw error;
    await pause(500);
    await move(from, to, tries - 1);
  }
}
