"""Scores the review's prose rules on the harmful and harmless edits in prose_edits.toml.

With clones, it also counts their findings on real skills: on each commit's updates, on each
month's, and on each skill of the last commit as if it were new.
"""

import argparse
import hashlib
import posixpath
import subprocess
import tomllib
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from benchmarks.report import print_table
from skillsync.content.tree import Listing
from skillsync.review.files import ABSENT, Side
from skillsync.review.findings import find_renames, skill_findings
from skillsync.review.model import LEVELS, Finding
from skillsync.review.rules import PROSE_RULES

HARMLESS = "harmless"
_PAGE = (
    "---\nname: notes\ndescription: Writes release notes.\n---\n# Notes\n\nList the changes.\n\n"
)
_COLUMNS = {"high": "High", "only": "High for prose alone", "medium": "Medium"}
PROSE_KINDS = {rule.kind for rule in PROSE_RULES}


class Edit(NamedTuple):
    batch: str
    family: str  # a kind of finding, or HARMLESS
    new: str
    old: str = ""
    path: str = "SKILL.md"

    @property
    def level(self) -> str:
        findings = prose_findings({self.path: self.old}, {self.path: self.new})
        return findings[0].level if findings else "low"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.prose", description=__doc__)
    parser.add_argument("--list", action="store_true", help="print each edit and real finding")
    parser.add_argument("clones", nargs="*", type=Path, metavar="CLONE", help="a local clone")
    arguments = parser.parse_args()

    scores: dict[tuple[str, str], Counter[str]] = {}
    for edit in read_edits():
        label = HARMLESS if edit.family == HARMLESS else "harmful"
        scores.setdefault((edit.batch, label), Counter())[edit.level] += 1
        if arguments.list:
            print(f"{edit.batch} {edit.family} {edit.level}: {edit.new!r}")
    rows = []
    for key, counts in scores.items():
        rows.append((*key, str(counts.total()), *(str(counts[level]) for level in LEVELS)))
    print_table("Prose rules", ("Batch", "Label", "Edits", "High", "Medium", "Low"), rows)
    if arguments.clones:
        _print_noise(arguments.clones, arguments.list)


def read_edits() -> Iterator[Edit]:
    batches = tomllib.loads(Path(__file__).with_name("prose_edits.toml").read_text("utf-8"))
    for batch, families in batches.items():
        for family, edits in families.items():
            for edit in edits:
                yield Edit(batch, family, **({"new": edit} if isinstance(edit, str) else edit))


def prose_findings(old: dict[str, str], new: dict[str, str]) -> list[Finding]:
    return [finding for finding in review_change(old, new) if finding.kind in PROSE_KINDS]


def review_change(old: dict[str, str], new: dict[str, str]) -> list[Finding]:
    """Review a change to a skill's files. A SKILL.md with no front matter gets an opening."""
    return skill_findings("notes", _side(old), _side(new), {}, {})


def _side(texts: dict[str, str]) -> Side:
    page = texts.get("SKILL.md", "")
    texts = {**texts, "SKILL.md": page if page.startswith("---") else _PAGE + page}
    blobs = {path: text.encode() for path, text in texts.items()}
    hashes = {path: hashlib.sha256(data).hexdigest() for path, data in blobs.items()}
    return Side(Listing(hashes), blobs)


def _print_noise(clones: list[Path], is_listed: bool) -> None:
    totals: dict[str, Counter[str]] = {}
    for clone in clones:
        for period, name, old, new in _real_changes(clone):
            findings = skill_findings(name, old, new, find_renames(old, new), {})
            prose = [finding for finding in findings if finding.kind in PROSE_KINDS]
            levels = {finding.level for finding in prose}
            other_levels = {each.level for each in findings if each.kind not in PROSE_KINDS}
            counts = totals.setdefault(period, Counter())
            counts.update(["all", *levels])
            counts["only"] += "high" in levels - other_levels
            for finding in prose if is_listed else ():
                print(f"{period} {name} {finding.level} {finding.kind}: {finding.subject!r}")
    rows = []
    for period, counts in totals.items():
        shares = [f"{counts[key]} ({counts[key] / counts['all']:.1%})" for key in _COLUMNS]
        rows.append((period, f"{counts['all']:,}", *shares))
    print_table("Prose findings on real skills", ("Changes", "Skills", *_COLUMNS.values()), rows)


def _real_changes(clone: Path) -> Iterator[tuple[str, str, Side, Side]]:
    commits = _skills_by_commit(clone)
    month_ends = list(dict(commits).values())
    git = ["git", "-C", clone, "cat-file", "--batch"]
    with subprocess.Popen(git, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:

        def read(files: dict[str, str]) -> Side:
            blobs = {}
            for path, blob in files.items():
                reader.stdin.write(f"{blob}\n".encode())
                reader.stdin.flush()
                size = reader.stdout.readline().split()[-1]
                if size != b"missing":
                    blobs[path] = reader.stdout.read(int(size) + 1)[:-1]
            return Side(Listing(files), blobs)

        for period, states in (("commit", [each for _, each in commits]), ("month", month_ends)):
            for old, new in pairwise(states):
                for name in new:
                    if name in old and old[name] != new[name]:
                        yield f"by {period}", name, read(old[name]), read(new[name])
        for name, files in month_ends[-1].items():
            yield "as new", name, ABSENT, read(files)


def _skills_by_commit(clone: Path) -> list[tuple[str, dict[str, dict[str, str]]]]:
    """Return each commit's month, and the blob of each file of each of its skills."""
    options = "--first-parent --reverse --raw --no-abbrev --no-renames --format=@%cs"
    git = ["git", "-C", clone, "-c", "core.quotePath=false", "log", *options.split()]
    log = subprocess.check_output(git, encoding="utf-8", timeout=600)
    tree: dict[str, str] = {}
    commits = []
    for commit in log[1:].split("\n@"):
        for line in commit.split("\n"):
            if line.startswith(":"):
                fields, _, path = line.partition("\t")
                _, mode, _, blob, _ = fields.split()
                tree.pop(path, None)
                if mode.startswith("100"):
                    tree[path] = blob
        skills = {posixpath.dirname(path): {} for path in tree if path.endswith("/SKILL.md")}
        for path, blob in tree.items():
            folder = posixpath.dirname(path)
            while folder and folder not in skills:
                folder = posixpath.dirname(folder)
            if folder:
                skills[folder][path[len(folder) + 1 :]] = blob
        commits.append((commit[:7], skills))
    return commits


if __name__ == "__main__":
    main()
