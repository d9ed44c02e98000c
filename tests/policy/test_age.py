"""`min-age` takes the newest version that is old enough, and never moves a pin back."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.git import Repository, commit_all
from tests.support.skills import skill, skills_at, under

WEEK = 'min-age = "7d"'


@pytest.fixture
def project(user):
    user.set_policy(WEEK)
    return user


def tea(text, *others):
    return {**skills_at("skills/tea", body=text), **skills_at(*(f"skills/{x}" for x in others))}


def days_until(waiting):
    return round((datetime.fromisoformat(waiting["until"]) - datetime.now(UTC)) / timedelta(days=1))


@pytest.mark.parametrize("how", [["--skill", "tea"], ["--follow"]])
def test_a_branch_gives_its_newest_old_commit_and_says_what_waits(project, repo, how):
    repo.commit(tea("1"), days_ago=20)
    old_enough = repo.commit(tea("2"), days_ago=8)
    repo.commit({**tea("2"), "README.md": "a"}, days_ago=6)
    change = repo.commit(tea("3"), days_ago=4)
    repo.commit({**tea("3"), "README.md": "b"}, days_ago=0)
    assert "younger than min-age were skipped" in project("add", "acme/skills", *how).err
    assert project.lock["tea"]["revision"] == old_enough

    [waiting] = project("outdated", "--json", "--check").json["waiting"]
    assert (waiting["name"], waiting["revision"], days_until(waiting)) == ("tea", change, 3)
    assert f"tea: {change[:12]} waits for min-age until" in project("outdated").out
    assert "waits for min-age" in project.leaves_alone("update").err
    project("verify", "--remote")


def test_a_young_commit_that_leaves_the_skill_alone_is_not_waiting(project, repo):
    repo.commit(tea("1"), days_ago=20)
    project("add", "acme/skills")
    repo.commit({**tea("1"), "README.md": "a"}, days_ago=1)
    assert project("outdated").out == "Every pin is up to date.\n"


@pytest.mark.parametrize("how", [["--skill", "tea"], ["--follow"]])
def test_an_urgent_fix_installs_stays_and_is_shown_to_the_reviewer(project, teammate, repo, how):
    repo.commit(tea("1"), days_ago=20)
    project("add", "acme/skills", *how)
    commit_all(project.folder)
    repo.commit(tea("2"), days_ago=10)
    fix = repo.commit(tea("3"), days_ago=1)
    project("update", "tea", "--ignore-age")
    repo.commit(tea("4"), days_ago=0)
    project("update")
    assert project.lock["tea"]["revision"] == fix

    project.hand_over(teammate)("install", "--locked")
    assert "warning: tea: it is younger than the 7d" in teammate("verify").err
    assert "high    tea" in project("diff", "--fail-on", "high", code=1).out


def test_a_skill_that_is_only_in_young_commits_is_refused_or_waits(project, repo):
    repo.commit(tea("1"), days_ago=20)
    young = repo.commit(tea("1", "pie"), days_ago=2)
    for arguments in (["acme/skills", "-s", "pie"], [f"acme/skills@{young}", "-s", "tea"]):
        error = project.fails(3, "add", *arguments)
        assert "younger than the 7d of `min-age`" in error and "--ignore-age" in error
    project("add", "acme/skills", "--follow")
    assert project.folders == ["tea"]
    assert [x["name"] for x in project("outdated", "--json").json["waiting"]] == ["pie"]
    assert "About pie." in project("info", "acme/skills", "--skill", "pie").out


def test_a_range_takes_the_highest_old_release(project, repo):
    for tag, days in (("v1.0.0", 30), ("v1.1.0", 9), ("v1.2.0", 1)):
        repo.git("tag", "-am", tag, tag, repo.commit(tea(tag), days_ago=days))
    project("add", "acme/skills", "--range", "^1")
    assert project.lock["tea"]["tag"] == "v1.1.0"
    assert "tea: v1.2.0 waits" in project("outdated").out
    project.fails(3, "add", "tea", "--ref", "v1.2.0")


def test_a_move_is_followed_at_the_old_commit(project, repo):
    repo.commit(tea("1"), days_ago=30)
    project("add", "acme/skills")
    moved = repo.commit(skills_at("new/tea", body="2"), days_ago=10)
    repo.commit(skills_at("newer/tea", body="3"), days_ago=1)
    project("update")
    assert (project.lock["tea"]["revision"], project.manifest["skills"]["tea"]["path"]) == (
        moved,
        "new/tea",
    )


def test_a_registry_goes_by_its_own_clock(project, registry):
    def publish_lately(body):
        for revision in body.get("skillRevisions", [body]):
            if revision.get("name", "").endswith("/revisions/2"):
                revision["createTime"] = (datetime.now(UTC) - timedelta(days=2)).isoformat()[
                    :13
                ] + ":00:00Z"

    registry.rewrite(publish_lately)
    registry.publish("tea", 1, skill())
    registry.publish("tea", 2, skill(body="Newer.\n"))
    project("add", "tea")
    assert project.lock["tea"]["revision"] == "1"
    assert days_until(project("update", "--json").json["waiting"][0]) == 5
    project.fails(3, "add", "tea@2")

    registry.publish("team-new", 2, skill("team-new"))
    project("add", "tea*", "--follow")
    assert project.folders == ["tea"]


def test_a_source_with_no_clock_needs_an_exception(project, site):
    site.publish("pie", skill("pie"))
    project.write(under("src/tea", skill()))
    for source in ("./src/tea", site.url):
        assert "gives no publication time" in project.fails(3, "add", source, "--ignore-age")
    project.set_policy(WEEK, 'except = { tea = ["min-age"], pie = ["min-age"] }')
    project("add", "./src/tea", site.url)
    project("verify")


def test_an_exception_frees_one_skill_of_a_repository(project, repo):
    repo.commit(skills_at("tea", "pie"), days_ago=20)
    project.set_policy(WEEK, 'except = { tea = ["min-age"] }')
    project("add", "acme/skills", "--all")
    young = repo.commit(skills_at("tea", "pie", body="New.\n"), days_ago=1)
    project("update")
    assert [x for x in project.lock if project.lock[x]["revision"] == young] == ["tea"]


def test_an_exception_frees_a_new_skill_and_not_those_beside_it(project, repo):
    old = repo.commit(skills_at("tea", "pie"), days_ago=20)
    young = repo.commit(skills_at("tea", "pie", body="New.\n"), days_ago=1)
    project.set_policy(WEEK, 'except = { tea = ["min-age"] }')
    project("add", "acme/skills", "--skill", "tea", "pie")
    assert (project.lock["tea"]["revision"], project.lock["pie"]["revision"]) == (young, old)


@pytest.mark.parametrize("how", [["--skill", "tea"], ["--follow"]])
def test_a_wider_range_keeps_an_urgent_fix(project, repo, how):
    repo.git("tag", "v1.1.0", repo.commit(tea("1", "jam"), days_ago=20))
    project("add", "acme/skills", "--range", "^1", *how)
    repo.git("tag", "v1.2.0", repo.commit(tea("2", "jam", "pie"), days_ago=2))
    project("update", "--ignore-age")
    folders = project.folders
    project.edit("skills.toml", "^1", ">=1")
    project("install")
    assert (project.lock["tea"]["tag"], project.folders) == ("v1.2.0", folders)


def test_a_young_member_of_a_plugin_elsewhere_stays(user, repo, tmp_path):
    plugin = Repository(tmp_path / "github/acme/plugin")
    plugin.commit(tea("1"), days_ago=50)
    plugin.commit(tea("1", "pie"), days_ago=1)
    entry = '{"name": "p", "source": {"source": "github", "repo": "acme/plugin"}}'
    repo.commit({".claude-plugin/marketplace.json": f'{{"plugins": [{entry}]}}'})
    user("add", "acme/skills", "--plugin", "p")
    user.set_policy(WEEK)
    user("update")
    assert user.folders == ["pie", "tea"]


def test_a_collections_exception_frees_only_its_members(project, repo):
    old = repo.commit(skills_at("tea", "pie"), days_ago=20)
    young = repo.commit(skills_at("tea", "pie", body="New.\n"), days_ago=1)
    project.set_policy(WEEK, 'except = { acme = ["min-age"] }')
    project("add", "acme/skills", "--follow", "--skill", "tea")
    project("add", "acme/skills", "--skill", "pie")
    project("update")
    assert (project.lock["tea"]["revision"], project.lock["pie"]["revision"]) == (young, old)


def test_a_pattern_that_only_a_young_skill_matches_says_so(project, repo):
    repo.commit(tea("1"), days_ago=20)
    repo.commit(tea("1", "pie"), days_ago=1)
    assert "--ignore-age" in project.fails(4, "add", "acme/skills", "--follow", "--skill", "pie")
