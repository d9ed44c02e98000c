"""What following a repository costs as it grows or moves, and what many collections cost."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import tomli_w

from benchmarks import skills
from benchmarks.git_host import GitHost, commit_all
from benchmarks.report import Verdict, print_results
from benchmarks.sandbox import Failure, Run, Sandbox
from benchmarks.serving import serving
from benchmarks.skills import Skills
from benchmarks.timing import Trial, measure, ratio
from benchmarks.tools import PROGRAM, SKILLSYNC

FEW, MANY = 200, 2000
FEW_COLLECTIONS, MANY_COLLECTIONS = 50, 500
IDLE = "nothing to do"
NOISE = 1.1  # what "as quick" allows for
IDLE_ROUNDS = 5  # for each round of the others: these runs are short, and the bound is close


def run(scratch: Path, rounds: int) -> Iterator[Verdict]:
    yield from _many_members(scratch, rounds)
    yield from _many_collections(scratch, rounds)


def _many_members(scratch: Path, rounds: int) -> Iterator[Verdict]:
    few, many = f"{FEW:,} skills", f"{MANY:,} skills"
    with serving(GitHost(scratch / "host")) as host:
        sets = {label: _Set(scratch, host, count) for label, count in ((few, FEW), (many, MANY))}
        idle = {
            label: measure(f"{IDLE}, {label}", x.idle(), rounds * IDLE_ROUNDS)
            for label, x in sets.items()
        }
        cases = {}
        for (case, smaller), (_, larger) in zip(*(x.story() for x in sets.values()), strict=True):
            cases[case] = measure(f"collections, {case}", {few: smaller, many: larger}, rounds)

    print_results("A repository's skills, as it grows", cases)
    print_results(f"An install with {IDLE}", idle)
    for case, results in cases.items():
        growth = ratio(results[many].seconds, results[few].seconds)
        yield Verdict(f"{case}: {many} / {few}", growth, "at most", 12)
    for label, results in idle.items():
        cost = ratio(results["collection"].seconds, results["singly"].seconds)
        yield Verdict(f"{IDLE}, {label}: collection / singly", cost, "at most", NOISE)


def _many_collections(scratch: Path, rounds: int) -> Iterator[Verdict]:
    few, many = f"{FEW_COLLECTIONS} collections", f"{MANY_COLLECTIONS} collections"
    cases = {}
    with serving(GitHost(scratch / "teams-host")) as host:
        smaller = _follow_folders(scratch, host, FEW_COLLECTIONS)
        larger = _follow_folders(scratch, host, MANY_COLLECTIONS)
        for case in smaller:
            trials = {few: smaller[case], many: larger[case]}
            cases[case] = measure(f"many collections, {case}", trials, rounds)
    print_results("Collections of one skill, each a folder of one repository", cases)
    for case, results in cases.items():
        growth = ratio(results[many].seconds, results[few].seconds)
        yield Verdict(f"{case}: {many} / {few}", growth, "at most", 12)


def _follow_folders(scratch: Path, host: GitHost, count: int) -> dict[str, Trial]:
    """Each trial starts from what the one before left."""
    content, files = skills.small(count), {}
    for name, skill in content.items():
        for path, data in skill.items():
            files[f"team-{name}/{name}/{path}"] = data
    url = host.commit(f"teams-{count}", files)
    entries = {f"team-{name}": {"git": url, "path": f"team-{name}"} for name in content}
    sandbox = Sandbox(scratch / f"teams-{count}", host.trust)
    (sandbox.project / "skills.toml").write_text(tomli_w.dumps({"collections": entries}))

    installed = partial(_require_installed, sandbox, content)
    unlock = partial(sandbox.reset, ("skills.toml",))
    return {
        "install with no lock": Trial(sandbox, (PROGRAM, "install"), installed, unlock),
        IDLE: Trial(sandbox, SKILLSYNC.install, _did_nothing),
        "outdated, nothing new": Trial(sandbox, (PROGRAM, "outdated", "--check"), installed),
    }


class _Set:
    """One repository, a project that follows it, and one that declares its skills singly."""

    def __init__(self, scratch: Path, host: GitHost, count: int) -> None:
        self._host, self._repository = host, f"set-{count}"
        self._content = skills.small(count)
        url = host.publish(self._repository, self._content)
        self._follow = (PROGRAM, "add", url, "--follow")
        self._following = Sandbox(scratch / f"following-{count}", host.trust)
        self._single = Sandbox(scratch / f"single-{count}", host.trust)
        self._following.run(*self._follow)
        self._single.run(PROGRAM, "add", url, "--all")

    def idle(self) -> dict[str, Trial]:
        return {
            "singly": Trial(self._single, SKILLSYNC.install, _did_nothing),
            "collection": Trial(self._following, SKILLSYNC.install, _did_nothing),
        }

    def story(self) -> Iterator[tuple[str, Trial]]:
        """Each trial is measured before the story goes on."""
        sandbox, content = self._following, self._content
        installed = partial(_require_installed, sandbox, content)
        yield "add --follow", Trial(sandbox, self._follow, installed, sandbox.reset)
        checkout = partial(sandbox.reset, SKILLSYNC.committed)
        yield "cold install", Trial(sandbox, SKILLSYNC.install, installed, checkout)
        yield "outdated, nothing new", Trial(sandbox, (PROGRAM, "outdated", "--check"), installed)
        yield "verify --remote", Trial(sandbox, (PROGRAM, "verify", "--remote"), installed)

        folder = self._host.folder_of(self._repository)
        (folder / "skills").rename(folder / "moved")
        commit_all(folder)
        yield "update, every single entry moved", _update(self._single, content, "#moved/")
        (folder / "moved").rename(folder / "skills")
        revised = skills.revised(content)
        self._host.publish(self._repository, revised)
        yield "update, every member changed", _update(sandbox, revised, "#skills/")


def _update(sandbox: Sandbox, content: Skills, in_each_source: str) -> Trial:
    """Each run starts from the project as it is now, with a cache of only that."""
    committed = {name: (sandbox.project / name).read_bytes() for name in SKILLSYNC.committed}

    def go_back() -> None:
        sandbox.reset()
        for name, data in committed.items():
            (sandbox.project / name).write_bytes(data)
        sandbox.run(*SKILLSYNC.install)

    def updated(run: Run) -> str:
        _require_installed(sandbox, content, run)
        if (sandbox.project / "skills.lock").read_text().count(in_each_source) != len(content):
            raise Failure("the lock has other paths")
        return f"{len(run.output.splitlines()):,} lines of output"

    return Trial(sandbox, (PROGRAM, "update"), updated, go_back)


def _did_nothing(run: Run) -> None:
    if not run.output.startswith("Up to date"):
        raise Failure("it had something to do")


def _require_installed(sandbox: Sandbox, content: Skills, _: Run) -> None:
    skills.require_exact(sandbox.project / SKILLSYNC.target, content)
