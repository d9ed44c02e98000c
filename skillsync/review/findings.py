"""Ranks what a change to one skill introduces."""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from skillsync.content.frontmatter import allowed_tools
from skillsync.content.licences import in_words
from skillsync.content.paths import SKILL_FILE, ends_in_skill_file, fold
from skillsync.errors import count, some
from skillsync.escape import one_line
from skillsync.formats.entry import Entry
from skillsync.review.files import Side, has_text_name, is_data, is_prose, is_script
from skillsync.review.model import MOVED, Finding, SkillChange, describe_targets, ranked
from skillsync.review.rules import (
    Change,
    FileRule,
    RepeatRule,
    SettingRule,
    known_settings,
    match_files,
    match_settings,
    match_text,
    rules_of,
)

# JOINED review.grants:
# Tells whether `allowed-tools` grants anything new.

# Agents split the list in their own ways, so only an item that all of them read as one tool, with
# one command, can be narrower than another.
_PLAIN_TOOL = re.compile(r"([\w.:*-]+)\(([^()\[\]{};&|$`<>\r\n]*)\)")
_LONGEST_COMMAND = 200


def wider_tools(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """The new tools that no old one allows: `Bash(git:*)` allows `Bash(git log:*)`."""
    granted = set(old)
    return [tool for tool in new if granted.isdisjoint(_grants_that_allow(tool))]


def _grants_that_allow(tool: str) -> Iterator[str]:
    yield tool
    if plain := _PLAIN_TOOL.fullmatch(tool):
        name, pattern = plain.groups()
        yield from (name, f"{name}(*)")
        for end in re.finditer(r"[ :]", f"{pattern} "[:_LONGEST_COMMAND]):
            command = pattern[: end.start()]
            yield from (f"{name}({command}:*)", f"{name}({command} *)")


def find(
    name: str, old: Side, new: Side, renames: Mapping[str, str], locked: Mapping[str, str]
) -> list[Finding]:
    """`renames` is from `find_renames`. `locked` has the lock's keys, by their folded form."""
    moved = {*renames, *renames.values()}
    differences = old.listing.differences(new.listing)
    paths = [path for kind, path in differences if kind != "mode" and path not in moved]
    change = Change(name, old, new, paths)
    findings = [
        *_in_the_header(change),
        *(_in_the_pin(change, old.entry, new.entry) if new.entry else ()),
        *_kept_paths(change),
        *_own_targets(change),
        *_taken_name(change, locked),
        *_programs(change, renames),
        *match_files(change),
        *match_settings(change),
        *match_text(change),
    ]
    if all(finding.kind != "license" for finding in findings):
        findings += _licence_above(change)
    for path, old_path in renames.items():
        findings.append(Finding("low", "renamed", name, "renamed", f"{old_path} -> {path}", path))
    if not change.is_new:
        mentioned = moved | {finding.subject for finding in findings}
        if rest := [path for _, path in differences if path not in mentioned]:
            message = f"{count(len(rest), 'file')} changed:"
            findings.append(Finding("low", "files", name, message, some(rest)))
        elif not findings:
            findings.append(Finding("low", "pin", name, "the pin changed, and the files did not"))
    return ranked(findings)


def find_renames(old: Side, new: Side) -> dict[str, str]:
    """The old path of each file that moved unchanged, and is to an agent what it was before."""
    gone: dict[object, deque[str]] = {}
    arrived = sorted(new.listing.files.keys() - old.listing.files.keys())
    heads = {new.listing.files[path]: new.head(path) for path in arrived if old.listing.files}
    for path in sorted(old.listing.files.keys() - new.listing.files.keys()):
        if (digest := old.listing.files[path]) in heads:
            gone.setdefault(_role(old, path, heads[digest]), deque()).append(path)
    if not gone:
        return {}
    renames = {}
    for path in arrived:
        if earlier := gone.get(_role(new, path, heads[new.listing.files[path]])):
            renames[path] = earlier.popleft()
    return renames


def _role(side: Side, path: str, head: bytes | None) -> object:
    matters_by_path = any(rule.matches(path) for rule in rules_of(FileRule) if rule.level == "high")
    holds_settings = any(fold(rule.file) == fold(path) for rule in rules_of(SettingRule))
    return (
        side.listing.files[path],
        path in side.listing.executable,
        is_script(path, head),
        is_prose(path),
        has_text_name(path),
        path if matters_by_path or holds_settings else "",
        sum(rule.matches(path) for rule in rules_of(FileRule)),
    )


def _in_the_header(change: Change) -> Iterator[Finding]:
    (old_tools, old_description), (tools, description) = map(_header, (change.old, change.new))
    if wider := wider_tools(old_tools, tools):
        subject = ", ".join(wider)
        yield Finding(
            "high", "wider-tools", change.name, "newly allowed tools", subject, SKILL_FILE
        )
    if old_description != description and not change.is_new:
        message = "description changed"
        yield Finding("medium", "changed-description", change.name, message, "", SKILL_FILE)


def _header(side: Side) -> tuple[tuple[str, ...], object]:
    """The tools and the description. The lock has them even when the content is not read."""
    if side.entry:
        return side.entry.allowed_tools, side.entry.description
    fields = known_settings(side, SKILL_FILE) or {}
    return allowed_tools(fields), fields.get("description")


def _in_the_pin(change: Change, old: Entry | None, new: Entry) -> Iterator[Finding]:
    name = change.name
    if old is None:
        message = "new member from" if new.collection else "new skill from"
        yield Finding("medium", "new-skill", name, message, str(new.source))
        return
    if (
        old.source.is_respelt_as(new.source)
        and old.revision == new.revision
        and _has_same_upstream(old, new)
    ):
        yield Finding("low", "pin", name, "the same pin, with its source spelt", str(new.source))
        return
    if old.source != new.source and not _has_moved(change, old, new):
        yield Finding("high", "changed-source", name, "source changed to", str(new.source))
        return
    if old.source != new.source:
        yield Finding("low", MOVED, name, "moved to", new.source.place)
    if new.revision and old.revision == new.revision and not _has_same_upstream(old, new):
        message = "other content under the unchanged revision"
        yield Finding("high", "same-revision", name, message, new.revision)
    elif old.revision != new.revision and new.published and new.published < old.published:
        message = "moved to an older revision, of"
        yield Finding("medium", "older-revision", name, message, new.published[:10])


def _has_same_upstream(old: Entry, new: Entry) -> bool:
    """One patch makes the same of the same files."""
    return old.upstream == new.upstream and (old.patch != new.patch or old.listing == new.listing)


def _licence_above(change: Change) -> Iterator[Finding]:
    """Only the lock shows a change of a licence file outside the skill."""
    old, new = change.old.entry, change.new.entry
    if old and new and old.licence and old.licence != new.licence:
        yield Finding("medium", "license", change.name, "licence changed to", in_words(new.licence))


def _kept_paths(change: Change) -> Iterator[Finding]:
    old, new = (set(side.entry.keep if side.entry else ()) for side in (change.old, change.new))
    for path in sorted(new - old):
        yield Finding("medium", "keep", change.name, "newly kept, and so never checked:", path)
    for path in sorted(old - new):
        yield Finding("medium", "keep", change.name, "no longer kept or hidden from git:", path)


def _own_targets(change: Change) -> Iterator[Finding]:
    old, new = (side.entry.targets if side.entry else None for side in (change.old, change.new))
    if old != new:
        subject = describe_targets(new) or "the manifest's"
        yield Finding("medium", "changed-targets", change.name, "its targets are now", subject)


def _has_moved(change: Change, old: Entry, new: Entry) -> bool:
    """Whether it is the same skill, at another path of one repository or of a followed folder.

    Under one commit nothing can have moved: other content there is another skill.
    """
    is_in_one_folder = bool(old.source.local_path and new.source.local_path and old.collection)
    if not (
        old.source.is_sibling(new.source) or (is_in_one_folder and old.collection == new.collection)
    ):
        return False
    if _has_same_upstream(old, new):
        return True
    if new.revision and old.revision == new.revision:
        return False
    before, after = (known_settings(x, SKILL_FILE) for x in (change.old, change.new))
    if not after:
        return False
    old_name = (before or {}).get("name") or change.name
    return old_name == (after.get("name") or new.source.usual_name)


def _taken_name(change: Change, locked: Mapping[str, str]) -> Iterator[Finding]:
    """Of two skills with one name in their front matter, some agents keep one."""
    if change.new.entry is None:
        return
    for path in filter(ends_in_skill_file, change.paths):
        old_name, own = (
            (known_settings(x, path) or {}).get("name") for x in (change.old, change.new)
        )
        other = locked.get(fold(own.strip())) if isinstance(own, str) else None
        if other and other != change.name and own != old_name:
            message = "takes the name of the locked skill"
            yield Finding("high", "shadow", change.name, message, other, path)


def _programs(change: Change, renames: Mapping[str, str]) -> Iterator[Finding]:
    name, new = change.name, change.new
    edited = {path for path in change.paths if path in new.listing.files}
    made_executable = new.listing.executable - change.old.listing.executable - renames.keys()
    for path in sorted(edited | made_executable):
        head = new.head(path)
        is_program = is_script(path, head)
        if not is_program and path not in new.listing.executable:
            continue
        if not is_program and head is not None and is_data(path):
            if path in made_executable:
                yield Finding("low", "mode", name, "executable, but no script:", path, path)
        elif path not in edited:
            yield Finding("high", "script", name, "made executable", path, path)
        else:
            what = "script" if is_program else "executable"
            yield Finding("high", "script", name, f"{change.age(path)} {what}", path, path)


# JOINED review.repeats:
# Finds the same prose added to many skills, which no one skill's diff makes remarkable.

_QUOTED = 1000


def fold_repeats(skills: Sequence[SkillChange]) -> tuple[list[SkillChange], list[Finding]]:
    """One finding for each such text, in place of the low ones of skills that gain nothing else."""
    [rule] = rules_of(RepeatRule)
    added = {skill.name: _added_prose(skill) for skill in skills if skill.old and skill.new}
    gainers: dict[str, list[str]] = {}
    for name, lines in added.items():
        for line in lines:
            gainers.setdefault(line, []).append(name)
    passages: dict[tuple[str, ...], list[str]] = {}
    for line, names in gainers.items():
        if len(names) >= rule.least_skills:
            passages.setdefault(tuple(names), []).append(line)

    findings = []
    quoted: set[str] = set()
    for group, lines in sorted(passages.items(), key=lambda passage: -len(passage[0])):
        if sum(map(_words, lines)) >= rule.least_words:
            text = one_line(" ".join(lines), _QUOTED)
            message = f"{rule.message} {count(len(group), 'skill')}:"
            subject = f'"{text}" ({some(group, 3)})'
            findings.append(Finding(rule.level, rule.kind, "", message, subject))
            quoted.update(lines)
    return [_without_files_finding(skill, quoted) for skill in skills], findings


def _added_prose(skill: SkillChange) -> list[str]:
    """The added lines, in order, but for those that only moved."""
    lines = [line for file in skill.files if is_prose(file.path) for line in file.diff]
    removed = set(_signed("-", lines))
    return [line for line in dict.fromkeys(_signed("+", lines)) if line not in removed]


def _signed(sign: str, diff: Sequence[str]) -> Iterator[str]:
    plain = (" ".join(line[1:].split()) for line in diff if line[0] == sign)
    return filter(None, plain)


def _words(line: str) -> int:
    """Headings and lines of a word or two recur in any skills of one author."""
    if line.startswith("#"):
        return 0
    words = sum(any(map(str.isalpha, word)) for word in line.split())
    words = max(words, sum(char.isalpha() and not char.isascii() for char in line) // 3)
    return words if words > 2 else 0


def _without_files_finding(skill: SkillChange, quoted: set[str]) -> SkillChange:
    for file in skill.files:
        only_gains = file.diff and not any(_signed("-", file.diff))
        gained = set(_signed("+", file.diff))
        if not (only_gains and gained and gained <= quoted):
            return skill
    return replace(skill, findings=tuple(x for x in skill.findings if x.kind != "files"))
