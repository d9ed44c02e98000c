"""Loads registry skills into an index."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

from skillsync.agents.client import SkillRegistryClient
from skillsync.agents.document import SkillDocument
from skillsync.agents.index import BrokenSkill, SkillIndex, as_list
from skillsync.errors import (
    ContentError,
    NotFoundError,
    PolicyError,
    SkillsyncError,
    UsageError,
    raise_together,
)
from skillsync.parallel import as_ready
from skillsync.sources.registry.api import check_search


@dataclass(frozen=True)
class RegistrySkillFilter:
    """Which skills to load. Make one with `by_query` or `by_names`."""

    query: str | None = None
    top_k: int = 10
    names: tuple[str, ...] = ()
    revision: str | None = None

    @classmethod
    def by_query(cls, query: str, top_k: int = 10) -> Self:
        check_search(query, top_k)
        return cls(query=query, top_k=top_k)

    @classmethod
    def by_names(cls, names: Iterable[str], revision: str | None = None) -> Self:
        if not (wanted := tuple(dict.fromkeys(as_list(names)))):
            raise UsageError("no skill names are given")
        return cls(names=wanted, revision=revision)


def load_skill_index_from_registry(
    client: SkillRegistryClient, filter: RegistrySkillFilter
) -> SkillIndex:
    """Fetch the chosen skills concurrently.

    A skill asked for by name must load. One that a search turned up, and that is broken, refused
    or gone, is listed in the index's `broken`: the caller never chose it.
    """
    names = list(filter.names)
    if searched := filter.query is not None:
        names = [hit.name for hit in client.search_skills(filter.query or "", filter.top_k)]

    def load(name: str) -> Iterator[tuple[str, SkillDocument | SkillsyncError]]:
        try:
            yield name, client.fetch_skill(name, filter.revision)
        except SkillsyncError as error:
            yield name, error.about(name)

    results = dict(as_ready(partial(load, name) for name in names))
    skills: dict[str, SkillDocument] = {}
    broken, errors = [], []
    for name in names:
        result = results[name]
        if isinstance(result, SkillDocument):
            if (first := skills.setdefault(result.name, result)) is result:
                continue
            result = UsageError(f"its name, `{first.name}`, is taken by {first.path}").about(name)
        if searched and isinstance(result, ContentError | NotFoundError | PolicyError | UsageError):
            broken.append(BrokenSkill(name, result.message))
        else:
            errors.append(result)
    raise_together(errors)
    return SkillIndex(skills.values(), broken)
