"""Reads the header of a `SKILL.md` as leniently as agents do, and no more cleverly.

Every scalar stays text, so version `1.10` is not `1.1`. YAML that two parsers could read in
two ways (aliases, merge keys, a repeated key that reaches the agent) is refused: the lock
would show a reviewer one meaning while an agent acts on the other.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias

import yaml

from skillsync.content.limits import KIB, MAX_FRONT_MATTER, check_totals
from skillsync.errors import ContentError

Value: TypeAlias = "str | list[Value] | dict[str, Value]"

_OPENING = re.compile(r"\A[ \t\r\n]*---[ \t]*(?:\r\n|\r|\n)")
_CLOSING = re.compile(r"(?<=[\r\n])---[ \t]*(?:\r\n|\r|\n|\Z)")
_TOP_LEVEL_KEY = re.compile(r"^(?=[^\s#-][^\n:]*:)", re.MULTILINE)
_SPEC_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_SPEC_KEYS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
_SINGLE_KEYS = {"name", "description", "allowed-tools", "allowed_tools", "hooks"}
_MAX_NESTING = 32


class Notice(NamedTuple):
    """Something odd that is no reason to refuse a skill."""

    code: str
    message: str


@dataclass(frozen=True)
class FrontMatter:
    name: str
    description: str
    allowed_tools: tuple[str, ...]
    fields: Mapping[str, Value]
    body: str
    notices: tuple[Notice, ...]

    def lookup(self, key: str) -> Value:
        """A field that authors put either at the top or under `metadata`."""
        metadata = self.fields.get("metadata")
        return self.fields.get(key) or (metadata.get(key, "") if isinstance(metadata, dict) else "")


def is_spec_name(name: str) -> bool:
    return len(name) <= 64 and _SPEC_NAME.fullmatch(name) is not None


def has_front_matter(data: bytes) -> bool:
    """Also when it was saved as UTF-16, so that the file is reported and not passed over."""
    return _OPENING.match(data[:KIB].replace(b"\0", b"").decode("ascii", "ignore")) is not None


def read_front_matter(file: Path) -> FrontMatter:
    return parse_front_matter(read_skill_file(file), file.name)


def read_skill_file(file: Path) -> bytes:
    if not file.is_file():
        raise ContentError(f"{file.name} is not a file", code="missing-skill-md")
    check_totals(1, file.stat().st_size)
    return file.read_bytes()


def parse_front_matter(data: bytes, filename: str = "SKILL.md") -> FrontMatter:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ContentError(
            f"{filename} is not UTF-8 (line {line})", hint="save it as UTF-8", code="not-utf8"
        ) from None
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing:
        raise ContentError(
            f"{filename} does not start with front matter between two `---` lines",
            code="missing-frontmatter",
        )
    pairs, notices = _read_header(text[opening.end() : closing.start()])
    fields = _unambiguous(pairs)
    name, description = (_required(fields, key, filename) for key in ("name", "description"))
    if not data.startswith(b"---"):
        notices.append(
            Notice("late-frontmatter", "a BOM or blank line precedes `---`; some agents mind")
        )
    notices += _spec_departures(name, description, fields)
    body = text[closing.end() :]
    return FrontMatter(name, description, allowed_tools(fields), fields, body, tuple(notices))


def allowed_tools(fields: Mapping[str, Value]) -> tuple[str, ...]:
    return *split_list(fields.get("allowed-tools")), *split_list(fields.get("allowed_tools"))


def declared_names(data: bytes) -> list[str]:
    """Each name that some agent could take from a page, however unsound its front matter is."""
    header = _loose_header(data)
    if "name" not in header and "\\" not in header:  # an escape could spell the key
        return []
    pairs, notices = _read_header(header)
    values = [value for key, value in pairs if key == "name"]
    _unambiguous([(key, value) for key, value in pairs if key == "<<"])
    if notices and not values and re.search(r"\bname[\"']?\s*:", header):
        raise ContentError("the front matter is not valid YAML", code="invalid-yaml")
    # Claude Code ends the front matter at the first `---`, even within a line.
    texts = [value for value in values if isinstance(value, str)]
    return [name.strip() for text in texts for name in (text, text.partition("---")[0]) if name]


def read_page_fields(data: bytes) -> Mapping[str, Value]:
    """The front matter of a page that need not be a sound skill. It may have none."""
    return read_fields(_loose_header(data))


def read_fields(text: str) -> Mapping[str, Value]:
    """The fields of a small YAML file, read as front matter is."""
    return _unambiguous(_read_header(text)[0])


def split_list(value: "Value | None") -> list[str]:
    """A YAML list, or text split at the commas and spaces that are outside brackets."""
    if isinstance(value, str):
        items = list(_split_outside_brackets(value))
    else:
        values = value if isinstance(value, list) else [value] if value else []
        items = [v.strip() if isinstance(v, str) else json.dumps(v) for v in values]
    return [item for item in items if item]


def _split_outside_brackets(text: str) -> Iterator[str]:
    start = depth = 0
    for at, char in enumerate(text):
        if char in "([{":
            depth += 1
        elif char in ")]}":
            depth = max(0, depth - 1)
        elif depth == 0 and (char == "," or char.isspace()):
            yield text[start:at]
            start = at + 1
    yield text[start:]


def _loose_header(data: bytes) -> str:
    text = data.decode("utf-8-sig", "replace")
    opening = _OPENING.match(text)
    if not opening:
        if re.match(r"\s*---(?!-)", text):  # such as `---json`, which some parsers accept
            raise ContentError("the front matter is not YAML", code="missing-frontmatter")
        return ""
    closing = _CLOSING.search(text, opening.end())
    return text[opening.end() : closing.start() if closing else None]


def _read_header(header: str) -> tuple[list[tuple[str, Value]], list[Notice]]:
    if len(header.encode()) > MAX_FRONT_MATTER:
        raise ContentError(
            f"the front matter is larger than {MAX_FRONT_MATTER // KIB} KiB",
            code="frontmatter-too-large",
        )
    return _read_pairs(re.sub(r"\r\n?", "\n", header))


def _read_pairs(header: str) -> tuple[list[tuple[str, Value]], list[Notice]]:
    try:
        return _yaml_pairs(header), []
    except yaml.YAMLError:
        pass
    # Authors write `description: Use when: ...`. A key that YAML rejects is taken as plain text.
    pairs: list[tuple[str, Value]] = []
    for block in _TOP_LEVEL_KEY.split(header):
        try:
            pairs += _yaml_pairs(block)
        except yaml.YAMLError:
            key, colon, rest = block.partition(":")
            if colon:
                pairs.append((key.strip().strip("\"'"), " ".join(rest.split())))
    message = "the front matter is not valid YAML; quote values that hold `: ` or brackets"
    return pairs, [Notice("invalid-yaml", message)]


def _yaml_pairs(text: str) -> list[tuple[str, Value]]:
    """Built from parser events, because a loader would expand aliases and recurse without end."""
    events = iter(yaml.parse(text, Loader=yaml.CBaseLoader))
    anchors: set[str | None] = set()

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
            anchors.add(event.anchor)
            if isinstance(event, yaml.ScalarEvent):
                yield event.value
            elif isinstance(event, yaml.SequenceStartEvent):
                yield list(children(depth + 1))
            else:
                yield dict(pairs(depth + 1))

    def pairs(depth: int) -> list[tuple[str, Value]]:
        items = list(children(depth))
        return list(zip(map(str, items[::2]), items[1::2], strict=True))

    found: list[tuple[str, Value]] = []
    for event in events:
        if isinstance(event, yaml.MappingStartEvent):
            anchors.add(event.anchor)
            found += pairs(1)
        elif isinstance(event, yaml.NodeEvent):
            raise yaml.YAMLError
    return found


def _unambiguous(pairs: list[tuple[str, Value]]) -> dict[str, Value]:
    fields: dict[str, Value] = {}
    for key, value in pairs:
        if key == "<<":
            raise ContentError("the front matter uses a YAML merge key", code="yaml-alias")
        if key in _SINGLE_KEYS and fields.get(key, value) != value:
            raise ContentError(f"the front matter sets `{key}` twice", code="duplicate-key")
        fields[key] = value
    return fields


def _required(fields: Mapping[str, Value], key: str, filename: str) -> str:
    value = fields.get(key, "")
    if not isinstance(value, str):
        raise ContentError(
            f"the {key} in {filename} is a list or mapping, not text",
            hint="put it in quotes",
            code=f"missing-{key}",
        )
    if not value.strip():
        raise ContentError(f"{filename} has no {key} in its front matter", code=f"missing-{key}")
    return value.strip()


def _spec_departures(name: str, description: str, fields: Mapping[str, Value]) -> Iterator[Notice]:
    if not is_spec_name(name):
        yield Notice(
            "name-off-spec", f"the name `{name}` is not 1 to 64 of a-z, 0-9 and single hyphens"
        )
    if len(description) > 1024:
        yield Notice("long-description", "the description is longer than 1,024 characters")
    if len(fields.get("compatibility", "")) > 500:
        yield Notice("long-compatibility", "`compatibility` is longer than 500 characters")
    if not isinstance(fields.get("allowed-tools", ""), str):
        yield Notice("tools-not-text", "`allowed-tools` is a list; the spec wants one string")
    if not isinstance(fields.get("metadata") or {}, dict):
        yield Notice("metadata-off-spec", "`metadata` is not a mapping")
    if unknown := sorted(fields.keys() - _SPEC_KEYS):
        yield Notice("unknown-keys", f"keys outside the Agent Skills spec: {', '.join(unknown)}")
