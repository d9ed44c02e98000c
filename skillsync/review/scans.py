"""Adds what a registry's own scan found to the findings of each new pin."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from skillsync.errors import SkillsyncError, count
from skillsync.review.model import Finding, Level, SkillChange, ranked
from skillsync.sources.registry.scans import Scan
from skillsync.store.scans import find_scans
from skillsync.store.store import Store

_KIND = "scan"
_BELOW_HIGH: dict[str, Level] = {"MEDIUM": "medium", "LOW": "low"}


def with_scans(changes: Iterable[SkillChange], store: Store) -> list[SkillChange]:
    by_name = {change.name: change for change in changes}
    arriving = {}
    for name, change in by_name.items():
        old, new = change.old, change.new
        if new and not (old and old.has_the_pin_of(new) and old.targets != ()):
            arriving[name] = new
    for name, scan in find_scans(store.sources, arriving):
        findings = ranked([*_findings(name, scan), *by_name[name].findings])
        by_name[name] = replace(by_name[name], findings=tuple(findings))
    return list(by_name.values())


def _findings(name: str, scan: Scan | SkillsyncError) -> Iterator[Finding]:
    if isinstance(scan, SkillsyncError):
        yield Finding("medium", _KIND, name, "the registry's scan was not read:", scan.message)
        return
    for found in scan.findings:
        level = _BELOW_HIGH.get(found.severity, "high")
        yield Finding(level, _KIND, name, "the registry's scan found", str(found))
    if scan.unread:
        message = f"{count(scan.unread, 'finding')} of the registry's scan could not be read"
        yield Finding("high", _KIND, name, message)
    elif more := scan.total - len(scan.findings):
        yield Finding("low", _KIND, name, f"the registry's scan found {more:,} more, none graver")
    if scan.has_no_result:
        reason = scan.error or scan.state.lower().replace("_", " ")
        yield Finding("medium", _KIND, name, "the registry's scan has no result:", reason)
