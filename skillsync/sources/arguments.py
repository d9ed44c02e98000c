"""A SOURCE argument of `add`, and the place that it names."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from skillsync.sources.client import Results
from skillsync.sources.registry.tables import Registries
from skillsync.sources.source import Want
from skillsync.sources.values import Version


@dataclass(frozen=True)
class Argument:
    """The text, with the options and surroundings that give it a meaning."""

    text: str
    revision: str | None  # --revision
    range: str | None  # --range
    names_skills: bool  # --skill
    takes_all: bool  # --all
    follows: bool  # --follow or --plugin
    cwd: Path
    root: Path
    registries: Registries
    list_versions: Callable[[Mapping[str, Want]], Results[list[Version]]]
    others: Sequence[str] = ()  # all the SOURCE arguments


@dataclass(frozen=True)
class Place:
    """A skill, or somewhere to look for skills."""

    want: Want
    label: str  # for messages
    names_revision: bool = False  # the user chose `requested`; it is no mere default
    prefers_itself: bool = True  # if it is a skill, that is meant rather than those below it
    pattern: str = ""  # of the skills to follow, where the argument gives one
    skills: tuple[str, ...] = ()  # those that the argument names, as `--skill` would
    bare_ref: str = ""  # a ref that is written as `npx skills` writes a skill
    declared_as: str = ""  # if the argument is the name of a declared skill
    remarks: tuple[str, ...] = ()  # on how it was read
    advice: str = ""  # what else it may have meant, should nothing be found there
    otherwise: "tuple[Place, ...]" = ()  # if this does not answer, it means the first that does
