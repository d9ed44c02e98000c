"""Random but seeded lives of a project, against a model of what the user should see."""

import random
import shutil

import pytest

from tests.support.skills import skill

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


@pytest.mark.parametrize("seed", range(8))
def test_a_projects_life(user, registry, seed):
    rng = random.Random(seed)
    life = Life(user, registry, rng)
    moves = [life.publish, life.add, life.add, life.remove, life.update, life.install]
    for _ in range(50):
        rng.choice([*moves, life.edit, life.delete, life.switch_branch])(rng.choice(NAMES))
        life.check()
