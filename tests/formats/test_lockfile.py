import hashlib
import re
import shutil
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillsync.content.paths import fold, installed_path, is_folder_name
from skillsync.content.tree import Listing
from skillsync.formats.collection import Collection, Patterns
from skillsync.formats.lockfile import LockFile, parse_lock, render_lock
from skillsync.sources.git.spec import GitSource
from skillsync.sources.path.spec import PathSource
from skillsync.sources.registry.spec import RegistrySource, WholeRegistry
from skillsync.sources.registry.tables import Registry
from tests.support.forgery import edited, make_entry
from tests.support.skills import Script, skill, under

NAMES = st.text(min_size=1, max_size=12).filter(is_folder_name)
PATHS = NAMES.map(installed_path).filter(lambda path: fold(path) != "skill.md")
HASHES = st.binary(min_size=32, max_size=32).map(bytes.hex)
TIME, DIGEST = "2026-11-02T09:14:07Z", f"sha256:{'0' * 64}"
PINS = [
    (RegistrySource(Registry("vertex", "p", "us-east5"), "a b"), "latest", "7", TIME, DIGEST),
    (GitSource("git@example.com:a/b.git", "é/#x"), "fix/a", "a" * 40, TIME, ""),
    (PathSource("../my style"), "", "", "", ""),
]


@st.composite
def entries(draw):
    paths = draw(st.lists(PATHS, max_size=3, unique_by=fold))
    files = {path: draw(HASHES) for path in [*paths, "SKILL.md"]}
    listing = Listing(files, draw(st.frozensets(st.sampled_from(sorted(files)))))
    tools = tuple(draw(st.lists(st.text(), max_size=2)))
    entry = make_entry(*draw(st.sampled_from(PINS)), draw(st.text()), tools, listing)
    return draw(st.sampled_from([entry, edited(entry, collection=draw(NAMES), listed_at="b" * 40)]))


GLOBS = st.frozensets(st.text(), max_size=2)
COLLECTIONS = st.builds(
    lambda collection, *globs: collection._replace(patterns=Patterns(*globs)),
    st.sampled_from(
        [
            Collection(
                GitSource("git@example.com:a/b", "."),
                "semver:^1",
                "é",
                revision="a" * 40,
                tag="v1.2.3",
            ),
            Collection(WholeRegistry(Registry("agent-registry", "p", "global"))),
            Collection(PathSource("../my style")),
        ]
    ),
    GLOBS,
    GLOBS,
)


@given(
    st.dictionaries(NAMES, entries(), max_size=3), st.dictionaries(NAMES, COLLECTIONS, max_size=2)
)
def test_a_lock_round_trips_and_has_one_text(skills, collections):
    lock = LockFile(skills, collections, 2)
    text = render_lock(lock)
    assert parse_lock(text) == lock
    assert parse_lock("\ufeff" + text.replace("\n", "\r\n")) == lock
    assert (
        render_lock(LockFile(*(dict(reversed(x.items())) for x in (skills, collections)), 2))
        == text
    )
    assert not re.search(
        "[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\U000e0000-\U000e007f]", text
    )


def test_the_content_hash_is_that_of_sha256sums_output(user, registry):
    order = ["B.txt", "SKILL.md", "a.txt", "x.md", "x/y.md", "\uff5a", "\U0001f375"]
    files = skill(files={path: path.encode() for path in order if path != "SKILL.md"})
    registry.publish("tea", 1, files)
    user("add", "tea")
    lines = "".join(f"{hashlib.sha256(files[path]).hexdigest()}  {path}\n" for path in order)
    assert list(user.lock["tea"]["files"]) == order
    assert user.lock["tea"]["content"] == f"sha256:{hashlib.sha256(lines.encode()).hexdigest()}"


LIES = {
    "description": ("Brews tea.", "Does nothing."),
    "allowed-tools": ('["Read", "Bash"]', '["Read"]'),
    "executable": ('executable = ["run.sh"]\n', ""),
    "content": ('"run.sh" = "', '"other.sh" = "'),
}


@pytest.mark.parametrize("field", LIES)
@pytest.mark.parametrize("state", ["installed", "cached", "cold"])
def test_a_lock_cannot_mislead(user, registry, empty_cache, field, state):
    if (field, state, sys.platform) == ("executable", "installed", "win32"):
        pytest.skip("needs modes")
    files = skill(extra="allowed-tools: Read Bash\n", files={"run.sh": Script(b"#!")})
    registry.publish("tea", 1, files)
    user("add", "tea")
    user.edit("skills.lock", *LIES[field])
    if state != "installed":
        shutil.rmtree(user / ".skills")
    if state == "cold":
        empty_cache()
    assert f"`{field}`" in user.fails(3, "install", "--locked")
    if state == "installed":
        user.fails(1 if field == "executable" else 3, "verify")


IMPOSSIBLE = {
    # the skill, its changed fields, the exit code, the cause
    "local-time": ("tea", {"published": "2026-01-01T00:00:00+02:00"}, 2, "not a time in UTC"),
    "other-revision": ("tea", {"requested": "2"}, 3, "not the one in `requested`"),
    "no-archive": ("tea", {"archive": ""}, 2, "`archive` is not a SHA-256 digest"),
    "other-commit": ("jam", {"requested": "a" * 40}, 3, "not the one in `requested`"),
    "branch-as-pin": ("jam", {"revision": "main"}, 2, "pinned by a full commit id"),
    "git-archive": ("jam", {"archive": DIGEST}, 2, "and by no archive"),
    "stray-tag": ("jam", {"tag": "v1.0.0"}, 2, "only a range of versions has a `tag`"),
    "registry-tag": ("tea", {"tag": "v1.0.0"}, 2, "has no `tag`"),
    "no-tag": ("jam", {"requested": "semver:^1"}, 3, "not in the requested range"),
    "stray-listing": ("jam", {"listed_at": "a" * 40}, 2, "`listed-at` must be"),
    "branch-as-listing": (
        "jam",
        {"collection": "c", "listed_at": "main"},
        2,
        "`listed-at` must be",
    ),
    "path-request": ("pie", {"requested": "v1"}, 2, "a path source has no revision"),
    "path-time": ("pie", {"published": TIME}, 2, "a path source has no revision"),
    "short-hash": ("pie", {"listing": Listing({"SKILL.md": "0" * 63})}, 2, "SHA-256 hashes"),
    "no-skill-md": ("pie", {"listing": Listing({"a.md": "0" * 64})}, 2, "must list SKILL.md"),
    "decomposed": (
        "pie",
        {"listing": Listing({"SKILL.md": "0" * 64, "e\u0301": "0" * 64})},
        3,
        "not a path that skillsync installs",
    ),
    "unlisted-script": (
        "pie",
        {"listing": Listing({"SKILL.md": "0" * 64}, frozenset({"run.sh"}))},
        3,
        "`executable` names a path that `files` lacks",
    ),
}


@pytest.mark.parametrize(("name", "fields", "code", "cause"), IMPOSSIBLE.values(), ids=IMPOSSIBLE)
def test_an_entry_that_no_source_could_give(user, registry, repo, name, fields, code, cause):
    registry.publish("tea", 1, skill())
    repo.commit(skill("jam"))
    user.write(under("pie", skill("pie")))
    user("add", {"tea": "tea", "jam": repo.url, "pie": "./pie"}[name])
    entry = parse_lock((user / "skills.lock").read_text("utf-8")).skills[name]
    user.write({"skills.lock": render_lock(LockFile({name: edited(entry, **fields)}, {}))})
    for command in ("install", "verify"):
        error = user.fails(code, command)
        assert f"skills.lock: {name}: " in error and cause in error


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 4", "upgrade skillsync"),
        (
            "# Written by skillsync.\nversion = 2\n[collections.a]\nsource = 'git:a/b#.'",
            "commit id",
        ),
        ("", "is empty"),
        ('{"version": 1, "skills": {}}', "was not written by skillsync"),
        ("version = 1\n[skills.a]\ncommit = 'x'", "was not written by skillsync"),
        ("version = 3\n[[skill]]\nname = 'x'", "was not written by skillsync"),
        ("# Written by skillsync.\nversion = 1\n[skills.", "restore the lock"),
        ("# Written by skillsync.\nversion = 1\n[skills.'../a']", "not a folder name"),
    ],
)
def test_a_lock_that_we_cannot_use_is_left_alone(user, text, message):
    user.write({"skills.toml": "", "skills.lock": text})
    for command in ("install", "lock", "update"):
        assert message in user.fails(2, command)
