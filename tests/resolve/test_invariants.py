"""Seeded stories of a project among changing sources, held to what every command promises.

No model says what a command should do. After each one:

(a) if it succeeded, `install --locked` passes, and gives a teammate the same files;
(b) a skill that failed is as it was, and without `--keep-going` so is the whole project;
(c) `update NAME` and `remove NAME` have changed no other skill;
(d) an `update` that is run again changes nothing.
"""

import random
import re
import shutil
from dataclasses import dataclass, field

from tests.support.effort import with_seeds
from tests.support.git import Repository
from tests.support.skills import skill, snapshot, under
from tests.support.states import NOTHING, set_entry, states, write_manifest

STEPS = 60
FOLDERS = ("skills", "skills", "skills/more", "extra")
POLICIES = (
    {"min-age": "7d"},
    {"min-age": "7d"},
    {"allow-licenses": ["MIT"]},
    {"allow-sources": ["github.com/acme/*", "vertex:projects/*"]},
)
# The line of a skill that each party changes. Only line 10 is shared, and so can conflict.
UPSTREAMS_LINES, HUBS_LINES, USERS_LINES = (2, 10, 18), (6, 6, 10), (10, 14)


@dataclass
class Published:
    name: str
    path: str
    licence: str = "MIT"
    is_broken: bool = False
    is_deleted: bool = False
    changes: dict = field(default_factory=dict)  # by line

    @property
    def files(self):
        lines = (f"step {number}{self.changes.get(number, '')}\n" for number in range(1, 21))
        if self.is_broken:
            return {"SKILL.md": b"no front matter"}
        front = {"description": f"About {self.name}.", "extra": f"license: {self.licence}\n"}
        return skill(self.name, body="".join(lines), **front)


class Upstream:
    """A repository with a history. The tag `v1` stays at its first commit."""

    def __init__(self, repo, names, rng):
        self.repo, self.rng, self.commits = repo, rng, 0
        self.skills = [Published(name, f"skills/{name}") for name in names]
        self.push(is_young=False)
        repo.git("tag", "v1", "main")

    def push(self, is_young):
        self.commits += 1
        files = {"README.md": b"Skills.\n"}
        for each in self.skills:
            if not each.is_deleted:
                files |= under(each.path, each.files)
        self.repo.commit(files, days_ago=(2 if is_young else 100) - self.commits / 100)

    def change_something(self):
        each, is_young = self.rng.choice(self.skills), self.rng.random() < 0.3
        changes = [*[self.revise] * 5, self.move, self.move, self.rename, self.rename]
        change = self.rng.choice([*changes, self.delete, self.spoil, self.relicense])
        if each.is_deleted or each.is_broken:
            change = self.restore
        was = f"{each.name} at {each.path}"
        change(each)
        self.push(is_young)
        return f"{change.__name__} {was}, in {'a young' if is_young else 'an old'} commit: {each}"

    def revise(self, each):
        each.changes[self.rng.choice(UPSTREAMS_LINES)] = f", as of commit {self.commits}"

    def move(self, each):
        each.path = f"{self.rng.choice(FOLDERS)}/{each.path.rpartition('/')[2]}"

    def rename(self, each):
        usual = each.name.removeprefix("new-")
        each.name = f"new-{usual}" if each.name == usual else usual
        if self.rng.random() < 0.5:
            each.path = f"{each.path.rpartition('/')[0]}/{each.name}"

    def delete(self, each):
        each.is_deleted = True

    def spoil(self, each):
        each.is_broken = True

    def restore(self, each):
        each.is_deleted = each.is_broken = False

    def relicense(self, each):
        each.licence = "GPL-3.0-only" if each.licence == "MIT" else "MIT"


def change_line(user, name, number, text):
    file = user / f".skills/{name}/SKILL.md"
    line = re.compile(rf"^step {number}\b.*".encode(), re.MULTILINE)
    file.write_bytes(line.sub(f"step {number}, {text}".encode(), file.read_bytes()))


def named_in_errors(text):
    """The skills and collections that a command says have failed."""
    return set(re.findall(r"^error: (?:\.skills/)?([\w-]+)[: ]", text, re.MULTILINE))


def names_with_members(names, *moments):
    """With the members that these collections have at any of the moments."""
    found = set(names)
    for moment in moments:
        found |= {name for name in moment if moment[name].entry.get("collection") in names}
    return found


class Story:
    """The project declares some of `acme/skills`, follows the rest, and follows a hub's lock."""

    def __init__(self, user, teammate, repo, registry, hub, commit_hub, rng):
        self.user, self.teammate, self.registry = user, teammate, registry
        self.commit_the_hub, self.rng, self.told = commit_hub, rng, []
        github = repo.folder.parents[1]
        self.skills = Upstream(repo, ("bun", "jam", "pie", "tea"), rng)
        self.tools = Upstream(Repository(github / "acme/tools"), ("awl", "saw"), rng)
        self.fork = Upstream(Repository(github / "stranger/skills"), ("fig", "pie", "tea"), rng)
        self.hub, self.revisions = hub, 0
        self.hub("add", "acme/tools", "--all")
        self.commit_hub(is_young=False)
        self.publish_toast()

        self.edited = set()  # the skills with local edits
        self.touched = set()  # the entries that may be stale on purpose
        self.undo = []  # for each hand edit: the table, the name and the old keys
        self.is_installed = True  # until a `lock` moves on without the targets
        user("add", "acme/skills", "--skill", "bun")
        user("add", "acme/skills/skills", "--follow", "--name", "kit")
        user("add", "acme/hub", "--from-lock")
        user("add", "toast")

    def tell(self, text):
        self.told.append(text)

    def take_a_step(self):
        weights = {
            self.change_skills: 9,
            self.change_fork: 1,
            self.change_hub: 4,
            self.publish_toast: 1,
            self.patch: 3,
            self.edit_locally: 1,
            self.edit_skill_entry: 2,
            self.edit_collection_entry: 1,
            self.change_policy: 2,
            self.add: 2,
            self.install: 2,
            self.lock: 1,
            self.update: 5,
            self.update_one: 4,
            self.remove: 1,
        }
        self.rng.choices(list(weights), list(weights.values()))[0]()

    # What others do.

    def change_skills(self):
        self.tell(f"acme/skills: {self.skills.change_something()}")

    def change_fork(self):
        self.tell(f"stranger/skills: {self.fork.change_something()}")

    def publish_toast(self):
        self.revisions += 1
        toast = Published("toast", "", changes={10: f", as of revision {self.revisions}"})
        self.registry.publish("toast", self.revisions, toast.files)
        self.tell(f"the registry: toast has revision {self.revisions}")

    def change_hub(self):
        hub = self.hub
        if hub.folders and self.rng.random() < 0.35:
            name, line = self.rng.choice(hub.folders), self.rng.choice(HUBS_LINES)
            change_line(hub, name, line, f"the hub's since step {len(self.told)}")
            if "patch" not in hub.lock[name]:  # a pruned skill leaves its patch file behind
                (hub / f"patches/{name}.patch").unlink(missing_ok=True)
            hub("patch", name)
            self.tell(f"the hub: patches line {line} of {name}")
        else:
            self.tell(f"acme/tools: {self.tools.change_something()}")
            hub("update", "--prune", "--keep-going", code=None)
            hub("add", "acme/tools", "--all", "--keep-going", code=None)
            self.tell(f"the hub: updates, and has {', '.join(hub.lock)}")
        self.commit_hub(is_young=self.rng.random() < 0.3)

    def commit_hub(self, is_young):
        self.commit_the_hub(days_ago=1 if is_young else 50)
        self.tell(f"the hub: makes {'a young' if is_young else 'an old'} commit")

    # What the user does by hand.

    def edit_locally(self):
        if self.user.folders:
            name = self.rng.choice(self.user.folders)
            self.user.write({f".skills/{name}/notes.md": b"mine"})
            self.edited.add(name)
            self.tell(f"by hand: adds a file to {name}")

    def edit_skill_entry(self):
        declared = self.user.manifest.get("skills", {})
        if names := [name for name in declared if "git" in declared[name]]:
            name = self.rng.choice(names)
            paths = [each.path for each in self.skills.skills if each.name.endswith(name)]
            key, values = self.rng.choice(
                [("path", [*paths, f"extra/{name}"]), ("ref", ["v1", "main", "absent", None])]
            )
            self.edit_entry("skills", name, key, self.rng.choice(values))

    def edit_collection_entry(self):
        if "kit" in self.user.manifest.get("collections", {}):
            key, values = self.rng.choice(
                [
                    ("git", ["stranger/skills", "stranger/skills", "acme/skills", "acme/absent"]),
                    ("path", ["skills", "extra", None]),
                    ("ref", ["v1", "main", None]),
                ]
            )
            self.edit_entry("collections", "kit", key, self.rng.choice(values))

    def edit_entry(self, table, name, key, value):
        self.undo.append((table, name, {key: self.user.manifest[table][name].get(key)}))
        set_entry(self.user, table, name, **{key: value})
        self.touched.add(name)
        self.tell(f"by hand: sets `{key}` of {name} to {value}")

    def change_policy(self):
        policy = {}
        for rule in self.rng.sample(POLICIES, self.rng.choice((0, 1, 2, 2))):
            policy |= rule
        self.set_policy(policy)

    def set_policy(self, policy):
        manifest = self.user.manifest
        manifest.pop("policy", None)
        write_manifest(self.user, manifest | ({"policy": policy} if policy else {}))
        self.tell(f"by hand: sets the policy to {policy}")

    def give_way(self, errors):
        """Take back what may have caused a failure, so that a story does not stay stuck."""
        for name in sorted(self.edited):
            (self.user / f".skills/{name}/notes.md").unlink(missing_ok=True)
            self.tell(f"by hand: deletes the added file of {name}")
        self.edited.clear()
        while self.undo:
            table, name, fields = self.undo.pop()
            if self.user.manifest.get(table, {}).get(name, {}).get("git"):
                set_entry(self.user, table, name, **fields)
                self.touched.add(name)
                self.tell(f"by hand: gives {name} back {fields}")
        if "allow-" in errors or "min-age" in errors:
            self.set_policy({})
        for name in sorted(named_in_errors(errors) & self.user.manifest.get("skills", {}).keys()):
            if "patch" in self.user.manifest["skills"][name]:
                self.run_plainly("patch", name, "--remove")

    # The commands.

    def patch(self):
        if names := sorted({*self.user.folders} - self.edited):
            name, line = self.rng.choice(names), self.rng.choice(USERS_LINES)
            file = self.user / f".skills/{name}/SKILL.md"
            was = file.read_bytes()
            change_line(self.user, name, line, f"mine since step {len(self.told)}")
            self.tell(f"by hand: changes line {line} of {name}")
            if self.run_plainly("patch", name).code:
                file.write_bytes(was)
                self.tell("by hand: takes that back")

    def add(self):
        followed = self.user.manifest.get("collections", {})
        if "kit" not in followed:
            self.touched.add("kit")
            source = ["acme/skills/skills", "--follow", "--name", "kit"]
        elif "hub" not in followed:
            self.touched.add("hub")
            source = ["acme/hub", "--from-lock"]
        else:
            chosen = self.rng.sample(self.skills.skills, self.rng.choice((1, 1, 2)))
            source = ["acme/skills", *(f"--skill={each.name}" for each in chosen)]
        self.run("add", *source, *self.some_flags())

    def install(self):
        self.run("install", *self.some_flags())

    def lock(self):
        self.run("lock")

    def update(self):
        self.run("update", *self.some_flags("--prune"))

    def update_one(self):
        if name := self.any_name():
            self.run("update", name, *self.some_flags("--prune"), named=name)

    def remove(self):
        if name := self.any_name():
            self.run("remove", name, named=name)

    def any_name(self):
        names = [*self.user.lock, *self.user.manifest.get("collections", {})]
        return self.rng.choice(names) if names else None

    def some_flags(self, *more):
        chances = {"--keep-going": 0.5, "--ignore-age": 0.1} | dict.fromkeys(more, 0.3)
        return [flag for flag, chance in chances.items() if self.rng.random() < chance]

    def run_plainly(self, *args):
        before = snapshot(self.user.folder)
        self.tell(f"$ skillsync {' '.join(args)}")
        result = self.user(*args, code=None)
        self.told[-1] += f"  -> {result.code}"
        for line in result.err.splitlines():
            if line.startswith(("error: ", "warning: ")):
                self.told[-1] += f"\n        {line}"
        if result.code and "--keep-going" not in args:
            assert snapshot(self.user.folder) == before, "(b) a failed command changed the project"
        return result

    def run(self, command, *args, named=None):
        was_fresh = self.user("lock", "--check", code=None).code == 0
        if was_fresh:
            self.touched.clear()
        before = states(self.user)
        result = self.run_plainly(command, *args)
        after = states(self.user)

        if result.code:
            self.check_what_failed(named_in_errors(result.err), before, after)
        if named:
            self.check_the_others(named, before, after)
        if command == "lock" and before != after:
            self.is_installed = False
        elif command not in ("lock", "remove") and not result.code:
            self.is_installed = self.is_installed or not self.edited
        # `remove` leaves the other entries as stale, or as forbidden, as it found them.
        if not result.code and (was_fresh or command != "remove"):
            self.check_a_locked_install(after)
        if command == "update" and (not result.code or "--keep-going" in args):
            self.check_a_second_update(args)
        if result.code and self.rng.random() < 0.5:
            self.give_way(result.err)

    # The invariants.

    def check_a_locked_install(self, after):
        teammate = self.user.hand_over(self.teammate)
        shutil.rmtree(teammate / "patches", ignore_errors=True)
        if (self.user / "patches").exists():
            shutil.copytree(self.user / "patches", teammate / "patches")
        result = teammate("install", "--locked", code=None)
        assert result.code == 0, f"(a) `install --locked` fails:\n{result.err}"
        if self.is_installed:
            for name in sorted({*after, *teammate.folders} - self.edited):
                files = after.get(name, NOTHING).files
                assert files == teammate.installed(name), f"(a) {name} is not as it is locked"

    def check_what_failed(self, failed, before, after):
        for name in sorted(names_with_members(failed, before)):
            was, now = before.get(name, NOTHING), after.get(name, NOTHING)
            has_left_its_collection = name not in failed and "git" in (now.line or {})
            if not self.is_installed and name not in failed:
                was, now = was._replace(files={}), now._replace(files={})
            assert has_left_its_collection or now == was, f"(b) {name} failed, and has changed"

    def check_the_others(self, named, before, after):
        free = names_with_members({named, *self.touched}, before, after)
        # A member whose name has changed is still the one that was named.
        source = before.get(named, NOTHING).entry.get("source")
        free |= {name for name in after.keys() - before if after[name].entry["source"] == source}
        for name in sorted({*before, *after} - free):
            was, now = before.get(name, NOTHING), after.get(name, NOTHING)
            if not self.is_installed:
                was, now = was._replace(files={}), now._replace(files={})
                if not was.entry and not now.entry:
                    continue
            assert now == was, f"(c) {name} was not named, and has changed"

    def check_a_second_update(self, args):
        before = snapshot(self.user.folder)
        self.user("update", *args, code=None)
        assert snapshot(self.user.folder) == before, "(d) the same update again changed the project"


@with_seeds(50, sample=2)
def test_every_command_keeps_its_promises(user, teammate, repo, registry, hub, commit_hub, seed):
    story = Story(user, teammate, repo, registry, hub, commit_hub, random.Random(seed))
    try:
        for _ in range(STEPS):
            story.take_a_step()
    except Exception as error:
        steps = (f"{number:3} {text}" for number, text in enumerate(story.told, 1))
        error.add_note("\n".join(["The story:", *steps]))
        raise
