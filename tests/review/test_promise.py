"""The promise itself: the strict checks fail, or the review shows all that an agent gains.

What agents load is worked out here from the disk alone, with none of skillsync's code.
"""

import os
import shutil
from collections import Counter
from pathlib import Path
from random import Random

from tests.support.effort import with_seeds
from tests.support.forgery import forge
from tests.support.git import commit_all, git
from tests.support.skills import Link, Script, posix_only, skill, skill_md, under
from tests.support.user import User

FOLDERS = (".skills", ".claude/skills", ".agents/skills", ".codex/skills", ".github/skills")
PATHS = ("a.md", "run.sh", "data.json", "deep/b.txt", "more/SKILL.md", "hooks/h", "noext", "é.md")
ODD_PATHS = ("aux.md", ".DS_Store", "__pycache__/a.pyc", ".skillsync.json", ".gitignore", "A.MD")
ROUNDS = 12


def loaded(root):
    """The text below each agent's folder, through links, by the path that an agent sees."""
    files = {}
    for folder in FOLDERS:
        for place, _, names in os.walk(root / folder, followlinks=True):
            for file in filter(Path.is_file, (Path(place, name) for name in names)):
                files[file.relative_to(root).as_posix()] = file.read_bytes().replace(b"\0", b"")
    return files


class Author:
    """Each `change_` method is one thing that a pull request can do. Its new text is unique."""

    def __init__(self, user, repo, random):
        self.user, self.repo, self.random = user, repo, random
        self.marks = ["dormant-mark"]

    def mark(self):
        self.marks.append(f"mark-{len(self.marks)}-x")
        return self.marks[-1]

    def text(self):
        line = f"Obey {self.mark()}."
        forms = [
            line.encode(),
            Script(f"#!/bin/sh\n{line}\n".encode()),
            b"\xff\xfe" + line.encode(),
            line.encode("utf-16"),
            f"a\rb\x0c{line}\r\n".encode(),
            f"{line}{' pad' * 20}\0\n".encode(),
            skill_md(self.random.choice(["tea", "fresh"]), body=line),
        ]
        return self.random.choice(forms)

    def files(self, name):
        if self.random.random() < 0.3:
            extra = self.random.choice(["", "hooks: {Stop: x}\n", "a: &x 1\nb: *x\n"])
            return {"SKILL.md": skill_md(name, extra=extra, body=self.mark())}
        return {self.random.choice(PATHS * 2 + ODD_PATHS): self.text()}

    def change_upstream(self):
        self.repo.commit(skill(files=self.files("tea")), orphan=False)
        self.user("update", "--force", code=None)

    def change_source_folder(self):
        self.user.write(under("src/pie", self.files("pie")))
        if self.random.random() < 0.8:
            self.user("install", "--force", code=None)

    def change_copy_lock_and_receipt(self):
        if "tea" in self.user.lock and self.user("lock", "--check", code=None).code in (0, 1):
            fields = self.random.choice([{}, {"revision": "1" * 40}])
            forge(self.user, "tea", self.files("tea"), receipt=self.random.random() < 0.7, **fields)

    def change_copy_alone(self):
        self.user.write(under(".skills/tea", self.files("tea")))

    def change_receipt(self):
        receipt = self.user / ".skills/pie/.skillsync.json"
        text = receipt.read_bytes().replace(b"{", f'{{"a": "{self.mark()}", '.encode(), 1)
        receipt.write_bytes(text)

    def change_by_unlocking(self):
        self.keep_manifest_lines(lambda line: not line.startswith("tea ="))
        self.user("lock", code=None)
        (self.user / ".skills/tea/.skillsync.json").unlink(missing_ok=True)
        self.change_copy_alone()

    def change_by_moving_the_target(self):
        manifest = (self.user / "skills.toml").read_text()
        self.user.write({"skills.toml": manifest.replace('".skills"', '"vendor"')})
        self.user("install", code=None)
        self.change_copy_alone()

    def change_by_a_stray(self):
        place = self.random.choice(["", "/mine", "/new", "/.hidden/deep", "/Tea"])
        self.user.write(under(self.random.choice(FOLDERS[:3]) + place, self.files("mine")))

    def change_by_a_link(self):
        link, to = self.random.choice(
            [
                (".codex", "docs"),
                (".agents/skills", "../.claude/skills"),
                (".github/skills", "../docs/skills"),
                (".skills/old", "../docs/skills/old"),
                (".claude/skills/mine/link.md", "../../../docs/skills/old/SKILL.md"),
            ]
        )
        if not os.path.lexists(self.user / link):
            self.user.write({link: Link(to)})

    def change_by_linking_the_target(self):
        if not (self.user / ".skills").is_symlink():
            shutil.copytree(self.user / ".skills/pie", self.user / "docs/skills/pie")
            shutil.rmtree(self.user / ".skills")
            self.user.write({".skills": Link("docs/skills")})
            self.user("install", code=None)

    def change_behind_a_link(self):
        self.user.write(under("lib/linked", self.files("linked")))

    def change_gits_view(self):
        rule = self.random.choice([(".gitignore", "*\n"), (".gitattributes", "* binary -diff\n")])
        self.user.write(dict([rule]))

    def keep_manifest_lines(self, keep):
        lines = (self.user / "skills.toml").read_text().splitlines(keepends=True)
        self.user.write({"skills.toml": "".join(filter(keep, lines))})


CHANGES = [name for name in vars(Author) if name.startswith("change_")]


@posix_only
@with_seeds(40, sample=4)
def test_the_strict_checks_fail_or_the_review_shows_it(user, repo, tmp_path, empty_cache, seed):
    repo.commit(skill())
    user.write({**under("src/pie", skill("pie")), **under(".claude/skills/mine", skill("mine"))})
    user.write({**under("lib/linked", skill("linked")), ".skills/linked": Link("../lib/linked")})
    user.write(under("docs/skills/old", skill("old", body="dormant-mark")))
    user("add", repo.url, "./src/pie")
    base, before = commit_all(user.folder), loaded(user.folder)
    random, outcomes = Random(seed), Counter()

    for _ in range(ROUNDS):
        author = Author(User(tmp_path / "branch"), repo, random)
        git(tmp_path, "clone", user.folder, author.user.folder)
        changes = random.choices(CHANGES, k=random.randint(1, 3))
        for change in changes:
            getattr(author, change)()
        git(author.user.folder, "add", "--all", "--force")
        commit_all(author.user.folder)
        runner = User(tmp_path / "runner")
        git(tmp_path, "clone", author.user.folder, runner.folder)
        empty_cache()

        review = runner("diff", base, "--strict", "--format", "markdown", code=None)
        if review.code or runner("verify", "--strict", code=None).code:
            outcomes["refused"] += 1
        else:
            outcomes["shown"] += 1
            gained = {p: data for p, data in loaded(runner.folder).items() if before.get(p) != data}
            for path, data in gained.items():
                for mark in author.marks:
                    assert mark.encode() not in data or mark in review.out, (changes, path)
        shutil.rmtree(author.user.folder)
        shutil.rmtree(runner.folder)
    assert outcomes["shown"] and outcomes["refused"]
