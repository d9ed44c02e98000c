"""Runs the tests and then, given a clone and two of its commits, reports on that update's page."""

import sys
from pathlib import Path

import pytest

from benchmarks.sandbox import Failure
from tests.browser import chromium, history


def main(args):
    if len(args) not in (0, 3):
        raise Failure("this takes nothing, or a clone and two of its commits: CLONE OLD NEW")
    chromium.find()
    code = pytest.main(["-q", str(Path(__file__).parent)])
    if args and not code:
        history.report(Path(args[0]).resolve(), *args[1:])
    print(f"The screenshots are in {chromium.SCREENSHOTS}")
    return code


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except Failure as failure:
        sys.exit(f"error: {failure}")
