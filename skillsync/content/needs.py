"""What a skill's text says that it needs from outside its folder.

There is no standard for this, so it is read from the ways in which authors write it:

- a call of another skill: `/grilling`, `$grilling`, `kit:grilling`, "use the `grilling` skill" or
  "the Skill tool with grilling";
- a path that leaves the folder, as a link or not;
- a variable that only an installed plugin has.

A pointer is no need: "see the `x` skill", "use `x` instead", or a list of related skills. Text
alone cannot tell `/grilling` from `/tmp`, so each need says how far it can be believed.
"""

import posixpath
import re
from bisect import bisect
from collections.abc import Container, Iterator, Mapping
from enum import IntEnum
from itertools import islice
from typing import Literal, NamedTuple
from urllib.parse import unquote

from skillsync.content.paths import SKILL_FILE
from skillsync.limits import MIB

_MAX_SCANNED = MIB  # a larger file is data
_MOST_NEEDS = 200  # of one skill; the surest are kept
_MOST_MENTIONS = 2000  # of one form, in one file
_LONGEST_NAME = 250  # bytes; a file system would refuse to look for more
_CONTEXT = 200  # characters on each side of a call


class Confidence(IntEnum):
    POSSIBLE = 1  # a need only if the skill's source has such a thing
    LIKELY = 2  # a need unless its source is known to have no such thing
    CERTAIN = 3


class Need(NamedTuple):
    kind: Literal["call", "path", "variable"]
    name: str  # a path is normalised, and starts at the skill's folder


Needs = Mapping[Need, Confidence]

_NAME = r"[a-z][a-z0-9]{0,40}(?:[-_][a-z0-9]{1,40}){0,12}"
_END = r"(?![\w/:=(-]|\.\w)"
_PLUGIN = rf"(?:(?P<plugin>{_NAME}):)?"
_COMMAND = re.compile(rf"[/$](?<![^\s`*(\"'\u201c\[].){_PLUGIN}(?P<name>{_NAME}){_END}")
_QUALIFIED = re.compile(rf":(?<=[a-z0-9]:)(?P<name>{_NAME}){_END}")
_PLUGIN_BEFORE = re.compile(rf"(?<![^\s`*(\"'\[]){_NAME}\Z")
_NOUN = re.compile(r"\s(?:sub-?)?(?P<noun>[Ss]kills?|agents?)(?![\w/-])")
_MARKS = r"[`*\"'\u201c\u201d]"
_NAME_BEFORE = re.compile(
    rf"(?<![^\s(])(?P<marks>{_MARKS}{{0,4}})(?P<name>{_NAME}){_MARKS}{{0,4}}(?P<and>,? and|,)?\s*\Z"
)
_QUOTED = re.compile(rf"{_MARKS}/?{_PLUGIN}(?P<name>{_NAME}){_MARKS}")
_LOADED = re.compile(
    r"\b(?:[Ll]oad|[Ii]nvoke|[Rr]un|[Aa]ctivate|[Rr]equires) \**`(?P<name>[a-z0-9]+-[a-z0-9-]+)`"
)
_SKILL_TOOL = re.compile(
    rf"Skill(?:\((?:skill ?[=:] ?)?|{_MARKS}{{0,3}} tool\b(?P<tool>)(?: with (?:skill:? )?)?)"
)
_BARE = re.compile(rf"{_MARKS}?{_PLUGIN}(?P<name>{_NAME})(?=[\"']?[.,)]|\s*\Z)")

_ORDER = re.compile(
    r"(?i)\b(?:use|using|run|invok(?:e|ing)|call|load|follow(?:s|ing)?|apply|activate|execute|read|launch"
    r"|start|requires?|required|needs?|depends on|via|(?:hand(?: |-)?off|delegate|defer) to)"
    r"(?:[\s:*]+(?:a|an|the|its|our|sibling|companion|skill|command))*"
    r"(?:(?<= a) \w+)?[\s:*`\"'\u201c\[]*\Z"
)
_POINTER_BEFORE = re.compile(
    r"(?i)\b(?:see|refer to|instead|rather than|suggest|recommend|optional(?:ly)?|consider|never"
    r"|(?:do not|don't) (?:use|run|invoke|call|load)|not for)\b"
    r"|\b(?:e\.g\.|examples?\b|such as),?[^,)]*\Z|\A[\s>*-]*for\b"
)
_POINTER_AFTER = re.compile(r"(?i)\binstead\b(?! of)|\(optional")
_IF_INSTALLED = re.compile(r"(?i)\b(?:if|when)\b[^,.]{0,60}\b(?:available|installed)\b")
_POINTER_HEADING = re.compile(
    r"(?i)related|adjacent|see also|further reading|other skills|next steps"
    r"|not to use|(?:do not|don't) use"
)
_SENTENCE_END = re.compile(r"(?<!e\.g)[.!?][*)]*\s|\n\s*(?:\n|[-*+#|]\s|\d+\.\s)")
_HEADING = re.compile(r"(?m)^#{1,6} .*")
_FENCE = re.compile(r"[ \t>]*(`{3,}|~{3,})")

# What the agents have built in, and the top of a file system.
_NOT_SKILLS = """
    add-dir agent agents allowed-tools batch btw bug chrome clear commands compact config context
    cost debug delegate diff doctor effort exit export extensions fast feedback fleet fork goal help
    hooks ide init login logout loop mcp memory model new permissions plan plugin plugins quit
    reload reload-plugins rename resume review rewind sandbox schedule security-review settings
    simplify skill skill-name skills stats status tasks terminal-setup tools usage
    doc explain fix lsp tests
    api app bin dev etc home mnt opt proc root tmp usr var workspace
"""
_BUILT_IN = frozenset(_NOT_SKILLS.split())
_NOT_NAMES = ("a", "an", "the", "this", "that", "skill", "name", "skill-name", "args")

_LINK = re.compile(r"\](?:\(\s{0,9}|:[ \t]{1,9})(?:<([^<>\n]{1,500})>|([^\s()<>]{1,500}))")
_NAMED_LINK = re.compile(rf"\[`?({_NAME})`?\]\((?:\./)?([^\s()#]{{1,500}})")
# A path to a file, or into a folder. A lone folder, as in `cd ../build`, is the user's.
_PARENT_PATH = re.compile(
    r"\.\./(?<!\.\.\./)(?:\.\./){0,9}\.?[\w@-]{1,99}[./][\w@-][\w./@-]{0,300}"
)
_WINDOWS_PATH = re.compile(r"\.\.\\(?<!\.\.\.\\)[\w.\\@-]{1,300}")
# Some authors write a path from the top of their repository, whose skills are in `skills/`.
_PATH_FROM_TOP = re.compile(r"[`(]((?:references|scripts|assets|templates|shared)/[\w./-]{1,200})")
_VARIABLE = re.compile(
    r"\$(?:\{(?P<braced>(?:[A-Z]{1,20}_)?PLUGIN_(?:ROOT|DATA)|user_config\.\w{1,99})\}"
    r"|(?P<bare>CLAUDE_PLUGIN_(?:ROOT|DATA))\b)"
)
_ABOUT_PLUGINS = re.compile(r"(?i)\b(?:plugin|hooks|manifest)\.json\b|\bplugin (?:command|skill)s")
_MAY_NEED = re.compile(rb"\.\.[/\\]|PLUGIN_")
_FOR_PEOPLE = re.compile(r"(?i)(?:\A|/)(?:readme|changelog|contributing|licen[cs]e)[^/]*\Z")


def find_needs(files: Mapping[str, bytes]) -> Needs:
    """Read a skill's files. A skill that it carries in a folder of its own is no need."""
    carried = {path.split("/")[-2] for path in files if path.endswith(f"/{SKILL_FILE}")}
    found: dict[Need, Confidence] = {}
    teaches_plugins = bool(_ABOUT_PLUGINS.search(_decode(files.get(SKILL_FILE, b""))))
    for path, data in files.items():
        is_page = path.lower().endswith(".md")
        if not (is_page or _MAY_NEED.search(data)) or _FOR_PEOPLE.search(path):
            continue
        text = _decode(data)
        mentions = list(_in_any_file(path, text, teaches_plugins))
        if is_page:
            mentions += _in_page(path, text, files)
        if path == SKILL_FILE:
            for name in _PATH_FROM_TOP.findall(text):
                if "." in name and name not in files:
                    mentions.append((_path("../..", name), Confidence.POSSIBLE))
        for need, confidence in mentions:
            if len(need.name.encode()) > _LONGEST_NAME:
                continue
            if _is_outside(need.name) if need.kind == "path" else need.name not in carried:
                found[need] = max(confidence, found.get(need, confidence))
    return dict(sorted(found.items(), key=lambda item: (-item[1], item[0]))[:_MOST_NEEDS])


def linked_sibling(need: Need) -> str:
    """The folder beside the skill's own that a path leads into, if it does."""
    parts = need.name.split("/")
    return parts[1] if need.kind == "path" and parts[1] != ".." else ""


def looks_like_a_skill(need: Need) -> bool:
    """Whether a path into a folder beside the skill reads as one into another skill."""
    _, folder, *inside = need.name.split("/")
    if not inside:
        return "." not in folder
    return inside[0] in (SKILL_FILE, "references", "scripts", "assets")


def _decode(data: bytes) -> str:
    if len(data) > _MAX_SCANNED or b"\0" in data:
        return ""
    text = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    return _WINDOWS_PATH.sub(lambda path: re.sub(r"\\+", "/", path[0]), text)


def _first(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    return islice(pattern.finditer(text), _MOST_MENTIONS)


def _path(folder: str, path: str) -> Need:
    return Need("path", posixpath.normpath(posixpath.join(folder, path)))


def _is_outside(path: str) -> bool:
    return path.startswith("../") and not path.endswith("/..") and path.isprintable()


def _in_any_file(path: str, text: str, teaches_plugins: bool) -> Iterator[tuple[Need, Confidence]]:
    if not path.lower().endswith(".md"):
        for written in _PARENT_PATH.findall(text):
            yield _path(posixpath.dirname(path), written.rstrip(".")), Confidence.POSSIBLE
    names = {match["braced"] or match["bare"] for match in _first(_VARIABLE, text)}
    if names and not teaches_plugins:
        for name in names.difference(re.findall(r"\b([A-Z_]{1,40})=", text)):  # a script's own
            yield Need("variable", name), Confidence.CERTAIN


def _in_page(path: str, text: str, files: Container[str]) -> Iterator[tuple[Need, Confidence]]:
    folder, is_main = posixpath.dirname(path), path == SKILL_FILE
    if is_main:  # a description says when to use other skills, and needs none
        text = text.partition("\n---")[2]
    prose, code = _split_page(text)

    for written in _PARENT_PATH.findall(code):
        yield _path(folder, written.rstrip(".")), Confidence.POSSIBLE
    if "../" in prose:
        for written in _PARENT_PATH.findall(prose):
            need = _path(folder, written.rstrip("."))
            is_a_part = re.search(r"\.md\Z|/(?:references|scripts|assets)/", need.name)
            yield need, Confidence.LIKELY if is_main and is_a_part else Confidence.POSSIBLE
        for in_brackets, plain in _LINK.findall(re.sub(r"`[^`\n]*`", "", prose)):
            target = unquote(re.split("[#?]", in_brackets or plain)[0])
            if not re.search(r"[:{$*]", target):
                yield _path(folder, target), Confidence.CERTAIN if is_main else Confidence.LIKELY

    # "Use the `design` skill, in [design](references/guide.md)" means a page of its own.
    pages = {name for name, target in _NAMED_LINK.findall(prose) if target in files}
    for name, confidence in _calls(prose):
        if is_main and name not in pages:
            yield Need("call", name), confidence
        elif confidence > Confidence.POSSIBLE:
            yield Need("call", name), Confidence.POSSIBLE


def _split_page(text: str) -> tuple[str, str]:
    """Return the prose and the fenced code, without the sections that only point elsewhere."""
    prose: list[str] = []
    code: list[str] = []
    fence, skipped_level = "", 0
    for line in text.split("\n"):
        marks = _FENCE.match(line) if "```" in line or "~~~" in line else None
        if marks and not fence and "`" not in line[marks.end() :]:
            fence, line = marks[1], ""
        elif marks and fence and marks[1].startswith(fence) and not line[marks.end() :].strip():
            fence, line = "", ""
        elif not fence and _HEADING.match(line):
            level = line.index(" ")
            if not skipped_level or level <= skipped_level:
                skipped_level = level if level > 1 and _POINTER_HEADING.search(line) else 0
            line += "\n"
        if not skipped_level:
            (code if fence else prose).append(line)
    return "\n".join(prose), "\n".join(code)


class _Mention(NamedTuple):
    name: str
    start: int
    end: int
    if_ordered: Confidence  # after a verb such as "run"
    otherwise: Confidence | None


def _calls(prose: str) -> Iterator[tuple[str, Confidence]]:
    ends: list[int] = []
    for mention in (*_commands(prose), *_called_skills(prose), *_tool_calls(prose)):
        ends = ends or [0, *(end.end() for end in _SENTENCE_END.finditer(prose)), len(prose) + 1]
        sentence = bisect(ends, mention.start)
        before = prose[max(ends[sentence - 1], mention.start - _CONTEXT) : mention.start]
        after = prose[mention.end : min(ends[sentence], mention.end + _CONTEXT)]
        confidence = mention.if_ordered if _ORDER.search(before[-60:]) else mention.otherwise
        if confidence is None or _POINTER_BEFORE.search(before) or _POINTER_AFTER.search(after):
            continue
        if not _IF_INSTALLED.search(before + after):
            yield mention.name, confidence


def _commands(prose: str) -> Iterator[_Mention]:
    """`/name`, `$name` and `plugin:name`."""
    for match in (*_first(_COMMAND, prose), *_first(_QUALIFIED, prose)):
        name, start, end = match["name"], match.start(), match.end()
        if match.re is _QUALIFIED:
            plugin = _PLUGIN_BEFORE.search(prose, max(0, start - 64), start)
            if plugin is None:
                continue
            start = plugin.start()
        before, after = prose[max(0, start - 24) : start].lower(), prose[end : end + 12].lower()
        if re.match(r"\W{1,4}skill\b", after) or re.search(r"skill\W+(?:use\W+)?\Z", before):
            yield _Mention(name, start, end, Confidence.CERTAIN, Confidence.POSSIBLE)
            continue
        if match[0].startswith("/"):
            is_plausible = bool(match["plugin"]) or (len(name) > 2 and name not in _BUILT_IN)
        else:  # and not `npm run test:end-to-end`
            is_plausible = "-" in name and name not in _BUILT_IN and not before.endswith("run ")
        if is_plausible:
            yield _Mention(name, start, end, Confidence.LIKELY, Confidence.POSSIBLE)
        else:
            yield _Mention(name, start, end, Confidence.POSSIBLE, None)


def _called_skills(prose: str) -> Iterator[_Mention]:
    """Names after a verb such as "load", beside the word "skill", or before "agent"."""
    for found in _first(_LOADED, prose):
        possible = Confidence.POSSIBLE
        yield _Mention(found["name"], found.start(), found.end(), possible, possible)
    for noun in _first(_NOUN, prose):
        is_skill = noun["noun"].lower().startswith("skill")
        names: list[tuple[str, bool]] = []
        end = noun.start()
        while len(names) < 9 and (word := _NAME_BEFORE.search(prose, max(0, end - 80), end)):
            if names and not (word["and"] and word["marks"]):
                break
            if word[0].count("`") == 1:  # the noun is part of a command, as in `npx skills add`
                break
            names.append((word["name"], bool(word["marks"])))
            end = word.start()
        for name, is_marked in names:
            if is_skill and is_marked:
                confidence = Confidence.CERTAIN
            elif noun["noun"].lower() == "skill" and "-" in name:
                confidence = Confidence.LIKELY
            else:
                confidence = Confidence.POSSIBLE
            if name not in _NOT_NAMES:
                yield _Mention(name, end, noun.end(), confidence, None)
        if is_skill and (quoted := _QUOTED.match(prose, noun.end() + 1)):
            yield _Mention(quoted["name"], quoted.start(), quoted.end(), Confidence.CERTAIN, None)


def _tool_calls(prose: str) -> Iterator[_Mention]:
    """`Skill(name)`, and the names in a sentence about the Skill tool."""
    for call in _first(_SKILL_TOOL, prose):
        rest = _SENTENCE_END.split(prose[call.end() : call.end() + _CONTEXT], maxsplit=1)[0]
        names = [] if call[0].endswith("tool") else [_BARE.match(rest)]
        if call["tool"] is not None:
            names += _QUOTED.finditer(rest)
        for found in names:
            if found and found["name"] not in _NOT_NAMES:
                certain = Confidence.CERTAIN
                yield _Mention(found["name"], call.start(), call.end(), certain, certain)
