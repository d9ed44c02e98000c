"""Runs the chosen suites. Markdown goes to stdout, progress to stderr."""

import argparse
import signal
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import isolation, real_skills, report, tools
from benchmarks.sandbox import Failure
from benchmarks.suites import (
    collections,
    link,
    outdated,
    peers,
    pins,
    registry,
    review,
    scale,
    search,
    startup,
)

SUITES = {
    "startup": startup.run,
    "peers": peers.run,
    "link": link.run,
    "outdated": outdated.run,
    "pins": pins.run,
    "registry": registry.run,
    "scale": scale.run,
    "collections": collections.run,
    "review": review.run,
    "search": search.run,
}
WITH_PEERS = {"peers", "link"}
WITH_REAL_SKILLS = {"startup", *WITH_PEERS}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--suite", nargs="+", choices=SUITES, default=list(SUITES), help="default: all"
    )
    parser.add_argument(
        "--rounds", type=int, default=5, help="timed runs of each command (default: 5)"
    )
    names = [peer.name for peer in tools.PEERS]
    parser.add_argument("--peers", nargs="*", choices=names, default=names, help="default: all")
    parser.add_argument(
        "--clone", type=Path, help="also time the skills/ of this clone in startup, peers and link"
    )
    parser.add_argument(
        "--without", nargs="+", default=[], metavar="SKILL", help="leave these out of the clone"
    )
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.without and not arguments.clone:
        parser.error("--without needs --clone")
    if sys.platform != "linux":
        parser.error("the benchmarks need Linux")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    real = real_skills.read(arguments.clone, arguments.without) if arguments.clone else None
    rivals = []
    if WITH_PEERS.intersection(arguments.suite):
        rivals = [peer for peer in tools.PEERS if peer.name in arguments.peers]
    if rivals and not isolation.is_offline():
        tools.install_peers(rivals)
        isolation.restart_offline()

    started = time.monotonic()
    report.print_setting(tools.versions(rivals), arguments.rounds)
    verdicts: list[report.Verdict] = []
    for suite in arguments.suite:
        options = {}
        if suite in WITH_PEERS:
            options["peers"] = rivals
        if suite in WITH_REAL_SKILLS:
            options["real"] = real
        with tempfile.TemporaryDirectory(prefix="skillsync-bench-") as scratch:
            verdicts += SUITES[suite](Path(scratch), arguments.rounds, **options)
        print(f"{suite} ended after {time.monotonic() - started:.0f} s", file=sys.stderr)
    report.print_verdicts(verdicts, time.monotonic() - started)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up, too
    try:
        main()
    except Failure as failure:
        sys.exit(f"error: {failure}")
    except KeyboardInterrupt:
        sys.exit(130)
