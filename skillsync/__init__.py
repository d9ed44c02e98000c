"""A vendoring manager for agent skills, and a library that lets agents find and load them.

`__all__` is the whole public API. Names load on first use, so the command line starts fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

__all__ = [
    "BrokenSkill",
    "ContentError",
    "NotFoundError",
    "PolicyError",
    "RegistrySkillFilter",
    "SkillDocument",
    "SkillIndex",
    "SkillInfo",
    "SkillMatch",
    "SkillRegistryClient",
    "SkillRegistryConfig",
    "SkillRevision",
    "SkillSearchTool",
    "SkillsyncError",
    "SourceError",
    "UsageError",
    "adk_skill_registry",
    "load_locked_skills",
    "load_skill_index",
    "load_skill_index_from_registry",
    "merge_skill_indexes",
]

if TYPE_CHECKING:
    from skillsync.errors import (
        ContentError,
        NotFoundError,
        PolicyError,
        SkillsyncError,
        SourceError,
        UsageError,
    )
    from skillsync.library.client import (
        RegistrySkillFilter,
        SkillRegistryClient,
        SkillRegistryConfig,
        load_skill_index_from_registry,
    )
    from skillsync.library.document import BrokenSkill, SkillDocument
    from skillsync.library.folders import load_skill_index
    from skillsync.library.index import SkillIndex, SkillMatch, merge_skill_indexes
    from skillsync.library.locked import load_locked_skills
    from skillsync.library.tools import SkillSearchTool, adk_skill_registry
    from skillsync.sources.registry.replies import SkillInfo, SkillRevision
else:
    # Searched in order. The cheapest to import come first, so a lookup loads little that it
    # does not need.
    _MODULES = (
        "errors",
        "library.document",
        "library.index",
        "library.folders",
        "library.locked",
        "sources.registry.replies",
        "library.client",
        "library.tools",
    )

    def __getattr__(name):
        if name in __all__:
            for module_name in _MODULES:
                module = import_module(f"skillsync.{module_name}")
                if hasattr(module, name):
                    return getattr(module, name)
        raise AttributeError(f"module 'skillsync' has no attribute {name!r}")

    def __dir__():
        return [*__all__, "__version__"]
