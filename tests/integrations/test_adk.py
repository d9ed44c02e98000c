"""The real google-adk, driven by a scripted model."""

import asyncio

import pytest
from google.adk.agents import LlmAgent
from google.adk.integrations.skill_registry import GCPSkillRegistry
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import InMemoryRunner
from google.adk.skills import load_skill_from_dir
from google.adk.tools.skill_toolset import SkillToolset
from google.genai import types
from google.oauth2.credentials import Credentials
from skills_ref import validate

from skillsync import SkillRegistryClient, SkillRegistryConfig, SkillSearchTool, adk_skill_registry
from tests.support.skills import ROOT, read_files, skill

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


def test_a_lock_holds_the_agent_to_its_pins(client, registry, user):
    user("add", "tea")
    registry.publish("tea", 2, skill(description="Brews tea, unreviewed.", body="Unreviewed."))
    registry.publish("more-tea", 1, skill("more-tea"))
    locked = adk_skill_registry(client, lock=user / "skills.lock")
    other = ("load_skill", {"skill_name": "more-tea"})
    found, loaded, refused = answers(SkillToolset(registry=locked), SEARCH, LOAD, other)
    assert [(hit["name"], hit["description"]) for hit in found["result"]] == [("tea", "Brews tea.")]
    assert loaded["instructions"] == "Reviewed."
    assert "not a registry skill in the lock" in refused["error"]
    registry.publish("tea", 1, skill(body="Swapped."))
    [swapped] = answers(SkillToolset(registry=locked), LOAD)
    assert "other content than the lock pins" in swapped["error"]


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
