"""Where a story is played: projects, their sources, and a transcript of what skillsync did."""

import difflib
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.git import Repository, git
from tests.support.user import User

_KEPT_AS_TEXT = {"skills.toml", "skills.lock", ".skillsync.json", ".gitattributes"}
_FREE_TO_CHANGE = {"message", "note", "score"}


class World:
    """`program` is the release or the current code. It has `command` and `run(folder, args)`.

    A step of the transcript holds a command line, its exit code, its JSON, and each file that it
    changed. The manifest, the lock, a receipt or a `.gitattributes` is shown as a diff from the
    last one of that path in the transcript, which `apply_diff` reads back. Any other file is
    shown as the start of its SHA-256.
    """

    def __init__(self, root, monkeypatch, program, registry):
        self.root, self.program, self.registry = root, program, registry
        self.user = User(root / "project")
        self.steps = []
        self._monkeypatch = monkeypatch
        self._last_text, self._repositories = {}, {}
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            monkeypatch.setenv(name, "2026-02-01T00:00:00Z")

    @property
    def repo(self):
        return self.repository("acme/skills")

    def repository(self, name):
        """The repository that `OWNER/NAME` stands for."""
        if name not in self._repositories:
            self._repositories[name] = Repository(self.root / "github" / name)
        return self._repositories[name]

    def run(self, line, code=0):
        """Run a command line in the project, expect an exit code, and add a step."""
        args = shlex.split(line)
        before = project_files(self.user.folder)
        result = self.program.run(self.user.folder, args)
        assert result.code == code, (line, result)
        step = {"run": self.portable(line), "exit": result.code}
        if result.out and ("--json" in args or "json" in args):
            step["json"] = json.loads(self.portable(result.out), object_hook=_without_wording)
        step["files"] = self._changes(before, project_files(self.user.folder))
        self.steps.append(step)
        return result

    def observe(self, what, value):
        """Add a step for something that is neither JSON output nor a project's file."""
        value = json.loads(self.portable(json.dumps(value)), object_hook=_without_wording)
        self.steps.append({"observe": what, "json": value})

    def portable(self, text):
        return text.replace(self.root.as_uri(), "file://ROOT").replace(str(self.root), "ROOT")

    def git(self, line, **settings):
        return git(self.user.folder, *shlex.split(line), **settings)

    def delete(self, path):
        if (self.user / path).is_dir():
            shutil.rmtree(self.user / path)
        else:
            (self.user / path).unlink()

    def empty_cache(self):
        shutil.rmtree(self.root / "cache", ignore_errors=True)

    def set_variable(self, name, value):
        self._monkeypatch.setenv(name, value)

    def _changes(self, before, after):
        changes = dict.fromkeys(sorted(before.keys() - after.keys()), "deleted")
        for path, (data, executable) in after.items():
            if before.get(path) == (data, executable):
                continue
            if Path(path).name in _KEPT_AS_TEXT:
                changes[path] = self._diff(path, self.portable(data.decode()))
            else:
                digest = hashlib.sha256(data).hexdigest()[:16]
                changes[path] = f"{digest} executable" if executable else digest
        return changes

    def _diff(self, path, text):
        old, new = self._last_text.get(path, "").split("\n"), text.split("\n")
        self._last_text[path] = text
        lines = list(difflib.unified_diff(old, new, n=0, lineterm=""))[2:]
        return "".join(f"{line}\n" for line in lines) or "as last written"


def apply_diff(text, diff):
    """The text that a transcript's diff leads to."""
    lines = text.split("\n")
    for line in diff.split("\n"):
        if hunk := re.fullmatch(r"@@ \S+ \+(\d+)(,\d+)? @@", line):
            place = int(hunk[1]) if hunk[2] == ",0" else int(hunk[1]) - 1
        elif line.startswith("-"):
            assert lines.pop(place) == line[1:]
        elif line.startswith("+"):
            lines.insert(place, line[1:])
            place += 1
    return "\n".join(lines)


def _without_wording(fields):
    """Keep only the type of a value that a release is free to change."""
    for key in _FREE_TO_CHANGE & fields.keys():
        fields[key] = type(fields[key]).__name__
    if "unread" in fields:
        fields["unread"] = "some reasons" if fields["unread"] else []
    return fields


def project_files(folder):
    """The bytes and the executable bit of each file outside `.git`, by path."""
    files = {}
    for parent, folders, names in os.walk(folder):
        if ".git" in folders:
            folders.remove(".git")
        for file in (Path(parent, name) for name in names):
            executable = bool(file.stat().st_mode & 0o100)
            files[file.relative_to(folder).as_posix()] = (file.read_bytes(), executable)
    return dict(sorted(files.items()))


@contextmanager
def emulator(command, folder):
    """Run `skillsync emulator`, and yield the process and the host that it prints."""
    args = [*command, "emulator", str(folder), "--port", "0", "--quiet"]
    with subprocess.Popen(args, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            name, _, host = process.stdout.readline().strip().partition("=")
            assert name == "SKILLSYNC_EMULATOR_HOST"
            yield process, host
        finally:
            process.terminate()


def flags(program, folder):
    """Each command's flags, from `--help`: `--all`, `--name=` with a value, `--keep=ours`."""

    def rows_of(text):
        lines = (line[2:] for line in text.splitlines() if line.startswith("  "))
        return [line.partition("  ")[0] for line in lines if not line.startswith(" ")]

    def options_and_commands(*command):
        options, commands = [], []
        for section in program.run(folder, [*command, "--help"]).out.split("\n\n"):
            title = section.partition("\n")[0]
            if title.lower().endswith("options:"):
                options += rows_of(section)
            elif title.endswith(":") and not title.strip().startswith("Example"):
                commands += rows_of(section)
        return options, commands

    def flags_of(*command):
        for row in options_and_commands(*command)[0]:
            words = row.replace(",", "").split()
            names = [word for word in words if word.startswith("-")]
            if words == names:
                yield from names
            elif "|" in words[-1]:
                choices = words[-1].strip("<>[]").split("|")
                yield from (f"{name}={choice}" for name in names for choice in choices)
            else:
                yield from (f"{name}=" for name in names)

    commands = {command: list(flags_of(command)) for command in options_and_commands()[1]}
    return {"skillsync": list(flags_of()), **commands}
