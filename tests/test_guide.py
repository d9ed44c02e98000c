"""The README and the guide, followed block by block as a reader would.

| Block | The reader |
|---|---|
| `sh` | Runs each line, which must succeed |
| `console` | Runs each `$ ` line, and must see the output below it. `...` stands for any lines |
| `python` | Runs it, with the names that the page's earlier blocks defined |
| `yaml` | Checks it against the Action's inputs |
| One that starts with `# FILE`, or follows "Create `FILE`:" | Saves it |

The public repositories are local stand-ins, with the same names and numbers of files.
"""

import contextlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
import warnings
from pathlib import Path

import pytest
import tomli_w
import yaml

from skillsync.cli import run
from tests.support.git import Repository, commit_all, git
from tests.support.skills import ROOT, Script, licence_text, skill, skills_at, under, write_files
from tests.support.user import User

PAGES = ["README.md", *sorted(f"docs/guide/{page.name}" for page in ROOT.glob("docs/guide/*.md"))]

NOT_RUN = {
    "pipx install": "needs a package index",
    "python -m pip install": "needs a package index",
    "gcloud auth": "needs a Google account",
    "make demo": "tests/test_docs.py runs the demo",
    "make test": "is this suite",
}

# Dates and commit ids depend on the source, and a terminal erases a line of progress.
CHANGEABLE = re.compile(r"\b\d{4}-\d\d-\d\d\b|\b[0-9a-f]{12}\b")
PROGRESS = re.compile(r"(?m)^(Resolving|Fetching) \d+ skills?\n")

DEBUGGING = (
    "Use when encountering any bug, test failure, or unexpected behavior, before proposing fixes"
)
SUPERPOWERS = ["systematic-debugging", "test-driven-development", "verification-before-completion"]
DESIGN = ".claude/skills/frontend-design/SKILL.md"


def anthropics_files(advice="Choose bold colours.\n"):
    licence = {"LICENSE.txt": licence_text("Apache-2.0")}
    return under("skills/frontend-design", skill("frontend-design", licence, body=advice))


def superpowers_files(edition):
    text = f"This is edition {edition}.\n"
    calls = "".join(f"Use the `{name}` skill.\n" for name in SUPERPOWERS[1:])
    script = {"find-polluter.sh": Script(f"#!/bin/sh\necho {edition}\n".encode())}
    page = "testing-anti-patterns.md" if edition == 1 else "writing-good-tests.md"
    debugging = skill(SUPERPOWERS[0], script, description=DEBUGGING, body=calls + text)
    return {
        "LICENSE": licence_text("MIT"),
        **under(f"skills/{SUPERPOWERS[0]}", debugging),
        **under(f"skills/{SUPERPOWERS[1]}", skill(SUPERPOWERS[1], {page: text}, body=text)),
        **under(f"skills/{SUPERPOWERS[2]}", skill(SUPERPOWERS[2], body=text)),
    }


class World:
    """What happens around the reader, whose project is a clone of `acme/shop`."""

    def __init__(self, folder, registry):
        self.folder, self.registry, self.edition = folder, registry, 0
        self.anthropics = Repository(folder / "github/anthropics/skills")
        self.anthropics.commit(anthropics_files(), days_ago=30)
        self.superpowers = Repository(folder / "github/obra/superpowers")
        self.superpowers_releases()
        Repository(folder / "github/mattpocock/skills").commit(skills_at("skills/engineering/tdd"))
        Repository(folder / "github/acme/shop").commit({"README.md": "A shop.\n"})
        self.user = self.clone("acme/shop", "shop")

    def clone(self, name, path):
        git(self.folder, "clone", f"https://github.com/{name}", path)
        return User(self.folder / path)

    def registry_has_skills(self):
        self.registry.publish("report-writer", 1, skill("report-writer"))
        self.registry.publish("private-sql-review", 1, skill("sql-review"))

    def project_is_started(self):
        self.user("add", "anthropics/skills", "--skill", "frontend-design", "-a", "claude-code")
        self.user("add", "obra/superpowers", "--skill", *SUPERPOWERS)
        commit_all(self.user.folder)
        git(self.user.folder, "push")

    def superpowers_releases(self):
        self.edition += 1
        files = superpowers_files(self.edition)
        commit = self.superpowers.commit(files, days_ago=30 - self.edition)
        self.superpowers.git("tag", f"v6.{self.edition}.0", commit)

    def project_is_updated(self):
        self.superpowers_releases()
        self.user("update")
        commit_all(self.user.folder)

    def anthropics_changes_that_line(self):
        self.anthropics.commit(anthropics_files("Choose calm colours.\n"), days_ago=20)

    def design_is_edited(self):
        self.user.edit(DESIGN, "bold", "our brand's")

    def conflict_is_resolved(self):
        resolved = anthropics_files("Choose our brand's calm colours.\n")
        merged = resolved["skills/frontend-design/SKILL.md"]
        self.user.write({".skillsync-rebase/frontend-design/SKILL.md": merged})

    def teammate_proposes_an_update(self):
        teammate = self.clone("acme/shop", "teammate")
        teammate("update")
        commit_all(teammate.folder)
        git(teammate.folder, "push", "origin", "HEAD:their-branch")

    def merge_conflicts(self):
        """One branch patches a skill, and the other updates it."""
        commit_all(self.user.folder)
        git(self.user.folder, "switch", "-c", "patched")
        self.user.edit(f".claude/skills/{SUPERPOWERS[2]}/SKILL.md", "Brews tea", "Checks work")
        self.user("patch", SUPERPOWERS[2])
        commit_all(self.user.folder)
        git(self.user.folder, "switch", "main")
        self.project_is_updated()
        assert "CONFLICT" in git(self.user.folder, "merge", "patched", check=False)

    def hub_is_created(self):
        Repository(self.folder / "github/acme/approved-skills")
        os.chdir(self.folder)

    def hub_is_cloned_at_home(self):
        self.clone("acme/approved-skills", "home/approved-skills")


# For each page, in order: the start of a command, and what happens just before it.
EVENTS = {
    "start": [("gcloud", World.registry_has_skills)],
    "keep-current": [
        ("", World.project_is_started),
        ("skillsync outdated", World.superpowers_releases),
    ],
    "change-a-skill": [
        ("", World.project_is_started),
        ("$EDITOR", World.design_is_edited),
        ("skillsync update", World.anthropics_changes_that_line),
        ("$EDITOR", World.conflict_is_resolved),
    ],
    "review": [
        ("", World.project_is_started),
        ("skillsync update", World.superpowers_releases),
        ("git fetch", World.teammate_proposes_an_update),
    ],
    "go-back": [
        ("", World.project_is_started),
        ("skillsync rollback", World.project_is_updated),
        ("skillsync deny", World.superpowers_releases),
        ("skillsync verify", World.design_is_edited),
        ("skillsync lock", World.merge_conflicts),
    ],
    "ci": [("", World.project_is_started)],
    "organisation": [("git clone", World.hub_is_created), ("export", World.hub_is_cloned_at_home)],
    "ship": [("", World.project_is_started)],
}


class Reader:
    def __init__(self, world, events, monkeypatch):
        self.world, self.events, self.monkeypatch = world, list(events), monkeypatch
        self.names = {}

    def follow(self, file, language, text):
        if heading := re.match(r"# (\S+)\n", text):
            file = heading[1]
        if file:
            save(Path(file), text)
        elif language == "sh":
            for command in text.splitlines():
                code, output = self.type(command)
                assert code == 0, f"$ {command}\n{output}"
        elif language == "console":
            before, *steps = re.split(r"(?m)^\$ ", text)
            assert not before
            for step in steps:
                command, _, shown = step.partition("\n")
                check_output(command, shown, *self.type(command))
        elif language == "python":
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                exec(text, self.names)
        else:
            assert language == "yaml", f"nothing checks this block:\n{text}"
        if language == "yaml":
            check_action_inputs(yaml.safe_load(text))

    def type(self, command):
        """Returns the exit code, and both streams as a terminal shows them."""
        while self.events and command.startswith(self.events[0][0]):
            self.events.pop(0)[1](self.world)
        if command.startswith(tuple(NOT_RUN)):
            return 0, ""
        program, *args = shlex.split(command, comments=True)
        if program == "$EDITOR":  # an event has made the edit
            assert Path(*args).is_file()
        elif program == "cd":
            os.chdir(*args)
        elif program == "export":
            name, value = args[0].split("=")
            self.monkeypatch.setenv(name, os.path.expanduser(value))
        elif program == "skillsync":
            return run_skillsync(args)
        else:
            path = {"git": shutil.which("git"), "python": sys.executable}[program]
            done = subprocess.run([path, *args], capture_output=True, text=True, timeout=300)
            return done.returncode, done.stdout + done.stderr
        return 0, ""


def run_skillsync(args):
    with contextlib.ExitStack() as stack:
        terminal = out = io.StringIO()
        if args[-2:-1] == [">"]:
            args, out = args[:-2], stack.enter_context(open(args[-1], "w", encoding="utf-8"))
        stack.enter_context(contextlib.redirect_stdout(out))
        stack.enter_context(contextlib.redirect_stderr(terminal))
        return run(args), PROGRESS.sub("", terminal.getvalue())


def check_output(command, shown, code, output):
    output = output.replace(str(Path.home()), "~").replace(os.sep, "/")
    pattern = ""
    for line in CHANGEABLE.sub("?", shown).splitlines(keepends=True):
        pattern += r"(.*\n)*" if line == "...\n" else re.escape(line)
    assert re.fullmatch(pattern, CHANGEABLE.sub("?", output)), f"$ {command}\n{output}"
    shows_a_failure = re.search(r"(?m)^(error|hint): ", shown)
    assert bool(code) == bool(shows_a_failure), f"$ {command}\nexited with {code}"


def save(file, text):
    """TOML sets its keys in the file that is there."""
    if file.suffix == ".toml":
        tables = tomllib.loads(file.read_text("utf-8")) if file.exists() else {}
        for name, table in tomllib.loads(text).items():
            tables[name] = tables.get(name, {}) | table
        text = tomli_w.dumps(tables)
    write_files(Path.cwd(), {file: text})


def check_action_inputs(sample):
    """`sample` is a workflow with one job, or some steps of one."""
    inputs = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))["inputs"]
    if isinstance(sample, dict):
        [job] = sample["jobs"].values()
        sample = job["steps"]
    [step] = [step for step in sample if step["uses"] == "OWNER/skillsync@COMMIT"]
    assert set(step["with"]) <= set(inputs)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: Path(page).stem)
def test_a_reader_can_follow(page, tmp_path, registry, monkeypatch):
    monkeypatch.delenv("GOOGLE_CLOUD_PROJECT")
    monkeypatch.delenv("GOOGLE_CLOUD_LOCATION")
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_NO_BUILD_ISOLATION", "0")  # pip reads this one inverted
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    world = World(tmp_path, registry)
    monkeypatch.chdir(world.user.folder)
    reader = Reader(world, EVENTS.get(Path(page).stem, []), monkeypatch)

    text = (ROOT / page).read_text("utf-8")
    blocks = re.findall(r"(?ms)(?:Create `(\S+)`:\n\n)?^```(\w*)\n(.*?)^```$", text)
    assert blocks and len(blocks) * 2 == text.count("```")
    for block in blocks:
        reader.follow(*block)
    assert not reader.events
