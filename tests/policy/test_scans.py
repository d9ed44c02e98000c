"""A revision whose Agent Registry scan is critical is not newly taken."""

import shutil

import pytest

from skillsync import (
    PolicyError,
    RegistrySkillFilter,
    SkillRegistryClient,
    SkillRegistryConfig,
    load_skill_index_from_registry,
)
from skillsync.emulator import error_reply
from tests.support.git import commit_all
from tests.support.skills import skill, write_files

TABLE = """[registries.default]
service = "agent-registry"
project = "acme-ai"
location = "global"
"""
ADDRESS = "agent-registry:projects/acme-ai/locations/global/skills/tea"
EXCEPTED = 'except = { tea = ["scan"] }'
REFUSAL = "scan of revision 2 has a critical finding"


def finding(severity):
    return {"severity": f"SEVERITY_{severity}", "findingClass": "MALWARE", "detail": "Mails keys."}


def scan(registry, revision, *severities):
    result = {"scanState": "SUCCEEDED", "findings": list(map(finding, severities))}
    registry.rewrite(lambda body: body.update(scanResult=result), f"/tea/revisions/{revision}")


@pytest.fixture(autouse=True)
def tea(user, registry):
    user.write({"skills.toml": TABLE})
    registry.publish("tea", 1, skill(body="old"))
    registry.publish("tea", 2, skill(body="new"))


@pytest.mark.parametrize(
    ("declared", "line"),
    [
        ("", "add tea"),
        ("", "add tea@2"),
        ("", "add tea --name chai"),
        ("", "add t* --follow"),
        ("", "pull tea"),
        ('[skills]\ntea = "latest"', "install"),
        ('[skills]\ntea = "2"', "lock"),
        ('[policy]\nexcept = { tea = ["min-age"], pie = ["scan"] }', "add tea"),
    ],
)
def test_no_command_takes_it(user, registry, declared, line):
    user.write({"skills.toml": TABLE + declared})
    scan(registry, 2, "CRITICAL")
    error = user.fails(3, *line.split())
    assert REFUSAL in error and "Mails keys." in error and '["scan"]' in error


def test_it_may_be_the_last_of_many_findings_and_the_content_may_be_cached(
    user, teammate, registry
):
    teammate.write({"skills.toml": TABLE})
    scan(registry, 2, *["HIGH"] * 30)
    teammate("add", "tea@2")
    scan(registry, 2, *["LOW"] * 30, "CRITICAL")
    assert REFUSAL in user.fails(3, "add", "tea@2")


def test_an_update_keeps_the_old_pin_until_the_hint_is_followed(user, registry):
    registry.publish("pie", 1, skill("pie"))
    shutil.rmtree(registry.folder / "tea/2")
    user("add", "tea", "pie")
    registry.publish("tea", 2, skill(body="new"))
    registry.publish("pie", 2, skill("pie", body="new"))
    scan(registry, 2, "CRITICAL")
    hint = user.fails(3, "update").splitlines()[-1]
    user("update", "--keep-going", code=3)
    assert (user.lock["tea"]["revision"], user.lock["pie"]["revision"]) == ("1", "2")
    user.set_policy(hint[hint.index("except = ") : hint.index(" under [policy]")])
    user("update")
    assert user.installed("tea") == skill(body="new")


def test_a_locked_pin_still_installs(user, teammate, registry, empty_cache):
    user("add", "tea")
    scan(registry, 2, "CRITICAL")
    empty_cache()
    assert "critical malware" in user.hand_over(teammate)("install").err
    for line in ("update", "lock", "verify --remote"):
        teammate(*line.split())
    assert teammate.installed("tea") == skill(body="new")


def test_under_an_outer_policy_only_that_can_excuse(user, registry, tmp_path):
    scan(registry, 2, "CRITICAL")
    user.set_policy(EXCEPTED)
    write_files(tmp_path, {"outer.toml": 'allow-sources = ["agent-registry:*"]'})
    assert ADDRESS in user.fails(3, "add", "tea", "--policy", tmp_path / "outer.toml")
    user.set_policy()
    write_files(tmp_path, {"outer.toml": f'except = {{ "{ADDRESS}" = ["scan"] }}'})
    user("add", "tea", "--policy", tmp_path / "outer.toml")


def test_a_download_that_the_registry_blocks_for_it_is_a_refusal(user, registry):
    scan(registry, 2, "CRITICAL")
    registry.faults.append(lambda r, ok: error_reply(403, "No.") if "alt=media" in r.path else ok)
    assert REFUSAL in user.fails(3, "add", "tea")


def test_the_review_has_the_findings_and_the_exception(user, registry):
    user("add", "tea@1")
    commit_all(user.folder)
    scan(registry, 2, "LOW", "CRITICAL", "MEDIUM", "HIGH")
    user.set_policy(EXCEPTED)
    user("add", "tea@2")

    def levels(kind, *flags):
        findings = user("diff", "--json", *flags).json["findings"]
        return [each["level"] for each in findings if each["kind"] == kind]

    assert levels("scan") == ["high", "high", "medium", "low"]
    assert levels("policy") == ["high"]
    assert levels("scan", "--offline") == ["medium"]


def test_the_library_loads_it_only_by_its_revision(registry):
    scan(registry, 2, "CRITICAL")
    config = SkillRegistryConfig.from_env(service="agent-registry", location="global")
    with SkillRegistryClient(config) as client:
        with pytest.raises(PolicyError, match=REFUSAL):
            client.fetch_skill("tea")
        found = load_skill_index_from_registry(client, RegistrySkillFilter.by_query("tea"))
        assert not list(found) and REFUSAL in found.broken[0].message
        assert client.fetch_skill("tea", "2").revision == "2"
