"""The YAML between the `---` lines, read as leniently as agents do, and no more cleverly.

Every scalar stays text, so version `1.10` is not `1.1`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import yaml

from skillsync.content.limits import KIB, MAX_FRONT_MATTER
from skillsync.content.notices import Notice, Oddity
from skillsync.errors import ContentError

Value: TypeAlias = "str | list[Value] | dict[str, Value]"
Pairs: TypeAlias = list[tuple[str, Value]]

_TOP_LEVEL_KEY = re.compile(r"^(?=[^\s#-][^\n:]*:)", re.MULTILINE)
_MAX_NESTING = 32


class Header(NamedTuple):
    text: str
    pairs: Pairs
    notices: list[Notice]
    unmended: Pairs | None = None  # if it is not valid YAML: with each bad value as one text

    def unquoted(self, key: str) -> str:
        """A top-level value as it is written, with its comment, if it is in YAML's plain style."""
        found = re.search(rf"(?m)^{key}:(.*(?:\n[ \t].*)*)", self.text)
        value = found[1].strip() if found else ""
        return "" if value.startswith(('"', "'", "|", ">")) else value


def read_header(text: str) -> Header:
    if len(text.encode()) > MAX_FRONT_MATTER:
        raise ContentError(
            f"the front matter is larger than {MAX_FRONT_MATTER // KIB} KiB",
            code="frontmatter-too-large",
        )
    text = re.sub(r"\r\n?", "\n", text)
    try:
        return Header(text, *_parse(text))
    except yaml.YAMLError:
        return _read_key_by_key(text)


def _read_key_by_key(text: str) -> Header:
    """Authors write `description: Use when: ...`, and indent with tabs."""
    pairs: Pairs = []
    unmended: Pairs = []
    notices: list[Notice] = []
    faults: list[Notice] = []
    for block in _TOP_LEVEL_KEY.split(text):
        try:
            sound, found = _parse(block)
        except yaml.YAMLError:
            written, colon, rest = block.partition(":")
            if colon:
                key = written.strip().strip("\"'")
                pairs.append((key, _mended(rest)))
                unmended.append((key, " ".join(rest.split())))
                faults.append(Notice(_fault_in(rest), key))
        else:
            pairs += sound
            unmended += sound
            notices += found
    notices += _repeated_keys(pairs)
    return Header(text, pairs, [*(faults or [Notice(Oddity.INVALID_YAML)]), *notices], unmended)


def _mended(written: str) -> Value:
    """What the author meant by a value that YAML rejects."""
    with_spaces = re.sub(r"(?m)(?<=\n)[ \t]+", lambda indent: indent[0].expandtabs(2), written)
    try:
        [(_, value)], _ = _parse(f"key:{with_spaces}")
        return value
    except (yaml.YAMLError, ValueError, ContentError):
        pass
    first, *lines = (line.strip() for line in written.split("\n"))
    items = [line for line in lines if line and not line.startswith("#")]
    if items and not first and all(item.startswith(("- ", "-\t")) for item in items):
        return [item[2:].strip() for item in items]
    return " ".join(written.split())


def _fault_in(written: str) -> Oddity:
    """Agents mend some faults and not others."""
    value = written.strip()
    if "\n\t" in written or value.startswith(('"', "'", "*", "- ")):
        return Oddity.INVALID_YAML
    if value.startswith(("[", "{", "`", "@")):
        return Oddity.UNQUOTED_START
    return Oddity.UNQUOTED_COLON if re.search(r":(\s|$)", value) else Oddity.INVALID_YAML


def _repeated_keys(pairs: Pairs) -> Iterator[Notice]:
    seen = set()
    for key, _ in pairs:
        if key in seen:
            yield Notice(Oddity.REPEATED_KEY, key)
        seen.add(key)


def _parse(text: str) -> tuple[Pairs, list[Notice]]:
    """Built from parser events, because a loader would expand aliases and recurse without end."""
    events = iter(yaml.parse(text, Loader=yaml.CBaseLoader))
    anchors: set[str | None] = set()
    notices: list[Notice] = []

    def enter(event: yaml.NodeEvent) -> None:
        anchors.add(event.anchor)
        if event.anchor or getattr(event, "tag", None) or getattr(event, "flow_style", False):
            notices.append(Notice(Oddity.FANCY_YAML))

    def children(depth: int) -> Iterator[Value]:
        if depth > _MAX_NESTING:
            raise ContentError("the front matter is nested too deeply", code="yaml-too-deep")
        for event in events:
            if isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    raise yaml.YAMLError  # only text that starts with `*`
                raise ContentError("the front matter uses a YAML alias", code="yaml-alias")
            if not isinstance(event, yaml.NodeEvent):
                return
            enter(event)
            if isinstance(event, yaml.ScalarEvent):
                yield event.value
            elif isinstance(event, yaml.SequenceStartEvent):
                yield list(children(depth + 1))
            else:
                yield dict(pairs(depth + 1))

    def pairs(depth: int) -> Pairs:
        items = list(children(depth))
        found = list(zip(map(str, items[::2]), items[1::2], strict=True))
        notices.extend(_repeated_keys(found))
        return found

    found: Pairs = []
    for event in events:
        if isinstance(event, yaml.MappingStartEvent):
            enter(event)
            found += pairs(1)
        elif isinstance(event, yaml.NodeEvent):
            raise yaml.YAMLError
    return found, notices
