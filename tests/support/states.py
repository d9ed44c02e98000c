"""What a project has of each skill, and the edits that the resolver's tests make to it."""

import json
from typing import NamedTuple

from tests.support.skills import skill, under

STEPS = "".join(f"Step {number}.\n" for number in range(20))
BROKEN = {"SKILL.md": b"no front matter"}
MIT, GPL = "license: MIT\n", "license: GPL-3.0-only\n"
WEEK = 'min-age = "7d"'


class State(NamedTuple):
    line: dict | str | None  # in the manifest
    entry: dict  # in the lock
    patch: bytes | None
    files: dict


NOTHING = State(None, {}, None, {})


def states(user):
    """By name, for every skill that is declared, locked or installed."""
    declared, lock = user.manifest.get("skills", {}), user.lock
    found = {}
    for name in sorted({*declared, *lock, *user.folders}):
        entry = lock.get(name, {})
        file = user / f"patches/{name}.patch"
        patch = file.read_bytes() if file.exists() else None
        found[name] = State(declared.get(name), entry, patch, user.installed(name))
    return found


def write_manifest(user, manifest):
    """As by hand: a table for each key, and a line for each of its entries."""
    lines = []
    for table, entries in manifest.items():
        if isinstance(entries, dict):
            lines += ["", f"[{table}]"]
            lines += (f"{key} = {_inline(value)}" for key, value in entries.items())
        else:
            lines.insert(0, f"{table} = {_inline(entries)}")
    user.write({"skills.toml": "\n".join([*lines, ""])})


def set_entry(user, table, name, **fields):
    """Change some keys of a manifest's entry by hand. None takes a key out."""
    manifest = user.manifest
    entry = manifest.setdefault(table, {}).get(name, {}) | fields
    manifest[table][name] = {key: value for key, value in entry.items() if value is not None}
    write_manifest(user, manifest)


def _inline(value):
    if not isinstance(value, dict):
        return json.dumps(value)
    return "{ " + ", ".join(f"{key} = {_inline(each)}" for key, each in value.items()) + " }"


def named(name, path, body=STEPS, **front):
    return under(path, skill(name, body=body, **front))


def patch(user, name, old="Step 9.", new="Our step."):
    user.edit(f".skills/{name}/SKILL.md", old, new)
    user("patch", name)


def text_of(user, name):
    return user.installed(name)["SKILL.md"].decode()
