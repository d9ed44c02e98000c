"""Expands a manifest into the skills that it requires. Pure."""

from collections.abc import Mapping
from typing import NamedTuple

from skillsync.formats.entry import Lock
from skillsync.formats.manifest import Manifest
from skillsync.sources.source import Want
from skillsync.workspace.targets import Target


class Requirement(NamedTuple):
    """One skill that a project needs: what to lock, and where it goes."""

    want: Want
    targets: tuple[Target, ...]


def expand(manifest: Manifest, targets: tuple[Target, ...]) -> dict[str, Requirement]:
    return {name: Requirement(want, targets) for name, want in manifest.skills.items()}


def entries_for(target: Target, lock: Lock, requirements: Mapping[str, Requirement]) -> Lock:
    """What a target should hold. An entry that is no longer required stays until unlocked."""
    return {
        name: entry
        for name, entry in lock.items()
        if name not in requirements or target in requirements[name].targets
    }
