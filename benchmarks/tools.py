"""The tools under test: where they are, and how each declares, locks and installs skills."""

import json
import platform
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import skillsync
from benchmarks.git_host import BRANCH
from benchmarks.sandbox import Failure, Sandbox

_RULESYNC_VERSION = "17.0.0"
_APM_VERSION = "0.35.0"
_NODE_MAJOR = 22

_PEERS_FOLDER = Path(__file__).parents[1] / "build" / "bench"
_RULESYNC_FOLDER = _PEERS_FOLDER / f"rulesync-{_RULESYNC_VERSION}"
_APM_FOLDER = _PEERS_FOLDER / f"apm-{_APM_VERSION}"
_RULESYNC = _RULESYNC_FOLDER / "node_modules" / ".bin" / "rulesync"
_APM = _APM_FOLDER / "bin" / "apm"
PROGRAM = Path(sysconfig.get_path("scripts")) / "skillsync"


@dataclass(frozen=True)
class Tool:
    name: str
    lock: Callable[[Sandbox, Sequence[str]], None]  # declares every skill of the repositories
    install: tuple[str | Path, ...]
    committed: tuple[str, ...]  # what a fresh checkout of the project holds
    target: str


def _lock_skillsync(sandbox: Sandbox, urls: Sequence[str]) -> None:
    for url in urls:
        sandbox.run(PROGRAM, "add", url, "--all", "--ref", BRANCH)


def _lock_rulesync(sandbox: Sandbox, urls: Sequence[str]) -> None:
    sources = [{"source": url, "transport": "git", "ref": BRANCH} for url in urls]
    manifest = {"targets": ["claudecode"], "features": ["skills"], "sources": sources}
    (sandbox.project / "rulesync.jsonc").write_text(json.dumps(manifest))
    sandbox.run(_RULESYNC, "install")


def _lock_apm(sandbox: Sandbox, urls: Sequence[str]) -> None:
    dependencies = {"apm": [{"git": url, "ref": BRANCH} for url in urls]}
    manifest = {
        "name": "b",
        "version": "1.0.0",
        "targets": ["claude"],
        "dependencies": dependencies,
    }
    (sandbox.project / "apm.yml").write_text(json.dumps(manifest))
    sandbox.run(_APM, "install", "--no-policy")


SKILLSYNC = Tool(
    name="skillsync",
    lock=_lock_skillsync,
    install=(PROGRAM, "install", "--locked"),
    committed=("skills.toml", "skills.lock"),
    target=".skills",
)
PEERS = (
    Tool(
        name="rulesync",
        lock=_lock_rulesync,
        install=(_RULESYNC, "install", "--frozen"),
        committed=("rulesync.jsonc", "rulesync.lock"),
        target=".rulesync/skills/.curated",
    ),
    Tool(
        name="apm",
        lock=_lock_apm,
        install=(_APM, "install", "--frozen", "--no-policy"),
        committed=("apm.yml", "apm.lock.yaml"),
        target=".claude/skills",
    ),
)


def install_peers() -> None:
    node = _version("node") if shutil.which("node") and shutil.which("npm") else None
    if not node or int(node.split(".")[0]) < _NODE_MAJOR:
        raise Failure(
            f"rulesync needs Node {_NODE_MAJOR} or newer and npm on PATH; found {node or 'none'}\n"
            "hint: conda-forge has it as `nodejs`; only the suites `peers` and `link` need it"
        )
    if not _RULESYNC.exists():
        options = ("--prefix", _RULESYNC_FOLDER, "--ignore-scripts", "--no-audit", "--no-fund")
        _set_up("npm", "install", *options, f"rulesync@{_RULESYNC_VERSION}")
    if not _APM.exists():
        _set_up(sys.executable, "-m", "venv", _APM_FOLDER)
        _set_up(_APM.with_name("pip"), "install", "--quiet", f"apm-cli=={_APM_VERSION}")


def versions(*, with_peers: bool) -> list[str]:
    found = [f"skillsync {skillsync.__version__}", f"Python {platform.python_version()}"]
    found.append(f"git {_version('git')}")
    if with_peers:
        found += [f"rulesync {_RULESYNC_VERSION}", f"Node {_version('node')}"]
        found.append(f"apm-cli {_APM_VERSION}")
    return found


def _set_up(*command: str | Path) -> None:
    line = " ".join(map(str, command))
    print(line, file=sys.stderr)
    if subprocess.run(command, stdout=sys.stderr).returncode:
        raise Failure(f"could not install a peer: `{line}` failed")


def _version(program: str) -> str:
    return subprocess.check_output([program, "--version"], text=True).split()[-1].lstrip("v")
