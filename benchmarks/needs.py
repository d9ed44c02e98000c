"""Counts what each skill of some clones is said to lack, if it is the only one installed.

Whether a warning is right takes a reader. `--sample` prints warnings to judge, and as many names of
other skills that drew no warning, each with the text around it.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.report import print_table
from skillsync.commands.needs import Unmet, judge
from skillsync.content.needs import find_needs
from skillsync.content.tree import Tree
from skillsync.formats.collection import is_test_data, listed_name, original_first
from skillsync.formats.entry import LockEntry
from skillsync.install.lacks import SkillFolder, as_lack
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.client import Fetched, require_all
from skillsync.sources.git.spec import git_source
from skillsync.sources.pool import Sources
from skillsync.sources.source import Pin, Request
from skillsync.store.cache import Cache
from skillsync.store.neighbours import NeighbourFinder, Question
from skillsync.workspace.targets import Target

_KINDS = {
    "skill": "Sibling",
    "file": "File",
    "variable": "Variable",
    "command": "Command",
    "agent": "Agent",
    "any": "Any warning",
    "parts": "Plugin note",
    "doubt": "Only without the source",
}


class Case(NamedTuple):
    kind: str  # a key of `_KINDS`, or "unwarned"
    skill: str
    name: str
    text: str = ""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.needs", description=__doc__)
    parser.add_argument("--sample", type=int, default=0, metavar="N", help="of each kind")
    parser.add_argument("clones", nargs="+", type=Path, metavar="CLONE", help="a local clone")
    arguments = parser.parse_args()

    rows, cases = [], []
    for clone in arguments.clones:
        with TemporaryDirectory() as folder:
            commit, total, found = _read(clone.resolve(), Path(folder))
        counts = Counter(kind for kind, _ in {(case.kind, case.skill) for case in found})
        rows.append([str(clone), commit[:7], str(total), *(str(counts[kind]) for kind in _KINDS)])
        cases += found
    print_table("Skills that lack something", ["Clone", "Commit", "Skills", *_KINDS.values()], rows)

    for kind in ("skill", "file", "variable", "command", "agent", "doubt", "unwarned"):
        of_kind = sorted(case for case in cases if case.kind == kind)
        print(f"\n{kind}: {len(of_kind)} in all")
        for case in random.Random(1).sample(of_kind, min(arguments.sample, len(of_kind))):
            print(f"  {case.skill} -> {case.name}: {case.text}")


def _read(clone: Path, scratch: Path) -> tuple[str, int, list[Case]]:
    top = Request(git_source(clone.as_uri()), "HEAD")
    with Sources(scratch, Settings.from_environment(), Reporter()) as sources:
        [(_, [version])] = require_all(sources.versions({"": top}))
        [(_, members)] = require_all(
            sources.with_clients({"": top}, lambda client, _: client.members(top))
        )
        pins: dict[str, Pin] = {}  # of the skills with one name, the first
        for member in sorted(members, key=lambda member: original_first(member.request.source)):
            if not is_test_data(top.source, member.request.source):
                pins.setdefault(listed_name(member), Pin(*member.request, version))

        skills = {}
        for name, pin in pins.items():  # one at a time, so that a damaged one spoils no other
            [(_, fetched)] = sources.fetch({name: pin})
            if isinstance(fetched, Fetched):
                skills[name] = LockEntry.of(Request(pin.source, "HEAD"), fetched), fetched.tree
        finder = NeighbourFinder(sources, Cache(scratch / "cache", Reporter()))
        target = Target("", scratch / "project" / ".skills")
        cases = []
        for name, (entry, tree) in skills.items():
            cases += _cases(finder, target, name, entry, tree, set(skills))
    return version.revision, len(skills), cases


def _cases(
    finder: NeighbourFinder,
    target: Target,
    name: str,
    entry: LockEntry,
    tree: Tree,
    others: set[str],
) -> Iterator[Case]:
    needs, alone = find_needs(tree.files), SkillFolder(target.path, {name: entry}, ())
    finder.look_nearby([Question(entry.pin, needs)])
    unmet = []
    for need, confidence in needs.items():
        if not alone.meets(name, need):
            unmet.append(Unmet(name, entry, target, need, confidence))
    judged = {item.need: lack for item, lack in judge(finder, unmet)}

    for kind, lacked in {lack[:2] for lack in judged.values()}:
        yield Case(kind, name, lacked, _around(tree, lacked))
        yield Case("any", name, "")
    if finder.of(entry.pin).plugin_parts:
        yield Case("parts", name, "")
    for item in unmet:
        if item.need not in judged and as_lack(item.need, item.confidence, None):
            yield Case("doubt", name, item.need.name, _around(tree, item.need.name))
    words = set(re.findall(r"\w+(?:-\w+)+", tree.front.body))
    for other in (words & others) - {name, *(lack.name for lack in judged.values())}:
        yield Case("unwarned", name, other, _around(tree, other))


def _around(tree: Tree, name: str) -> str:
    """The first two places that have a name, preferably in marks or as a command."""
    pages = [tree.front.body, *(data.decode(errors="replace") for data in tree.files.values())]
    word = re.escape(name.lstrip("./"))
    for pattern in (rf"[/$:{{`*\"]{word}(?![\w-])|{word}\W+(skill|agent)", word):
        for page in pages:
            if found := list(re.finditer(pattern, page))[:2]:
                parts = [page[max(0, place.start() - 90) : place.end() + 50] for place in found]
                return " ".join(" [...] ".join(parts).split())
    return ""


if __name__ == "__main__":
    main()
