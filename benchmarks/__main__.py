"""Runs the chosen suites. Markdown goes to stdout, progress to stderr."""

import argparse
import signal
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks import isolation, report, tools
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
)

DEFAULT_SUITES = {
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
SUITES = {**DEFAULT_SUITES, "clones": partial(link.run, peers=())}
NEED_PEERS = {"peers", "link"}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--suite",
        nargs="+",
        choices=SUITES,
        default=list(DEFAULT_SUITES),
        help="default: all but `clones`, which is `link` without the peers",
    )
    parser.add_argument(
        "--rounds", type=int, default=5, help="timed runs of each command (default: 5)"
    )
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if sys.platform != "linux":
        parser.error("the benchmarks need Linux")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    with_peers = not NEED_PEERS.isdisjoint(arguments.suite)
    if with_peers and not isolation.is_offline():
        tools.install_peers()
        isolation.restart_offline()

    started = time.monotonic()
    report.print_setting(tools.versions(with_peers=with_peers), arguments.rounds)
    verdicts: list[report.Verdict] = []
    for suite in arguments.suite:
        with tempfile.TemporaryDirectory(prefix="skillsync-bench-") as scratch:
            verdicts += SUITES[suite](Path(scratch), arguments.rounds)
    report.print_verdicts(verdicts, time.monotonic() - started)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up, too
    try:
        main()
    except Failure as failure:
        sys.exit(f"error: {failure}")
    except KeyboardInterrupt:
        sys.exit(130)
