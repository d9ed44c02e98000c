import shutil

import pytest

from tests.support.git import commit_all
from tests.support.skills import Link, Script, posix_only, skill, snapshot

TEA = skill(files={"a.md": b"a", "b.md": b"b", "run.sh": Script(b"")})


@posix_only
def test_each_difference_is_named_without_cache_or_network(user, registry, cache):
    registry.publish("tea", 1, TEA)
    user("add", "tea")
    shutil.rmtree(cache)
    registry.forget()
    (user / ".skills/tea/a.md").rename(user / "a.md")
    (user / ".skills/tea/b.md").unlink()
    user.write({".skills/tea/a.md": Link("../../a.md"), ".skills/tea/new": b""})
    (user / ".skills/tea/run.sh").chmod(0o644)
    before = snapshot(user.folder, times=True)
    result = user("verify", "--json", code=1)
    expected = [("modified", "a.md"), ("missing", "b.md"), ("added", "new"), ("mode", "run.sh")]
    assert [(x["kind"], x["path"]) for x in result.json["problems"]] == expected
    assert "error: .skills/tea differs from the lock\n  modified  a.md\n" in result.err
    assert snapshot(user.folder, times=True) == before
    assert not registry.paths and not cache.exists()


@posix_only
def test_a_link_in_place_of_a_subfolder_differs_though_it_leads_to_the_same_files(user, registry):
    registry.publish("tea", 1, skill(files={"notes/a.md": b"a"}))
    user("add", "tea")
    (user / ".skills/tea/notes").rename(user / "notes")
    user.write({".skills/tea/notes": Link("../../notes")})
    assert "  added     notes\n  missing   notes/a.md\n" in user.fails(1, "verify")


def test_a_missing_lock_fails_even_with_nothing_declared(user):
    user.write({"skills.toml": ""})
    assert "there is no skills.lock" in user.fails(1, "verify")


def test_absent_and_undeclared_skills(user, registry):
    registry.publish("tea", 1, TEA)
    registry.publish("pie", 1, skill("pie"))
    user("add", "tea")
    user.edit("skills.toml", "tea =", "pie =")
    user("lock")
    problems = user("verify", "--json", code=1).json["problems"]
    assert [(x["kind"], x["skill"]) for x in problems] == [("absent", "pie"), ("undeclared", "tea")]


@pytest.mark.parametrize("field", ["revision", "published", "archive"])
def test_remote_catches_a_false_pin_that_the_cache_would_hide(user, registry, field):
    registry.publish("tea", 1, skill())
    registry.publish("tea", 2, TEA)
    user("add", "tea")
    lie = {"revision": "1", "published": "2020-01-01T00:00:00Z", "archive": f"sha256:{'0' * 64}"}
    user.edit("skills.lock", f'{field} = "{user.lock["tea"][field]}"', f'{field} = "{lie[field]}"')
    user("verify")
    assert "error: tea: " in user.fails(3, "verify", "--remote")
    user("update")
    user("verify", "--remote")


def test_remote_catches_a_commit_from_a_fork(user, repo):
    repo.commit(skill())
    fork = repo.commit(TEA, "fork")
    repo.git("update-ref", "refs/pull/1/head", fork)
    user("add", repo.url, "--ref", fork)
    repo.git("branch", "--delete", "--force", "fork")
    assert "on no branch or tag" in user.fails(3, "verify", "--remote")
    repo.git("tag", "v1", fork)
    user("verify", "--remote")


def test_since_proves_only_the_pins_that_changed(user, registry):
    registry.publish("tea", 1, TEA)
    registry.publish("pie", 1, skill("pie"))
    user("add", "tea")
    commit_all(user.folder)
    user("add", "pie")
    registry.forget()
    said = user("verify", "--remote", "--since", "main").out
    assert said == "Verified 2 skills, and 1 pin at the source.\n"
    assert len(registry.paths) == 1


def test_a_made_up_revision_is_a_false_pin_and_an_outage_is_not(user, registry, repo):
    registry.publish("pie", 1, skill("pie"))
    commit = repo.commit(TEA)
    user("add", "pie", repo.url)
    repo.folder.rename(repo.folder.with_name("away"))
    user.fails(4, "verify", "--remote")
    repo.folder.with_name("away").rename(repo.folder)
    user.edit("skills.lock", commit, "1" * 40)
    user.edit("skills.lock", 'revision = "1"', 'revision = "77"')
    assert user.fails(3, "verify", "--remote").count("deleted or never existed") == 2
