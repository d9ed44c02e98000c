"""A person at a prompt in one project folder."""

import contextlib
import io
import json
import re
import subprocess
import sys
import tomllib
from typing import NamedTuple

from skillsync.cli import run
from tests.support.skills import read_files, snapshot, write_files

SKILLSYNC = [sys.executable, "-m", "skillsync"]


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class User:
    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder

    def __truediv__(self, path):
        return self.folder / path

    def __call__(self, *args, code=0):
        """Run skillsync in this process, and expect an exit code (None for any)."""
        out, err = io.StringIO(), io.StringIO()
        with (
            contextlib.chdir(self.folder),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            result = Result(run([str(arg) for arg in args]), out.getvalue(), err.getvalue())
        assert code in (None, result.code), result
        return result

    def fails(self, code, *args):
        """Expect a failure that leaves the project untouched, and return its message."""
        before = snapshot(self.folder)
        result = self(*args, code=code)
        assert snapshot(self.folder) == before
        return result.err

    def spawn(self, *args, **settings):
        """Start skillsync as a process of its own."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [*SKILLSYNC, *map(str, args)]
        return subprocess.Popen(command, cwd=self.folder, encoding="utf-8", **pipes, **settings)

    def leaves_alone(self, *args):
        """Expect a success that writes nothing in the project."""
        before = snapshot(self.folder, times=True)
        result = self(*args)
        assert snapshot(self.folder, times=True) == before
        return result

    def count_fetches(self, *args):
        lines = self("-v", *args).err.splitlines()
        fetches = [line for line in lines if line.startswith("git ") and " fetch " in line]
        return sum("--dry-run" not in line for line in fetches)  # a dry run only lists refs

    def write(self, files):
        write_files(self.folder, files)

    def edit(self, path, old, new):
        text = (self / path).read_bytes().decode()
        assert old in text
        (self / path).write_bytes(text.replace(old, new).encode())

    def set_policy(self, *lines):
        """In place of any that this has written before."""
        file = self / "skills.toml"
        rest = (
            file.read_text("utf-8").partition("\n[policy]\n")[0] if file.exists() else "[skills]\n"
        )
        self.write({"skills.toml": "\n".join([rest, "[policy]", *lines, ""])})

    def use_lock_version_1(self):
        """Make the lock as an earlier release would have written it."""
        text = (self / "skills.lock").read_text("utf-8").replace("version = 3", "version = 1", 1)
        self.write({"skills.lock": re.sub(r"(?m)^license = .*\n", "", text)})

    def installed(self, name, target=".skills"):
        return read_files(self / target / name)

    @property
    def lock(self):
        return self.lock_file.get("skills", {})

    @property
    def lock_file(self):
        return tomllib.loads((self / "skills.lock").read_text("utf-8"))

    @property
    def folders(self):
        return sorted(path.name for path in (self / ".skills").glob("[!.]*"))

    @property
    def manifest(self):
        return tomllib.loads((self / "skills.toml").read_text("utf-8-sig"))

    def hand_over(self, other):
        """Give a teammate the two files that are committed."""
        other.write({name: (self / name).read_bytes() for name in ("skills.toml", "skills.lock")})
        return other
