"""Real git repositories.

Under Wine there is no git, so one is a plain folder, and asking git skips the test.
"""

import os
import shutil
import subprocess
import time

import pytest

HAS_GIT = shutil.which("git") is not None
needs_git = pytest.mark.skipif(not HAS_GIT, reason="git is missing")


class Repository:
    def __init__(self, root, clock=time.time):
        self.root = root
        self.clock = clock

    @classmethod
    def create(cls, root, clock=time.time):
        root.mkdir(parents=True, exist_ok=True)
        repository = cls(root.resolve(), clock)
        if HAS_GIT:
            repository.git("init", "-q", "-b", "main")
        repository.provide("Start", {"README.md": f"# {root.parent.name}/{root.name}\n"})
        return repository

    def git(self, *arguments, check=True):
        if not HAS_GIT:
            pytest.skip("git is missing")
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{int(self.clock())} +0000")
        command = ["git", *map(str, arguments)]
        done = subprocess.run(
            command,
            cwd=self.root,
            env=os.environ | dates,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout.strip()

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def commit(self, message, files=None):
        for path, content in (files or {}).items():
            self.write(path, content)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def provide(self, message, files):
        """Commits where there is git, for a test that needs the files but not their history."""
        for path, content in files.items():
            self.write(path, content)
        if HAS_GIT:
            self.commit(message)

    def clone(self, root):
        self.git("clone", "-q", self.root, root)
        return Repository(root.resolve(), self.clock)
