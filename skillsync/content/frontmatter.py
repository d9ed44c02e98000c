"""Reads the front matter of a `SKILL.md`: the YAML between its `---` lines.

It is read as leniently as agents read it, and no more so. Every scalar stays text, so version
`1.10` is not `1.1`.

YAML that two parsers could read in two ways (aliases, merge keys, a repeated key that reaches the
agent) is refused: the lock would show a reviewer one meaning while an agent acts on the other.
"""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias

import yaml

from skillsync.content.lint import Lint, LintKind
from skillsync.errors import ContentError, short_list
from skillsync.limits import KIB, MAX_FRONT_MATTER, check_totals

Value: TypeAlias = "str | list[Value] | dict[str, Value]"
Pairs: TypeAlias = list[tuple[str, Value]]

_TOP_LEVEL_KEY = re.compile(r"^(?=[^\s#-][^\n:]*:)", re.MULTILINE)
_MAX_NESTING = 32

_OPENING = re.compile(r"\A[ \t\r\n]*---[ \t]*(?:\r\n|\r|\n)")
_CLOSING = re.compile(r"(?<=[\r\n])---[ \t]*(?:\r\n|\r|\n|\Z)")
_SPEC_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][\w.: -]*", re.ASCII)
_TYPED_VALUE = re.compile(r"[-+]?\d+(\.\d*)?|true|false|True|False")
_SPEC_KEYS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
_UNIQUE_KEYS = {"name", "description", "allowed-tools", "allowed_tools", "hooks"}


class _Header(NamedTuple):
    """The parsed YAML of the front matter, with any repeated keys still in it."""

    text: str
    pairs: Pairs
    lints: list[Lint]
    unrepaired: Pairs | None = None  # only for invalid YAML: each bad value as plain text

    def unquoted(self, key: str) -> str:
        """Return a top-level value as written, with any comment, or "" if quoted or a block."""
        found = re.search(rf"(?m)^{key}:(.*(?:\n[ \t].*)*)", self.text)
        value = found[1].strip() if found else ""
        return "" if value.startswith(('"', "'", "|", ">")) else value


@dataclass(frozen=True)
class FrontMatter:
    name: str  # empty if it has none
    description: str
    allowed_tools: tuple[str, ...]
    fields: Mapping[str, Value]
    body: str
    lints: tuple[Lint, ...]
    # The fields without repairs to invalid YAML, as the first release read and locked them.
    unrepaired: Mapping[str, Value]

    def matches_legacy_reading(self, description: str, tools: tuple[str, ...]) -> bool:
        """Whether an old lock could have recorded this description and these tools for it."""
        fields = self.unrepaired
        return (description, tools) == (str(fields["description"]).strip(), allowed_tools(fields))

    def lookup(self, key: str) -> Value:
        """Return a field that authors put either at the top level or under `metadata`."""
        metadata = self.fields.get("metadata")
        return self.fields.get(key) or (metadata.get(key, "") if isinstance(metadata, dict) else "")


def is_spec_name(name: str) -> bool:
    """Whether the Agent Skills spec allows a name, and it is ASCII."""
    return len(name) <= 64 and _SPEC_NAME.fullmatch(name) is not None


def has_front_matter(data: bytes) -> bool:
    """Whether a file starts with `---`. UTF-16 counts, so that it is reported and not skipped."""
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
    header = _read_header(text[opening.end() : closing.start()])
    fields = _to_fields(header.pairs)
    unrepaired = fields if header.unrepaired is None else dict(header.unrepaired)
    name = _text_field(fields, unrepaired, "name", filename)
    description = _text_field(fields, unrepaired, "description", filename)
    if not description:
        message = f"{filename} has no description in its front matter"
        is_a_comment = header.unquoted("description").startswith("#")
        hint = "put it in quotes: `#` starts a YAML comment" if is_a_comment else ""
        raise ContentError(message, hint=hint, code="missing-description")

    lints = [*header.lints, *_lint_name(name), *_lint_fields(header, fields)]
    if data.startswith(b"\xef\xbb\xbf"):
        lints.append(Lint(LintKind.BOM))
    if not text.startswith("---"):
        lints.append(Lint(LintKind.BLANK_LINE))
    if len(description) > 1024:
        lints.append(Lint(LintKind.LONG_DESCRIPTION))
    body, tools = text[closing.end() :], allowed_tools(fields)
    unique_lints = tuple(dict.fromkeys(lints))
    return FrontMatter(name, description, tools, fields, body, unique_lints, unrepaired)


def allowed_tools(fields: Mapping[str, Value]) -> tuple[str, ...]:
    return *split_list(fields.get("allowed-tools")), *split_list(fields.get("allowed_tools"))


def declared_names(data: bytes) -> list[str]:
    """Return every name that some agent could read from a file, even if its YAML is invalid."""
    header = _header_text(data)
    if "name" not in header and "\\" not in header:  # an escape could spell the key
        return []
    _, pairs, _, unrepaired = _read_header(header)
    values = [value for key, value in (*pairs, *(unrepaired or ())) if key == "name"]
    _to_fields([(key, value) for key, value in pairs if key == "<<"])  # raises on a merge key
    if unrepaired is not None and not values and re.search(r"\bname[\"']?\s*:", header):
        raise ContentError("the front matter is not valid YAML", code="invalid-yaml")
    names = []
    for value in values:
        if not isinstance(value, str):
            continue
        # Claude Code ends the front matter at the first `---`, even within a line.
        for name in (value, value.partition("---")[0]):
            if name:
                names.append(name.strip())
    return names


def read_page_fields(data: bytes) -> Mapping[str, Value]:
    """Return the front matter fields of any Markdown file, which need not be a valid skill."""
    return read_fields(_header_text(data))


def read_fields(text: str) -> Mapping[str, Value]:
    """Return the fields of a small YAML file, read by the same rules as front matter."""
    return _to_fields(_read_header(text).pairs)


def split_list(value: "Value | None") -> list[str]:
    """Return the items of a YAML list, or of text split at commas and spaces outside brackets."""
    if not value:
        return []
    if isinstance(value, str):
        items = list(_split_outside_brackets(value))
    elif isinstance(value, list):
        items = [item.strip() if isinstance(item, str) else json.dumps(item) for item in value]
    else:
        items = [json.dumps(value)]
    return [item for item in items if item]


def _read_header(text: str) -> _Header:
    if len(text.encode()) > MAX_FRONT_MATTER:
        raise ContentError(
            f"the front matter is larger than {MAX_FRONT_MATTER // KIB} KiB",
            code="frontmatter-too-large",
        )
    text = re.sub(r"\r\n?", "\n", text)
    try:
        return _Header(text, *_parse(text))
    except yaml.YAMLError:
        return _read_key_by_key(text)


def _read_key_by_key(text: str) -> _Header:
    """Read invalid YAML one top-level key at a time, and repair the values that do not parse.

    Authors often write `description: Use when: ...`, or indent with tabs.
    """
    pairs: Pairs = []
    unrepaired: Pairs = []
    lints: list[Lint] = []
    errors: list[Lint] = []
    for block in _TOP_LEVEL_KEY.split(text):
        try:
            parsed, found = _parse(block)
        except yaml.YAMLError:
            written, colon, rest = block.partition(":")
            if colon:
                key = written.strip().strip("\"'")
                pairs.append((key, _repair_value(rest)))
                unrepaired.append((key, " ".join(rest.split())))
                errors.append(Lint(_classify_yaml_error(rest), key))
        else:
            pairs += parsed
            unrepaired += parsed
            lints += found
    lints += _repeated_keys(pairs)
    return _Header(text, pairs, [*(errors or [Lint(LintKind.INVALID_YAML)]), *lints], unrepaired)


def _repair_value(written: str) -> Value:
    """Guess what the author meant by a value that YAML rejects."""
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


def _classify_yaml_error(written: str) -> LintKind:
    """Say how a value is invalid, because agents tolerate some mistakes and not others."""
    value = written.strip()
    if "\n\t" in written or value.startswith(('"', "'", "*", "- ")):
        return LintKind.INVALID_YAML
    if value.startswith(("[", "{", "`", "@")):
        return LintKind.UNQUOTED_START
    return LintKind.UNQUOTED_COLON if re.search(r":(\s|$)", value) else LintKind.INVALID_YAML


def _repeated_keys(pairs: Pairs) -> Iterator[Lint]:
    seen = set()
    for key, _ in pairs:
        if key in seen:
            yield Lint(LintKind.REPEATED_KEY, key)
        seen.add(key)


def _parse(text: str) -> tuple[Pairs, list[Lint]]:
    """Parse YAML from events, because a loader would expand aliases and recurse without limit."""
    events = iter(yaml.parse(text, Loader=yaml.CBaseLoader))
    anchors: set[str | None] = set()
    lints: list[Lint] = []

    def enter(event: yaml.NodeEvent) -> None:
        anchors.add(event.anchor)
        if event.anchor or getattr(event, "tag", None) or getattr(event, "flow_style", False):
            lints.append(Lint(LintKind.FANCY_YAML))

    def children(depth: int) -> Iterator[Value]:
        if depth > _MAX_NESTING:
            raise ContentError("the front matter is nested too deeply", code="yaml-too-deep")
        for event in events:
            if isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    raise yaml.YAMLError  # not an alias, just text that starts with `*`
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
        lints.extend(_repeated_keys(found))
        return found

    found: Pairs = []
    for event in events:
        if isinstance(event, yaml.MappingStartEvent):
            enter(event)
            found += pairs(1)
        elif isinstance(event, yaml.NodeEvent):
            raise yaml.YAMLError
    return found, lints


def _split_outside_brackets(text: str) -> Iterator[str]:
    start = depth = 0
    for position, char in enumerate(text):
        if char in "([{":
            depth += 1
        elif char in ")]}":
            depth = max(0, depth - 1)
        elif depth == 0 and (char == "," or char.isspace()):
            yield text[start:position]
            start = position + 1
    yield text[start:]


def _header_text(data: bytes) -> str:
    """Return the front matter's text, or "" if there is none. The closing `---` is optional."""
    text = data.decode("utf-8-sig", "replace")
    opening = _OPENING.match(text)
    if not opening:
        if re.match(r"\s*---(?!-)", text):  # such as `---json`, which some parsers accept
            raise ContentError("the front matter is not YAML", code="missing-frontmatter")
        return ""
    closing = _CLOSING.search(text, opening.end())
    return text[opening.end() : closing.start() if closing else None]


def _to_fields(pairs: Pairs) -> dict[str, Value]:
    """Make a dictionary of the pairs, refusing those that parsers could read in different ways."""
    fields: dict[str, Value] = {}
    for key, value in pairs:
        if key == "<<":
            raise ContentError("the front matter uses a YAML merge key", code="yaml-alias")
        if key in _UNIQUE_KEYS and fields.get(key, value) != value:
            raise ContentError(f"the front matter sets `{key}` twice", code="duplicate-key")
        fields[key] = value
    return fields


def _text_field(
    fields: Mapping[str, Value], unrepaired: Mapping[str, Value], key: str, filename: str
) -> str:
    for value in (fields.get(key, ""), unrepaired.get(key, "")):
        if isinstance(value, str):
            return value.strip()
    raise ContentError(
        f"the {key} in {filename} is a list or mapping, not text",
        hint="put it in quotes",
        code=f"missing-{key}",
    )


def _lint_name(name: str) -> Iterator[Lint]:
    if not name:
        yield Lint(LintKind.NO_NAME)
        return
    is_long = len(name) > 64
    words = [] if is_long else unicodedata.normalize("NFKC", name).split("-")
    if is_long:
        yield Lint(LintKind.LONG_NAME)
    if is_long or not all(word.isalnum() and word == word.lower() for word in words):
        yield Lint(LintKind.NAME_OFF_SPEC, name)
    if not _PLAIN_NAME.fullmatch(name):
        yield Lint(LintKind.NAME_NOT_PLAIN, name)


def _lint_fields(header: _Header, fields: Mapping[str, Value]) -> Iterator[Lint]:
    written = header.unquoted("description")
    if re.search(r"[ \t]#", written) and not re.search(r"\s#", str(fields["description"])):
        yield Lint(LintKind.CUT_DESCRIPTION)
    if any(map(_TYPED_VALUE.fullmatch, (written, header.unquoted("name")))):
        yield Lint(LintKind.NOT_TEXT)
    if "---" in str(fields["description"]):
        yield Lint(LintKind.DASHES)
    compatibility = fields.get("compatibility", "")
    if not isinstance(compatibility, str) or len(compatibility) > 500:
        yield Lint(LintKind.BAD_COMPATIBILITY)
    if not isinstance(fields.get("argument-hint", ""), str):
        yield Lint(LintKind.HINT_NOT_TEXT)
    if fields.get("allowed-tools") == "" and re.search(r"(?m)^allowed-tools: *$", header.text):
        yield Lint(LintKind.EMPTY_TOOLS)
    if unknown := sorted(fields.keys() - _SPEC_KEYS):
        yield Lint(LintKind.UNKNOWN_KEYS, short_list(unknown))
