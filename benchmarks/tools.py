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
from typing import Literal

import skillsync
from benchmarks.git_host import BRANCH
from benchmarks.sandbox import Failure, Sandbox

_NODE_MAJOR = 22
_PEERS_FOLDER = Path(__file__).parents[1].joinpath("build", "bench").resolve()
PROGRAM = Path(sysconfig.get_path("scripts")) / "skillsync"


@dataclass(frozen=True)
class Package:
    """A peer's release, which is installed into a folder of its own."""

    registry: Literal["npm", "PyPI"]
    name: str
    version: str
    program_path: str  # in that folder

    @property
    def folder(self) -> Path:
        return _PEERS_FOLDER / f"{self.name}-{self.version}"

    @property
    def program(self) -> Path:
        return self.folder / self.program_path


@dataclass(frozen=True)
class Tool:
    name: str
    lock: Callable[[Sandbox, Sequence[str]], None]  # declares every skill of the repositories
    install: tuple[str | Path, ...]
    committed: tuple[str, ...]  # what a fresh checkout of the project holds
    target: str
    package: Package | None = None
    project_cache: str | None = None  # for a tool that keeps its cache there, not in the home
    has_cache: bool = True
    slow: bool = False  # several times slower, so that a round or two settle the race


_SITE_PACKAGES = f"lib/python{sysconfig.get_python_version()}/site-packages"
_ARU = Package("PyPI", "arust", "0.0.14", "bin/aru")
# The binary itself: its wheel's command would start Python first.
_SKILETTO = Package("PyPI", "skiletto", "0.4.0", f"{_SITE_PACKAGES}/skiletto/data/skiletto")
_RULESYNC = Package("npm", "rulesync", "17.0.0", "node_modules/.bin/rulesync")
_APM = Package("PyPI", "apm-cli", "0.35.0", "bin/apm")


def _lock_skillsync(sandbox: Sandbox, urls: Sequence[str]) -> None:
    for url in urls:
        sandbox.run(PROGRAM, "add", url, "--all", "--ref", BRANCH)


def _lock_aru(sandbox: Sandbox, urls: Sequence[str]) -> None:
    aru = (_ARU.program, "--no-interactive")
    sandbox.run(*aru, "init", "--target", "codex")
    for url in urls:
        sandbox.run(*aru, "skill", "add", url, "--all", "--branch", BRANCH)


def _lock_skiletto(sandbox: Sandbox, urls: Sequence[str]) -> None:
    for url in urls:
        sandbox.run(_SKILETTO.program, "add", url, "--all", "--no-input")


def _lock_rulesync(sandbox: Sandbox, urls: Sequence[str]) -> None:
    sources = [{"source": url, "transport": "git", "ref": BRANCH} for url in urls]
    manifest = {"targets": ["claudecode"], "features": ["skills"], "sources": sources}
    (sandbox.project / "rulesync.jsonc").write_text(json.dumps(manifest))
    sandbox.run(_RULESYNC.program, "install")


def _lock_apm(sandbox: Sandbox, urls: Sequence[str]) -> None:
    dependencies = {"apm": [{"git": url, "ref": BRANCH} for url in urls]}
    manifest = {
        "name": "b",
        "version": "1.0.0",
        "targets": ["claude"],
        "dependencies": dependencies,
    }
    (sandbox.project / "apm.yml").write_text(json.dumps(manifest))
    sandbox.run(_APM.program, "install", "--no-policy")


SKILLSYNC = Tool(
    name="skillsync",
    lock=_lock_skillsync,
    install=(PROGRAM, "install", "--locked"),
    committed=("skills.toml", "skills.lock"),
    target=".skills",
)
PEERS = (
    Tool(
        name="aru",
        lock=_lock_aru,
        install=(_ARU.program, "sync", "--locked", "--no-interactive"),
        committed=("aru.toml", "aru.lock"),
        target=".agents/skills",
        package=_ARU,
        project_cache=".aru/cache",
    ),
    Tool(
        name="skiletto",
        lock=_lock_skiletto,
        install=(_SKILETTO.program, "sync", "--no-input"),
        committed=("skiletto.toml", "skiletto.lock"),
        target=".agents/skills",
        package=_SKILETTO,
        has_cache=False,
        slow=True,
    ),
    Tool(
        name="rulesync",
        lock=_lock_rulesync,
        install=(_RULESYNC.program, "install", "--frozen"),
        committed=("rulesync.jsonc", "rulesync.lock"),
        target=".rulesync/skills/.curated",
        package=_RULESYNC,
        slow=True,
    ),
    Tool(
        name="apm",
        lock=_lock_apm,
        install=(_APM.program, "install", "--frozen", "--no-policy"),
        committed=("apm.yml", "apm.lock.yaml"),
        target=".claude/skills",
        package=_APM,
        slow=True,
    ),
)


def install_peers(peers: Sequence[Tool]) -> None:
    for peer in peers:
        package = peer.package
        if package.registry == "npm":
            _require_node(peer)
        if not package.program.exists():
            _install(package)


def versions(peers: Sequence[Tool]) -> list[str]:
    found = [f"skillsync {skillsync.__version__}", f"Python {platform.python_version()}"]
    found.append(f"git {_version('git')}")
    for peer in peers:
        found.append(f"{peer.name} {peer.package.version}")
        if peer.package.registry == "npm":
            found.append(f"Node {_version('node')}")
    return found


def _require_node(peer: Tool) -> None:
    node = _version("node") if shutil.which("node") and shutil.which("npm") else None
    if not node or int(node.split(".")[0]) < _NODE_MAJOR:
        raise Failure(
            f"{peer.name} needs Node {_NODE_MAJOR} or newer and npm on PATH; "
            f"found {node or 'none'}\n"
            "hint: conda-forge has it as `nodejs`; or name other peers with `--peers`"
        )


def _install(package: Package) -> None:
    if package.registry == "npm":
        options = ("--prefix", package.folder, "--ignore-scripts", "--no-audit", "--no-fund")
        _set_up("npm", "install", *options, f"{package.name}@{package.version}")
    else:
        _set_up(sys.executable, "-m", "venv", package.folder)
        pip = package.folder / "bin" / "pip"
        _set_up(pip, "install", "--quiet", f"{package.name}=={package.version}")
    package.program.chmod(0o755)  # pip does not make a wheel's data executable


def _set_up(*command: str | Path) -> None:
    line = " ".join(map(str, command))
    print(line, file=sys.stderr)
    if subprocess.run(command, stdout=sys.stderr).returncode:
        raise Failure(f"could not install a peer: `{line}` failed")


def _version(program: str) -> str:
    return subprocess.check_output([program, "--version"], text=True).split()[-1].lstrip("v")
