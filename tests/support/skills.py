"""Skills as dictionaries of files, and ways to put them on disk."""

import io
import os
import stat
import sys
import tarfile
import warnings
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the outside test data")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs modes, links or signals")
windows_only = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows; see `make wine`")


class Script(bytes):
    """Content with the executable bit."""


class Link(str):
    """The target of a symbolic link."""


def skill_md(name="tea", description="Brews tea.", extra="", body="Boil water.\n"):
    return f"---\nname: {name}\ndescription: {description}\n{extra}---\n{body}".encode()


def skill(name="tea", files=None, **front):
    return {"SKILL.md": skill_md(name, **front), **(files or {})}


def under(prefix, files):
    return {f"{prefix}/{path}": data for path, data in files.items()}


def write_files(folder, files):
    for path, data in files.items():
        file = folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(data, Link):
            file.symlink_to(data)
        else:
            file.write_bytes(data.encode() if isinstance(data, str) else data)
            file.chmod(0o755 if isinstance(data, Script) else 0o644)
    return folder


def read_files(folder):
    """A skill's files, without its receipt."""
    files = (
        path for path in folder.rglob("*") if path.is_file() and path.name != ".skillsync.json"
    )
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def snapshot(folder, *, times=False):
    """Everything below a folder, to show that a command left it alone."""
    found = {}
    for path in [folder, *folder.rglob("*")]:
        status = path.lstat()
        data = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
        stamps = (status.st_mtime_ns, status.st_ino) if times else ()
        found[path.relative_to(folder).as_posix()] = (data, status.st_mode, *stamps)
    return found


def zipped(files, method=zipfile.ZIP_DEFLATED, modes=None):
    """Names go in verbatim. `files` may be a list of pairs, to repeat one."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive, warnings.catch_warnings(action="ignore"):
        for path, data in files.items() if isinstance(files, dict) else files:
            entry = zipfile.ZipInfo()
            entry.filename = path
            mode = stat.S_IFREG | (0o755 if isinstance(data, Script) else 0o644)
            entry.external_attr = (modes or {}).get(path, mode) << 16
            archive.writestr(entry, data, method)
    return buffer.getvalue()


def tarred(files, kinds=None, mtime=0):
    """A tar.gz. As for `zipped`; `kinds` gives some entries another type than a file's."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        for path, data in files.items() if isinstance(files, dict) else files:
            entry = tarfile.TarInfo(path)
            entry.type, entry.mtime = (kinds or {}).get(path, tarfile.REGTYPE), mtime
            entry.size, entry.mode = len(data), 0o755 if isinstance(data, Script) else 0o644
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def real_skills():
    """Each real skill's folder, by name."""
    return {file.parent.name: file.parent for file in SHARED.glob("real-skills/*/*/SKILL.md")}


def skills_at(*paths, **front):
    """A skill at each path, named after its folder, with text of its own."""
    files = {}
    for path in paths:
        name = path.rpartition("/")[2]
        files |= under(path, skill(name, **{"description": f"About {name}.", **front}))
    return files


def licence_text(id, owner="2026 Acme"):
    from identify.vendor.licenses import LICENSES

    return dict(LICENSES)[id].replace("[year] [fullname]", owner).encode()
