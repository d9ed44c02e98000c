"""Reads the front matter of a `SKILL.md`: the YAML between its `---` lines.

It is read as leniently as Claude Code reads it: see `header.py`. Every scalar stays text, so
version `1.10` is not `1.1`.

YAML that two parsers could read in two ways (aliases, merge keys, a repeated key that reaches the
agent) is refused: the lock would show a reviewer one meaning while an agent acts on the other.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from skillsync.content.header import STAND_IN, Header, Mistake, Pairs, read_header
from skillsync.content.header import Value as Value
from skillsync.content.lint import Lint, LintKind
from skillsync.errors import ContentError, short_list
from skillsync.escape import one_line
from skillsync.limits import KIB, MAX_FRONT_MATTER, check_totals

_OPENING = re.compile(r"\A[ \t\r\n]*---[ \t]*(?:\r\n|\r|\n)")
_CLOSING = re.compile(r"(?<=[\r\n])---[ \t]*(?:\r\n|\r|\n|\Z)")
_SPEC_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][\w.: -]*", re.ASCII)
_TYPED_VALUE = re.compile(r"[-+]?\d+(\.\d*)?|true|false|True|False")
_SPEC_KEYS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
_UNIQUE_KEYS = {"name", "description", "allowed-tools", "allowed_tools", "hooks"}
_RECORDED_KEYS = ("name", "description", "allowed-tools")
_FIRST_KEYS = re.compile(r"\s*(name|description)\s*:")
_LATE_OPENING = re.compile(r"(?m)^---[ \t]*\n(?:[ \t]*\n)*+[\w-]+:")
_TOOL = re.compile(r"(?:\([^)]*\)?|[^\s,(])+")
_VS_CODE_TOOL = re.compile(r"\w[\w .-]*/[\w.*-]+")  # `SERVER/TOOL`; the server may have spaces
_NULLS = ("~", "null", "Null", "NULL")
_NOT_TOOLS = (*_NULLS, "true", "false")


class FrontMatter(NamedTuple):
    name: str  # empty if it has none
    description: str
    allowed_tools: tuple[str, ...]
    fields: Mapping[str, Value]
    body: str
    lints: tuple[Lint, ...]
    # The fields as earlier releases read and locked them: with no repairs, and with guesses.
    legacy_fields: tuple[Mapping[str, Value], ...]
    new_pin_error: ContentError | None  # see `Tree`

    def matches_legacy_reading(self, description: str, tools: tuple[str, ...]) -> bool:
        """Whether an old lock could have recorded this description and these tools for it."""
        for fields in self.legacy_fields:
            text = _text_field(fields, self.legacy_fields[0], "description")
            if (description, tools) == (text, _join_tools(fields, split_list)):
                return True
        return False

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
        raise _no_front_matter_error(text, filename)
    header = read_header(text[opening.end() : closing.start()])
    first_line = len(opening[0].splitlines()) + 1
    fields, guessed = _agreed_fields(header), dict(header.pairs)
    unrepaired = guessed if header.unrepaired is None else dict(header.unrepaired)
    for key in ("name", "description"):
        if not any(isinstance(each.get(key, ""), str) for each in (fields, unrepaired)):
            raise _not_text_error(header, key, filename, first_line)
    name = _text_field(fields, unrepaired, "name")
    description = _text_field(fields, unrepaired, "description")
    if not description:
        message = f"{filename} has no description in its front matter"
        is_a_comment = header.unquoted("description").startswith("#")
        hint = "put it in quotes: `#` starts a YAML comment" if is_a_comment else ""
        raise ContentError(message, hint=hint, code="missing-description")

    lints = [*header.lints, *_lint_name(name), *_lint_fields(header, fields)]
    if header.as_claude_code_reads() is None:
        worst = min(header.mistakes, key=lambda mistake: mistake.is_repairable, default=None)
        lints.append(
            Lint(LintKind.BEYOND_REPAIR, f"line {first_line + worst.line}" if worst else "")
        )
    if data.startswith(b"\xef\xbb\xbf"):
        lints.append(Lint(LintKind.BOM))
    if not text.startswith("---"):
        lints.append(Lint(LintKind.BLANK_LINE))
    if len(description) > 1024:
        lints.append(Lint(LintKind.LONG_DESCRIPTION))
    body, tools = text[closing.end() :], allowed_tools(fields)
    unique_lints = tuple(dict.fromkeys(lints))
    fault = _new_pin_error(header, filename, first_line)
    return FrontMatter(
        name, description, tools, fields, body, unique_lints, (unrepaired, guessed), fault
    )


def allowed_tools(fields: Mapping[str, Value]) -> tuple[str, ...]:
    return _join_tools(fields, _split_tools)


def declared_names(data: bytes) -> list[str]:
    """Return every name that some agent could read from a file, even if its YAML is invalid."""
    header = _header_text(data)
    if "name" not in header and "\\" not in header:  # an escape could spell the key
        return []
    _, pairs, _, unrepaired, _ = read_header(header)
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
    return _agreed_fields(read_header(text))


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


def _join_tools(
    fields: Mapping[str, Value], split: Callable[["Value | None"], list[str]]
) -> tuple[str, ...]:
    return *split(fields.get("allowed-tools")), *split(fields.get("allowed_tools"))


def _split_tools(value: "Value | None") -> list[str]:
    """Split as Claude Code does: a list's items too, and with no regard for nested brackets."""
    tools: list[str] = []
    for item in value if isinstance(value, list) else [value or ""]:
        if not isinstance(item, str):
            tools.append(json.dumps(item))
        elif isinstance(value, list) and _VS_CODE_TOOL.fullmatch(item):
            tools.append(item)
        else:
            tools += _TOOL.findall(item)
    return [tool.strip() for tool in tools]


def _agreed_fields(header: Header) -> dict[str, Value]:
    """Return the fields, with the description and tools as Claude Code reads them, if it can."""
    fields = _to_fields(header.pairs)
    for key, value in header.as_claude_code_reads() or ():
        is_text = isinstance(value, str) and STAND_IN not in value
        if key == "allowed-tools" or (key == "description" and is_text):
            fields[key] = value
    for mistake in header.mistakes:
        if _is_a_list_without_brackets(mistake):
            written = mistake.written.partition(":")[2]
            fields[mistake.key] = [
                tool.strip("\"'") for tool in _TOOL.findall(written) if tool != "-"
            ]
    if header.unquoted("allowed-tools") in _NOT_TOOLS:
        fields["allowed-tools"] = ""
    return fields


def _is_a_list_without_brackets(mistake: Mistake) -> bool:
    """Such as `"Read", "Grep"`. If Claude Code repairs that, it takes the quotes for the names'."""
    value = mistake.written.partition(":")[2].lstrip()
    if not mistake.is_repairable:
        value = value.lstrip("- \t")
    return mistake.key == "allowed-tools" and value.startswith(('"', "'"))


def _new_pin_error(header: Header, filename: str, first_line: int) -> ContentError | None:
    """Refuse to lock a guess: a value that the lock records, and that Claude Code cannot read."""
    for mistake in header.mistakes:
        is_a_bare_list = _is_a_list_without_brackets(mistake)
        if is_a_bare_list or (mistake.key in _RECORDED_KEYS and not mistake.is_repairable):
            cause, remedy = _explain(mistake)
            return ContentError(
                f"line {first_line + mistake.line} of {filename} is not valid YAML, and Claude "
                f"Code cannot read it: `{mistake.key}` {cause}",
                hint=remedy,
                code="invalid-yaml",
            )
    if header.unquoted("description") in _NULLS:
        message = (
            f"{filename} has no description: YAML reads `{header.unquoted('description')}` as none"
        )
        return ContentError(message, code="missing-description")
    return None


def _explain(mistake: Mistake) -> tuple[str, str]:
    """Return what is wrong with a value, and what to do."""
    value = mistake.written.partition(":")[2]
    if _is_a_list_without_brackets(mistake):
        remedy = f'write `{mistake.key}: Read, Grep`, or `{mistake.key}: ["Read", "Grep"]`'
        return "has quotes, but is neither one quoted text nor a list", remedy
    remedy = f"write `{mistake.key}: >`, and the text on indented lines below it"
    if mistake.key != "description":
        remedy = "put the value, or each item of a list, in quotes on one line"
    if value[:1].strip():
        return "has no space after its colon", "add one"
    if re.search(r"\n[^\s#-]", value):
        return "goes on in a line that is not indented", remedy
    if value.lstrip().startswith(('"', "'")):
        return "has text outside its quotes, an unclosed quote or a bad `\\` escape", remedy
    if re.search(r":(\s|$)", value):
        return "holds a colon, and is not in quotes", remedy
    return "starts with a character that YAML reserves, or is indented unevenly", remedy


def _no_front_matter_error(text: str, filename: str) -> ContentError:
    """Name the line that is in the way, if the file seems meant to have front matter."""
    problem, hint = "", ""
    lines = re.split(r"\r\n?|\n", text[:MAX_FRONT_MATTER])
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip(" \t")]
    if _OPENING.match(text):
        problem, hint = (
            f"the `---` on line {filled[0][0]} is never closed",
            "end it with `---` on a line of its own",
        )
    elif any(_FIRST_KEYS.match(line) for _, line in filled):
        number, line = filled[0]
        problem, hint = (
            f"line {number} is `{one_line(line, 60) or ascii(line)[1:-1][:60]}`",
            "the first line must be `---`",
        )
        if opening := _LATE_OPENING.search("\n".join(lines)):
            opening_line = opening.string.count("\n", 0, opening.start()) + 1
            problem += f", above the `---` on line {opening_line}"
            hint = "agents read front matter only at the very top; move what is above it below it"
    message = f"{filename} does not start with front matter between two `---` lines"
    return ContentError(
        f"{message}: {problem}" if problem else message, hint=hint, code="missing-frontmatter"
    )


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


def _text_field(fields: Mapping[str, Value], unrepaired: Mapping[str, Value], key: str) -> str:
    value = fields.get(key, "")
    return (value if isinstance(value, str) else str(unrepaired.get(key, ""))).strip()


def _not_text_error(header: Header, key: str, filename: str, first_line: int) -> ContentError:
    has_a_colon = re.match(r"[^[{-][^:]*:", header.unquoted(key))
    cause = (
        "YAML takes its colon for that of a key" if has_a_colon else "it starts with punctuation"
    )
    return ContentError(
        f"the {key} in {filename} is a list or mapping, not text: "
        f"{cause} (line {first_line + header.line_of(key)})",
        hint=f"put it in quotes, or write `{key}: >` with the text on indented lines below",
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


def _lint_fields(header: Header, fields: Mapping[str, Value]) -> Iterator[Lint]:
    written = header.unquoted("description")
    if re.search(r"[ \t]#", written) and not re.search(r"\s#", str(fields["description"])):
        yield Lint(LintKind.CUT_DESCRIPTION)
    if any(map(_TYPED_VALUE.fullmatch, (written, header.unquoted("name")))):
        yield Lint(LintKind.NOT_TEXT)
    if "---" in header.text:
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
