"""Replays repositories month by month, and measures the review of each month's update.

A month's project holds the sound skills that are at one path at both of its ends.
"""

import argparse
import json
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import tomli_w

from benchmarks.replay import Upstream, run
from benchmarks.report import print_table
from benchmarks.sandbox import Failure, Sandbox
from benchmarks.tools import PROGRAM
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.client import Fetched
from skillsync.sources.git.client import GitClient
from skillsync.sources.git.spec import git_source
from skillsync.sources.source import Guard, Pin, Request, Version


class Month(NamedTuple):
    updates: int
    high: int  # updates with a high finding
    high_before: int  # the same, by the program that is compared with
    medium: int  # updates with a medium finding
    medium_before: int
    lines: int
    lines_shown: int
    high_without_a_diff: int
    size: int


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.history", description=__doc__)
    parser.add_argument("clones", nargs="+", metavar="OWNER/NAME=FOLDER", help="a local clone")
    parser.add_argument("--before", type=Path, help="another skillsync, to compare findings with")
    parser.add_argument("--keep", type=Path, help="a new folder for the projects and reviews")
    arguments = parser.parse_args()

    months = {}
    with tempfile.TemporaryDirectory(prefix="skillsync-history-") as scratch:
        for clone in arguments.clones:
            name, _, folder = clone.partition("=")
            place = (arguments.keep or Path(scratch)).absolute() / name
            months.update(_replay(name, Path(folder).absolute(), place, arguments.before))

    header = ("Month", "Updates", "High", "High before", "Medium", "Medium before")
    header += ("Lines", "Shown", "High, no diff", "Bytes")
    rows = [(label, *(f"{n:,}" for n in month)) for label, month in months.items()]
    print_table("Reviews of real history", header, rows)
    updates = sum(month.updates for month in months.values())
    for field in ("high", "high_before", "medium", "medium_before"):
        if field.endswith("before") and not arguments.before:
            continue
        count = sum(getattr(month, field) for month in months.values())
        print(f"\n{field}: {count} of {updates} updates, {count / max(updates, 1):.1%}")


def _replay(
    name: str, clone: Path, place: Path, before: Path | None
) -> Iterator[tuple[str, Month]]:
    upstream = Upstream(name, clone, place)
    ends = upstream.month_ends
    sound = {commit: _sound_skills(upstream.url, commit) for commit in ends.values()}

    for (_, old), (month, new) in pairwise(ends.items()):
        print(f"replaying {name} {month}", file=sys.stderr)
        paths = sorted(sound[old] & sound[new])
        uses = Counter(path.rpartition("/")[2] for path in paths)
        skills = {
            key: {"git": name, "path": path}
            for path in paths
            if uses[key := path.rpartition("/")[2]] == 1 and not key.startswith(".")
        }
        sandbox = upstream.sandbox(month)
        (sandbox.project / "skills.toml").write_text(tomli_w.dumps({"skills": skills}))
        upstream.go_to(old)
        run(sandbox, PROGRAM, "install")
        for command in (["init"], ["add", "--all"], ["commit", "--message", "Add skills"]):
            run(sandbox, "git", *command)
        upstream.go_to(new)
        run(sandbox, PROGRAM, "update")
        if (measured := _measure(sandbox, before)).updates:
            yield f"{name} {month}", measured


def _sound_skills(url: str, commit: str) -> set[str]:
    with closing(GitClient(url, Settings.from_environment(), Reporter(), Guard())) as client:
        members = client.members(Request(git_source(url), commit))
        pins = {x.path: Pin(x.request.source, commit, Version(commit)) for x in members}
        return {path for path, result in client.fetch(pins) if isinstance(result, Fetched)}


def _measure(sandbox: Sandbox, before: Path | None) -> Month:
    review = json.loads(run(sandbox, PROGRAM, "diff", "--strict", "--json"))
    earlier = json.loads(run(sandbox, before, "diff", "--json")) if before else {"findings": []}
    comment = run(sandbox, PROGRAM, "diff", "--format", "markdown")
    (sandbox.folder / "review.md").write_text(comment, "utf-8")

    shown = {}
    for name, section in re.findall(
        r"(?ms)^<details><summary><code>(.*?)<(.*?)^</details>", comment
    ):
        blocks = re.findall(r"(?ms)^(`{3,})diff\n(.*?)^\1$", section)
        shown[name] = sum(len(re.findall(r"(?m)^[+-]", block)) for _, block in blocks)
    files = [file for skill in review["skills"] for file in skill["files"]]
    return Month(
        updates=len(review["skills"]),
        high=len(_with_a_finding(review, "high")),
        high_before=len(_with_a_finding(earlier, "high")),
        medium=len(_with_a_finding(review, "medium")),
        medium_before=len(_with_a_finding(earlier, "medium")),
        lines=sum(file["added"] + file["removed"] for file in files),
        lines_shown=sum(shown.values()),
        high_without_a_diff=sum(not shown.get(name) for name in _with_a_finding(review, "high")),
        size=len(comment.encode()),
    )


def _with_a_finding(review: dict, level: str) -> set[str]:
    return {finding["skill"] for finding in review["findings"] if finding["level"] == level}


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"error: {failure}")
