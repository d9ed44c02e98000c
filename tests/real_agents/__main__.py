"""Installs the agents, leaves the network, and runs the named checks, or all of them."""

import sys
import tempfile
from pathlib import Path

from benchmarks import isolation
from benchmarks.sandbox import Failure
from benchmarks.serving import serving
from tests.real_agents import programs
from tests.real_agents.checks import CHECKS
from tests.real_agents.laptop import Laptop
from tests.real_agents.model import Model


def main(names):
    if sys.platform != "linux" or not CHECKS.keys() >= set(names):
        raise Failure(f"this needs Linux, and takes any of: {', '.join(CHECKS)}")
    if not isolation.is_offline():
        programs.install()
        isolation.restart_offline()
    print(", ".join(f"{agent} {version}" for agent, (_, version) in programs.PACKAGES.items()))
    wrong = 0
    for name in names or CHECKS:
        with tempfile.TemporaryDirectory() as scratch, serving(Model()) as model:
            rows = list(CHECKS[name](Laptop(Path(scratch), model)))
        misses = [row for row in rows if row[2] != row[3]]
        print(f"{len(rows) - len(misses)} of {len(rows)}: {CHECKS[name].__doc__}", flush=True)
        for what, agent, expected, seen in misses:
            print(f"  {agent}, {what}: expected {expected}, saw {seen}")
        wrong += len(misses)
    return 1 if wrong else 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except Failure as failure:
        sys.exit(f"error: {failure}")
