"""Puts a line into real skills, replays two months of upstream, and compares with git's own merge.

The skills are those whose `SKILL.md` changes in the two months, taken from each repository in turn.
The line goes in at a seeded, random place below the front matter.
"""

import argparse
import json
import random
import sys
import tempfile
from collections import Counter
from itertools import zip_longest
from pathlib import Path

from benchmarks.replay import Upstream, attempt, locked, run
from benchmarks.report import print_table
from benchmarks.sandbox import Failure, Sandbox
from benchmarks.tools import PROGRAM

LINE = b"In this project, ask the platform team before you change anything in production.\n"
COLUMNS = ("Skills", "Merged as git does", "Held, as git conflicts", "Upstream unchanged", "Wrong")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.patches", description=__doc__)
    parser.add_argument("clones", nargs="+", metavar="OWNER/NAME=FOLDER", help="a local clone")
    parser.add_argument("--skills", type=int, default=25)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="skillsync-patches-") as scratch:
        upstreams = []
        for clone in arguments.clones:
            name, _, folder = clone.partition("=")
            upstreams.append(Upstream(name, Path(folder).absolute(), Path(scratch, name)))
        offers = [[(x, path) for path in _changing_skills(x)] for x in upstreams]
        chosen = [each for turn in zip_longest(*offers) for each in turn if each]
        tallies = {}
        for upstream in upstreams:
            if paths := [path for x, path in chosen[: arguments.skills] if x is upstream]:
                tallies[upstream.name] = _replay(upstream, paths, random.Random(arguments.seed))

    tallies["All"] = sum(tallies.values(), Counter[str]())
    rows = [(name, *(str(tally[x]) for x in COLUMNS)) for name, tally in tallies.items()]
    print_table("Two monthly updates of each patched skill", ("Repository", *COLUMNS), rows)
    if tallies["All"]["Wrong"]:
        raise Failure("some results differ from git's")


def _months(upstream: Upstream) -> list[str]:
    return list(upstream.month_ends.values())[-3:]


def _changing_skills(upstream: Upstream) -> list[str]:
    first, *_, last = _months(upstream)
    diff = ("diff", "-z", "--name-only", "--no-renames", "--diff-filter=M", first, last)
    files = upstream.git(*diff, "--", "*/SKILL.md").split("\0")[:-1]
    by_name = {Path(file).parent.name: file.removesuffix("/SKILL.md") for file in files}
    return sorted(by_name.values())


def _replay(upstream: Upstream, paths: list[str], chance: random.Random) -> Counter[str]:
    sandbox, tally = upstream.sandbox("patched"), Counter({"Skills": len(paths)})
    first, *later = _months(upstream)
    upstream.go_to(first)
    run(sandbox, PROGRAM, "add", upstream.name, *(f"--skill={path}" for path in paths))
    for name in locked(sandbox):
        _put_line(_installed(sandbox, name), chance)
        run(sandbox, PROGRAM, "patch", name, "--offline")

    for commit in later:
        print(f"replaying {upstream.name} up to {commit[:12]}", file=sys.stderr)
        upstream.go_to(commit)
        tally += _update(upstream, sandbox, commit)
        run(sandbox, PROGRAM, "verify", "--remote")
    return tally


def _put_line(file: Path, chance: random.Random) -> None:
    lines = file.read_bytes().splitlines(keepends=True)
    body = [number for number, line in enumerate(lines) if line.strip() == b"---"][1] + 1
    lines.insert(chance.randrange(body, len(lines)), LINE)
    file.write_bytes(b"".join(lines))


def _update(upstream: Upstream, sandbox: Sandbox, commit: str) -> Counter[str]:
    before = locked(sandbox)
    edited = {name: _installed(sandbox, name).read_bytes() for name in before}
    result = json.loads(attempt(sandbox, PROGRAM, "update", "--keep-going", "--json").stdout)
    held = {failure["name"] for failure in result["failed"]}

    tally, after = Counter[str](), locked(sandbox)
    for name, entry in before.items():
        file = f"{entry['source'].partition('#')[2]}/SKILL.md"
        base, theirs = (upstream.read(x, file) for x in (entry["revision"], commit))
        merged = _merge_file(sandbox, edited[name], base, theirs)
        now = _installed(sandbox, name).read_bytes()
        if merged is None and name in held and (now, after[name]) == (edited[name], entry):
            tally["Held, as git conflicts"] += 1
        elif merged == now and name not in held:
            tally["Upstream unchanged" if base == theirs else "Merged as git does"] += 1
        else:
            print(f"{name} differs from git's merge", file=sys.stderr)
            tally["Wrong"] += 1
    return tally


def _merge_file(sandbox: Sandbox, *sides: bytes) -> bytes | None:
    """None for a conflict."""
    files = [sandbox.folder / name for name in ("yours", "base", "theirs")]
    for file, data in zip(files, sides, strict=True):
        file.write_bytes(data)
    done = attempt(sandbox, "git", "merge-file", *files)
    return None if done.returncode else files[0].read_bytes()


def _installed(sandbox: Sandbox, name: str) -> Path:
    return sandbox.project / ".skills" / name / "SKILL.md"


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"error: {failure}")
