"""No function's work grows faster than the project. Work is counted in lines run."""

import json
import sys
import threading
from collections import Counter
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

import skillsync
from tests.support.effort import is_thorough
from tests.support.git import Repository
from tests.support.skills import skill_md, skills_at
from tests.support.user import User

PACKAGE = str(Path(skillsync.__file__).parent)
PATCH = """\
diff --git a/notes.md b/notes.md
new file mode 100644
--- /dev/null
+++ b/notes.md
@@ -0,0 +1 @@
+Ours.
"""

# A manifest's table, and its line for each skill.
SHAPES = {
    "collections": ("collections", 'git = "{repo}", path = "kits/{name}"'),
    "plugins": ("collections", 'git = "{repo}", plugin = "{name}"'),
    "folders": ("collections", 'path = "kits/{name}"'),
    "members": ("skills", 'collection = "kit", targets = [".claude/skills"]'),
    "skills": ("skills", 'git = "{repo}", path = "kits/{name}/skills/{name}"'),
    "patches": ("skills", 'git = "{repo}", path = "kits/{name}/skills/{name}", patch = "{name}.p"'),
}


@contextmanager
def counting_lines():
    counts = Counter()

    # Each read of `f_code` runs the audit hooks, so it is read once a call, and only in our code.
    def enter(frame, *_):
        if not frame.f_globals.get("__name__", "").startswith("skillsync"):
            return None
        code = frame.f_code
        function = code.co_filename, code.co_qualname

        def count(_frame, event, _):
            if event == "line":
                counts[function] += 1
            return count

        return count if code.co_filename.startswith(PACKAGE) else None

    before = sys.gettrace(), threading.gettrace()
    sys.settrace(enter)
    threading.settrace(enter)
    try:
        yield counts
    finally:
        sys.settrace(before[0])
        threading.settrace(before[1])


def working_day(shape, folder, size):
    """Set up a project, and yield its user with each command."""
    user, repo = User(folder / "project"), Repository(folder / "repo")
    names = [f"s{size}-{number:04}" for number in range(size)]

    def publish(body):
        files = skills_at(*(f"kits/{name}/skills/{name}" for name in names), body=body)
        plugins = [{"name": name, "source": f"./kits/{name}"} for name in names]
        repo.commit({**files, ".claude-plugin/marketplace.json": json.dumps({"plugins": plugins})})
        user.write(files)

    table, fields = SHAPES[shape]
    lines = [f"{name} = {{ {fields.format(repo=repo.url, name=name)} }}" for name in names]
    if shape == "members":
        lines += ["[collections]", f'kit = {{ git = "{repo.url}" }}']
    user.write({"skills.toml": "\n".join([f"[{table}]", *lines, ""])})
    user.write({f"{name}.p": PATCH for name in names})
    user.write({"extra/SKILL.md": skill_md("extra")})
    user("trust", folder)
    publish("One.\n")
    for command in ("install", "install", "lock", "verify", "list", "add ./extra"):
        yield user, command.split()
    publish("Two.\n")
    for command in ("outdated", "update", "verify --remote"):
        yield user, command.split()
    for command in ("disable", "enable"):
        yield user, [command, *names[::2]]
    yield user, ["remove", names[0]]


def naming_every_skill(option, folder, size):
    user, repo = User(folder / "project"), Repository(folder / "repo")
    names = [f"s{size}-{number:04}" for number in range(size)]

    def publish(parent, names, body):
        repo.commit(skills_at(*(f"{parent}/{name}" for name in names), body=body))

    publish("skills", names, "One.\n")
    yield user, ["add", repo.url, option, "--skill", *names]
    yield user, ["add", *names, "--agent", "codex"]
    publish("skills", names, "Two.\n")
    yield user, ["update", *names]
    yield user, ["rollback", *names]
    publish("moved", names[::2], "Three.\n")
    yield user, ["update", *names, "--prune"]
    yield user, ["remove", *user.lock]


STORIES = {shape: partial(working_day, shape) for shape in SHAPES} | {
    "named skills": partial(naming_every_skill, "--yes"),
    "named members": partial(naming_every_skill, "--follow"),
}


def count_work(story, folder, size):
    work = {}
    for step, (user, words) in enumerate(story(folder, size)):
        with counting_lines() as counts:
            user(*words)
        for function, count in counts.items():
            work[step, words[0], *function] = count
    return work


@pytest.mark.parametrize("story", STORIES.values(), ids=STORIES)
def test_work_grows_no_faster_than_the_project(tmp_path, story):
    size = 50 if is_thorough() else 6
    small = count_work(story, tmp_path / "small", size)
    large = count_work(story, tmp_path / "large", 4 * size)

    assert sum(large.values()) > 2 * sum(small.values())
    too_fast = {}
    for where, count in large.items():
        if where in small and count > 6 * small[where] + 100:
            too_fast[where] = small[where], count
    assert too_fast == {}


@pytest.mark.parametrize("shape", ["collections", "plugins"])
def test_more_collections_of_one_repository_cost_no_more_fetches(tmp_path, shape):
    fetches = []
    for size in (2, 6):
        user, words = next(working_day(shape, tmp_path / str(size), size))
        fetches.append(user.count_fetches(*words))

    assert fetches[0] == fetches[1] > 0
