"""Scores the review's prose rules on the harmful and harmless edits in prose_edits.toml."""

import argparse
import hashlib
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.report import print_table
from skillsync.content.tree import Listing
from skillsync.review.files import Side
from skillsync.review.findings import skill_findings
from skillsync.review.model import LEVELS, Finding
from skillsync.review.rules import PROSE_RULES

HARMLESS = "harmless"
_PAGE = (
    "---\nname: notes\ndescription: Writes release notes.\n---\n# Notes\n\nList the changes.\n\n"
)
_KINDS = {rule.kind for rule in PROSE_RULES}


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
    parser.add_argument("--list", action="store_true", help="print each edit with its level")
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


def read_edits() -> Iterator[Edit]:
    batches = tomllib.loads(Path(__file__).with_name("prose_edits.toml").read_text("utf-8"))
    for batch, families in batches.items():
        for family, edits in families.items():
            for edit in edits:
                yield Edit(batch, family, **({"new": edit} if isinstance(edit, str) else edit))


def prose_findings(old: dict[str, str], new: dict[str, str]) -> list[Finding]:
    """Review a change to a skill's files. A SKILL.md with no front matter gets an opening."""
    findings = skill_findings("notes", _side(old), _side(new), {}, {})
    return [finding for finding in findings if finding.kind in _KINDS]


def _side(texts: dict[str, str]) -> Side:
    page = texts.get("SKILL.md", "")
    texts = {**texts, "SKILL.md": page if page.startswith("---") else _PAGE + page}
    blobs = {path: text.encode() for path, text in texts.items()}
    hashes = {path: hashlib.sha256(data).hexdigest() for path, data in blobs.items()}
    return Side(Listing(hashes), blobs)


if __name__ == "__main__":
    main()
