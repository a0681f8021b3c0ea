"""A developer who works at random in a real repository, knows what is true, and checks what Backstory says.

The truth is kept here from what was done and what the tests really returned. None of it comes from Backstory.
"""

import random
import re
import subprocess
import sys
from datetime import datetime

from support.agent import Agent
from support.clock import Clock
from support.repository import Repository

from backstory.app import App
from backstory.features import gathering, tracking
from backstory.features.book import working_memory
from backstory.features.book.brief import brief
from backstory.formats.transcripts.turns import Todo, Turn
from backstory.workspace import log

MODULES = ("cart", "tax", "stock")
TESTS = {f"test_{module}_{part}": module for module in MODULES for part in ("sum", "sign")}
SOURCE = "SUM = {}\nSIGN = {}\n\n\n\nREVISION = {}\n"
CHECK = "def test_{0}_{1}():\n    assert {0}.{2} == 1\n\n\n"
BRANCHES = ("main", "feature", "hotfix")
_STATUS = ("status", "--porcelain")


def project_files():
    files = {f"{module}.py": SOURCE.format(1, 1, 0) for module in MODULES}
    for module in MODULES:
        checks = (CHECK.format(module, part, part.upper()) for part in ("sum", "sign"))
        files[f"tests/test_{module}.py"] = f"import {module}\n\n\n" + "".join(checks)
    return files


def run_here(root, modules, stops_early):
    """Runs the real test functions in this process, and reports as pytest does."""
    results = {}
    for module in modules:
        values = {}
        exec((root / f"{module}.py").read_text(), values)
        scope = {module: type(module, (), values)}
        exec((root / f"tests/test_{module}.py").read_text().partition("\n")[2], scope)
        for name in (name for name in scope if name.startswith("test_")):
            if not (stops_early and False in results.values()):
                try:
                    results[name] = scope[name]() is None
                except AssertionError:
                    results[name] = False
    failed = [name for name, passed in results.items() if not passed]
    lines = [f"FAILED tests/test_{TESTS[name]}.py::{name} - assert 0 == 1" for name in failed]
    counts = [
        f"{count} {word}"
        for count, word in ((len(failed), "failed"), (len(results) - len(failed), "passed"))
        if count
    ]
    return results, "\n".join([*lines, f"{', '.join(counts)} in 0.01s"]), int(bool(failed))


def run_pytest(root, arguments):
    command = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider", "-v", *arguments]
    environment = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "SYSTEMROOT": "C:\\Windows"}
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    results = {name: word == "PASSED" for name, word in re.findall(r"::(\w+) (PASSED|FAILED)", done.stdout)}
    assert results, done.stdout + done.stderr
    return results, done.stdout, done.returncode


class Developer:
    def __init__(self, folder, seed, pytest_share=0.0):
        self.random, self.pytest_share = random.Random(seed), pytest_share
        self.clock = Clock(datetime(2026, 3, 2, 9).timestamp())
        self.repo = Repository.create(folder / "shop", self.clock)
        self.repo.commit("Add the shop", project_files())
        for branch in BRANCHES[1:]:
            self.repo.git("branch", branch)
        self.app = App(folder / "home", clock=self.clock)
        self.terminal = self.app.open(self.repo.root)
        self.branch, self.serial, self.steps, self.pytest_runs = "main", 0, 0, 0
        self.failing = {branch: set() for branch in BRANCHES}
        self.passed = {branch: set() for branch in BRANCHES}
        """These commands passed there, and no test that they run has failed since."""
        self.requests = {}
        """It holds the session of each request, by its number."""
        self.worked_on = {}
        """It holds the branches on which each request was made or worked on."""
        self.latest = {}
        """It holds the request that each session last began or changed files for, on each branch."""
        self.edited = {branch: set() for branch in BRANCHES}
        self.listed = {}
        """It holds the session and branch of each open item of an agent's todo list, by its number."""
        self.unanswered, self.went_on = set(), set()
        """An agent can go on with a request after its answer."""
        self.faults, self.story = [], []
        self._answers = {}
        self.windows = [self._window(), self._window()]
        self.agents = [self._agent("claude"), self._agent("claude")]

    def day(self, steps=8):
        actions = [self.edit] * 3 + [self.test] * 4 + [self.ask] * 4 + [self.commit, self.switch] * 2
        actions += [
            self.stash,
            self.rebase,
            self.undo_commit,
            self.compact,
            self.restart,
            self.hot_fix,
            self.pause,
            self.squash,
            self.plan,
        ]
        for _ in range(steps):
            self.clock.advance(seconds=self.random.choice([1, 20, 200]))
            action = self.random.choice(actions)
            self.story.append(f"{action.__name__} on {self.branch}")
            action()
            self.steps += 1
            self.check()
        self.clock.advance(hours=self.random.choice([16, 20, 64]))
        self.app.tick(self.terminal)

    def _number(self):
        self.serial += 1
        return self.serial

    def _window(self):
        memory = self.app.open(self.repo.root, session=f"editor:{self._number()}")
        tracking.record(memory, "opened")
        return memory

    def _agent(self, host):
        agent = Agent(self.app, self.repo.root, host, f"s{self._number()}")
        agent.request = None
        self._check_brief(agent.start(), agent)
        return agent

    def _anyone(self):
        return self.random.choice([*self.windows, *(agent for agent in self.agents if agent.request)])

    def edit(self, who=None):
        who, path = who or self._anyone(), f"{self.random.choice(MODULES)}.py"
        text = SOURCE.format(*(int(self.random.random() < 0.7) for _ in range(2)), self._number())
        self.edited[self.branch].add(path)
        self._answers.pop(_STATUS, None)
        if isinstance(who, Agent):
            who.edit(path, (self.repo.root / path).read_text(), text)
            self.worked_on[who.request].add(self.branch)
            self.latest[who.session, self.branch] = who.request
            self.went_on.add(who.request)
        else:
            self.repo.write(path, text)
            tracking.record(who, "edit", {"lines": [1], "by": "editor"}, path=path)

    def test(self, who=None):
        who, chance = who or self._anyone(), self.random.random
        modules = [self.random.choice(MODULES)] if chance() < 0.5 else sorted(MODULES)
        arguments = [f"tests/test_{modules[0]}.py"] * (len(modules) == 1) + ["-x"] * (chance() < 0.2)
        if chance() < self.pytest_share:
            self.pytest_runs += 1
            results, output, code = run_pytest(self.repo.root, arguments)
        else:
            results, output, code = run_here(self.repo.root, modules, "-x" in arguments)
        command = " ".join(["pytest", *arguments])
        way = self.random.choice(["plain"] * 4 + ["piped", "piped", "killed", "silenced", "negated"])
        self.story.append(f"{command} ({way}): {results}")
        if way == "killed":
            self._ran(who, command, "", 143)
            return
        if way == "silenced":
            self._ran(who, f"{command} > /dev/null; echo done", "done", 0)
            return
        told = {"piped": (f"{command} 2>&1 | tail -80", 0), "negated": (f"! {command}", int(not code))}
        line, code = told.get(way, (command, code))
        self._ran(who, line, output, code)
        failed = {name for name, passed in results.items() if not passed}
        # After a run that stopped early, its output need not show which tests passed.
        shown_to_pass = set() if failed and "-x" in arguments else results.keys() - failed
        self.failing[self.branch] = self.failing[self.branch] - shown_to_pass | failed
        hit = {f"tests/test_{TESTS[name]}.py" for name in failed}
        still = {
            each
            for each in self.passed[self.branch]
            if not (hit and ("tests/" not in each or hit & set(each.split())))
        }
        self.passed[self.branch] = still if failed else still | {command}

    def _ran(self, who, command, output="", code=0):
        if isinstance(who, Agent):
            who.run(command, output, code)
            self.went_on.add(who.request)
            self.worked_on[who.request].add(self.branch)
        else:
            tracking.record(who, "command", {"command": command, "exit_code": code, "output": output})

    def ask(self, agent=None):
        agent = agent or self.random.choice(self.agents)
        self._prompt(agent)
        for action in self.random.sample([self.edit, self.edit, self.test], self.random.randint(1, 3)):
            action(agent)
        if self.random.random() < 0.7:
            self._answer(agent)

    def _prompt(self, agent):
        number = agent.request = self._number()
        self.requests[number], self.worked_on[number] = agent.session, {self.branch}
        self.latest.pop((agent.session, self.branch), None)
        self.unanswered.add(number)
        agent.prompt(f"Rework the handling of order kind job{number} in the shop")

    def _answer(self, agent):
        agent.stop(f"Orders of kind job{agent.request} now go through the new handler.")
        self.unanswered.discard(agent.request)
        self.went_on.discard(agent.request)

    def plan(self):
        """An agent at work writes its todo list anew."""
        if (agent := self.random.choice(self.agents)).request:
            place, number = (agent.session, self.branch), self._number()
            self._prompt(agent)
            self.edit(agent)
            self.listed = {item: where for item, where in self.listed.items() if where != place}
            self.listed[number] = place
            memory = self.app.open(self.repo.root, session=f"claude:{agent.session}", for_agent=True)
            gathering.keep_todos(memory, [Turn("todos", todos=(Todo(f"Split the ledger of item{number}"),))])

    def _ask(self, *arguments):
        """Git is asked each thing once, until the developer next changes something."""
        if arguments not in self._answers:
            self._answers[arguments] = self.repo.git(*arguments, check=arguments[0] != "merge-tree")
        return self._answers[arguments]

    def _git(self, *arguments, check=True):
        self._answers = {}
        return self.repo.git(*arguments, check=check)

    def _dirty(self):
        return {line.split()[-1] for line in self._ask(*_STATUS).splitlines()}

    def commit(self):
        if dirty := sorted(self._dirty()):
            subject = f"Adjust the figures of batch{self._number()}"
            self.clock.advance(seconds=1)
            self._git(
                "commit", "-qm", subject, *self.random.sample(dirty, self.random.randint(1, len(dirty)))
            )

    def stash(self):
        if self._dirty():
            self._git("stash", "-q")
        elif self._git("stash", "list"):
            self._git("stash", "pop", "-q", check=False)
            if self._git("ls-files", "--unmerged"):
                self._git("reset", "-q", "--hard")
                self._git("stash", "drop", "-q")

    def switch(self, branch=None):
        if self._dirty():
            self._git("stash", "-q")
        self.branch = branch or self.random.choice([each for each in BRANCHES if each != self.branch])
        self._git("switch", "-q", self.branch)

    def rebase(self):
        if not self._dirty():
            others = [each for each in BRANCHES if each != self.branch]
            self._git("rebase", "-q", "-X", "theirs", self.random.choice(others))

    def squash(self):
        if not self._dirty():
            other = self.random.choice([each for each in BRANCHES if each != self.branch])
            self._git("merge", "-q", "--squash", "-X", "theirs", other)
            self._git("commit", "-qm", f"Take in batch{self._number()}", check=False)

    def _holds(self, line, branch):
        """Merging the branch into the line would change nothing."""
        if not self._ask("rev-list", f"{line}..{branch}"):
            return True
        return self._ask("merge-tree", "--write-tree", line, branch) == self._ask(
            "rev-parse", f"{line}^{{tree}}"
        )

    def undo_commit(self):
        if "batch" in self._git("log", "-1", "--format=%s"):
            self._git("reset", "-q", "HEAD~1")

    def hot_fix(self):
        """It is asked for on one branch and made on another, between two looks at git."""
        agent, before = self.random.choice(self.agents), self.branch
        known = self.latest.get((agent.session, before))
        self._prompt(agent)
        self.switch()
        self.edit(agent)
        self.worked_on[agent.request] = {self.branch}
        self.commit()
        self.switch(before)
        self._answer(agent)
        agent.request = None
        self.latest[agent.session, before] = known

    def compact(self):
        agent = self.random.choice(self.agents)
        agent.event("PreCompact", trigger="auto")
        text = agent.start("compact")
        self._check_brief(text[text.find("# Backstory brief") :], agent)

    def restart(self):
        """Half of the time it is a crash, which says no goodbye."""
        slot, is_clean = self.random.randrange(2), self.random.random() < 0.5
        if self.random.random() < 0.3:
            if is_clean:
                tracking.record(self.windows[slot], "closed", {"why": "shutdown"})
            self.windows[slot] = self._window()
            return
        if is_clean:
            self.agents[slot].event("SessionEnd", reason="other")
        self.agents[slot] = self._agent("claude")

    def pause(self):
        self.clock.advance(minutes=45)

    def _fault(self, kind, text):
        self.faults.append((kind, text, self.story[-8:]))

    def check(self):
        self.app.tick(self.terminal)
        agent = self.random.choice(self.agents)
        reader = self.app.open(self.repo.root, session=f"claude:{agent.session}", for_agent=True)
        self._check_brief(brief(reader), agent)
        self._check_brief(brief(self.random.choice([self.terminal, *self.windows])), None)
        text = working_memory.path(self.terminal).read_text(encoding="utf-8")
        self._check_state(text, "working memory")
        for line in re.findall(r"(?m)^.*Last request.*job\d+.*$", text):
            if "session" not in line or self.branch not in self.worked_on[_jobs(line)[0]]:
                self._fault("working memory gives a request without its strand", text)
        self._check_standup()
        for line in log.last_lines(self.app.home, 3):
            self._fault("an error was logged", line)

    def _check_state(self, text, where):
        here = "\n".join(body for heading, body in _sections(text).items() if heading != "Other work")
        said = {
            name for line in here.split("\n") if "fail" in line for name in re.findall(r"test_\w+_\w+", line)
        }
        # A failure that an edit cured is told as past.
        past = {
            name for line in here.split("\n") if "cured" in line for name in re.findall(r"test_\w+_\w+", line)
        }
        if self.failing[self.branch] - said:
            self._fault(f"{where} misses a failure", text)
        if said - past - self.failing[self.branch]:
            self._fault(f"{where} names a failure that is none", text)
        for command in re.findall(r"Passed on \w+ last run: `(.+?)`", here):
            if command.removeprefix("! ").partition(" 2>&1")[0] not in self.passed[self.branch]:
                self._fault(f"{where} claims a pass", text)
        for line in re.findall(r"(?m)^- (?:Last edits: |Key files: |Changed ).*", here):
            if set(re.findall(r"`(\w+\.py)", line)) - self.edited[self.branch]:
                self._fault(f"{where} names a file that was edited on another branch only", text)
        head = self._ask("rev-parse", "HEAD")
        if any(
            (branch, commit) != (self.branch, head[:8])
            for branch, commit in re.findall(r"Branch `(.+?)` at (\w+)", text)
        ):
            self._fault(f"{where} names the wrong branch or commit", text)

    def _check_brief(self, text, agent):
        self._check_state(text, "the brief")
        sections, dirty = _sections(text), self._dirty()
        for listed in re.findall(r"(?:Not committed: |holds the changes to )(.*)", text):
            if set(re.findall(r"`(.+?)`", listed)) != dirty:
                self._fault("the brief is wrong about what is not committed", text)
        if dirty and re.search("nothing uncommitted|The work is committed", text):
            self._fault("the brief calls changed files committed", text)
        subjects = set(re.findall(r"Committed: (.+)", text))
        if subjects and subjects - set(self._ask("log", "--format=%s").split("\n")):
            self._fault("the brief names a commit that the branch does not hold", text)
        if "is stashed" in text and f" {self.branch}: " not in self._ask("stash", "list"):
            self._fault("the brief names a stash that this branch does not have", text)
        self._check_branches(text, sections)
        self._check_todos(text, agent)
        self._check_tasks(text, sections, agent)

    def _check_branches(self, text, sections):
        for line in re.findall(r"(?m)^- .*", sections.get("Other work", "")):
            branch = re.search(r" on `(\w+)`", line)[1]
            if set(re.findall(r"test_\w+_\w+", line)) - self.failing[branch]:
                self._fault("the brief names a failure that another branch does not have", text)
            if "with a stash" in line and f" {branch}: " not in self._ask("stash", "list"):
                self._fault("the brief names a stash that another branch does not have", text)
            if "merged into" in line and not self._holds("HEAD", branch):
                self._fault("the brief calls a branch merged", text)
            if any(branch not in self.worked_on[job] for job in _jobs(line)):
                self._fault("the brief puts a request on the wrong branch", text)
        for line in re.findall(r"merged into `(\w+)`", text):
            if not self._holds(line, "HEAD"):
                self._fault("the brief calls this branch merged", text)

    def _check_todos(self, text, agent):
        shown = {int(item) for item in re.findall(r"(?m)^- (?:Next: )?Split the ledger of item(\d+)", text)}
        if any(self.listed.get(item, ("", ""))[1] != self.branch for item in shown):
            self._fault("the brief lists a todo that is finished, or of another branch", text)
        if agent and {i for i, place in self.listed.items() if place == (agent.session, self.branch)} - shown:
            self._fault("an agent is not given its own todo list", text)

    def _check_tasks(self, text, sections, agent):
        for heading, body in sections.items():
            if heading.startswith(("Current Task", "Unfinished", "Hand-over")):
                self._check_strand(text, heading, body, agent)
        wanted = agent and self.latest.get((agent.session, self.branch))
        task = next((body for heading, body in sections.items() if heading.startswith("Current Task")), "")
        if "That request has no final answer" in text and set(_jobs(task)) - self.unanswered - self.went_on:
            self._fault("the brief calls an answered request open", text)
        if "The last request was answered" in text and self.unanswered.intersection(_jobs(task)):
            self._fault("the brief calls an open request answered", text)
        if wanted and not any(job >= wanted for job in _jobs(task)):
            self._fault("an agent is not given its own task", text)

    def _check_strand(self, text, heading, body, agent):
        for line in (heading, *body.splitlines()):
            for job in _jobs(line):
                is_own = agent and self.requests[job] == agent.session
                if self.branch not in self.worked_on[job]:
                    self._fault("the brief hands over the work of another branch", text)
                if agent and not is_own and heading.startswith("Current Task"):
                    self._fault("another session's request is the current task", text)
                if not is_own and "session" not in heading + line:
                    self._fault("another session's work appears without its name", text)
            # A title names up to two jobs.
            if any(len(set(_jobs(part))) > 1 for part in (line.split("; ") if line is heading else [line])):
                self._fault("a request is given another's answer", text)

    def _check_standup(self):
        try:
            from backstory.features.book.standup import standup
        except ImportError:
            return  # An earlier release, which is run for comparison, has none.
        found = standup(self.terminal, "today")
        subjects = self._ask("log", "--branches", "--format=%s").split("\n")
        for line in found["done"]:
            if ("batch" in line and line not in subjects) or self.unanswered.intersection(_jobs(line)):
                self._fault("the stand-up calls unfinished work done", found["text"])
        truth = {f"{name} (on {branch})" for branch, names in self.failing.items() for name in names}
        if set(found["failing"]) != truth:
            self._fault("the stand-up is wrong about what fails", found["text"])


def _jobs(text):
    return [int(number) for number in re.findall(r"job(\d+)", text)]


def _sections(text):
    return dict(re.findall(r"(?ms)^## (.+?)\n(.*?)(?=^## |\Z)", text))
