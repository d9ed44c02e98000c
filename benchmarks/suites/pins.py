"""A cold install over the link of skills that are each pinned at their own commit."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import tomli_w

from benchmarks import race, skills
from benchmarks.git_host import distant_host
from benchmarks.report import Verdict, print_results
from benchmarks.sandbox import Sandbox
from benchmarks.skills import Files, Skills
from benchmarks.timing import measure, ratio
from benchmarks.tools import PROGRAM, SKILLSYNC

SKILLS, OTHER_FILES = 400, 4000
ONE, OWN = "one commit", f"{SKILLS} commits"


def run(scratch: Path, rounds: int) -> Iterator[Verdict]:
    first = skills.small(SKILLS)
    pinned = skills.revised(first)
    latest = skills.revised(pinned)
    with distant_host(scratch / "host") as host:
        url, commits = host.import_history("history", _history(first, pinned, latest))
        at_the_tip = dict.fromkeys(first, commits[-1])
        at_their_own = dict(zip(first, commits[1::2], strict=True))
        trials = {}
        for name, refs, content in ((ONE, at_the_tip, latest), (OWN, at_their_own, pinned)):
            sandbox = Sandbox(scratch / name, host.trust)
            _lock(sandbox, url, refs)
            cold = race.install(SKILLSYNC, sandbox, content, race.COLD)
            trials[name] = replace(cold, tally=host.tally)
        results = measure("pins", trials, rounds)

    title = f"Pins over the link: {skills.describe(pinned)} beside {OTHER_FILES:,} other files"
    print_results(title, {"cold install": results})
    growth = ratio(results[OWN].seconds, results[ONE].seconds)
    yield Verdict(f"{SKILLS} skills, cold install: {OWN} / {ONE}", growth, "at most", 3)
    yield Verdict(f"{SKILLS} skills at {OWN}: peak MB", results[OWN].megabytes, "under", 100)


def _history(first: Skills, pinned: Skills, latest: Skills) -> list[Files]:
    """After the first commit, two for each skill in turn: its pinned version, then its latest.

    So no commit holds two pinned versions, and only the right commit passes the check.
    """
    commits = [skills.source_code(OTHER_FILES) | skills.repository_files(first)]
    for name in first:
        commits += [skills.repository_files({name: version[name]}) for version in (pinned, latest)]
    return commits


def _lock(sandbox: Sandbox, url: str, refs: Mapping[str, str]) -> None:
    entries = {name: {"git": url, "path": f"skills/{name}", "ref": refs[name]} for name in refs}
    (sandbox.project / "skills.toml").write_text(tomli_w.dumps({"skills": entries}))
    sandbox.run(PROGRAM, "lock")
