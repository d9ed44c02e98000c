"""Skills that are odd but ordinary, as repositories and as zips, and what `add` does with each."""

import hashlib
import io
import random
import stat
import zipfile
from dataclasses import dataclass, field

from tests.support.skills import Link, Script, skill_md, under, zipped

NAME = "tea-timer"
ABOUT = "Suggests steeping times for tea."
FOLDER = f"skills/{NAME}"
NOTE = b"Green tea: two minutes.\n"
RUN = Script(b"#!/bin/sh\necho steeping\n")

DROPPED = "left out"
OFF_SPEC_NAME = "the name is not 1 to 64 lower-case letters"


@dataclass(frozen=True)
class Case:
    """`source` is a repository's files or a zip's bytes. A case `installs` or is `refused`."""

    source: dict | bytes
    installs: dict | None = None
    refused: str = ""  # a part of the error
    warnings: tuple[str, ...] = ()  # a part of each
    listed: dict = field(default_factory=dict)  # fields of `list --json`
    choice: str = FOLDER  # for --skill


def document(name=NAME, description=ABOUT, extra=""):
    return skill_md(name, description, extra, "\n# Tea\n\n---\n\nname: body text, not metadata\n")


BASE = {"SKILL.md": document(), "references/times.md": NOTE}
WITH_SCRIPT = {**BASE, "scripts/run.sh": RUN}


def _read_as(text, *warnings, **listed):
    files = {"SKILL.md": text}
    return Case(under(FOLDER, files), files, warnings=warnings, listed=listed)


def _front_matter_cases():
    colon = "Brews tea. Use when: the kettle is on."
    folded = ">-\n  Suggests steeping\n  times for tea."
    typed = "metadata:\n  version: 1.10\n  updated: 2024-01-01\nallowed-tools:\n  - Tea Room/brew\n"
    tools = ["Read", "Bash(git log:*)", "Grep"]
    long = " ".join([ABOUT] * 40)
    green_tea, joined_emoji = "\u7dd1\u8336", "Th\u00e9 vert \U0001f9d1\u200d\U0001f373"
    return {
        "bom-crlf": _read_as(b"\xef\xbb\xbf" + document().replace(b"\n", b"\r\n")),
        "loose-yaml": _read_as(
            document(NAME, colon, "argument-hint: [leaf] [minutes]\n"),
            "not valid YAML",
            description=colon,
        ),
        "typed-yaml": _read_as(
            document(NAME, folded, typed), version="1.10", allowedTools=["Tea Room/brew"]
        ),
        "tools-commas": _read_as(
            document(extra=f"allowed-tools: {', '.join(tools)}\n"), allowedTools=tools
        ),
        "tools-spaces": _read_as(
            document(extra=f"allowed-tools: {' '.join(tools)}\n"), allowedTools=tools
        ),
        "off-spec-fields": _read_as(
            document("Tea Timer", long),
            OFF_SPEC_NAME,
            "longer than 1,024",
            name="Tea Timer",
            description=long,
        ),
        "non-ascii-name": _read_as(
            document(green_tea, joined_emoji),
            "not an ASCII letter",
            name=green_tea,
            description=joined_emoji,
        ),
        "marker-case": Case(
            {f"{FOLDER}/SKILL.MD": document()},
            {"SKILL.md": document()},
            warnings=("spelt in another case",),
        ),
        "front-matter-in-a-fence": Case(
            {f"{FOLDER}/SKILL.md": b"```yaml\n" + document() + b"```\n"},
            refused="does not start with front matter",
        ),
        "legacy-encoding": Case(
            {f"{FOLDER}/SKILL.md": document() + "Caf\u00e9 hours\n".encode("cp1252")},
            refused="is not UTF-8",
        ),
    }


def _with_link(target):
    return {**under(FOLDER, {**BASE, "references/times.md": Link(target)}), "common/times.md": NOTE}


def _layout_cases():
    varied = {
        **WITH_SCRIPT,
        "scripts/__init__.py": b"",
        ".env.example": b"CUPS=2\n",
        "references/times/oolong.md": NOTE,  # a folder beside times.md
        "assets/cup.png": b"\x89PNG\r\n\x1a\n\0\r\n",
    }
    nested = {**BASE, "iced/SKILL.md": document("iced-tea")}
    mess = {".mirror/old/SKILL.md": Link("../../moved/SKILL.md"), "draft/SKILL.md": b"todo\n"}
    namesake = {"extras/tea/SKILL.md": document(description="Another skill with this name.")}
    junk = {".DS_Store": b"\0\0", "scripts/__pycache__/run.cpython-312.pyc": b"\0\0"}
    # A checkout or `git archive` would alter these files. The stored blobs are what counts.
    ruled = {**BASE, "scripts/run.bat": b"echo steeping\n", "sample.log": NOTE}
    rules = {
        ".gitignore": b"*.log\n",
        ".gitattributes": b"*.bat text eol=crlf\nreferences export-ignore\n",
    }
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 2048\n"
    lfs = {**BASE, "references/lfs.md": f"{pointer}\nThat is a pointer.\n".encode()}
    return {
        "root-skill": Case(varied, varied, choice="."),
        "hidden-nested": Case(
            {**under("skills/.picked/timer", nested), **mess}, nested, choice=NAME
        ),
        "same-name-twice": Case(
            {**under(FOLDER, BASE), **namesake}, refused="several", choice=NAME
        ),
        "committed-junk": Case(under(FOLDER, {**BASE, **junk}), BASE, warnings=(DROPPED,)),
        "git-control-files": Case(under(FOLDER, {**ruled, **rules}), ruled, warnings=(DROPPED,)),
        "quoted-lfs-pointer": Case(under(FOLDER, lfs), lfs),
        "link-in-repo": Case(_with_link("../../../common/times.md"), BASE),
        "link-dangling": Case(_with_link("../../../old/times.md"), refused="points at nothing"),
        "link-leaves-repo": Case(
            _with_link("../../../../notes/times.md"), refused="leaves the source"
        ),
    }


def _zipped_with_folders(files):
    folders = {path: stat.S_IFDIR | 0o755 for path in files if path.endswith("/")}
    return zipped(files, modes=folders)


def _zipped_by_finder():
    """With a second top folder, and a UTF-8 name that lacks the UTF-8 flag."""
    files = under(NAME, {**BASE, "caf??.md": NOTE, ".DS_Store": b"\0\0"})
    forks = {"__MACOSX/": b"", f"__MACOSX/{NAME}/._SKILL.md": b"\0\5\x16\7"}
    return _zipped_with_folders({**files, **forks}).replace(b"caf??.md", "caf\u00e9.md".encode())


def _zipped_by_old_powershell():
    """With backslashes, also on a folder's entry, and no Unix modes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in under(NAME, {**BASE, "assets/": b""}).items():
            entry = zipfile.ZipInfo()
            entry.filename, entry.create_system = path.replace("/", "\\"), 0
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
            entry.external_attr = 0  # writestr replaces a zero
    return buffer.getvalue()


def _zip_cases():
    clone = under("tea-main", {"": b"", **WITH_SCRIPT, ".git/HEAD": b"ref: refs/heads/main\n"})
    sparse = {**BASE, "examples/cups.db-shm": bytes(32_768)}  # deflates beyond 100:1
    video = {**BASE, "demo.mp4": random.Random(0).randbytes(11_000_000)}
    return {
        "wrapped-clone": Case(_zipped_with_folders(clone), WITH_SCRIPT, warnings=(DROPPED,)),
        "finder": Case(_zipped_by_finder(), {**BASE, "caf\u00e9.md": NOTE}),
        "backslashes": Case(_zipped_by_old_powershell(), BASE),
        "flat-sparse-file": Case(zipped(sparse), sparse),
        "too-large": Case(zipped(video, zipfile.ZIP_STORED), refused="larger than 10 MiB"),
        "two-skills": Case(
            zipped({**under(NAME, BASE), "iced/SKILL.md": document("iced")}), refused="several"
        ),
        "case-clash": Case(
            zipped({**BASE, "README.md": NOTE, "readme.md": b"Other.\n"}),
            refused="one name on macOS or Windows",
        ),
        "colon-in-name": Case(
            zipped({**BASE, "runs/09:30.txt": NOTE}), refused="cannot be created on Windows"
        ),
        "truncated": Case(zipped(BASE)[:-40], refused="the content is"),
        "json-error-body": Case(b'{"error": "gone"}', refused="the content is"),
    }


TREES = {**_front_matter_cases(), **_layout_cases()}
ZIPS = _zip_cases()


def assert_outcome(user, case, *args):
    """Run skillsync, and expect the case's refusal or its files, fields and warnings."""
    if case.refused:
        assert case.refused in user.fails(3, *args)
        return
    result = user(*args)
    [(name, entry)] = user.lock.items()
    assert user.installed(name) == case.installs
    hashes = {path: hashlib.sha256(data).hexdigest() for path, data in case.installs.items()}
    assert entry["files"] == hashes
    scripts = [path for path, data in case.installs.items() if isinstance(data, Script)]
    assert entry.get("executable", []) == sorted(scripts)
    [listed] = user("list", "--json").json["skills"]
    for key, value in {"name": NAME, "description": ABOUT, **case.listed}.items():
        assert listed[key] == value
    for warning in case.warnings:
        assert warning in result.err
    user("verify")
