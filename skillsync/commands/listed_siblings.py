"""The siblings that a skill needs among those that `search` has read, so one `add` brings all."""

from collections.abc import Callable, Iterable
from posixpath import dirname

from skillsync.commands.catalogue import Listed
from skillsync.content.needs import find_needs, linked_sibling
from skillsync.content.paths import SKILL_FILE
from skillsync.store.neighbours import nearest

_MOST_SIBLINGS = 10  # a longer command would hide the other hits; `add` then names them


class ListedSiblings:
    def __init__(self, skills: Iterable[Listed], may_add: Callable[[Listed], bool]) -> None:
        self._may_add = may_add
        self._by_name: dict[str, list[Listed]] = {}
        for skill in skills:
            self._by_name.setdefault(skill.name, []).append(skill)

    def of(self, skill: Listed) -> list[Listed]:
        """With the siblings of its siblings. Only each SKILL.md has been read."""
        found, unread = {skill.name: skill}, [skill]
        while unread:
            needing = unread.pop()
            page = f"---\n---\n{needing.body}".encode(errors="replace")
            for need in find_needs({SKILL_FILE: page}):
                name = linked_sibling(need) or need.name
                if name not in found and (sibling := self._beside(needing, name)):
                    found[name] = sibling
                    unread.append(sibling)
            if len(found) - 1 > _MOST_SIBLINGS:
                return []
        return [found[name] for name in sorted(found) if name != skill.name]

    def _beside(self, skill: Listed, name: str) -> Listed | None:
        """In the same repository and revision, or else in the same folder."""
        source, requested = skill.request
        namesakes = {}
        for other in self._by_name.get(name, ()):
            place = other.request.source
            is_beside = place.origin == source.origin and dirname(place.label) == dirname(
                source.label
            )
            if other.request.requested == requested and (source.is_sibling(place) or is_beside):
                namesakes[place] = other
        sibling = namesakes[nearest(source, namesakes)] if namesakes else None
        return sibling if sibling and self._may_add(sibling) else None
