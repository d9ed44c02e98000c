"""Random but seeded lives of a patched skill, against a model of its lines."""

import random
import shutil

from tests.support.effort import with_seeds
from tests.support.patches import steps
from tests.support.skills import under

LINES = (2, 8, 14)  # far enough apart to merge
TARGETS = (".skills", "other")
ENTRY = 'tea = { collection = "all", keep = [".env"] }\n'


class Life:
    """Each version is a dictionary of the changed lines. `saved` is what the lock installs."""

    def __init__(self, user, registry, rng):
        self.user, self.registry, self.rng = user, registry, rng
        self.latest, self.revision = {}, 0
        self.publish()
        self.pinned = self.saved = self.latest
        user("init", *(f"--target={target}" for target in TARGETS))
        user("add", "tea", "--follow", "--name=all")
        user.write({"skills.toml": (user / "skills.toml").read_text() + ENTRY})
        user("install")
        user.write({".skills/tea/.env": b"secret"})

    def changed(self, lines):
        return {**lines, self.rng.choice(LINES): self.rng.choice(["x", "y", "y\nz"])}

    def publish(self):
        self.latest, self.revision = self.changed(self.latest), self.revision + 1
        self.registry.publish("tea", self.revision, steps(*self.latest.items()))

    def patch(self):
        self.saved = self.changed(self.saved)
        self.user.write(under(f"{self.rng.choice(TARGETS)}/tea", steps(*self.saved.items())))
        self.user("patch", "tea")

    def unpatch(self):
        self.user("patch", "tea", "--remove")
        self.saved = self.pinned

    def update(self):
        mine = {n: text for n, text in self.saved.items() if text != self.pinned.get(n)}
        merged = self.latest | mine
        if any(self.latest.get(n) not in (self.pinned.get(n), text) for n, text in mine.items()):
            self.user.fails(1, "update")
            self.user("patch", "tea", "--rebase")
            self.user.write(under(".skillsync-rebase/tea", steps(*merged.items())))
            self.user("patch", "tea", "--continue")
        else:
            self.user("update")
        self.pinned, self.saved = self.latest, merged

    def lose_a_target(self):
        shutil.rmtree(self.user / "other")
        self.user("install", "--locked", "--offline")

    def check(self):
        files = self.user.installed("tea")
        assert files["SKILL.md"] == steps(*self.saved.items())["SKILL.md"]
        assert files[".env"] == b"secret"
        assert (self.user / "patches").exists() == (self.saved != self.pinned)
        self.user("verify", "--strict", "--remote")


@with_seeds(30, sample=3)
def test_a_patched_skills_life(user, registry, empty_cache, seed):
    rng = random.Random(seed)
    life = Life(user, registry, rng)
    moves = [life.publish, life.patch, life.update] * 2 + [life.unpatch, life.lose_a_target]
    for _ in range(25):
        rng.choice([*moves, empty_cache])()
        life.check()
