"""The base's manifest, lock and patches are compared wherever they were, or else are unread."""

import pytest

from tests.support.git import commit_all, git
from tests.support.skills import Link, posix_only, skill, under

POLICY = '[policy]\nmin-age = "7d"\n'


def behind_a_link(user, path, place):
    user.write({place: (user / path).read_bytes()})
    (user / path).unlink()
    user.write({path: Link("../" * path.count("/") + place)})


@posix_only
def test_a_policy_that_is_dropped_behind_links(user):
    user.write({"real/a.toml": POLICY, "conf": Link("real"), "skills.toml": Link("conf/a.toml")})
    user("lock")
    commit_all(user.folder)
    user("diff", "--strict", "--fail-on", "low")
    user.write({"real/a.toml": "[skills]\n"})
    assert "min-age is dropped" in user("diff", "--fail-on", "high", code=1).out


@posix_only
def test_a_lock_and_a_patch_behind_links(user, registry, empty_cache):
    registry.publish("tea", 1, skill())
    user.write({".gitignore": ".skills\n"})
    user("add", "tea")
    user.edit(".skills/tea/SKILL.md", "Boil", "Warm")
    user("patch", "tea")
    behind_a_link(user, "skills.lock", "conf/lock")
    behind_a_link(user, "patches/tea.patch", "conf/patch")
    commit_all(user.folder)
    user.edit(".skills/tea/SKILL.md", "Warm", "Chill")
    user("patch", "tea")
    empty_cache()
    assert "  | -Warm water.\n  | +Chill water.\n" in user("diff", "--strict").out


@pytest.mark.parametrize(
    ("files", "what"),
    [
        ({"skills.toml": POLICY + "[oops"}, "policy and targets"),
        ({"skills.toml": b"\xff"}, "policy and targets"),
        pytest.param({"skills.toml": Link("absent")}, "policy and targets", marks=posix_only),
        pytest.param({"skills.toml": Link("kit/a.toml")}, "policy and targets", marks=posix_only),
        pytest.param({"skills.lock": Link("../outside")}, "pins", marks=posix_only),
    ],
)
def test_what_cannot_be_compared_is_unread(user, files, what):
    head = commit_all(user.folder)
    git(user.folder, "update-index", "--add", "--cacheinfo", f"160000,{head},kit")
    (user / "kit").mkdir()
    user.write(files)
    commit_all(user.folder)
    (user / next(iter(files))).unlink()
    user.write({"skills.toml": "[skills]\n"})
    user("lock")
    assert f"the earlier {what} cannot be compared" in user("diff", "--strict", code=1).out
    user("diff")


def test_markdown_that_is_cut_is_unread(user):
    commit_all(user.folder)
    user.write(under("src", skill(body="Boil more water.\n" * 5000)))
    user("add", "./src")
    markdown = ("diff", "--format", "markdown")
    assert "Cut to fit" in user(*markdown).out
    assert "the rest of it is unread" in user(*markdown, "--strict", code=1).err
    user(*markdown, "--strict", "--max-bytes", 100_000)
