"""The library serves what `install` would install."""

import pytest

from skillsync import (
    PolicyError,
    SkillRegistryClient,
    SkillRegistryConfig,
    UsageError,
    load_locked_skills,
)
from tests.support.skills import skill, skills_at, write_files

KIT = 'kit = { git = "acme/skills" }'
TEA = 'tea = { path = "own/tea" }'


def served(user):
    return [each.name for each in load_locked_skills(user.folder)]


@pytest.fixture
def project(user, repo):
    repo.commit(skills_at("jam", "pie", extra="license: MIT\n"))
    user.write(skills_at("own/tea", extra="license: ISC\n"))
    user.write({"skills.toml": f"[collections]\n{KIT}\n[skills]\n{TEA}\n"})
    user("install")
    return user


@pytest.fixture
def outer(tmp_path, monkeypatch):
    def write(text):
        write_files(tmp_path, {"outer.toml": text})
        monkeypatch.setenv("SKILLSYNC_POLICY", str(tmp_path / "outer.toml"))

    return write


@pytest.mark.parametrize(
    ("rule", "value"),
    [("allow-sources", '["github.com/acme"]'), ("allow-licenses", '["MIT"]'), ("min-age", '"1m"')],
)
def test_what_the_policy_refuses_is_not_served_until_it_is_excepted(project, rule, value):
    project.set_policy(f"{rule} = {value}")
    with pytest.raises(PolicyError, match=f"tea: .*{rule}"):
        served(project)
    project.set_policy(f"{rule} = {value}", f'except = {{ tea = ["{rule}"] }}')
    assert served(project) == ["jam", "pie", "tea"]


def test_an_outer_policy_binds_without_a_manifest_too(project, outer):
    (project / "skills.toml").unlink()
    outer('allow-licenses = ["ISC"]')
    with pytest.raises(PolicyError, match="jam"):
        served(project)


def test_a_licence_that_the_lock_lacks_is_read_from_the_copy(user, registry, outer, empty_cache):
    registry.publish("tea", 1, skill(extra="license: MIT\n"))
    user("add", "tea")
    user.use_lock_version_1()
    assert "license" not in user.lock["tea"]
    empty_cache()
    registry.forget()
    outer('allow-licenses = ["MIT"]')
    assert served(user) == ["tea"] and not registry.paths
    outer('allow-licenses = ["ISC"]')
    with pytest.raises(PolicyError, match="its licence is MIT"):
        served(user)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('"own/tea"', '"own/tea", targets = []', ["jam", "pie"]),
        ('"acme/skills"', '"acme/skills", targets = []', ["tea"]),
        (TEA, 'pie = { collection = "kit", targets = [] }', ["jam"]),
        (TEA, "", ["jam", "pie"]),
        (KIT, "", ["tea"]),
    ],
)
def test_what_install_would_take_out_is_left_out(project, old, new, expected):
    project.edit("skills.toml", old, new)
    assert served(project) == expected
    project("install")
    assert served(project) == project.folders == expected
    (project / "skills.toml").unlink()
    assert served(project) == expected


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("skills.toml", TEA, f'{TEA}\nchai = {{ path = "own/tea" }}'),
        ("skills.toml", '"acme/skills"', '"acme/skills", exclude = ["jam"]'),
        ("skills.toml", '"acme/skills"', '"acme/other"'),
        ("own/tea/SKILL.md", "ISC", "MIT"),
    ],
)
def test_a_lock_that_install_would_change_is_not_served(project, file, old, new):
    project.edit(file, old, new)
    with pytest.raises(UsageError, match=r"the lock does not match skills\.toml"):
        served(project)


@pytest.mark.parametrize("broken", ["[skills", "[policy]\nallow-source = []"])
def test_a_manifest_that_cannot_be_read_may_hold_a_policy(project, broken):
    project.write({"skills.toml": broken})
    with pytest.raises(UsageError, match=r"skills\.toml"):
        served(project)


def test_an_outer_policy_binds_the_client(registry, outer):
    registry.publish("tea", 1, skill(extra="license: MIT\n"))

    def fetch(policy):
        outer(policy)
        with SkillRegistryClient(SkillRegistryConfig.from_env()) as client:
            return client.fetch_skill("tea")

    with pytest.raises(PolicyError, match="allow-sources"):
        fetch('allow-sources = ["github.com"]')
    assert not registry.paths
    with pytest.raises(PolicyError, match="its licence is MIT"):
        fetch('allow-licenses = ["ISC"]')
    assert fetch('allow-sources = ["vertex:*"]\nallow-licenses = ["MIT"]').name == "tea"
