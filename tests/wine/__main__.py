"""Runs the main job, then the test suite. `job` picks the first; other arguments are pytest's."""

import subprocess
import sys
from pathlib import Path

from benchmarks import isolation
from benchmarks.sandbox import Failure
from tests.wine import programs, windows

_SUITE_SECONDS = 4 * 3600
_PYTEST = (
    *("-m", "pytest", "-n", "auto", "-rfEs", "-p", "no:cacheprovider", "--basetemp=C:\\tests"),
    *("-o", "faulthandler_timeout=900", "-o", "faulthandler_exit_on_timeout=true"),
)


def main(args):
    if sys.platform != "linux":
        raise Failure("this needs Linux")
    if not isolation.is_offline():
        programs.install()
        isolation.restart_offline()
    with windows.running():
        if args[:1] == ["job"]:
            return _run_job(args[1:])
        job_code = 0 if args else _run_job([])
        return windows.run_python(*_PYTEST, *args, seconds=_SUITE_SECONDS) or job_code


def _run_job(args):
    job = Path(__file__).with_name("job.py")
    command = [sys.executable, "-m", "pytest", job, f"--basetemp={programs.DRIVE / 'job'}", *args]
    return subprocess.run(command, timeout=_SUITE_SECONDS).returncode


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except Failure as failure:
        sys.exit(f"error: {failure}")
