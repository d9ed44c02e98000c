"""Record a release: python -m tests.release.record PYTHON NAME

PYTHON belongs to an environment where the release is installed. Every command, the emulator and
the library run in it. The data goes to `tests/release/NAME`. A story or a project that another
release has recorded is not recorded again.
"""

import argparse
import json
import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

from tests.conftest import isolate, use_registry
from tests.release import library
from tests.release.stories import STORED, STORIES
from tests.release.upstream import publish_for_the_library
from tests.release.world import World, emulator, flags, project_files
from tests.support.registry import Registry
from tests.support.user import Result


class Release:
    def __init__(self, python):
        self.python = [python, "-I"]  # or PYTHONPATH could put the current code in its place
        self.command = [*self.python, "-m", "skillsync"]

    def run(self, folder, args):
        done = subprocess.run(
            [*self.command, *args],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        return Result(done.returncode, done.stdout, done.stderr)


@contextmanager
def new_world(release):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as monkeypatch:
        root = Path(folder).resolve()
        isolate(root, monkeypatch)
        registry = Registry(root / "registry")
        registry.server.server_close()  # the release's own emulator serves the folder
        with emulator(release.command, registry.folder) as (_, host):
            use_registry(host, monkeypatch)
            yield World(root, monkeypatch, release, registry)


def record_project(world, stored):
    """The project whole, what the library serves, and the lock after a change and `update`."""
    stored.publish(world)
    stored.make(world)
    files = project_files(world.user.folder)
    served = run_library(world, "project")
    stored.change(world)
    world.run("update")
    return {
        "files": {path: _text_or_bytes(data) for path, (data, _) in files.items()},
        "executable": [path for path, (_, executable) in files.items() if executable],
        "served": served,
        "updated lock": (world.user / "skills.lock").read_bytes().decode(),
    }


def _text_or_bytes(data):
    return data if b"\0" in data else data.decode()


def record_library(world):
    publish_for_the_library(world.registry)
    return run_library(world)


def run_library(world, *args):
    command = [*world.program.python, library.__file__, *args]
    return json.loads(subprocess.check_output(command, cwd=world.user.folder))


class _Dumper(yaml.SafeDumper):
    def represent_str(self, text):
        style = "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_dict(self, fields):
        has_lines = any(isinstance(value, str) and "\n" in value for value in fields.values())
        return self.represent_mapping("tag:yaml.org,2002:map", fields, False if has_lines else None)

    def ignore_aliases(self, data):
        return True


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(dict, _Dumper.represent_dict)


def save(file, data):
    text = yaml.dump(data, Dumper=_Dumper, default_flow_style=None, sort_keys=False, width=100)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    print(file)


def recorded_elsewhere(folder, path):
    return any(file != folder / path for file in folder.parent.glob(f"*/{path}"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=os.path.abspath)
    parser.add_argument("name")
    args = parser.parse_args()
    release, folder = Release(args.python), Path(__file__).parent / args.name
    with new_world(release) as world:
        save(folder / "flags.yaml", flags(release, world.user.folder))
        for name, data in record_library(world).items():
            save(folder / f"{name}.yaml", data)
    for name, stored in STORED.items():
        if not recorded_elsewhere(folder, f"projects/{name}.yaml"):
            with new_world(release) as world:
                save(folder / f"projects/{name}.yaml", record_project(world, stored))
    for name, play in STORIES.items():
        if not recorded_elsewhere(folder, f"stories/{name}.yaml"):
            with new_world(release) as world:
                play(world)
                save(folder / f"stories/{name}.yaml", world.steps)


if __name__ == "__main__":
    main()
