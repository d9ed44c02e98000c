"""The real google-adk, driven by a scripted model."""

import asyncio
import shutil

import pytest
from google.adk.agents import LlmAgent
from google.adk.integrations.skill_registry import GCPSkillRegistry
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import InMemoryRunner
from google.adk.skills import Frontmatter, load_skill_from_dir
from google.adk.tools.skill_toolset import SkillToolset
from google.genai import types
from google.oauth2.credentials import Credentials
from skills_ref import validate

from skillsync import (
    SkillRegistryClient,
    SkillRegistryConfig,
    SkillSearchTool,
    adk_skill_registry,
    load_locked_skills,
    load_skill_index,
)
from skillsync.emulator import error_reply
from tests.support.skills import ROOT, needs_shared, read_files, real_skills, skill, under

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SEARCH = ("search_skills", {"query": "brew tea"})
LOAD = ("load_skill", {"skill_name": "tea"})


class ScriptedModel(BaseLlm):
    calls: list

    async def generate_content_async(self, llm_request, stream=False):
        part = types.Part(text="Done.")
        if self.calls:
            name, args = self.calls.pop(0)
            assert name in llm_request.tools_dict
            part = types.Part.from_function_call(name=name, args=args)
        yield LlmResponse(content=types.Content(role="model", parts=[part]))


def answers(tool, *calls):
    """What the model is told in reply to each of its calls."""
    agent = LlmAgent(name="agent", model=ScriptedModel(model="scripted", calls=calls), tools=[tool])
    events = asyncio.run(InMemoryRunner(agent).run_debug("Go.", quiet=True))
    return [reply.response for event in events for reply in event.get_function_responses()]


@pytest.fixture
def client(registry):
    registry.publish("tea", 1, skill(body="Reviewed.", files={"references/a.md": b"Two minutes."}))
    with SkillRegistryClient(SkillRegistryConfig.from_env()) as client:
        yield client


def test_the_search_tool_as_a_plain_callable(client):
    tool = SkillSearchTool(client)
    assert answers(tool, SEARCH) == [{"result": tool("brew tea")}]


def test_the_search_tool_for_adk_shows_errors_to_the_model(client):
    tool = SkillSearchTool(client)
    found, refused = answers(tool.for_adk(), SEARCH, ("search_skills", {"query": "a", "top_k": 0}))
    assert found == {"result": tool("brew tea")}
    assert "from 1 to 100" in refused["error"]


def test_an_agent_searches_loads_and_reads_a_registry_skill(client):
    read = ("load_skill_resource", {"skill_name": "tea", "file_path": "references/a.md"})
    toolset = SkillToolset(registry=adk_skill_registry(client))
    found, loaded, resource = answers(toolset, SEARCH, LOAD, read)
    assert [hit["name"] for hit in found["result"]] == ["tea"]
    assert loaded["instructions"] == "Reviewed."
    assert resource["content"] == "Two minutes."


def test_a_wrong_digest_never_reaches_the_model(client, registry):
    registry.rewrite(lambda body: body["skill"].update(sha256="0" * 64), "/revisions/")
    [loaded] = answers(SkillToolset(registry=adk_skill_registry(client)), LOAD)
    assert "does not match the registry's SHA-256" in loaded["error"]


def test_a_locked_skill_is_served_with_its_patch(client, registry, user):
    user("add", "tea")
    user.write({".skills/tea/SKILL.md": user.installed("tea")["SKILL.md"] + b"Boil milk.\n"})
    user("patch", "tea")
    locked = adk_skill_registry(client, lock=user / "skills.lock")
    [loaded] = answers(SkillToolset(registry=locked), LOAD)
    assert "Boil milk." in loaded["instructions"]


def test_a_lock_holds_the_agent_to_its_pins(client, registry, user, empty_cache):
    user("add", "tea")
    registry.publish("tea", 2, skill(description="Brews tea, unreviewed.", body="Unreviewed."))
    registry.publish("more-tea", 1, skill("more-tea"))
    locked = adk_skill_registry(client, lock=user / "skills.lock")
    other = ("load_skill", {"skill_name": "more-tea"})
    found, loaded, refused = answers(SkillToolset(registry=locked), SEARCH, LOAD, other)
    assert [(hit["name"], hit["description"]) for hit in found["result"]] == [("tea", "Brews tea.")]
    assert loaded["instructions"] == "Reviewed."
    assert "not a registry skill in the lock" in refused["error"]

    shutil.rmtree(user / ".skills")
    empty_cache()
    locked = adk_skill_registry(client, lock=user / "skills.lock")
    assert answers(SkillToolset(registry=locked), LOAD) == [loaded]
    registry.publish("tea", 1, skill(body="Swapped."))
    [swapped] = answers(SkillToolset(registry=locked), LOAD)
    assert "other content than the lock pins" in swapped["error"]


@pytest.mark.parametrize("left", ["target", "cache"])
def test_a_locked_skill_needs_no_registry(client, registry, user, empty_cache, caplog, left):
    user("add", "tea")
    if left == "target":
        empty_cache()
    else:
        shutil.rmtree(user / ".skills")
    registry.faults.append(lambda *_: error_reply(403, "Denied."))
    registry.forget()
    locked = adk_skill_registry(client, lock=user / "skills.lock")
    found, loaded = answers(SkillToolset(registry=locked), SEARCH, LOAD)
    assert [hit["name"] for hit in found["result"]] == ["tea"]
    assert loaded["instructions"] == "Reviewed."
    assert len(registry.paths) == 1 and "searching the lock by words instead" in caplog.text


def test_an_agent_reads_every_file_of_a_git_skill(user, repo):
    files = {"forms.md": b"Form.", "docs/a.md": b"A.", "references/b.md": b"B.", "scripts/c": b"c"}
    repo.commit(under("tea", skill(files=files | {"scripts/tool": b"\xff", "assets": b"file"})))
    user("add", "acme/skills")
    [tea] = skills = load_locked_skills(user.folder).for_adk()
    read = ("load_skill_resource", {"skill_name": "tea", "file_path": "references/forms.md"})
    loaded, resource = answers(SkillToolset(skills=skills), LOAD, read)
    assert (len(loaded["resources"]), resource["content"]) == (6, "Form.")
    assert tea.resources.list_scripts() == ["c"]
    assert tea.resources.references == {
        "assets": "file",
        "b.md": "B.",
        "docs/a.md": "A.",
        "forms.md": "Form.",
        "scripts/tool": b"\xff",
    }


def test_no_file_takes_the_place_of_a_reference(user):
    user.write(skill(files={"A.md": b"top", "references/a.md": b"own", "references/_/x": b"x"}))
    [tea] = load_skill_index(user.folder).for_adk()
    assert tea.resources.references == {"_/x": "x", "a.md": "own", "__/A.md": "top"}


NAMES = {
    "tea": "tea",
    "../../escaped": "escaped",
    "C:\\x": "c-x",
    "Café Au_Lait": "cafe-au-lait",
    "Tea": "tea-",
    "..": "skill-",
    "日本語": "skill-",
    "nul": "nul-",
    "x" * 100: "x" * 55,
}


def test_every_name_passes_adks_check_and_stays_distinct(user):
    for number, name in enumerate(NAMES):
        user.write(under(f"s{number}", skill(f"'{name}'", description=f"'{name}'")))
    skills = load_skill_index(user.folder).for_adk()
    assert len(SkillToolset(skills=skills).skills) == len(NAMES)
    for each in skills:
        Frontmatter.model_validate(each.frontmatter.model_dump())
        expected = NAMES[each.description]
        assert (each.name[:-8] if expected.endswith("-") else each.name) == expected


@pytest.mark.parametrize("is_locked", [False, True])
def test_a_registry_hands_over_no_unsafe_name(client, registry, user, is_locked):
    registry.publish("tea", 2, skill("../../escaped"))
    user("add", "tea", "--name", "My Tea")
    served = adk_skill_registry(client, lock=user / "skills.lock" if is_locked else None)
    [hit] = asyncio.run(served.search_skills(query="brew"))
    loaded = asyncio.run(served.get_skill(name=hit.name))
    assert loaded.name == ("my-tea" if is_locked else "escaped")


def test_front_matter_is_typed_as_by_adks_own_loader(user):
    extra = (
        "license: MIT\nallowed-tools: Read\ndisable-model-invocation: true\nversion: 1.10\n"
        "quoted: 'true'\ncls: [1, {a: no}]\nempty:\n"
        "metadata:\n  adk_inject_state: yes\n  adk_additional_tools: [a]\n  beta: false\n"
    )
    user.write(under("tea", skill(extra=extra)))
    [ours] = load_skill_index(user.folder).for_adk()
    assert ours.model_dump() == load_skill_from_dir(user / "tea").model_dump()
    assert ours.frontmatter.model_extra["disable-model-invocation"] is True


@pytest.mark.parametrize("odd", ["hint: Use when: asked", "date: 2026-13-45", "1: one"])
def test_front_matter_that_adks_loader_refuses_is_still_served(user, odd):
    extra = f"{odd}\nmetadata:\n  adk_inject_state: 'false'\n  <<: {{adk_additional_tools: [a]}}\n"
    user.write(skill(description="x" * 2000, extra=extra))
    [tea] = load_skill_index(user.folder).for_adk()
    key, _, value = odd.partition(": ")
    assert tea.frontmatter.model_extra == {key: value}
    assert tea.frontmatter.metadata["adk_inject_state"] is False
    assert "adk_additional_tools" not in tea.frontmatter.metadata


@needs_shared
def test_real_skills_are_as_adks_own_loader_reads_them():
    for folder in real_skills().values():
        [ours], theirs = load_skill_index(folder).for_adk(), load_skill_from_dir(folder)
        front = {**theirs.frontmatter.model_dump(), "description": theirs.description.strip()}
        assert (ours.frontmatter.model_dump(), ours.instructions) == (front, theirs.instructions)
        assert theirs.resources.references.items() <= ours.resources.references.items()


def test_adks_own_registry_client_reads_the_emulator(client, registry, monkeypatch):
    monkeypatch.setenv("AGENT_REGISTRY_ENDPOINT", f"http://{registry.host}/v1")
    theirs = GCPSkillRegistry(project_id="p", location="global", credentials=Credentials(token="x"))
    assert asyncio.run(theirs.get_skill(name="tea")).instructions == "Reviewed."
    assert [hit.name for hit in asyncio.run(theirs.search_skills(query="brew"))] == ["tea"]


def test_adk_and_the_reference_validator_accept_an_installed_skill(user, registry):
    registry.publish("report-17", 1, read_files(ROOT / "examples/registry/report-writer/2"))
    user("add", "report-17")
    folder = user / ".skills/report-writer"
    assert load_skill_from_dir(folder).resources.list_scripts() == ["export.py"]
    assert validate(folder) == []
