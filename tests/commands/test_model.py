"""Random but seeded lives of a project, against a model of what the user should see."""

import random
import shutil

from tests.support.effort import with_seeds
from tests.support.skills import skill, under

NAMES = ("a", "b", "c")
TARGETS = ("one", "two/deep")


def content(name, revision, edited=False):
    files = skill(name, body=str(revision), files={f"only-in-{revision}.md": b""})
    return {**files, "notes.md": b"mine"} if edited else files


class Life:
    """The model is `pins` (the lock), and `disk`, which maps (target, name) to a revision."""

    def __init__(self, user, registry, rng):
        self.user, self.registry, self.rng = user, registry, rng
        self.latest, self.pins, self.disk, self.edited = dict.fromkeys(NAMES, 0), {}, {}, set()
        for name in NAMES:
            self.publish(name)
        user("init", *(f"--target={target}" for target in TARGETS))
        user("lock")
        self.other_branch = (self.committed(), {})

    def committed(self):
        return {name: (self.user / name).read_bytes() for name in ("skills.toml", "skills.lock")}

    def sync(self, args, pins, scope, untouched=()):
        force = self.rng.random() < 0.3
        in_the_way = {place for place in self.edited if place[1] in scope}
        if in_the_way and not force:
            self.user.fails(1, *args)
            return
        self.user(*args, *["--force"] * force)
        self.pins, self.edited = pins, self.edited - in_the_way
        kept = {p: pin for p, pin in self.disk.items() if p in self.edited or p[1] in untouched}
        written = {(t, name): pins[name] for t in TARGETS for name in pins.keys() - untouched}
        self.disk = written | kept

    def publish(self, name):
        self.latest[name] += 1
        self.registry.publish(name, self.latest[name], content(name, self.latest[name]))

    def add(self, name):
        self.sync(["add", name], {name: self.latest[name], **self.pins}, [name])

    def remove(self, name):
        if name in self.pins:
            pins = {other: pin for other, pin in self.pins.items() if other != name}
            self.sync(["remove", name], pins, [name], untouched={*NAMES} - {name})

    def update(self, name):
        if name in self.pins:
            self.sync(["update", name], {**self.pins, name: self.latest[name]}, [name])

    def install(self, _):
        self.sync(["install", "--locked"], self.pins, NAMES)

    def edit(self, name):
        if (place := (self.rng.choice(TARGETS), name)) in self.disk:
            self.user.write({f"{place[0]}/{name}/notes.md": b"mine"})
            self.edited.add(place)

    def delete(self, name):
        if self.disk.pop(place := (self.rng.choice(TARGETS), name), None):
            shutil.rmtree(self.user / place[0] / name)
            self.edited.discard(place)

    def switch_branch(self, _):
        (files, pins), self.other_branch = self.other_branch, (self.committed(), self.pins)
        self.user.write(files)
        self.pins = pins

    def check(self):
        assert {name: int(x["revision"]) for name, x in self.user.lock.items()} == self.pins
        assert self.user.manifest["skills"].keys() == self.pins.keys()
        for place in ((target, name) for target in TARGETS for name in NAMES):
            revision = self.disk.get(place)
            expected = content(place[1], revision, place in self.edited) if revision else {}
            assert self.user.installed(place[1], place[0]) == expected
        wanted = {(target, name): pin for target in TARGETS for name, pin in self.pins.items()}
        self.user("verify", code=int(self.disk != wanted or bool(self.edited)))


@with_seeds(40, sample=4)
def test_a_projects_life(user, registry, seed):
    rng = random.Random(seed)
    life = Life(user, registry, rng)
    moves = [life.publish, life.add, life.add, life.remove, life.update, life.install]
    for _ in range(50):
        rng.choice([*moves, life.edit, life.delete, life.switch_branch])(rng.choice(NAMES))
        life.check()


class LifeWithUpstream:
    """A repository whose skills change, move and go. One is declared, and the rest are followed.

    The model is `upstream` and `pins`, which map each name to a folder and a revision.
    """

    def __init__(self, user, repo, rng):
        self.user, self.repo, self.rng = user, repo, rng
        self.upstream = dict.fromkeys(("anchor", *NAMES), ("x", 1))
        self.pins, self.excluded, self.edited = dict(self.upstream), set(), set()
        self.declared = {"a"}
        self.push()
        user("add", "acme/skills", "--skill", "a")
        user("add", "acme/skills", "--follow")

    def push(self):
        places = self.upstream.items()
        skills = (under(f"{folder}/{name}", content(name, n)) for name, (folder, n) in places)
        self.repo.commit({path: data for files in skills for path, data in files.items()})

    def publish(self, name):
        folder, revision = self.upstream.get(name, ("x", self.rng.randrange(10, 99)))
        self.upstream[name] = folder, revision + 1
        self.push()

    def move(self, name):
        if name in self.upstream:
            self.upstream[name] = self.rng.choice(("x", "y", "z/deep")), self.upstream[name][1]
            self.push()

    def delete(self, name):
        if self.upstream.pop(name, None):
            self.push()

    def edit(self, name):
        if name in self.edited:
            (self.user / ".skills" / name / "notes.md").unlink()
            self.edited.remove(name)
        elif name in self.pins:
            self.user.write({f".skills/{name}/notes.md": b"mine"})
            self.edited.add(name)

    def remove(self, name):
        if name in self.pins and name not in self.edited:
            self.user("remove", name)
            del self.pins[name]
            self.excluded |= {name} - self.declared
            self.declared.discard(name)

    def update(self, name):
        prune, keep_going, holds = (self.rng.random() < 0.4 for _ in range(3))
        held = {name} & self.pins.keys() if holds else set()
        args = ["update", *["--prune"] * prune, *(f"--exclude={x}" for x in held)]
        in_the_way = self.edited - held
        if in_the_way and not keep_going:
            self.user.fails(1, *args)
            return
        self.user(*args, *["--keep-going"] * keep_going, code=int(bool(in_the_way)))
        for each in {*NAMES} - held - self.edited - self.excluded:
            if each in self.upstream:
                self.pins[each] = self.upstream[each]
            elif prune or each not in self.declared:
                self.pins.pop(each, None)
                self.declared.discard(each)

    def check(self):
        paths = {name: f"{folder}/{name}" for name, (folder, _) in self.pins.items()}
        assert {name: x["source"].partition("#")[2] for name, x in self.user.lock.items()} == paths
        declared = {name: x["path"] for name, x in self.user.manifest["skills"].items()}
        assert declared == {name: paths[name] for name in self.declared}
        assert self.user.folders == sorted(self.pins)
        for name, (_, revision) in self.pins.items():
            assert self.user.installed(name) == content(name, revision, name in self.edited)
        self.user("verify", code=int(bool(self.edited)))


@with_seeds(30, sample=3)
def test_a_life_with_moves_deletions_and_members(user, repo, seed):
    rng = random.Random(seed)
    life = LifeWithUpstream(user, repo, rng)
    changes = [life.publish, life.publish, life.move, life.move, life.delete]
    for step in range(45):
        rare = [life.edit, life.remove] if step > 20 else [life.edit]
        rng.choice([*changes, *[life.update] * 4, *rare])(rng.choice(NAMES))
        life.check()
    user("install", "--force")
    user("verify", "--remote")
