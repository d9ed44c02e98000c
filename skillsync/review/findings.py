"""Ranks what a change to one skill introduces."""

from collections import deque
from collections.abc import Iterator, Mapping

from skillsync.content.frontmatter import allowed_tools
from skillsync.content.licences import in_words
from skillsync.content.paths import SKILL_FILE, ends_in_skill_file, fold
from skillsync.errors import count, some
from skillsync.formats.entry import Entry
from skillsync.review.filetypes import has_text_name, is_data, is_prose, is_script
from skillsync.review.grants import wider_tools
from skillsync.review.matching import (
    Change,
    known_settings,
    match_files,
    match_settings,
    match_text,
)
from skillsync.review.model import MOVED, Finding, describe_targets, ranked
from skillsync.review.rules import FileRule, SettingRule, rules_of
from skillsync.review.side import Side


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
