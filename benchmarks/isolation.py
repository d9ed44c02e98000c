"""Keeps other people's programs away from the network."""

import os
import shutil
import subprocess
import sys
from typing import NoReturn

from benchmarks.sandbox import Failure

_OUTER_NAMESPACE = "SKILLSYNC_BENCH_OUTER_NAMESPACE"


def is_offline() -> bool:
    return os.environ.get(_OUTER_NAMESPACE, _namespace()) != _namespace()


def restart_offline() -> NoReturn:
    """Run this command again, in a network namespace that has only loopback."""
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    offline = [*unshare, "sh", "-c", 'PATH="$PATH:/usr/sbin" ip link set lo up && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*offline, "true"]).returncode:
        raise Failure(
            "other programs run only in a network namespace: it needs `unshare`, `ip` and "
            "permission\nhint: of the benchmarks, only the suites `peers` and `link` need one"
        )
    os.environ[_OUTER_NAMESPACE] = _namespace()
    os.execvp("unshare", [*offline, *sys.orig_argv])


def _namespace() -> str:
    return os.readlink("/proc/self/ns/net")
