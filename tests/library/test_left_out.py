"""Every loader leaves a denied skill out, and logs why."""

import asyncio
import logging
import os
import shutil

import pytest

from skillsync import (
    NotFoundError,
    PolicyError,
    RegistrySkillFilter,
    SkillRegistryClient,
    SkillRegistryConfig,
    SkillSearchTool,
    UsageError,
    adk_skill_registry,
    load_locked_skills,
    load_skill_index,
    load_skill_index_from_registry,
)
from skillsync.emulator import error_reply
from tests.support.skills import posix_only, skill, under

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TEA = "vertex:projects/acme-ai/locations/us-central1/skills/tea"
HARMLESS = '[policy]\ndeny = [{ source = "example.com/other" }]\n'


@pytest.fixture
def project(user, registry, caplog):
    caplog.set_level(logging.INFO, "skillsync")
    for name in ("tea", "pie"):
        registry.publish(name, 1, skill(name))
    user("add", "tea", "pie")
    return user


@pytest.fixture
def policy(tmp_path, monkeypatch):
    file = tmp_path / "org.toml"
    file.write_text(HARMLESS)
    monkeypatch.setenv("SKILLSYNC_POLICY", str(file))
    return file


@pytest.fixture
def client(project, policy):
    with SkillRegistryClient(SkillRegistryConfig.from_env()) as client:
        yield client


@pytest.fixture(params=["content", "source"])
def rule(request, project):
    value = project.lock["tea"]["content"] if request.param == "content" else TEA
    return deny(request.param, value)


def deny(key, value):
    return f'deny = [{{ {key} = "{value}", reason = "Leaks." }}]'


def names(skills):
    return sorted(skill.name for skill in skills)


def found(agent):
    return names(asyncio.run(agent.search_skills(query="brews tea")))


def load(agent, name="tea"):
    return asyncio.run(agent.get_skill(name=name))


@pytest.mark.parametrize("loader", [load_skill_index, load_locked_skills])
def test_a_denied_copy_that_is_still_on_disk(project, rule, loader, caplog):
    project.set_policy(rule)
    assert names(loader(project.folder)) == ["pie"]
    assert "is left out: " in caplog.text and "Leaks." in caplog.text


def test_from_inside_a_project_and_in_match(project, rule):
    project.set_policy(rule)
    project.edit(".skills/tea/SKILL.md", "water", "milk")
    index = load_skill_index(project / ".skills")
    assert names(index) == ["pie"] and "Leaks." in index.broken[0].message
    assert not load_skill_index(project / ".skills/tea")
    result = project("match", "brews tea")
    assert " tea " not in result.out and "skipped .skills/tea: " in result.err


@pytest.mark.parametrize("loader", [load_skill_index, load_locked_skills])
def test_a_lock_without_its_manifest(project, rule, policy, loader, caplog):
    (project / "skills.toml").unlink()
    policy.write_text(f"[policy]\n{rule}\n")
    assert names(loader(project.folder)) == ["pie"] and "Leaks." in caplog.text


@pytest.mark.parametrize("loader", [load_skill_index, load_locked_skills])
@pytest.mark.parametrize("has_manifest", [False, True])
def test_after_a_teammate_has_denied_it(project, teammate, loader, has_manifest, caplog):
    project.hand_over(teammate)("deny", "tea", "--reason", "Leaks.")
    teammate.hand_over(project)
    if not has_manifest:
        (project / "skills.toml").unlink()
    assert names(loader(project.folder)) == ["pie"]
    assert ("Leaks." if has_manifest else "left out: it is disabled") in caplog.text


def test_a_pulled_copy_with_no_project(project, teammate, rule, policy):
    teammate("pull", "tea")
    policy.write_text(f"[policy]\n{rule}\n")
    assert not load_skill_index(teammate.folder)


@posix_only
def test_denied_content_under_any_name(project):
    project("deny", "tea", "--reason", "Leaks.")
    project.write({**under("extra/chai", skill()), "extra/loose.md": skill()["SKILL.md"]})
    (project / ".skills/linked").symlink_to("../extra/chai")
    assert names(load_skill_index(project.folder, ["extra"])) == ["pie"]
    project.write(under("extra/mine", skill(body="Our own.")))
    assert names(load_skill_index(project.folder, ["extra"])) == ["pie", "tea"]


def test_a_broken_lock_is_logged_and_a_broken_policy_raises(project, policy, caplog):
    project.write({"skills.lock": "<<<<<<< HEAD\n"})
    assert len(load_skill_index(project.folder)) == 2 and "conflict markers" in caplog.text
    policy.unlink()
    with pytest.raises(UsageError, match="no policy file"):
        load_skill_index(project.folder)


def test_a_client_follows_its_policy_file(client, rule, policy, caplog):
    assert client.fetch_skill("tea")
    policy.write_text(f"[policy]\n{rule}\n")
    for ask in (lambda: client.fetch_skill("tea", "1"), lambda: load(adk_skill_registry(client))):
        with pytest.raises(PolicyError, match="Leaks"):
            ask()
    index = load_skill_index_from_registry(client, RegistrySkillFilter.by_query("brews tea"))
    assert names(index) == ["pie"] and "tea is left out" in caplog.text
    policy.write_text(HARMLESS)
    assert client.fetch_skill("tea")


def test_no_search_finds_a_denied_source(client, policy):
    tool, agent = SkillSearchTool(client), adk_skill_registry(client)
    assert found(agent) == ["pie", "tea"]
    policy.write_text(f"[policy]\n{deny('source', TEA)}\n")
    assert found(agent) == [hit["name"] for hit in tool("brews tea")] == ["pie"]


@pytest.mark.parametrize("where", ["policy", "manifest"])
def test_a_running_agent_loses_a_skill_to_a_new_rule(
    project, client, policy, rule, where, registry
):
    agent = adk_skill_registry(client, lock=project / "skills.lock")
    assert load(agent) and found(agent) == ["pie", "tea"]
    policy.write_text(f"[policy]\n{rule}\n") if where == "policy" else project.set_policy(rule)
    with pytest.raises(PolicyError, match="Leaks"):
        load(agent)
    assert load(agent, "pie") and found(agent) == ["pie"]
    registry.faults.append(lambda request, reply: error_reply(403, "Down."))
    assert found(agent) == ["pie"]


def test_a_running_agent_follows_disable_deny_and_the_fix(project, client, registry, caplog):
    agent = adk_skill_registry(client, lock=project / "skills.lock")
    project("disable", "tea")
    with pytest.raises(NotFoundError, match="it is disabled"):
        load(agent)
    project("deny", "tea", "--reason", "Leaks.")
    assert found(agent) == found(agent) == ["pie"] and caplog.text.count("Leaks.") == 1
    registry.publish("tea", 2, skill(body="Fixed."))
    project("update")
    project("enable", "tea")
    assert load(agent).instructions == "Fixed."


def test_a_stale_lock_stops_no_running_agent_and_hides_no_rule(project, client, rule):
    agent = adk_skill_registry(client, lock=project / "skills.lock")
    project.edit("skills.toml", "[skills]", '[skills]\njam = "latest"')
    project.set_policy(rule)
    assert found(agent) == ["pie"]


def test_a_running_agent_serves_nothing_while_a_file_is_broken(project, client, policy):
    agent = adk_skill_registry(client, lock=project / "skills.lock")
    policy.write_text("[policy\n")
    for _ in range(2):
        with pytest.raises(UsageError, match="not valid TOML"):
            load(agent)
    policy.write_text(HARMLESS)
    assert load(agent)


def test_relative_paths_outlive_a_change_of_directory(project, monkeypatch, tmp_path):
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv("SKILLSYNC_POLICY", "org.toml")
    project.write({"org.toml": f"[policy]\n{deny('source', TEA.replace('tea', 'jam'))}\n"})
    with SkillRegistryClient(SkillRegistryConfig.from_env()) as client:
        agent = adk_skill_registry(client, lock="skills.lock")
        monkeypatch.chdir(tmp_path)
        before = (project / "org.toml").stat()
        project.edit("org.toml", "jam", "tea")  # the same size, and then the same time
        os.utime(project / "org.toml", ns=(before.st_atime_ns, before.st_mtime_ns))
        assert found(agent) == ["pie"]


def test_the_hint_for_a_lock_alone(project, empty_cache):
    (project / "skills.toml").unlink()
    shutil.rmtree(project / ".skills")
    empty_cache()
    with pytest.raises(NotFoundError, match="beside the lock"):
        load_locked_skills(project.folder)
