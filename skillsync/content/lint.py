"""Lints: things that are unusual about a skill, but no reason to refuse it.

A lint only states a fact. The Agent Skills spec forbids some, and each agent trips over others.
"""

from enum import Enum
from typing import NamedTuple


class LintKind(Enum):
    """The value of each kind is its message."""

    NO_NAME = "the front matter has no `name`, so the folder's is used"
    NAME_OFF_SPEC = "the name is not 1 to 64 lower-case letters, digits and single hyphens"
    NAME_NOT_PLAIN = "the name is not an ASCII letter or digit, then those, spaces and `-_.:`"
    LONG_NAME = "the name is longer than 64 characters"
    NAME_DIFFERS_FROM_FOLDER = "the name in the front matter is not the folder's"
    LONG_DESCRIPTION = "the description is longer than 1,024 characters"
    CUT_DESCRIPTION = "the description ends at ` #`, which starts a YAML comment unless quoted"
    NOT_TEXT = "YAML reads the name or description as a number or boolean unless it is quoted"
    BAD_COMPATIBILITY = "`compatibility` is not text of at most 500 characters"
    HINT_NOT_TEXT = "`argument-hint` is a list unless it is quoted"
    EMPTY_TOOLS = "`allowed-tools` is empty"
    UNKNOWN_KEYS = "there are keys outside the Agent Skills spec"
    BOM = "the file starts with a BOM"
    BLANK_LINE = "a blank line precedes the first `---`"
    DASHES = "the front matter holds `---`"
    UNQUOTED_COLON = "the front matter is not valid YAML: quote a value that holds `: `"
    UNQUOTED_START = (
        "the front matter is not valid YAML: quote a value that starts with punctuation"
    )
    INVALID_YAML = "the front matter is not valid YAML: check the quotes and tabs of a value"
    BEYOND_REPAIR = "the front matter is too far from valid YAML to be repaired"
    REPEATED_KEY = "the front matter repeats a key"
    FANCY_YAML = "the front matter has YAML's brackets, tags or anchors, which skills-ref refuses"
    SKILL_FILE_CASE = "SKILL.md is spelt in another case"
    LOOSE_FILE = "the spec wants a folder that holds a SKILL.md"
    NESTED_SKILL = "there is another SKILL.md inside"
    FILES_DROPPED = "left out"
    PRIVATE_FILES = "private files stay behind"
    LFS_POINTER = "Git LFS pointers stand in for the real files"


class Lint(NamedTuple):
    kind: LintKind
    subject: str = ""  # text from the skill, such as a key or a path

    @property
    def message(self) -> str:
        if not self.subject:
            return self.kind.value
        separator = " " if self.kind is LintKind.FILES_DROPPED else ": "
        return self.kind.value + separator + self.subject


# The lints that skills-ref, the spec's reference validator, treats as errors.
OFF_SPEC = frozenset(
    {
        LintKind.NO_NAME,
        LintKind.NAME_OFF_SPEC,
        LintKind.NAME_DIFFERS_FROM_FOLDER,
        LintKind.LONG_DESCRIPTION,
        LintKind.BAD_COMPATIBILITY,
        LintKind.UNKNOWN_KEYS,
        LintKind.BOM,
        LintKind.BLANK_LINE,
        LintKind.UNQUOTED_COLON,
        LintKind.UNQUOTED_START,
        LintKind.INVALID_YAML,
        LintKind.BEYOND_REPAIR,
        LintKind.REPEATED_KEY,
        LintKind.FANCY_YAML,
        LintKind.SKILL_FILE_CASE,
        LintKind.LOOSE_FILE,
    }
)
