"""Agent Registry's own scan of a revision. It names its findings, which are read one by one."""

from collections.abc import Callable
from typing import NamedTuple

from skillsync.errors import SkillsyncError, count, some
from skillsync.sources.registry.replies import Json, nested, objects, text
from skillsync.visible import one_line

_MOST_READ = 20
_GRAVEST_FIRST = ("CRITICAL", "HIGH", "MEDIUM", "LOW")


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
    total: int  # more, if there were too many to read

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
        return bool(self.total) or self.state == "FAILED"


def read_scan(revision: str, reply: Json, read_finding: Callable[[str], Json]) -> Scan | None:
    result = nested(reply, "scanResult")
    if not result:
        return None
    listed = result.get("findings")
    items = listed if isinstance(listed, list) else []
    findings = sorted((_finding(item, read_finding) for item in items[:_MOST_READ]), key=_rank)
    state, error = _enum(result, "scanState"), text(result, "errorMessage")
    return Scan(revision, state, error, tuple(findings), len(items))


def _finding(item: object, read_finding: Callable[[str], Json]) -> ScanFinding:
    try:
        body = item if isinstance(item, dict) else read_finding(str(item))
    except SkillsyncError as error:
        return ScanFinding("", "", f"{item} could not be read: {error.message}")
    places = (
        ":".join(str(file[key]) for key in ("path", "lineNumber") if file.get(key))
        for file in objects(body, "files")
    )
    severity, kind = _enum(body, "severity").removeprefix("SEVERITY_"), _enum(body, "findingClass")
    return ScanFinding(severity, kind, text(body, "detail"), tuple(filter(None, places)))


def _enum(item: Json, key: str) -> str:
    value = text(item, key)
    return "" if value.endswith("UNSPECIFIED") else value


def _rank(finding: ScanFinding) -> int:
    """One of unknown severity may be the gravest."""
    return _GRAVEST_FIRST.index(finding.severity) if finding.severity in _GRAVEST_FIRST else -1
