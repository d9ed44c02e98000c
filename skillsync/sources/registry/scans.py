"""Agent Registry's own scan of a revision. It names its findings, which are read one by one."""

from collections.abc import Callable
from typing import NamedTuple

from skillsync.errors import SkillsyncError, UnavailableError, count, some
from skillsync.escape import one_line
from skillsync.sources.registry.replies import Json, nested, objects, text

_MOST_READ = 200
_MOST_KEPT = 20
_CRITICAL = "CRITICAL"
_GRAVEST_FIRST = (_CRITICAL, "HIGH", "MEDIUM", "LOW")


class ScanFinding(NamedTuple):
    severity: str  # empty where the registry does not say, as is the kind
    kind: str
    detail: str
    places: tuple[str, ...] = ()  # `path` or `path:line`

    def __str__(self) -> str:
        label = " ".join(filter(None, (self.severity, self.kind))).lower() or "finding"
        where = f" in {some(self.places, 3)}" if self.places else ""
        return one_line(f"{label}{where}: {self.detail}".removesuffix(": "), 400)


class Scan(NamedTuple):
    revision: str
    state: str
    error: str
    findings: tuple[ScanFinding, ...]  # gravest first
    total: int  # more, if there were too many to keep
    unread: int = 0  # any of these may be critical

    @property
    def objection(self) -> str:
        """Why the revision may not be newly taken, or nothing."""
        start = f"the registry's scan of revision {self.revision} has"
        if self.findings and self.findings[0].severity == _CRITICAL:
            return f"{start} a critical finding"
        if self.unread:
            return f"{start} {count(self.unread, 'finding')} not read, which may be critical"
        return ""

    @property
    def gravest(self) -> list[str]:
        return [str(finding) for finding in self.findings[:3]]

    @property
    def has_no_result(self) -> bool:
        """Although scanning is on."""
        return self.state not in ("SUCCEEDED", "DISABLED", "")

    @property
    def summary(self) -> str:
        start = f"scan of revision {self.revision}"
        if self.total:
            return f"{start} has {count(self.total, 'finding')}"
        if self.state == "SUCCEEDED":
            return f"{start} found nothing"
        state = self.state.lower().replace("_", " ") or "unknown"
        return f"{start} has no result: {one_line(self.error, 300) or state}"

    @property
    def is_worth_a_warning(self) -> bool:
        return bool(self.total) or self.has_no_result


def read_scan(revision: str, reply: Json, read_finding: Callable[[str], Json]) -> Scan | None:
    result = nested(reply, "scanResult")
    if not result:
        return None
    listed = result.get("findings") or []
    items = listed if isinstance(listed, list) else [listed]
    findings, unread = [], len(items)
    for item in items[:_MOST_READ]:
        try:
            findings.append(_finding(item if isinstance(item, dict) else read_finding(str(item))))
            unread -= 1
        except SkillsyncError as error:
            findings.append(ScanFinding("", "", f"{item} could not be read: {error.message}"))
            if isinstance(error, UnavailableError):  # the others would each take as long
                break
    kept = sorted(findings, key=_rank)[:_MOST_KEPT]
    state, problem = _enum(result, "scanState"), text(result, "errorMessage")
    return Scan(revision, state, problem, tuple(kept), len(items), unread)


def _finding(body: Json) -> ScanFinding:
    places = (
        ":".join(str(file[key]) for key in ("path", "lineNumber") if file.get(key))
        for file in objects(body, "files")
    )
    severity, kind = _enum(body, "severity").removeprefix("SEVERITY_"), _enum(body, "findingClass")
    return ScanFinding(severity, kind, text(body, "detail"), tuple(filter(None, places)))


def _enum(item: Json, key: str) -> str:
    value = text(item, key)
    return "" if value.endswith("UNSPECIFIED") else value


def _rank(finding: ScanFinding) -> float:
    """One of unknown severity comes right after the critical ones."""
    return _GRAVEST_FIRST.index(finding.severity) if finding.severity in _GRAVEST_FIRST else 0.5
