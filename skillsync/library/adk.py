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
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.library.adk_skills import adk_names, as_adk_skill, as_adk_skills
from skillsync.library.client import SkillRegistryClient
from skillsync.library.document import locked_document
from skillsync.library.locked import LockedSkills
from skillsync.library.log import LogReporter
from skillsync.library.ranking import Fields, Ranker
from skillsync.library.watched import Watched, lasting_settings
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


class _Pins:
    """A lock's registry skills. A skill's `key` is its name in the lock."""

    def __init__(self, locked: LockedSkills) -> None:
        self.locked = locked
        sources = {key: entry.source for key, entry in locked.entries.items()}
        self.sources = only_registry_sources(sources)
        self.adk_names = adk_names(self.sources)
        self.keys_by_id = {source.id: key for key, source in self.sources.items()}
        # The model may ask by google-adk name, id or key. On a clash, the later of these wins.
        self._keys = {name: key for key, name in self.adk_names.items()}
        self._keys |= self.keys_by_id
        self._keys |= {key: key for key in self.sources}

    def find_key(self, name: str) -> str:
        if name in self.locked.left_out:
            raise self.locked.left_out[name].about(name)
        if name not in self._keys:
            raise NotFoundError(f"`{name}` is not a registry skill in the lock")
        return self._keys[name]

    def description(self, key: str) -> str:
        return self.locked.entries[key].content.description

    def search_by_words(self, query: str) -> list[str]:
        keys = sorted(self.sources)
        ranker = Ranker(Fields(key, self.description(key)) for key in keys)
        return [keys[row] for row in ranker.scores(query)]


class LockedRegistry(CheckedRegistry):
    """Serves a lock's registry skills at their pins. Each call sees the files' current text."""

    def __init__(self, client: SkillRegistryClient, lock: str | os.PathLike[str]) -> None:
        super().__init__(client)
        self._file, self._settings = Path(lock).absolute(), lasting_settings()
        self._is_running = False
        policies = map(Path, self._settings.policy_files)
        files = [self._file, self._file.parent / MANIFEST_FILE, *policies]
        self._pins = Watched(files, self._read_pins)
        self._pins.get()
        self._is_running = True

    def _read_pins(self) -> _Pins:
        # An edit to the manifest that is not locked yet must not stop a running agent.
        return _Pins(LockedSkills(self._file, self._settings, allows_stale=self._is_running))

    def _load(self, name: str) -> Skill:
        pins = self._pins.get()
        key = pins.find_key(name)
        tree = pins.locked.find(key) or self._fetch(pins, key)
        document = locked_document(key, pins.locked.entries[key], tree)
        return as_adk_skill(document, pins.adk_names[key])

    def _fetch(self, pins: _Pins, key: str) -> Tree:
        entry, source = pins.locked.entries[key], pins.sources[key]
        fetched = self._client._api(source.registry).fetch(source.id, entry.pin)
        fetched = fetched.as_pinned(entry.upstream, entry.listing)
        entry.check_upstream(fetched.tree, fetched.version.archive)
        return pins.locked.store.patches.apply(entry, fetched.tree)

    def _search(self, query: str) -> list[tuple[str, str]]:
        pins = self._pins.get()
        try:
            ids = [hit.name for hit in self._client.search_skills(query, 100)]
            keys = [pins.keys_by_id[skill_id] for skill_id in ids if skill_id in pins.keys_by_id]
        except SourceError as error:
            LogReporter().warn(f"searching the lock by words instead: {error.message}")
            keys = pins.search_by_words(query)
        # The reviewed description is shown, not whatever the registry says today.
        return [(key, pins.description(key)) for key in keys]


async def _run_in_thread(work: Callable[[], T]) -> T:
    return await asyncio.wrap_future(in_a_thread(work))
