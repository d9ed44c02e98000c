"""Keeps two projects up to date with a repository's history, month by month, with no hand edit.

One follows the repository as a collection. The other declares every skill singly, and adds each
month's new ones. Each month ends with `verify --remote`.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.replay import Upstream, attempt, locked, run
from benchmarks.report import print_table
from benchmarks.sandbox import Failure, Sandbox
from benchmarks.tools import PROGRAM

COLUMNS = ("Months", "Blocked", "Refused", "Changed", "Moved", "Joined", "Left", "Gone")
RENAME_COLUMNS = ("Renamed, by git", "Named alike", "Named otherwise", "Other suggestions")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.upstream", description=__doc__)
    parser.add_argument("clones", nargs="+", metavar="OWNER/NAME=FOLDER", help="a local clone")
    parser.add_argument("--keep", type=Path, help="a new folder for the projects and their output")
    arguments = parser.parse_args()

    tallies, examples = {}, []
    with tempfile.TemporaryDirectory(prefix="skillsync-upstream-") as scratch:
        for clone in arguments.clones:
            name, _, folder = clone.partition("=")
            place = (arguments.keep or Path(scratch)).absolute() / name
            upstream = Upstream(name, Path(folder).absolute(), place)
            examples += _examples(upstream)
            tallies[name, "singly"] = _replay(upstream, "singly")
            tallies[name, "collection"] = _replay(upstream, "collection")

    rows = [(*key, *(f"{tally[x]:,}" for x in COLUMNS)) for key, tally in tallies.items()]
    print_table("Updates over real history", ("Repository", "Declared", *COLUMNS), rows)
    total = sum(tallies.values(), Counter[str]())
    print_table("Suggested new names", RENAME_COLUMNS, [[str(total[x]) for x in RENAME_COLUMNS]])
    if examples:
        print_table("Plugins and ranges", ("Command", "Result"), examples)
    if total["Blocked"]:
        raise Failure(f"{total['Blocked']} months were blocked")


def _replay(upstream: Upstream, way: str) -> Counter[str]:
    sandbox, tally = upstream.sandbox(way), Counter[str]()
    for month, commit in upstream.month_ends.items():
        print(f"replaying {upstream.name} {month}, {way}", file=sys.stderr)
        upstream.go_to(commit)
        if locked(sandbox):
            tally += _update(upstream, sandbox, month)
        if way == "singly":
            _add_new_skills(upstream, sandbox)
        elif not locked(sandbox):
            attempt(sandbox, PROGRAM, "add", upstream.name, "--follow")  # it may have no skill yet
        if locked(sandbox):
            run(sandbox, PROGRAM, "verify", "--remote")
    return tally


def _update(upstream: Upstream, sandbox: Sandbox, month: str) -> Counter[str]:
    """Refused content stops an update by design. Any other failure blocks the month."""
    before = locked(sandbox)
    preview = attempt(sandbox, PROGRAM, "outdated")
    (sandbox.folder / f"{month}.txt").write_text(preview.stderr + preview.stdout, "utf-8")
    done = attempt(sandbox, PROGRAM, "update", "--json")
    tally = Counter({"Months": 1, "Blocked": done.returncode not in (0, 3)})
    if done.returncode:
        done = attempt(sandbox, PROGRAM, "update", "--json", "--keep-going")
    result = json.loads(done.stdout)
    tally["Refused"] = len(result["failed"])

    for skill in result["skills"]:
        old, new = skill["old"], skill["new"]
        tally["Joined"] += old is None
        tally["Left"] += new is None
        if old and new:
            tally["Changed"] += old["content"] != new["content"]
            tally["Moved"] += old["source"] != new["source"]
    tally["Gone"] = len(result["gone"])
    for gone in result["gone"]:
        tally.update(_judge_suggestion(upstream, gone, before[gone["name"]]["revision"]))

    # So that each is counted once. It also shows that the kept pins stood in nobody's way.
    run(sandbox, PROGRAM, "verify")
    if names := [gone["name"] for gone in result["gone"] if gone["kind"] == "skill"]:
        run(sandbox, PROGRAM, "update", "--prune", *names)
    return tally


def _judge_suggestion(upstream: Upstream, gone: dict, pin: str) -> Iterator[str]:
    """Against git's own detection of renames, from the old pin."""
    old_file = f"{gone['source'].partition('#')[2]}/SKILL.md"
    diff = ("diff", "-z", "--name-status", "--find-renames", "-l0", "--diff-filter=R")
    fields = upstream.git(*diff, pin, "HEAD", "--", "*SKILL.md").split("\0")
    by_git = dict(zip(fields[1::3], fields[2::3], strict=True)).get(old_file)
    suggested = [f"{x['source'].partition('#')[2]}/SKILL.md" for x in gone["likely"]]
    if by_git:
        yield "Renamed, by git"
    if suggested and by_git:
        yield "Named alike" if by_git in suggested else "Named otherwise"
    elif suggested:
        yield "Other suggestions"


def _add_new_skills(upstream: Upstream, sandbox: Sandbox) -> None:
    """Broken skills and namesakes are left out."""
    attempt(sandbox, PROGRAM, "add", upstream.name, "--all", "--keep-going")


def _examples(upstream: Upstream) -> Iterator[tuple[str, str]]:
    sandbox = upstream.sandbox("example")
    if upstream.name == "anthropics/skills":
        command = ("add", upstream.name, "--plugin", "document-skills")
        run(sandbox, PROGRAM, *command)
        yield " ".join(command), ", ".join(locked(sandbox))
    if upstream.name == "obra/superpowers":
        command = ("add", upstream.name, "--follow", "--range", "^5")
        run(sandbox, PROGRAM, *command)
        yield " ".join(command), ", ".join({entry["tag"] for entry in locked(sandbox).values()})
        notices = json.loads(run(sandbox, PROGRAM, "outdated", "--check", "--json"))["notices"]
        yield "outdated --check", "; ".join(notice["message"] for notice in notices)


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"error: {failure}")
