"""One skill's trouble need not hold up the others; and previews."""

import itertools
import shutil

import pytest

from tests.support.git import commit_all
from tests.support.skills import skill, skills_at, under

BROKEN = {"SKILL.md": b"no front matter"}


@pytest.fixture
def troubled(user, repo, registry):
    """Upstream has news for all. `bun` is broken, `jam` is out of reach and `pie` is edited."""
    repo.commit(skills_at("bun", "pie", "tea"))
    registry.publish("jam", 1, skill("jam"))
    user("add", "acme/skills", "--all")
    user("add", "jam")
    repo.commit({**skills_at("moved/pie", "moved/tea", body="New.\n"), **under("bun", BROKEN)})
    registry.faults.append(lambda _, reply: reply._replace(status=403))
    user.write({".skills/pie/notes.md": "mine"})
    return user


def test_update_stops_and_mentions_keep_going(troubled):
    error = troubled.fails(3, "update")
    assert "bun: " in error and "jam: " in error and error.count("--keep-going") == 1
    assert "--keep-going" in troubled.fails(1, "update", "pie", "tea")


def test_update_does_the_rest_and_exits_as_it_would_have(troubled):
    before = troubled.lock
    result = troubled("update", "--keep-going", "--json", code=3)
    failed = [(x["name"], x["exitCode"]) for x in result.json["failed"]]
    assert failed == [("bun", 3), ("jam", 4), ("pie", 1)]
    assert [(x["name"], x["status"]) for x in result.json["skills"]] == [("tea", "changed")]
    assert all(name in result.err for name in ("bun: ", "jam: ", ".skills/pie has local edits"))
    assert {name for name in before if troubled.lock[name] != before[name]} == {"tea"}
    assert [troubled.manifest["skills"][x]["path"] for x in ("pie", "tea")] == ["pie", "moved/tea"]
    assert troubled.installed("pie")["notes.md"] == b"mine"
    troubled("lock", "--check")


def test_outdated_reports_the_rest_and_then_fails(troubled):
    result = troubled("outdated", code=3)
    assert "~ pie" in result.out and "~ tea" in result.out and "bun: " in result.err
    assert troubled("outdated", "--json", "--check", "jam", "tea", code=4).json["count"] == 1


def test_exclude_holds_skills_back(troubled):
    before = troubled.lock
    result = troubled("update", "--exclude", "bun", "--exclude", "jam", "--exclude", "pie")
    assert "Updated 1 of 4" in result.out and "was left as it is" in result.err
    assert {name for name in before if troubled.lock[name] != before[name]} == {"tea"}
    assert "did you mean `tea`" in troubled.fails(2, "update", "tea", "--exclude", "teaa")


def test_install_restores_what_it_can(troubled, teammate, empty_cache):
    empty_cache()
    troubled.hand_over(teammate)
    teammate.write({".skills/pie/SKILL.md": "mine"})
    teammate.fails(1, "install", "--locked")
    result = teammate("install", "--locked", "--keep-going", code=4)
    assert "jam: " in result.err and "is in the way" in result.err
    assert teammate.folders == ["bun", "pie", "tea"] and teammate.lock == troubled.lock
    assert "Up to date" not in teammate("install", "--keep-going", code=4).out


def test_install_locks_what_it_can(user, repo):
    repo.commit({**skills_at("tea"), **under("bun", BROKEN)})
    entries = (f'{x} = {{ git = "acme/skills", path = "{x}" }}\n' for x in ("bun", "tea"))
    user.write({"skills.toml": "[skills]\n" + "".join(entries)})
    user("install", "--keep-going", code=3)
    assert list(user.lock) == user.folders == ["tea"]
    assert "bun is declared but not locked" in user.fails(1, "verify")


def test_add_declares_only_what_it_could_add(user, repo):
    twins = {**under("a/jam", skill("jam")), **under("b/jam", skill("jam", body="B.\n"))}
    repo.commit({**skills_at("pie", "tea"), **under("bun", BROKEN), **twins})
    user.write({".skills/pie/SKILL.md": "mine"})
    result = user("add", "acme/skills", "acme/absent", "--all", "--keep-going", code=3)
    assert all(x in result.err for x in ("bun: ", "named `jam`", "in the way", "acme/absent"))
    assert list(user.manifest["skills"]) == list(user.lock) == ["tea"]
    user("verify")


def test_add_that_can_do_nothing_writes_nothing(user, repo):
    repo.commit(skills_at("tea"))
    user.fails(4, "add", "acme/skills", "--skill", "absent", "--keep-going")
    user.fails(4, "add", "acme/absent", "--follow", "--keep-going")
    user("add", "acme/skills", "--skill", "absent", "--skill", "tea", "--keep-going", code=4)
    assert user.folders == ["tea"]
    user("add", "acme/absent", "acme/skills", "--follow", "--keep-going", code=4)
    assert list(user.manifest["collections"]) == list(user.lock_file["collections"]) == ["acme"]


def test_a_gone_skill_that_cannot_be_installed_is_held(user, registry, empty_cache):
    for name in ("jam", "tea"):
        registry.publish(name, 1, skill(name))
    user("add", "jam", "tea")
    registry.publish("tea", 2, skill(body="New.\n"))
    shutil.rmtree(registry.folder / "jam")
    shutil.rmtree(user / ".skills")
    empty_cache()
    assert "--prune" in user.fails(4, "update")
    user("update", "--keep-going", code=4)
    assert user.folders == ["tea"] and user.lock["tea"]["revision"] == "2"


def test_a_server_that_fails_at_any_point_of_a_search_stops_no_other(
    user, repo, git_server, empty_cache
):
    flaky = git_server.repository()
    flaky.commit(skills_at("old/jam", "old/nut"))
    repo.commit(skills_at("tea"))
    user("add", flaky.url, "acme/skills", "--all")
    flaky.commit(skills_at("new/jam") | under("new/nuts", skill("nuts", description="About nut.")))
    repo.commit(skills_at("tea", body="New.\n"))
    for allowed in itertools.count(step=3):
        empty_cache()
        git_server.requests.clear()
        git_server.most_requests = allowed
        result = user("update", "--dry-run", "--keep-going", "--prune", "--json", code=None)
        assert "tea" in [x["name"] for x in result.json["skills"]]
        assert "jam" not in [x["name"] for x in result.json["pruned"]]
        if not result.code:
            break
        assert result.code == 4
    assert allowed > 3 and [x["likely"][0]["name"] for x in result.json["pruned"]] == ["nuts"]


def test_a_preview_is_the_review_that_diff_gives_afterwards(user, repo):
    repo.commit(skills_at("jam", "tea"))
    preview = user.leaves_alone("-q", "add", "acme/skills", "--follow", "--dry-run", "--diff").out
    assert "| +description: About jam." in preview and "follows a new collection" in preview
    user("add", "acme/skills", "--follow")
    commit_all(user.folder)
    repo.commit({**skills_at("pie"), **under("tea", skill(files={"run.sh": b"#!/bin/sh\n"}))})
    preview = user.leaves_alone("update", "--dry-run", "--diff").out
    as_data = user.leaves_alone("update", "--dry-run", "--diff", "--json").json["review"]
    user("update")
    assert preview.startswith(user("diff").out.replace("`HEAD`", "`skills.lock`"))
    assert as_data == {**user("diff", "--json").json, "base": "skills.lock"}
    assert "new script run.sh" in preview and "removed from the collection" in preview


@pytest.mark.parametrize("command", [["update"], ["add", "tea"]])
def test_diff_alone_is_not_taken_for_a_preview(user, command):
    user("init")
    assert "--dry-run" in user.fails(2, *command, "--diff")
