"""Implements google-adk's tool and registry interfaces. Needs the `adk` extra."""

import asyncio
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from google.adk.skills import Frontmatter, Skill, SkillRegistry
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext
from google.genai import types

from skillsync.content.paths import is_folder_name
from skillsync.content.tree import Tree
from skillsync.errors import NotFoundError, SkillsyncError, SourceError
from skillsync.library import LogReporter
from skillsync.library.adk_skills import adk_names, as_adk_skill, as_adk_skills
from skillsync.library.client import SkillRegistryClient
from skillsync.library.document import locked_document
from skillsync.library.index import Fields, Ranker
from skillsync.library.locked import LockedSkills
from skillsync.parallel import in_a_thread
from skillsync.sources.registry.spec import RegistrySource, only_registry_sources

T = TypeVar("T")

_MAX_HITS = 10


class SearchTool(BaseTool):
    def __init__(
        self,
        search: Callable[[str, int], object],
        name: str,
        description: str,
        schema: dict[str, Any],
    ) -> None:
        super().__init__(name=name, description=description)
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
            return await _run_in_thread(lambda: self._search(query, top_k))
        except SkillsyncError as error:
            return {"error": str(error)}


class CheckedRegistry(SkillRegistry):
    """Serves any skill of the client's registry, checked against its digest."""

    def __init__(self, client: SkillRegistryClient) -> None:
        self._client = client

    async def get_skill(self, *, name: str) -> Skill:
        return await _run_in_thread(lambda: self._load(name))

    async def search_skills(self, *, query: str) -> list[Frontmatter]:
        hits = await _run_in_thread(lambda: self._search(query))
        # Not validated: registry ids need not follow the rules for front-matter names.
        return [
            Frontmatter.model_construct(name=name, description=description)
            for name, description in hits[:_MAX_HITS]
        ]

    def _load(self, name: str) -> Skill:
        # The model chooses the name, so only an id is accepted, not another project's resource.
        skill_id = RegistrySource(self._client._default_registry, name).id
        [skill] = as_adk_skills([self._client.fetch_skill(skill_id)])
        return skill

    def _search(self, query: str) -> list[tuple[str, str]]:
        hits = self._client.search_skills(query, _MAX_HITS)
        return [(hit.name, hit.description) for hit in hits if is_folder_name(hit.name)]


class LockedRegistry(CheckedRegistry):
    """Serves a lock's registry skills at their pins. A skill's `key` is its name in the lock."""

    def __init__(self, client: SkillRegistryClient, lock: str | os.PathLike[str]) -> None:
        super().__init__(client)
        self._locked = LockedSkills(Path(lock))
        self._entries = self._locked.entries
        sources = {key: entry.source for key, entry in self._entries.items()}
        self._sources = only_registry_sources(sources)
        self._adk_names = adk_names(self._sources)
        self._keys_by_id = {source.id: key for key, source in self._sources.items()}
        # The model may ask by google-adk name, id or key. On a clash, the later of these wins.
        self._keys = {
            **{name: key for key, name in self._adk_names.items()},
            **self._keys_by_id,
            **{key: key for key in self._sources},
        }

    def _load(self, name: str) -> Skill:
        key = self._keys.get(name)
        if key is None:
            raise NotFoundError(f"`{name}` is not a registry skill in the lock")
        tree = self._locked.find(key) or self._fetch(key)
        return as_adk_skill(locked_document(key, self._entries[key], tree), self._adk_names[key])

    def _fetch(self, key: str) -> Tree:
        entry, source = self._entries[key], self._sources[key]
        fetched = self._client._api(source.registry).fetch(source.id, entry.pin)
        fetched = fetched.as_pinned(entry.upstream, entry.listing)
        entry.check_upstream(fetched.tree, fetched.version.archive)
        return self._locked.store.patches.apply(entry, fetched.tree)

    def _search(self, query: str) -> list[tuple[str, str]]:
        try:
            ids = [hit.name for hit in self._client.search_skills(query, 100)]
            keys = [self._keys_by_id[skill_id] for skill_id in ids if skill_id in self._keys_by_id]
        except SourceError as error:
            LogReporter().warn(f"searching the lock by words instead: {error.message}")
            keys = self._search_by_words(query)
        # The reviewed description is shown, not whatever the registry says today.
        return [(key, self._entries[key].content.description) for key in keys]

    def _search_by_words(self, query: str) -> list[str]:
        keys = sorted(self._sources)
        ranker = Ranker(Fields(key, self._entries[key].content.description, "") for key in keys)
        scores = ranker.scores(query)
        return [keys[row] for row in sorted(scores, key=lambda row: (-scores[row], row))]


async def _run_in_thread(work: Callable[[], T]) -> T:
    return await asyncio.wrap_future(in_a_thread(work))
