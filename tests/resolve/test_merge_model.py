"""Seeded stories in which two clones run random commands, and git then brings them together.

`lock` and `install` must give the project both sides' changes, or stop at a true dispute and lose
nothing. What is expected comes from merging what each side shows, one fact at a time.
"""

import random
import re
from typing import NamedTuple

from tests.support.effort import with_seeds
from tests.support.git import commit_all, git
from tests.support.skills import skill, snapshot, under
from tests.support.user import User

SINGLES, MEMBERS, SPARE = ("awl", "axe", "saw"), ("jam", "pie", "tea"), ("bit", "bun")
UPSTREAMS_LINES, USERS_LINES = (2, 28), (8, 14, 20)
DISPUTED = "disputed"


class Facts(NamedTuple):
    upstream: str
    edits: dict  # by line
    is_disabled: bool
    is_held: bool


class Upstream:
    def __init__(self, repo, rng):
        self.repo, self.rng, self.commits = repo, rng, 0
        self.folders = dict.fromkeys((*SINGLES, *SPARE), "tools") | dict.fromkeys(MEMBERS, "kit")
        self.changes = {name: {} for name in self.folders}
        self.push()

    def push(self):
        self.commits += 1
        files = {}
        for name, folder in self.folders.items():
            lines = (f"step {line}{self.changes[name].get(line, '')}\n" for line in range(1, 31))
            files |= under(f"{folder}/{name}", skill(name, body="".join(lines)))
        self.repo.commit(files)

    def change(self, count):
        for name in self.rng.sample(sorted(self.folders), count):
            self.changes[name][self.rng.choice(UPSTREAMS_LINES)] = f", as of {self.commits}"
            if name not in MEMBERS and self.rng.random() < 0.2:
                self.folders[name] = f"tools-{self.commits}"
        self.push()


def facts_of(user):
    found = {}
    for name, entry in user.lock.items():
        declared = user.manifest["skills"].get(name, {})
        patch = (user / declared["patch"]).read_text() if "patch" in declared else ""
        edits = dict(re.findall(r"(?m)^\+step (\d+), (.*)", patch))
        upstream = entry.get("upstream", entry["content"])
        found[name] = Facts(upstream, edits, "enabled" in declared, "hold" in declared)
    return found


def rules_of(user):
    return {rule["content"] for rule in user.manifest.get("policy", {}).get("deny", [])}


def three_ways(base, ours, theirs):
    if ours == base:
        return theirs
    return ours if theirs in (base, ours) else DISPUTED


def merged_facts(base, ours, theirs):
    merged = {}
    for name in {*ours, *theirs}:
        if name in ours and name in theirs:
            sides = base.get(name, Facts("", {}, False, False)), ours[name], theirs[name]
            edits = {}
            for line in {*ours[name].edits, *theirs[name].edits}:
                if text := three_ways(*(side.edits.get(line) for side in sides)):
                    edits[line] = text
            merged[name] = Facts(*map(three_ways, *sides))._replace(edits=edits)
        elif name not in base:
            merged[name] = ours.get(name) or theirs[name]
    return merged


def act(user, rng, told):
    name = rng.choice(sorted(user.lock))
    verbs = ["patch"] * 5 + ["update NAME"] * 3 + ["update", "add", "add", "disable", "rollback"]
    verb = rng.choice([*verbs, "patch --remove", "enable", "deny", "remove"])
    if verb == "patch" and name in user.folders:
        file, line = user / f".skills/{name}/SKILL.md", rng.choice(USERS_LINES)
        edit = f"step {line}, by {user.folder.name} in step {len(told)}"
        file.write_text(re.sub(rf"(?m)^step {line}\b.*", edit, file.read_text()), newline="\n")
    args = {
        "update NAME": ["update", name],
        "update": ["update"],
        "add": ["add", "acme/skills", "--skill", rng.choice(SPARE)],
        "deny": ["deny", name, "--reason", "Harmful."],
    }.get(verb, [*verb.split(), name])
    told.append(f"{user.folder.name}: {' '.join(args)} -> {user(*args, code=None).code}")


def bring_together(ours, theirs, how):
    git(ours.folder, "fetch", "--quiet", theirs.folder, "main")
    if how == "merge":
        git(ours.folder, "merge", "--no-edit", "FETCH_HEAD", check=False)
    else:
        git(ours.folder, how, "FETCH_HEAD", check=False)


@with_seeds(120, sample=6)
def test_two_clones_end_with_the_changes_of_both(user, repo, tmp_path, empty_cache, seed):
    rng, told = random.Random(seed), []
    upstream = Upstream(repo, rng)
    how, ignores = ("merge", "rebase", "cherry-pick")[seed % 3], seed % 2
    user.write({".gitignore": ".skills\n" * ignores})
    user("add", "acme/skills", "--skill", *SINGLES)
    user("add", "acme/skills/kit", "--follow", "--name", "kit")
    commit_all(user.folder)
    upstream.change(4)
    user("update")
    try:
        for _ in range(3):
            act(user, rng, told)
        commit_all(user.folder)
        base, pins = facts_of(user), [user.lock_file["collections"]["kit"]["revision"]]
        git(tmp_path, "clone", "--quiet", user.folder, "teammate")
        teammate = User(tmp_path / "teammate")
        teammate("install", "--locked")

        for side in (teammate, user):
            upstream.change(rng.choice((0, 2, 5)) if side is user else 6)
            for _ in range(5):
                act(side, rng, told)
            commit_all(side.folder)
            pins.append(side.lock_file["collections"]["kit"]["revision"])
            empty_cache()
        expected = merged_facts(base, facts_of(user), facts_of(teammate))
        rules = rules_of(user) | rules_of(teammate)
        ours = facts_of(teammate if how == "rebase" else user)
        upstream.change(8)  # nobody has reviewed this
        git(user.folder, "config", "merge.conflictStyle", rng.choice(("merge", "diff3", "zdiff3")))
        bring_together(user, teammate, how)

        finish(user, expected, ours, is_disputed=three_ways(*pins) == DISPUTED)
        assert facts_of(user) == expected and rules_of(user) == rules
        check_the_targets(user, expected, rules)
    except BaseException as error:
        error.add_note("\n".join([f"The story of a {how}:", *told]))
        raise


def finish(user, expected, ours, *, is_disputed):
    """Run `lock`, settle each dispute as a person would, and note how in `expected`."""
    disputed = [name for name, facts in expected.items() if facts.upstream == DISPUTED]
    flags = []
    if disputed or is_disputed:
        before = snapshot(user.folder)
        assert "--keep ours" in user("lock", code=2).err and snapshot(user.folder) == before
        flags = ["--keep", "ours"]
    for name in disputed:
        is_held = expected[name].is_held and ours[name].is_held  # a hold goes with its pin
        expected[name] = expected[name]._replace(upstream=ours[name].upstream, is_held=is_held)

    result = user("lock", *flags, code=None)
    in_conflict = sorted(
        name for name, facts in expected.items() if DISPUTED in facts.edits.values()
    )
    if not in_conflict:
        assert result.code == 0 or "is denied" in result.err, result.err
    for name in in_conflict:
        assert f"`skillsync patch {name} --continue`" in user("install", code=None).err
        file = user / f".skillsync-rebase/{name}/SKILL.md"
        both = r"(?ms)^<{7} \w+\n(step \d+).*?^>{7} \w+$"
        file.write_text(re.sub(both, rf"\1, {DISPUTED}", file.read_text()), newline="\n")
        user("patch", name, "--continue")


def check_the_targets(user, expected, rules):
    denied = [name for name, facts in expected.items() if facts.upstream in rules]
    if enabled := [name for name in denied if not expected[name].is_disabled]:
        user("install", code=3)  # one side denied the version that the other took
        user("disable", *enabled)
    user("install")
    wanted = [name for name, facts in expected.items() if not (facts.is_disabled or name in denied)]
    assert user.folders == sorted(wanted)
    for name in wanted:
        text = user.installed(name)["SKILL.md"].decode()
        assert dict(re.findall(r"(?m)^step (8|14|20), (.*)", text)) == expected[name].edits
    user("verify", "--strict", "--remote")
