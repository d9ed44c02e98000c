"""Stories that a release was recorded playing. Add new ones; never change a recorded one."""

import json
import shutil
import urllib.error
import urllib.request
from collections.abc import Callable
from typing import NamedTuple

from tests.release.upstream import (
    AWKWARD,
    JAM,
    PIE_1,
    PIE_2,
    RUN,
    TEA_1,
    TEA_2,
    add_every_kind,
    archive,
    change_every_kind,
    change_kit,
    kit,
    publish_every_kind,
    publish_kit_and_hub,
    release_kit,
    repository,
)
from tests.release.world import emulator
from tests.support.git import commit_all
from tests.support.skills import skill, under

STORIES = {}
STORED = {}

ZEROS = "0" * 64


def story(function):
    STORIES[function.__name__] = function
    return function


class Stored(NamedTuple):
    publish: Callable  # fills the sources
    make: Callable  # leaves the project, which is kept whole
    change: Callable  # gives `update` something to take


def stored(publish=publish_every_kind, change=change_every_kind):
    def register(make):
        STORED[make.__name__] = Stored(publish, make, change)
        return make

    return register


@stored()
def every_kind(world):
    world.run("init --target .skills --target .claude/skills")
    add_every_kind(world)


@stored()
def written_by_hand(world):
    manifest = (
        '\ufeff# Ours.\r\ntargets = [".agents/skills"]\r\n\r\n[skills]\r\ntea = "latest"\r\n\r\n'
        '[skills.pie]\r\ngit = "https://github.com/acme/skills"\r\npath = "skills/pie"\r\n'
        'ref = "main"\r\n'
    )
    world.user.write({"skills.toml": manifest, **under(".agents/skills/own", skill("own"))})
    world.run("install")
    world.run("pull example.com-jam --dir .agents/skills")


@stored(publish_kit_and_hub, change_kit)
def lock_version_2(world):
    """A collection with a range, a followed lock, a patch, kept paths and a policy."""
    manifest = """targets = [".skills", ".claude/skills"]

[policy]
allow-sources = ["github.com/acme/*", "vertex:projects/acme-*"]
allow-licenses = ["MIT"]
except = { hub = ["allow-licenses"], tea = ["allow-licenses"] }

[collections]
hub = { git = "acme/hub", lock = "skills.lock" }
kit = { git = "acme/kit", version = "^1", exclude = ["draft"] }

[skills]
stew = { collection = "kit", keep = [".env", "node_modules/"] }
tea = { revision = "1", targets = [".skills"] }
"""
    world.user.write({"skills.toml": manifest})
    world.run("install")
    world.user.edit(".skills/soup/SKILL.md", "Wash.", "Wash twice.")
    world.user.write({".skills/soup/run.sh": RUN, ".skills/stew/.env": "KEY=1\n"})
    world.run("patch soup")


# Declaring


@story
def init(world):
    world.run("init --service other", 2)
    world.run("init --target ../outside", 2)
    world.run("init")
    world.run("init", 1)
    world.run("install")
    world.run("verify --json")
    world.delete("skills.toml")
    world.run("init --project p-1 --location eu --service agent-registry --target a --target b/c")
    world.delete("skills.toml")
    world.set_variable("GOOGLE_CLOUD_PROJECT", "")
    world.set_variable("GOOGLE_CLOUD_LOCATION", "")
    world.run("init")
    world.registry.publish("tea", 1, TEA_1)
    world.run("add tea", 2)
    world.run("add tea --project p-2 --location us-east5")
    world.run("update")


@story
def bad_usage(world):
    for command in ("install", "lock", "update", "outdated", "verify", "diff", "remove tea"):
        world.run(command, 2)
    for line in ("brew", "add", "install --brew", "lock --keep both", "cache brew", "import"):
        world.run(line, 2)
    world.run("-C absent install", 2)
    world.run("emulator absent", 2)
    world.run("--version")
    for manifest in (
        "[skills",
        "brew = 1\n",
        "[skills]\ntea = true\n",
        '[skills]\ntea = { git = "https://github.com/acme/skills", revision = "1" }\n',
        '[skills]\ntea = { registry = "absent" }\n',
        '[skills]\n".tea" = "1"\n',
        '[skills]\ntea = "1"\nTea = "1"\n',
        'targets = [".git/skills"]\n',
    ):
        world.user.write({"skills.toml": manifest})
        world.run("install", 2)
    world.user.write({"skills.toml": "[skills]\n"})
    for lock in ("version = 999\n", "[skills", '{"skills": {}}', "version = 1\n[skills.tea]\n"):
        world.user.write({"skills.lock": lock})
        world.run("install", 2)


@story
def several_kinds_at_once(world):
    publish_every_kind(world)
    world.run("add tea acme/skills ./vendor/awkward ./vendor/bun.zip --dry-run")
    world.run("add tea absent acme/skills", 4)
    world.run("add tea acme/skills --name both", 2)
    add_every_kind(world)
    world.run("verify --remote --json")
    world.run("outdated --check --json")
    world.run("update")
    change_every_kind(world)
    world.run("lock --check", 1)
    world.run("install --locked", 1)
    world.run("verify --json", 1)
    world.run("outdated --check --json", 1)
    world.run("outdated tea --json")
    world.run("outdated absent", 2)
    world.run("update absent", 2)
    world.run("update --dry-run")
    world.run("install")
    world.run("update pie")
    world.run("update")
    world.run("list --json")
    world.run("remove tea absent", 2)
    world.run("remove tea pie --dry-run")
    world.run("remove tea pie")
    world.run("remove jam awkward bun")


@story
def vertex_revisions(world):
    world.registry.publish("tea", 1, TEA_1)
    world.registry.publish("tea", 2, TEA_2)
    world.run("add tea@9", 4)
    world.run("add tea@1")
    world.run("add tea")
    world.run("outdated --check --json")
    world.run("update")
    world.run("add tea --revision 2")
    world.run("add tea@latest")
    world.run("add tea@1 --name old-tea")
    world.run("add tea --name .hidden", 2)
    world.run("add tea --name OLD-TEA", 2)
    world.registry.publish("tea", 3, TEA_2)
    world.run("outdated --check --json")
    world.run("update")
    world.registry.publish("tea", 4, archive(under("wrapped", TEA_2)))
    world.run("update")
    world.registry.publish("tea", 5, {**TEA_2, "scripts/run.sh": bytes(RUN)})
    world.run("outdated --json")
    world.run("update")


@story
def registry_tables(world):
    for name in ("tea", "pie", "jam", "bun", "nut", "fig"):
        world.registry.publish(name, 1, skill(name))
    world.registry.publish("id-7", 1, skill("Not A Folder Name"))
    world.run("add tea")
    world.run("add pie --location us-east5")
    world.run("add projects/other-ai/locations/europe-west4/skills/jam/revisions/1")
    world.run("add bun id-7 --service agent-registry --location global")
    world.run("add projects/acme-ai/locations/us-east5/skills/nut")
    world.run("add fig --registry absent", 2)
    world.run("add fig --registry default")
    world.run("add pie", 2)
    world.run("add pie --location us-east5")
    world.set_variable("GOOGLE_CLOUD_PROJECT", "elsewhere")
    world.run("update")
    world.user.edit("skills.toml", '"europe-west4"', '"us-central1"')
    world.run("lock --check", 1)
    world.run("install")
    world.run("lock --project flagged-ai")
    world.run("remove jam")


@story
def agent_registry(world):
    world.registry.publish("example.com-tea", 1, TEA_1)
    world.run("init --service agent-registry --location global")
    world.run("add absent", 4)
    world.run("add example.com-tea")
    world.registry.publish("example.com-tea", 2, TEA_1)
    world.run("update")
    world.registry.publish("example.com-tea", 3, TEA_2)
    world.run("outdated --check --json", 1)
    world.empty_cache()
    world.delete(".skills")
    world.run("install --frozen")
    world.run("update tea")
    world.run("add example.com-tea@1")
    world.run("verify --remote --json")


@story
def manifest_written_by_hand(world):
    for name in ("tea", "pie", "jam", "bun"):
        world.registry.publish(name, 1, skill(name))
    manifest = (
        '\ufeff# Ours.\r\n[skills]\r\n# Hot.\r\n"tea" = 1  # pinned\r\n\r\n'
        '[skills.tart]\r\nid = "pie"\r\n# The end.'
    )
    world.user.write({"skills.toml": manifest, "deep/er/file": ""})
    world.run("install --locked", 1)
    world.run("lock --check", 1)
    world.run("lock --offline", 4)
    world.run("lock")
    world.run("lock --check")
    world.set_variable("GOOGLE_CLOUD_PROJECT", "elsewhere")
    world.run("-C deep/er install --locked")
    world.run("update")
    world.run("add jam bun")
    world.run("add tea@latest")
    world.run("remove tart")
    world.user.edit("skills.toml", "\r\n[skills]", '\r\n[skills]\r\npie = "1"')
    world.user.edit("skills.toml", "\njam =", "\n# jam =")
    world.run("verify --json", 1)
    world.run("install --dry-run")
    world.run("install")


# Git


@story
def git_addresses(world):
    world.repo.commit(repository())
    world.repo.commit(repository(TEA_2), "feature/x")
    for prefix in ("git@example.com:", "https://example.com/", "https://user:token@example.com/"):
        world.git(f"config --global --add url.{world.root.as_uri()}/github/.insteadOf {prefix}")
    (world.root / "github/acme/skills.git").symlink_to("skills")
    world.run("add acme/skills", 2)
    world.run("add acme/absent", 4)
    world.run("add acme/skills --skill absent", 4)
    world.run("add https://user:token@example.com/acme/skills --all", 2)
    world.run("add acme/skills --all")
    world.run("add https://github.com/acme/skills/tree/main/skills/pie --name a")
    world.run("add https://github.com/acme/skills/tree/feature/x/skills/tea --name b")
    world.run("add https://github.com/acme/skills.git --skill skills/pie --name c")
    world.run("add git@example.com:acme/skills.git --skill pie --name d")
    world.run("add https://example.com/acme/skills --skill pie --name e")
    world.run(f"add {world.repo.url} --skill pie --name f")
    world.run("verify --remote --json")


@story
def git_refs(world):
    first = world.repo.commit(repository())
    world.repo.git("tag", "v1", first)
    world.repo.git("tag", "--annotate", "--message=Two", "v2", first)
    world.repo.commit(repository(), "next")
    world.repo.commit(repository(readme="More.\n"))
    world.run("add acme/skills@absent --skill pie", 4)
    world.run(f"add acme/skills --ref {'1' * 40} --skill pie", 4)
    world.run("add acme/skills@next --skill pie --name branch")
    world.run("add acme/skills@v1 --skill pie --name tag")
    world.run("add acme/skills --ref refs/tags/v2 --skill pie --name annotated")
    world.run(f"add acme/skills@{first[:9]} --skill pie --name short")
    world.run(f"add acme/skills --ref {first} --skill pie --name full")
    world.run("add acme/skills --skill pie --name tag")
    world.repo.commit(repository(pie=PIE_2), "next")
    world.repo.git("tag", "--force", "v1", world.repo.commit(repository(pie=PIE_2)))
    world.run("outdated --check --json", 1)
    world.empty_cache()
    world.delete(".skills")
    world.run("install --locked")
    world.run("update")
    world.user.edit("skills.toml", '"refs/tags/v2"', '"v2"')
    world.run("install --locked", 1)
    world.run("install")
    world.run("verify --remote --json")


@story
def git_upstream_moves(world):
    world.repo.commit(repository())
    world.run("add acme/skills --skill tea --skill pie")
    world.repo.commit(repository(readme="More.\n"))
    world.run("outdated --check --json")
    world.run("update")
    world.run("add acme/skills --skill tea")
    world.repo.commit(repository(TEA_2))
    world.run("install")
    world.run("outdated pie --check --json")
    world.run("outdated --check --json", 1)
    world.run("update")
    world.repo.commit(repository(TEA_2, readme="Rewritten.\n"), orphan=True)
    world.run("verify --remote --json", 3)
    world.run("outdated --json")
    world.run("update")
    world.repo.commit({**under("drinks/tea", TEA_2), **under("skills/pie", PIE_2)})
    world.run("outdated --json", 4)
    world.run("update", 4)
    world.run("update pie")
    world.run("add acme/skills --skill drinks/tea", 2)
    world.user.edit("skills.toml", "skills/tea", "drinks/tea")
    world.run("install")


@story
def git_layouts(world):
    world.repo.commit({**AWKWARD, ".gitignore": "*.md\n", ".DS_Store": "junk"})
    world.run("add acme/skills")
    world.repo.commit({**under("a/tea", TEA_1), **under("b/tea", TEA_1)}, "equal")
    world.run("add acme/skills@equal --all")
    world.repo.commit({**under("a/pie", PIE_1), **under("b/pie", PIE_2)}, "different")
    world.run("add acme/skills@different --skill pie", 3)
    world.run("add acme/skills@different --skill b/pie")
    world.repo.commit({**under("jam", JAM), "bad/SKILL.md": "text"}, "broken")
    world.run("add acme/skills@broken --all", 3)
    world.run("add acme/skills@broken --skill jam")


# Folders and archives


@story
def folders_and_archives(world):
    world.user.write({**under("../team/tea", TEA_1), **under("../team/pie", PIE_1)})
    world.user.write({"jam.skill": archive(JAM), "bad.zip": b"{}", "deep/file": ""})
    world.run("add ./absent", 4)
    world.run("add ./bad.zip", 3)
    world.run("add ../team", 2)
    world.run("add ../team/tea --ref v1", 2)
    world.run("add ../team --all")
    world.run("-C deep add ../jam.skill --name spread")
    world.user.write(under("../team/tea", TEA_2))
    world.run("install --locked", 1)
    world.run("lock --offline")
    world.run("verify --json", 1)
    world.run("install --locked")
    world.delete("../team")
    world.run("verify --json")
    world.delete(".skills/pie")
    world.run("install --locked")
    world.delete(".skills/pie")
    world.empty_cache()
    world.run("install --locked", 4)


@story
def import_from_npx(world):
    world.repo.commit({**repository(), **under("skills/jam", JAM)})
    github = {"source": "acme/skills", "sourceType": "github", "computedHash": ZEROS}
    skills = {
        "tea": {**github, "skillPath": "skills/tea/SKILL.md"},
        "pie": {**github, "skillPath": "skills/pie/SKILL.md", "ref": "main"},
        "jam": github,
        "own": {"source": "./own", "sourceType": "local", "computedHash": ZEROS},
        "site": {"source": "example.com", "sourceType": "well-known", "computedHash": ZEROS},
    }
    gone = {"tea": {**github, "source": "acme/absent"}}
    world.user.write(
        {
            "skills-lock.json": json.dumps({"version": 1, "skills": skills}),
            "gone.json": json.dumps({"version": 1, "skills": gone}),
            "bad.json": "[",
            **under("own", skill("own")),
            **under(".agents/skills/tea", TEA_1),
            **under(".agents/skills/pie", PIE_2),
        }
    )
    world.run("import bad.json", 2)
    world.run("import gone.json", 4)
    world.run("import --dry-run")
    world.run("import")
    world.run("verify --json", 1)
    world.delete(".agents/skills/pie")
    world.run("install --locked")
    world.run("import")


# Pins that are false or gone


def falsify(world, name, field, value):
    """Change one field of a lock entry."""
    head, table, rest = (world.user / "skills.lock").read_text().partition(f"[skills.{name}]")
    old = f'{field} = "{world.user.lock[name][field]}"'
    assert old in rest
    world.user.write({"skills.lock": head + table + rest.replace(old, f'{field} = "{value}"', 1)})


@story
def false_lock_fields(world):
    world.registry.publish("tea", 1, TEA_1)
    world.repo.commit(repository())
    world.run("add tea https://github.com/acme/skills/tree/main/skills/pie")
    for name, field, value in (
        ("tea", "description", "Is harmless."),
        ("tea", "published", "2020-01-01T00:00:00Z"),
        ("tea", "archive", f"sha256:{ZEROS}"),
        ("pie", "description", "Is harmless."),
        ("pie", "published", "2020-01-01T00:00:00Z"),
    ):
        falsify(world, name, field, value)
        world.run("verify --remote", 3)
        world.run(f"outdated {name} --json")
        world.run(f"update {name}")
    world.user.edit("skills.lock", 'allowed-tools = ["Read"]\n', "")
    world.run("verify --json", 3)
    world.run("install --locked", 3)
    world.run("update")
    falsify(world, "pie", "revision", "1" * 40)
    world.run("verify --remote --json", 3)
    world.run("update")
    falsify(world, "tea", "content", f"sha256:{ZEROS}")
    world.run("install --locked", 3)
    world.run("update", 3)


@story
def revisions_replaced_and_deleted(world):
    world.registry.publish("tea", 1, TEA_1)
    world.run("add tea")
    world.registry.publish("tea", 1, TEA_2)
    world.run("verify --remote --json", 3)
    world.delete(".skills")
    world.empty_cache()
    world.run("install --locked", 3)
    world.run("update")
    world.registry.publish("tea", 2, TEA_2)
    shutil.rmtree(world.registry.folder / "tea/1")
    world.run("install --locked")
    world.run("verify --remote --json", 3)
    world.run("outdated --json")
    world.run("update")
    world.registry.publish("tea", 3, TEA_1)
    shutil.rmtree(world.registry.folder / "tea/2")
    world.delete(".skills")
    world.empty_cache()
    world.run("install --locked", 4)
    world.run("update")
    shutil.rmtree(world.registry.folder / "tea")
    world.run("outdated --json", 4)
    world.run("update", 4)
    world.run("remove tea")


@story
def refused_content(world):
    world.registry.publish("tea", 1, TEA_1)
    world.registry.publish("bad", 1, archive(skill("bad", {"../x": b""})))
    world.run("add bad", 3)
    world.run("add absent bad tea", 3)
    world.run("pull bad", 3)
    world.run("add tea")
    world.registry.publish("tea", 2, b"{}")
    world.run("outdated --json", 3)
    world.run("update", 3)


@story
def merge_conflict(world):
    for name in ("bun", "jam", "pie", "tea"):
        world.registry.publish(name, 1, skill(name))
    world.user.write({".gitignore": ".skills\n"})
    world.run("add tea")
    commit_all(world.user.folder)
    world.git("switch --create theirs")
    world.registry.publish("tea", 2, TEA_1)
    world.run("update")
    world.run("add jam")
    commit_all(world.user.folder)
    world.git("switch main")
    world.registry.publish("tea", 3, TEA_2)
    world.run("update")
    world.run("add bun")
    commit_all(world.user.folder)
    for name in ("bun", "jam", "tea"):
        world.registry.publish(name, 9, skill(name, body="Nobody reviewed this.\n"))
    manifest = (world.user / "skills.toml").read_text() + 'jam = "latest"\n'
    for side in ("theirs", "ours"):
        world.git("merge theirs", check=False)
        world.run("lock", 2)
        world.user.write({"skills.toml": manifest})
        for line in ("install", "verify", "lock --check", "lock"):
            world.run(line, 2)
        world.run(f"lock --offline --keep {side}")
        world.run("install --locked")
        world.git("reset --hard")


# Installed folders


@story
def edits_and_force(world):
    world.registry.publish("tea", 1, {**TEA_2, "a.md": b"a"})
    world.registry.publish("pie", 1, PIE_1)
    world.registry.publish("jam", 1, JAM)
    world.run("add tea pie")
    world.delete(".skills/tea/a.md")
    (world.user / ".skills/tea/scripts/run.sh").chmod(0o644)
    world.run("verify --json", 1)
    world.run("install")
    world.user.write({".skills/tea/a.md": "mine", ".skills/tea/b.md": "mine"})
    world.run("verify --json", 1)
    world.run("list --json")
    for line in ("install", "install --dry-run", "add tea", "remove tea", "update"):
        world.run(line, 1)
    world.run("add jam")
    world.run("update pie")
    world.run("install --force --dry-run")
    world.run("install --force")
    world.registry.publish("tea", 2, TEA_1)
    world.user.write({".skills/tea/b.md": "mine", ".skills/pie/b.md": "mine"})
    world.run("update tea", 1)
    world.run("update tea --force")
    world.run("remove pie --force")


@story
def folders_that_are_not_ours(world):
    world.registry.publish("tea", 1, TEA_1)
    world.registry.publish("pie", 1, PIE_1)
    world.user.write({**under(".skills/tea", TEA_2), **under(".skills/pie", PIE_1)})
    world.user.write({".skills/.gitattributes": "# Mine.\n"})
    world.run("add tea", 1)
    world.run("add tea --force", 1)
    world.run("add pie")
    world.delete(".skills/pie/.skillsync.json")
    world.user.write({".skills/pie/.DS_Store": "junk"})
    world.run("verify --json")
    world.run("install")
    world.user.write(
        {"skills.toml": 'targets = ["file/x"]\n[skills]\npie = "latest"\n', "file": ""}
    )
    world.run("install", 2)


@story
def offline_and_the_cache(world):
    world.registry.publish("tea", 1, TEA_1)
    world.repo.commit(under("pie", PIE_1))
    world.run("add tea acme/skills")
    world.observe("the cache's folder", world.run("cache dir").out)
    world.delete(".skills")
    world.run("verify --json", 1)
    world.run("install --offline")
    world.run("cache clean")
    world.run("install --offline --locked")
    world.user.edit("skills.toml", '[".skills"]', '[".skills", "second"]')
    world.run("install --offline")
    world.delete(".skills")
    world.delete("second")
    world.run("cache clean")
    world.run("install --offline", 4)
    world.run("install -q")
    world.user.edit("skills.toml", '"latest"', '"2"')
    world.run("install --offline", 4)


# Reviewing


@story
def review(world):
    publish_every_kind(world)
    world.run("add tea acme/skills ./vendor/bun.zip")
    commit_all(world.user.folder)
    shutil.copy(world.user / "skills.lock", world.root / "old.lock")
    world.run("diff --json --fail-on low")
    world.registry.publish("tea", 2, TEA_2)
    world.repo.commit(under("skills/pie", PIE_2))
    world.run("update pie")
    world.run("diff --fail-on high")
    world.run("diff --fail-on low", 1)
    world.run("update")
    world.run("add example.com-jam --service agent-registry --location global")
    world.run("remove bun")
    world.run("diff --json")
    world.run("diff --format markdown --fail-on high", 1)
    world.run("diff absent", 2)
    world.run("verify --remote --since HEAD --json")
    commit_all(world.user.folder)
    world.run("diff HEAD~1... --fail-on high", 1)
    world.empty_cache()
    world.run("diff ../old.lock --offline --format json")


# Registries without a manifest


@story
def search_and_info(world):
    world.registry.publish("tea", 1, TEA_1)
    world.registry.publish("tea", 2, TEA_2)
    world.registry.publish("iced-tea", 1, skill("iced-tea", description="Chills tea."))
    for service in ("vertex", "agent-registry"):
        world.run(f"search tea --json --service {service}")
        world.run(f"search 'green tea' --top-k 1 --json --service {service}")
        world.run(f"search zebra --json --service {service}")
        world.run(f"info tea --json --service {service}")
        world.run(f"info absent --json --service {service}", 4)
    world.run("info projects/other-ai/locations/us-east5/skills/iced-tea --json")
    world.run("search tea --top-k 101", 2)
    world.run("search ''", 2)
    world.run("search tea --registry absent", 2)
    world.user.write({"skills.toml": '[registries.eu]\nproject = "eu-ai"\nlocation = "eu"\n'})
    world.run("search green --registry eu --json")


@story
def pull(world):
    world.registry.publish("tea", 1, TEA_1)
    world.registry.publish("tea", 2, TEA_2)
    world.registry.publish("pie", 1, PIE_1)
    world.run("pull absent", 4)
    world.run("pull tea --revision 1")
    world.run("pull tea")
    world.run("pull tea --revision 1 --dir other --service agent-registry")
    world.user.write({".skills/tea/mine.md": "mine"})
    world.run("pull tea --revision 1", 1)
    world.run("pull tea --revision 1 --force")
    world.run("add pie")
    world.run("pull pie", 1)
    world.run("install")
    world.run("list --json")
    world.run("add tea")


@story
def emulator_replies(world):
    world.registry.publish("tea", 1, TEA_1)
    world.user.write(under("../registry/pie", PIE_1))
    skills = "projects/acme-ai/locations/eu/skills"
    with emulator(world.program.command, world.registry.folder) as (process, host):
        for path in (
            f"v1beta1/{skills}",
            f"v1beta1/{skills}:retrieve?query=tea",
            f"v1beta1/{skills}/pie/revisions",
            f"v1beta1/{skills}/tea/revisions/1",
            f"v1beta1/{skills}/absent",
            f"v1/{skills}/tea",
            f"v1/{skills}/tea/revisions/1",
        ):
            try:
                reply = urllib.request.urlopen(f"http://{host}/{path}")
            except urllib.error.HTTPError as error:
                reply = error
            with reply:
                world.observe(path, {"status": reply.status, "body": json.load(reply)})
        world.run("emulator . --port 65536", 2)
    world.observe("the exit code after SIGTERM", process.returncode)


# Skills on disk


@story
def skills_on_disk(world):
    world.run("list --json")
    world.user.write({**under(".skills/tea", TEA_1), **under(".claude/skills/pie", PIE_1)})
    world.user.write({".agents/skills/jam.md": JAM["SKILL.md"]})
    world.run("list --json")
    world.run("list --path .claude/skills --json")
    world.run("list --path absent", 2)
    world.run("match 'brew some tea' --json")
    world.run("match --query 'tea pie' --top-k 1 --exclude-tag hot --json")
    world.run("match 'tea pie' --include-tag drink --json")
    world.run("match tea --min-score 1000 --json")
    world.run("match zebra --json")
    world.run("match", 2)
    world.run("match tea --top-k 0", 2)
    world.run("validate --json")
    world.user.write(under("more/odd", skill("Odd Name")))
    world.run("validate --path more --json")
    world.run("validate --path more/odd --strict --json", 1)
    world.user.write({".skills/bad/SKILL.md": "text"})
    world.run("validate --json", 1)


# Collections, ranges, patches and policies


@story
def collections_and_ranges(world):
    publish_kit_and_hub(world)
    world.run("add acme/kit --follow --range ^3", 4)
    world.run("add acme/kit --follow --range ^1 --exclude draft")
    world.run("add acme/kit --skill soup --range ~1.0 --name old-soup")
    change_kit(world)
    world.run("outdated --check --json", 1)
    world.run("update soup")
    world.run("update")
    world.run("remove stew")
    world.run("remove kit")


@story
def followed_lock_and_registry(world):
    publish_kit_and_hub(world)
    world.run("add acme/hub --from-lock")
    world.run("add t?a --follow")
    change_every_kind(world)
    world.run("update")
    world.run("verify --remote --json")
    world.run("remove hub")


@story
def patch_and_keep(world):
    release_kit(world, "v1.0.0", kit("soup"))
    world.run("add acme/kit")
    world.user.edit(".skills/soup/SKILL.md", "Wash.", "Wash twice.")
    world.run("patch soup")
    world.user.edit("skills.toml", "patch =", 'keep = [".env"], patch =')
    world.run("install")
    world.user.write({".skills/soup/.env": "KEY=1\n"})
    release_kit(world, "v1.1.0", kit("soup", last="Serve hot."))
    world.run("update")
    world.run("list --json")
    release_kit(world, "v1.2.0", under("skills/soup", skill("soup", body="Open a tin.\n")))
    world.run("update", 1)
    world.run("patch soup --remove")
    world.run("remove soup", 1)


@story
def policy_and_export(world):
    publish_kit_and_hub(world)
    world.user.set_policy('allow-sources = ["github.com/acme/*"]', 'allow-licenses = ["MIT"]')
    world.run("add tea", 3)
    world.run("add acme/skills", 3)
    world.run("add acme/kit --skill soup")
    bill = world.program.run(world.user.folder, ["export", "--format", "cyclonedx"]).json
    world.observe("the bill's components", bill["components"])
    world.run("export --format notices")
    world.user.set_policy('allow-licenses = ["MIT"]', 'except = { pie = ["allow-licenses"] }')
    world.run("add acme/skills")
    world.user.write({"outer.toml": 'allow-licenses = ["MIT"]\n'})
    world.run("verify --policy outer.toml --json", 3)
    world.run("install --policy absent.toml", 2)
    world.user.set_policy('min-age = "5000w"')
    world.run("add acme/kit --skill stew", 3)
    world.run("add acme/kit --skill stew --ignore-age")


@story
def keep_going(world):
    world.registry.publish("tea", 1, TEA_1)
    world.registry.publish("pie", 1, PIE_1)
    world.run("add tea pie")
    world.registry.publish("tea", 2, b"{}")
    world.registry.publish("pie", 2, PIE_2)
    world.run("update", 3)
    world.run("update --keep-going", 3)
    world.run("verify --json")
