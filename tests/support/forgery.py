"""Edits to a project that agree with each other, made without asking any source."""

import hashlib

from skillsync.content.tree import Listing
from skillsync.formats.entry import Content, LockEntry, locked_pin
from skillsync.formats.lockfile import parse_lock, render_lock
from skillsync.formats.receipt import render_receipt
from skillsync.sources.source import Request, Version
from tests.support.skills import Script, under


def edited(entry, **fields):
    """An entry with some fields changed, in whichever of its parts they are."""

    def changed(part):
        return part._replace(**{key: fields.pop(key) for key in part._fields if key in fields})

    upstream = fields.pop("before_patch", entry.upstream)
    pin = changed(entry.pin._replace(version=changed(entry.version)))
    content = changed(entry.content)
    entry = entry._replace(pin=pin, content=content, overrides=changed(entry.overrides))
    return entry._replace(upstream=upstream if content.patch else content.listing.content, **fields)


def make_entry(source, requested, revision, published, archive, description, tools, listing):
    pin = locked_pin(Request(source, requested), Version(revision, published, archive))
    return LockEntry(pin, listing.content, Content(listing, description, tools))


def forge(user, name, files, *, receipt=True, **fields):
    """Put files into an installed skill, and make the lock and the receipt say the same."""
    whole = parse_lock((user / "skills.lock").read_text("utf-8"))
    lock = dict(whole.skills)
    old = lock[name].listing
    hashes = {path: hashlib.sha256(data).hexdigest() for path, data in files.items()}
    scripts = {path for path, data in files.items() if isinstance(data, Script)}
    listing = Listing({**old.files, **hashes}, (old.executable - files.keys()) | scripts)
    lock[name] = edited(lock[name], listing=listing, **fields)
    text = render_lock(whole._replace(skills=lock))
    user.write({"skills.lock": text, **under(f".skills/{name}", files)})
    if receipt:
        user.write({f".skills/{name}/.skillsync.json": render_receipt(name, lock[name])})


def relabel(user, name, *, new_name=None, **fields):
    """Change what the lock says of an entry."""
    whole = parse_lock((user / "skills.lock").read_text("utf-8"))
    skills = dict(whole.skills)
    skills[new_name or name] = edited(skills.pop(name), **fields)
    user.write({"skills.lock": render_lock(whole._replace(skills=skills))})


def pass_off_as_member(user, name, collection, **fields):
    """Turn a skill that is declared singly into a member, in the manifest and the lock."""
    lines = (user / "skills.toml").read_text("utf-8").splitlines(keepends=True)
    user.write({"skills.toml": "".join(x for x in lines if not x.startswith(f"{name} = "))})
    relabel(user, name, collection=collection, **fields)
