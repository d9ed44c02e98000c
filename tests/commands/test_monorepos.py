"""`verify --recursive`, and `cache fill` for a runner with no network."""

import shutil

import pytest

from tests.support.skills import skill


@pytest.fixture
def monorepo(user, registry):
    registry.publish("tea", 1, skill(files={"examples/skills.toml": b"not a manifest"}))
    for folder in ("web", "services/api", "."):
        user.write({f"{folder}/skills.toml": '[skills]\ntea = "latest"\n'})
        user("-C", folder, "install")
    user.write({"web/node_modules/x/skills.toml": "[", "tool/skills.lock": "another tool's"})
    return user


def test_every_project_below_is_verified(monorepo):
    out = monorepo.leaves_alone("verify", "--recursive", "--strict").out
    assert out == ".: 1 skill\nservices/api: 1 skill\nweb: 1 skill\nVerified 3 projects.\n"
    assert monorepo("-C", "services", "verify", "--recursive", "--json").json == {
        "ok": True,
        "count": 1,
        "projects": [{"path": "api", "ok": True, "count": 1, "problems": []}],
    }
    assert "here or below" in monorepo.fails(2, "-C", "tool", "verify", "--recursive")


def test_a_project_that_fails_is_named_and_stops_no_other(monorepo):
    monorepo.write({"web/.skills/tea/extra.md": "x"})
    result = monorepo("verify", "--recursive", code=1)
    assert "error: web: .skills/tea differs" in result.err and "services/api: 1" in result.out

    (monorepo / "services/api/skills.toml").unlink()
    shutil.rmtree(monorepo / "services/api/.skills")
    result = monorepo("verify", "--recursive", "--json", code=2)
    assert [x["ok"] for x in result.json["projects"]] == [True, False, False]
    assert "2 of 3 projects failed: services/api, web" in result.err


def test_an_outer_policy_binds_each(monorepo):
    monorepo.write({"policy.toml": "allow-sources = []"})
    error = monorepo.fails(3, "verify", "--recursive", "--policy", "policy.toml")
    assert "3 of 3 projects failed" in error


def test_a_cache_is_filled_from_the_installed_copies(user, teammate, registry, empty_cache):
    for name in ("tea", "pie"):
        registry.publish(name, 1, skill(name))
    user("add", "tea", "pie")
    user.edit(".skills/tea/SKILL.md", "Boil", "Heat")
    user("patch", "tea")
    empty_cache()
    registry.forget()
    assert "Cached 2 skills" in user.leaves_alone("cache", "fill").out
    shutil.copytree(user / "patches", teammate / "patches")
    user.hand_over(teammate)("install", "--locked", "--offline")
    assert teammate.installed("tea") == user.installed("tea") and registry.paths == []


def test_an_edited_copy_is_fetched_and_a_cache_that_cannot_be_written_fails(
    user, teammate, registry, empty_cache, monkeypatch
):
    registry.publish("tea", 1, skill())
    user("add", "tea")
    user.write({".skills/tea/SKILL.md": "edited"})
    empty_cache()
    user("cache", "fill")
    user.hand_over(teammate)("install", "--offline")
    assert teammate.installed("tea") == skill()
    monkeypatch.setenv("SKILLSYNC_CACHE_DIR", str(user / "skills.toml/cache"))
    assert "cannot fill the cache" in user.fails(1, "cache", "fill")
