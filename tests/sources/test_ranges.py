"""Ranges of versions over git tags."""

import pytest

from skillsync.sources.git.releases import Releases
from tests.support.forgery import relabel
from tests.support.git import commit_all
from tests.support.skills import skill, skills_at, under

TAGS = [
    *("v1.0.0", "1.2.0", "v1.9.0", "v1.10.0", "v1.11.0-rc.1", "v2.0.0-beta.2", "v2.0.0-beta.10"),
    *("tea@1.10.0", "tea--v3.1.0", "@acme/tea@4.0.0", "pie@5.0.0", "v6.0.0+build.1"),
    *("v7", "v7.1", "v07.0.0", "7.0.0.0", "release-7.0.0", "vv7.0.0", "latest"),
]


@pytest.mark.parametrize(
    ("range", "name", "best"),
    [
        ("^1", "jam", "v1.10.0"),
        ("^1", "tea", "tea@1.10.0"),
        ("~1.2", "tea", "1.2.0"),
        (">=1 <1.10", "tea", "v1.9.0"),
        ("1.0.0 || 3.x", "tea", "tea--v3.1.0"),
        ("^2", "tea", None),
        ("^2.0.0-beta.1", "tea", "v2.0.0-beta.10"),
        ("^4", "@acme/tea", "@acme/tea@4.0.0"),
        ("^5", "tea", None),
        ("*", "tea", "v6.0.0+build.1"),
    ],
)
def test_which_tag_a_range_takes(range, name, best):
    found = Releases(TAGS).within(range, [name])
    assert (found[0].tag if found else None) == best


def release(repo, tag, *options, body=None):
    commit = repo.commit(skills_at("skills/pie", "skills/tea", body=body or tag))
    repo.git("tag", "--force", *options, tag, commit)
    return commit


@pytest.fixture(params=[["--skill", "tea"], ["--follow"]], ids=["single", "collection"])
def ranged(request, user, repo):
    release(repo, "v1.0.0")
    commit = release(repo, "v1.1.0", "--annotate", "--message=1.1")
    repo.commit(skills_at("elsewhere/jam"))
    user("add", "acme/skills", "--range", "^1", *request.param)
    assert (user.lock["tea"]["tag"], user.lock["tea"]["revision"]) == ("v1.1.0", commit)
    return user


def test_only_update_moves_within_the_range(ranged, repo, teammate, empty_cache):
    assert (
        ranged.lock_file["version"] == 3
        and 'version = "^1"' in (ranged / "skills.toml").read_text()
    )
    release(repo, "v1.2.0")
    release(repo, "v1.3.0-rc.1")
    release(repo, "v2.0.0")
    empty_cache()
    ranged.hand_over(teammate)("install")
    teammate("verify", "--remote")
    assert teammate.lock == ranged.lock
    assert "~ tea  v1.1.0 -> v1.2.0" in ranged("update").out
    assert ranged.installed("tea")["SKILL.md"].endswith(b"v1.2.0")


def test_a_tag_outside_the_range_is_one_line_and_passes_the_check(ranged, repo):
    assert "outside" not in ranged("outdated").err
    release(repo, "v2.0.0")
    release(repo, "v3.0.0-rc.1")
    assert (
        ranged.leaves_alone("outdated", "--check").err.count("has v2.0.0, outside the range") == 1
    )
    [notice] = ranged("outdated", "--json").json["notices"]
    assert (notice["kind"], notice["tag"]) == ("newer-tag", "v2.0.0")
    assert ranged.count_fetches("outdated") == 0


def test_a_release_that_changes_nothing_keeps_the_pin(ranged, repo):
    release(repo, "v1.2.0", body="v1.1.0")
    ranged.leaves_alone("update")
    ranged("verify", "--remote")


def test_another_range_is_stale(ranged):
    ranged.edit("skills.toml", '"^1"', '"~1.0"')
    ranged.fails(1, "install", "--locked")
    ranged("install")
    assert ranged.lock["tea"]["tag"] == "v1.0.0"
    ranged.edit("skills.toml", '"~1.0"', '"^3"')
    assert "its releases are v1.1.0, v1.0.0" in ranged.fails(4, "update", "--prune")


def test_a_false_tag_is_refused_and_repaired(ranged):
    true = ranged.lock
    relabel(ranged, "tea", tag="v2.0.0")
    assert "not in the requested range" in ranged.fails(3, "verify")
    ranged.edit("skills.lock", '"v2.0.0"', '"v1.0.0"')
    assert "does not name the pinned commit" in ranged.fails(3, "verify", "--remote")
    ranged("update")
    assert ranged.lock == true


def test_a_tag_that_is_moved_is_a_high_finding(ranged, repo):
    commit_all(ranged.folder)
    release(repo, "v1.1.0", body="Other.")
    ranged.fails(3, "verify", "--remote")
    ranged("update")
    assert "unchanged tag v1.1.0" in ranged("diff", "--fail-on", "high", code=1).out
    repo.git("tag", "--delete", "v1.1.0")
    assert "`v1.1.0` is gone" in ranged("verify", "--remote").err


def test_each_skill_of_a_monorepo_goes_by_its_own_tags(user, repo):
    for tag in ("tea@1.0.0", "pie--v1.4.0", "tea@1.1.0", "pie--v2.0.0"):
        release(repo, tag)
    user("add", "acme/skills", "--all", "--range", "^1")
    assert [x["tag"] for x in user.lock.values()] == ["pie--v1.4.0", "tea@1.1.0"]
    assert [x["names"] for x in user("outdated", "--json").json["notices"]] == [["pie"]]


def test_a_plugin_goes_by_its_name(user, repo):
    repo.git(
        "tag",
        "kit--v1.0.0",
        repo.commit(skills_at("skills/tea") | {"plugin.json": '{"name": "kit"}'}),
    )
    user("add", "acme/skills", "--plugin", "kit", "--range", "1", "--name", "mine")
    assert user.lock["tea"]["tag"] == "kit--v1.0.0"
    user("verify", "--remote")


def test_a_move_is_followed_to_the_next_release(user, repo):
    release(repo, "v1.0.0")
    user("add", "acme/skills", "--skill", "tea", "--range", "^1")
    repo.git("tag", "v1.1.0", repo.commit(skills_at("drinks/tea")))
    repo.commit(skills_at("unreleased/tea"))
    user("update")
    assert (user.manifest["skills"]["tea"]["path"], user.lock["tea"]["tag"]) == (
        "drinks/tea",
        "v1.1.0",
    )


def test_a_move_away_from_the_name_of_its_tags_is_not_followed(user, repo):
    release(repo, "tea@1.0.0")
    assert "key or folder `tea`" in user.fails(4, "add", "acme/skills", "--follow", "--range", "1")
    user("add", "acme/skills", "--skill", "tea", "--range", "^1", "--name", "mine")
    repo.git("tag", "tea@1.1.0", repo.commit(under("skills/hot", skill())))
    assert "moved to skills/hot" in user.leaves_alone("update").err


@pytest.mark.parametrize(
    ("ref", "is_behind"),
    [("v1.0.0", True), ("v1", True), ("commit", True), ("main", False), ("v2.0.0", False)],
)
def test_a_pin_hears_of_a_newer_tag(user, repo, ref, is_behind):
    commit = release(repo, "v1.0.0")
    repo.git("tag", "v1", commit)
    repo.git("tag", "v2.0.0", repo.commit(skills_at("skills/tea"), "next"))
    user("add", "acme/skills", "--skill", "tea", "--ref", commit if ref == "commit" else ref)
    assert ("has v2.0.0" in user("outdated", "--check").err) == is_behind


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["acme/skills", "--range", "main"], 2, "not a range"),
        (["acme/skills", "--range", ""], 2, "not a range"),
        (["acme/skills", "--range", "1" * 5000], 2, "not a range"),
        (["acme/skills@main", "--range", "^1"], 2, "both a ref and a range"),
        (["acme/skills", "--ref", "semver:^1"], 2, "not a branch"),
        (["./src", "--range", "^1"], 2, "on disk"),
        (["acme/skills", "--range", "^1"], 4, "a range needs tags"),
    ],
)
def test_what_is_no_range(user, repo, arguments, code, message):
    repo.commit(skill())
    assert message in user.fails(code, "add", *arguments)
