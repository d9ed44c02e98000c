"""A search tool and a registry adapter for agent frameworks. google-adk is imported lazily."""

import os
from typing import TYPE_CHECKING, Any, cast

from skillsync.library import needing_adk
from skillsync.library.client import SkillRegistryClient

if TYPE_CHECKING:
    from google.adk.skills import SkillRegistry
    from google.adk.tools.base_tool import BaseTool


class SkillSearchTool:
    """Searches the skill registry for skills that suit a task, and returns them best first."""

    name = "search_skills"
    description = "Searches the skill registry for skills that suit a task, best first."
    read_only = True
    concurrency_safe = True

    def __init__(self, client: SkillRegistryClient) -> None:
        self._client = client
        self.__name__ = self.name  # frameworks that take plain functions read this

    def __call__(self, query: str, top_k: int = 10) -> list[dict[str, str]]:
        """Searches the skill registry for skills that suit a task, and returns them best first.

        Args:
            query: What the skill should do, in plain words.
            top_k: The most skills to return, from 1 to 100.
        """
        # Models send null for an omitted argument, and 5.0 for 5.
        limit: object = 10 if top_k is None else top_k
        if isinstance(limit, float) and limit.is_integer():
            limit = int(limit)
        return [hit.to_json() for hit in self._client.search_skills(query, cast(int, limit))]

    @property
    def parameters_schema(self) -> dict[str, Any]:
        """The JSON schema of the arguments."""
        return {
            "type": "object",
            "properties": {
                "query": {"type": "string", "description": "What the skill should do."},
                "top_k": {
                    "type": "integer",
                    "description": "The most skills to return.",
                    "minimum": 1,
                    "maximum": 100,
                    "default": 10,
                },
            },
            "required": ["query"],
        }

    def for_adk(self) -> "BaseTool":
        """Return a google-adk tool, which runs in a thread and shows errors to the model."""
        with needing_adk():
            from skillsync.library.adk import SearchTool

        return SearchTool(self, self.name, self.description, self.parameters_schema)


def adk_skill_registry(
    client: SkillRegistryClient, *, lock: str | os.PathLike[str] | None = None
) -> "SkillRegistry":
    """A google-adk `SkillRegistry` that checks digests.

    With `lock`, the path of a `skills.lock`, it serves only that file's registry skills, at
    their pins, and from a vendored or cached copy if there is one. It follows changes to the lock,
    the manifest and the SKILLSYNC_POLICY file, so a denied or disabled skill goes at once.
    """
    with needing_adk():
        from skillsync.library.adk import CheckedRegistry, LockedRegistry

    return CheckedRegistry(client) if lock is None else LockedRegistry(client, lock)
