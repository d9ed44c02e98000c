import dataclasses
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest
from google.oauth2.credentials import Credentials

import skillsync
from skillsync import (
    ContentError,
    NotFoundError,
    RegistrySkillFilter,
    SkillRegistryClient,
    SkillRegistryConfig,
    SkillSearchTool,
    SkillsyncError,
    UsageError,
    load_skill_index,
    load_skill_index_from_registry,
    merge_skill_indexes,
)
from tests.support.skills import skill, under

TEA = skill(body="new", files={"references/a.md": b"a"})
PARENT = "projects/acme-ai/locations/us-central1"


@pytest.fixture(params=["vertex", "agent-registry"])
def client(request, registry):
    registry.publish("tea", 1, skill(body="old"))
    registry.publish("tea", 2, TEA)
    registry.publish("iced", 1, skill("iced", description="Cools tea."))
    with SkillRegistryClient(SkillRegistryConfig.from_env(service=request.param)) as client:
        yield client


def test_reads(client, capsys):
    assert client.get_skill("tea").description == "Brews tea."
    assert [info.name for info in client.list_skills()] == ["iced", "tea"]
    assert [revision.id for revision in client.list_revisions("tea")] == ["2", "1"]
    [hit, _] = client.search_skills("brew tea")
    assert client.fetch_skill(hit.skill_name).revision == "2"
    assert client.fetch_skill("tea", "1").body == "old"
    with pytest.raises(NotFoundError):
        client.get_skill("absent")
    assert capsys.readouterr() == ("", "")


def test_a_registry_document_equals_the_local_one_but_for_its_place(client, user):
    user.write(under(".skills/tea", TEA))
    [local] = load_skill_index(user.folder)
    [remote] = load_skill_index_from_registry(client, RegistrySkillFilter.by_names(["tea"]))
    assert (remote.path, remote.last_modified) == (f"{PARENT}/skills/tea/SKILL.md", None)
    place = {"path": local.path, "last_modified": local.last_modified, "revision": None}
    assert dataclasses.replace(remote, **place) == local
    for document in (local, remote):
        assert {path: document.read_file(path) for path in document.files()} == TEA


def test_local_wins_on_a_name(client, user):
    user.write(under(".skills/tea", skill(body="mine")))
    remote = load_skill_index_from_registry(client, RegistrySkillFilter.by_query("tea", top_k=5))
    merged = merge_skill_indexes(load_skill_index(user.folder), remote)
    assert [(x.name, x.revision) for x in merged] == [("iced", "1"), ("tea", None)]
    assert merged.select("cool it")[0].skill.name == "iced"


def test_a_broken_skill_is_an_error_by_name_and_a_report_by_query(client, registry):
    registry.publish("bad-tea", 1, {"SKILL.md": b"\xff"})
    with pytest.raises(ContentError, match=r"bad-tea: SKILL\.md is not UTF-8"):
        load_skill_index_from_registry(client, RegistrySkillFilter.by_names(["tea", "bad-tea"]))
    index = load_skill_index_from_registry(client, RegistrySkillFilter.by_query("tea"))
    assert (len(index), [broken.path for broken in index.broken]) == (2, ["bad-tea"])


def test_two_skills_with_one_name_are_not_dropped_silently(client, registry):
    registry.publish("tea-2", 1, skill())
    with pytest.raises(UsageError, match="tea-2: its name, `tea`, is taken"):
        load_skill_index_from_registry(client, RegistrySkillFilter.by_names(["tea", "tea-2"]))
    index = load_skill_index_from_registry(client, RegistrySkillFilter.by_query("tea"))
    assert len(index.broken) == 1


def test_loads_run_concurrently(client, registry):
    together = threading.Barrier(2, timeout=20)
    registry.first(2, lambda _, reply: (together.wait(), reply)[1])
    pinned = RegistrySkillFilter.by_names(["tea", "iced"], revision="1")
    assert [x.revision for x in load_skill_index_from_registry(client, pinned)] == ["1", "1"]
    assert not together.broken


def test_the_search_tool_returns_what_the_command_prints(client, user):
    tool = SkillSearchTool(client)
    printed = user("search", "brew tea", "--json", "--service", client.config.service).json
    assert [sorted(hit) for hit in printed] == [["description", "name", "skillName"]] * 2
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(tool, ["brew tea"] * 16)) == [printed] * 16
    assert tool(query="brew tea", top_k=1.0) == printed[:1]
    schema = jsonschema.Draft202012Validator(tool.parameters_schema)
    assert schema.is_valid({"query": "a"}) and not schema.is_valid({"top_k": 1})


@pytest.mark.parametrize(("query", "top_k"), [("", 5), (" ", 5), ("a", 0), ("a", 101)])
def test_a_bad_search_is_refused_locally(client, user, registry, query, top_k):
    with pytest.raises(UsageError):
        SkillSearchTool(client)(query, top_k)
    user.fails(2, "search", query, "--top-k", top_k)
    assert not registry.paths


@pytest.mark.parametrize("name", ["", "..", "a/../b", None])
def test_a_name_cannot_leave_its_place_in_the_url(client, registry, name):
    with pytest.raises(UsageError):
        client.fetch_skill(name)
    assert not registry.paths


def test_own_credentials(registry):
    settings = {"endpoint": f"http://{registry.host}", "credentials": Credentials(token="mine")}
    with SkillRegistryClient(SkillRegistryConfig("p", "us-east5", **settings)) as client:
        assert client.list_skills() == []
    assert registry.headers[0]["authorization"] == "Bearer mine"


def test_a_missing_project():
    with pytest.raises(SkillsyncError, match="set GOOGLE_CLOUD_PROJECT"):
        SkillRegistryConfig.from_env()


def test_the_public_names_exist_and_load_lazily():
    assert all(getattr(skillsync, name).__name__ == name for name in skillsync.__all__)
    script = "from skillsync import load_skill_index; import sys; print('requests' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
