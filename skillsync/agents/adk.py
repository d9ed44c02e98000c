"""skillsync behind google-adk's interfaces. Needs the `adk` extra."""

import asyncio
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from google.adk.skills import Frontmatter, Resources, Script, Skill, SkillRegistry
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext
from google.genai import types

from skillsync.agents.client import SkillRegistryClient
from skillsync.agents.document import SkillDocument, registry_document
from skillsync.errors import NotFoundError, SkillsyncError, UsageError
from skillsync.formats.lockfile import MAX_LOCK, parse_lock
from skillsync.formats.toml_text import read_text
from skillsync.sources.registry.spec import RegistrySource, only_registry_sources
from skillsync.store.patches import Patches
from skillsync.workspace.workspace import Workspace

_HITS = 10


class SearchTool(BaseTool):
    def __init__(
        self, search: Callable[[str, int], object], name: str, about: str, schema: dict[str, Any]
    ) -> None:
        super().__init__(name=name, description=about)
        self._search = search
        self._schema = schema

    def _get_declaration(self) -> types.FunctionDeclaration:
        return types.FunctionDeclaration(
            name=self.name,
            description=self.description,
            parameters_json_schema=self._schema,
        )

    async def run_async(self, *, args: dict[str, Any], tool_context: ToolContext) -> Any:
        query, top_k = args.get("query", ""), args.get("top_k", 10)
        try:
            return await asyncio.to_thread(self._search, query, top_k)
        except SkillsyncError as error:
            return {"error": str(error)}


class CheckedRegistry(SkillRegistry):
    def __init__(self, client: SkillRegistryClient) -> None:
        self._client = client

    async def get_skill(self, *, name: str) -> Skill:
        return await asyncio.to_thread(lambda: _as_adk_skill(self._load(name)))

    async def search_skills(self, *, query: str) -> list[Frontmatter]:
        hits = await asyncio.to_thread(self._search, query)
        # Not validated: registry ids need not follow the rules for front-matter names.
        return [Frontmatter.model_construct(name=n, description=text) for n, text in hits[:_HITS]]

    def _load(self, name: str) -> SkillDocument:
        # The model chooses the name, so it may not be a resource name in another project.
        return self._client.fetch_skill(RegistrySource(self._client._home, name).id)

    def _search(self, query: str) -> list[tuple[str, str]]:
        return [(hit.name, hit.description) for hit in self._client.search_skills(query, _HITS)]


class LockedRegistry(CheckedRegistry):
    def __init__(self, client: SkillRegistryClient, lock: str | os.PathLike[str]) -> None:
        super().__init__(client)
        try:
            text = read_text(Path(lock), MAX_LOCK)
        except OSError as error:
            raise UsageError(f"cannot read {error.filename}: {error.strerror}") from None
        if text is None:
            raise UsageError(f"there is no lock at {os.fspath(lock)}")
        self._entries = parse_lock(text, Path(lock).name).skills
        self._patches = Patches(Workspace(Path(lock).parent.resolve()))
        sources = {name: entry.source for name, entry in self._entries.items()}
        self._sources = only_registry_sources(sources)
        self._names_by_id = {source.id: name for name, source in self._sources.items()}

    def _load(self, name: str) -> SkillDocument:
        key = name if name in self._sources else self._names_by_id.get(name)
        if key is None:
            raise NotFoundError(f"`{name}` is not a registry skill in the lock")
        entry, source = self._entries[key], self._sources[key]
        fetched = self._client._registries.api(source.registry).fetch(source.id, entry.pin)
        fetched = fetched.as_locked(entry.upstream, entry.listing)
        entry.check_upstream(fetched.tree, fetched.version.archive)
        patched = replace(fetched, tree=self._patches.apply(entry, fetched.tree))
        return registry_document(source.resource, patched)

    def _search(self, query: str) -> list[tuple[str, str]]:
        # The reviewed description is shown, not whatever the registry says today.
        names = (self._names_by_id.get(hit.name) for hit in self._client.search_skills(query, 100))
        return [(name, self._entries[name].description) for name in names if name]


def _as_adk_skill(skill: SkillDocument) -> Skill:
    def folder(name: str) -> dict[str, str | bytes]:
        paths = (path for path in skill.files() if path.startswith(f"{name}/"))
        return {path.partition("/")[2]: _text_if_utf8(skill.read_file(path)) for path in paths}

    fields = skill.front_matter
    front = Frontmatter.model_construct(
        name=skill.name,
        description=skill.description,
        allowed_tools=" ".join(skill.allowed_tools) or None,
        metadata=_metadata(fields.get("metadata")),
        **{k: fields[k] for k in ("license", "compatibility") if isinstance(fields.get(k), str)},
    )
    scripts = {name: Script(src=x) for name, x in folder("scripts").items() if isinstance(x, str)}
    resources = Resources(references=folder("references"), assets=folder("assets"), scripts=scripts)
    return Skill(frontmatter=front, instructions=skill.body.strip(), resources=resources)


def _metadata(value: object) -> dict[str, Any]:
    """Our parser keeps scalars as text; google-adk needs these two keys typed."""
    metadata = dict(value) if isinstance(value, Mapping) else {}
    if "adk_inject_state" in metadata:
        metadata["adk_inject_state"] = str(metadata["adk_inject_state"]).lower() == "true"
    if not isinstance(metadata.get("adk_additional_tools", []), list):
        del metadata["adk_additional_tools"]
    return metadata


def _text_if_utf8(data: bytes) -> str | bytes:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data
