"""What the stories' sources hold. A recording depends on every byte of it."""

import zipfile

from tests.support.skills import Script, skill, under, zipped

RUN = Script(b"#!/bin/sh\necho steeping\n")

TEA_1 = skill(extra="allowed-tools: Read\nmetadata:\n  version: 1.10\n  tags: [drink, hot]\n")
TEA_2 = skill(
    files={"scripts/run.sh": RUN},
    description="Brews green tea.",
    extra="allowed-tools: Read Bash(sh:*)\n",
    body="Boil water.\nRun scripts/run.sh.\n",
)
PIE_1 = skill("pie", description="Bakes a pie.", body="Heat the oven.\n")
PIE_2 = skill("pie", description="Bakes a pie.", body="Heat the oven well.\n")
JAM = skill("jam", description="Cooks jam.", body="Stir the fruit.\n")
AWKWARD = skill(
    "awkward",
    {"caf\u00e9 menu.md": b"a\r\nb\r\n", "Z.md": b"", "a/b.md": b"\0\1", "a.md": b"x", "x.sh": RUN},
    description='|\n  Says "th\u00e9" \\ \u7dd1\u8336\n  on\ttwo lines.',
    extra="allowed-tools: Read, Bash(git log:*)\n",
)


def archive(files):
    """Stored, because deflate's output varies with zlib."""
    return zipped(files, zipfile.ZIP_STORED)


def repository(tea=TEA_1, pie=PIE_1, readme="Skills.\n"):
    return {**under("skills/tea", tea), **under("skills/pie", pie), "README.md": readme}


def publish_every_kind(world):
    """One skill for each kind of source."""
    world.registry.publish("tea", 1, TEA_1)
    world.registry.publish("example.com-jam", 1, JAM)
    world.repo.commit(under("skills/pie", PIE_1))
    world.user.write(under("vendor/awkward", AWKWARD))
    world.user.write({"vendor/bun.zip": archive(under("bun", skill("bun")))})


def add_every_kind(world):
    world.run("add tea acme/skills ./vendor/awkward ./vendor/bun.zip")
    world.run("add example.com-jam --service agent-registry --location global")


def change_every_kind(world):
    world.registry.publish("tea", 2, TEA_2)
    world.registry.publish("example.com-jam", 2, {**JAM, "notes.md": b"Use pectin.\n"})
    world.repo.commit(under("skills/pie", PIE_2))
    world.user.write({"vendor/awkward/a.md": b"y"})
    world.user.write({"vendor/bun.zip": archive(skill("bun", body="Knead.\n"))})


HUB_LOCK = """version = 1

[skills.tart]
source = "git:https://github.com/acme/skills#skills/pie"
requested = "main"
revision = "00a69d1d1460e82fbd305ab24bc6ed742fb618a8"
published = "2026-01-01T00:00:00Z"
content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
description = "Bakes a pie."

[skills.tart.files]
"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
"""


def kit(*names, last="Serve."):
    """Skills under the MIT licence, long enough for two edits to merge."""
    files = {}
    for name in names:
        body = f"Wash.\nChop.\nSalt.\nStir.\nWait.\n{last}\n"
        files |= under(f"skills/{name}", skill(name, extra="license: MIT\n", body=body))
    return files


def release_kit(world, tag, files):
    repo = world.repository("acme/kit")
    repo.git("tag", tag, repo.commit(files))


def publish_kit_and_hub(world):
    """Every kind, a repository with releases, and a project whose lock pins `pie` as `tart`."""
    publish_every_kind(world)
    release_kit(world, "v1.0.0", kit("soup", "stew", "draft"))
    world.repository("acme/hub").commit({"skills.lock": HUB_LOCK})


def change_kit(world):
    change_every_kind(world)
    release_kit(world, "v1.1.0", kit("soup", "stew", "draft", "salad", last="Serve hot."))
    release_kit(world, "v2.0.0", kit("soup", last="Freeze."))


def publish_for_the_library(registry):
    registry.publish("tea", 1, TEA_1)
    registry.publish("tea", 2, TEA_2)
    registry.publish("pie", 1, PIE_1)
    broken = {
        "not-a-zip": b"{}",
        "climbs-out": archive(skill(files={"../x": b""})),
        "absolute": archive(skill(files={"/x": b""})),
        "case-clash": archive(skill(files={"a.md": b"", "A.md": b""})),
        "colon": archive(skill(files={"09:30.md": b""})),
        "no-skill": archive({"README.md": b""}),
        "two-skills": archive({**under("a", TEA_1), **under("b", PIE_1)}),
        "no-front-matter": archive({"SKILL.md": b"text"}),
        "latin-1": archive({"SKILL.md": JAM["SKILL.md"] + b"\xe9"}),
    }
    for name, content in broken.items():
        registry.publish(name, 1, content)
