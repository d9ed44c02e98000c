"""The front matter of a `SKILL.md`.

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

from skillsync.content.notices import Notice, Oddity
from skillsync.errors import ContentError, some
from skillsync.limits import KIB, MAX_FRONT_MATTER, check_totals

# JOINED content.header:
# The YAML between the `---` lines, read as leniently as agents do, and no more cleverly.
#
# Every scalar stays text, so version `1.10` is not `1.1`.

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


_OPENING = re.compile(r"\A[ \t\r\n]*---[ \t]*(?:\r\n|\r|\n)")
_CLOSING = re.compile(r"(?<=[\r\n])---[ \t]*(?:\r\n|\r|\n|\Z)")
_SPEC_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][\w.: -]*", re.ASCII)
_TYPED_VALUE = re.compile(r"[-+]?\d+(\.\d*)?|true|false|True|False")
_SPEC_KEYS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
_SINGLE_KEYS = {"name", "description", "allowed-tools", "allowed_tools", "hooks"}


@dataclass(frozen=True)
class FrontMatter:
    name: str  # empty if it has none
    description: str
    allowed_tools: tuple[str, ...]
    fields: Mapping[str, Value]
    body: str
    notices: tuple[Notice, ...]
    unmended: Mapping[str, Value]  # what the first release read, and so what a lock may hold

    def was_read_as(self, description: str, tools: tuple[str, ...]) -> bool:
        fields = self.unmended
        return (description, tools) == (str(fields["description"]).strip(), allowed_tools(fields))

    def lookup(self, key: str) -> Value:
        """A field that authors put either at the top or under `metadata`."""
        metadata = self.fields.get("metadata")
        return self.fields.get(key) or (metadata.get(key, "") if isinstance(metadata, dict) else "")


def is_spec_name(name: str) -> bool:
    """Within the spec, and in ASCII."""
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
    header = read_header(text[opening.end() : closing.start()])
    fields = _unambiguous(header.pairs)
    unmended = fields if header.unmended is None else dict(header.unmended)
    name, description = (_text(fields, unmended, x, filename) for x in ("name", "description"))
    if not description:
        message = f"{filename} has no description in its front matter"
        is_a_comment = header.unquoted("description").startswith("#")
        hint = "put it in quotes: `#` starts a YAML comment" if is_a_comment else ""
        raise ContentError(message, hint=hint, code="missing-description")

    notices = [*header.notices, *_about_the_name(name), *_about_the_fields(header, fields)]
    if data.startswith(b"\xef\xbb\xbf"):
        notices.append(Notice(Oddity.BOM))
    if not text.startswith("---"):
        notices.append(Notice(Oddity.BLANK_LINE))
    if len(description) > 1024:
        notices.append(Notice(Oddity.LONG_DESCRIPTION))
    body, tools = text[closing.end() :], allowed_tools(fields)
    return FrontMatter(name, description, tools, fields, body, (*dict.fromkeys(notices),), unmended)


def allowed_tools(fields: Mapping[str, Value]) -> tuple[str, ...]:
    return *split_list(fields.get("allowed-tools")), *split_list(fields.get("allowed_tools"))


def declared_names(data: bytes) -> list[str]:
    """Each name that some agent could take from a page, however unsound its front matter is."""
    header = _loose_header(data)
    if "name" not in header and "\\" not in header:  # an escape could spell the key
        return []
    _, pairs, _, unmended = read_header(header)
    values = [value for key, value in (*pairs, *(unmended or ())) if key == "name"]
    _unambiguous([(key, value) for key, value in pairs if key == "<<"])
    if unmended is not None and not values and re.search(r"\bname[\"']?\s*:", header):
        raise ContentError("the front matter is not valid YAML", code="invalid-yaml")
    # Claude Code ends the front matter at the first `---`, even within a line.
    texts = [value for value in values if isinstance(value, str)]
    return [name.strip() for text in texts for name in (text, text.partition("---")[0]) if name]


def read_page_fields(data: bytes) -> Mapping[str, Value]:
    """The front matter of a page that need not be a sound skill. It may have none."""
    return read_fields(_loose_header(data))


def read_fields(text: str) -> Mapping[str, Value]:
    """The fields of a small YAML file, read as front matter is."""
    return _unambiguous(read_header(text).pairs)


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


def _unambiguous(pairs: Pairs) -> dict[str, Value]:
    fields: dict[str, Value] = {}
    for key, value in pairs:
        if key == "<<":
            raise ContentError("the front matter uses a YAML merge key", code="yaml-alias")
        if key in _SINGLE_KEYS and fields.get(key, value) != value:
            raise ContentError(f"the front matter sets `{key}` twice", code="duplicate-key")
        fields[key] = value
    return fields


def _text(
    fields: Mapping[str, Value], unmended: Mapping[str, Value], key: str, filename: str
) -> str:
    for value in (fields.get(key, ""), unmended.get(key, "")):
        if isinstance(value, str):
            return value.strip()
    raise ContentError(
        f"the {key} in {filename} is a list or mapping, not text",
        hint="put it in quotes",
        code=f"missing-{key}",
    )


def _about_the_name(name: str) -> Iterator[Notice]:
    if not name:
        yield Notice(Oddity.NO_NAME)
        return
    is_long = len(name) > 64
    words = [] if is_long else unicodedata.normalize("NFKC", name).split("-")
    if is_long:
        yield Notice(Oddity.LONG_NAME)
    if is_long or not all(word.isalnum() and word == word.lower() for word in words):
        yield Notice(Oddity.NAME_OFF_SPEC, name)
    if not _PLAIN_NAME.fullmatch(name):
        yield Notice(Oddity.NAME_NOT_PLAIN, name)


def _about_the_fields(header: Header, fields: Mapping[str, Value]) -> Iterator[Notice]:
    written = header.unquoted("description")
    if re.search(r"[ \t]#", written) and not re.search(r"\s#", str(fields["description"])):
        yield Notice(Oddity.CUT_DESCRIPTION)
    if any(map(_TYPED_VALUE.fullmatch, (written, header.unquoted("name")))):
        yield Notice(Oddity.NOT_TEXT)
    if "---" in str(fields["description"]):
        yield Notice(Oddity.DASHES)
    compatibility = fields.get("compatibility", "")
    if not isinstance(compatibility, str) or len(compatibility) > 500:
        yield Notice(Oddity.BAD_COMPATIBILITY)
    if not isinstance(fields.get("argument-hint", ""), str):
        yield Notice(Oddity.HINT_NOT_TEXT)
    if fields.get("allowed-tools") == "" and re.search(r"(?m)^allowed-tools: *$", header.text):
        yield Notice(Oddity.EMPTY_TOOLS)
    if unknown := sorted(fields.keys() - _SPEC_KEYS):
        yield Notice(Oddity.UNKNOWN_KEYS, some(unknown))
