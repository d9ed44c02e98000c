"""Each content rule, as a user meets it: exit 3, the skill and the cause, and nothing written."""

import random
import stat
import struct
import zipfile

import pytest

from skillsync.content.archive import read_zip
from skillsync.content.tree import Tree
from tests.support import odd
from tests.support.skills import skill, skill_md, under, zipped

TEA = skill()


def with_file(path, data=b"x", **settings):
    return zipped({**TEA, path: data}, **settings)


def only(text):
    return zipped({"SKILL.md": text})


def patched(data, signature, offset, form, value):
    """Overwrite a field in the last header with this signature."""
    at = data.rindex(signature) + offset
    return data[:at] + struct.pack(form, value) + data[at + struct.calcsize(form) :]


def declaring(size, data):
    return patched(patched(data, LOCAL, 22, "<I", size), CENTRAL, 24, "<I", size)


LOCAL, CENTRAL = b"PK\3\4", b"PK\1\2"
NOISE = random.Random(0).randbytes

REFUSED = {
    "absolute": (lambda: with_file("/etc/x"), "absolute path"),
    "unc": (lambda: with_file("\\\\host\\share\\x"), "absolute path"),
    "drive": (lambda: with_file("C:\\x"), "drive letter"),
    "parent": (lambda: with_file("a/../../x"), "climbs out"),
    "parent-backslash": (lambda: with_file("..\\x"), "climbs out"),
    "parent-in-litter": (lambda: with_file("__MACOSX/../../x"), "climbs out"),
    "nul": (lambda: with_file("a.md\0.exe"), "`a.md<U+0000>.exe` has a control character"),
    "escape": (lambda: with_file("a\x1b[2J"), "`a<U+001B>[2J` has a control character"),
    "bidi-name": (lambda: with_file("a\u202edm.sh"), "control character"),
    "device-name": (lambda: with_file("docs/aux.txt"), "cannot be created on Windows"),
    "trailing-dot": (lambda: with_file("docs./a"), "cannot be created on Windows"),
    "short-git": (lambda: with_file("GIT~1/config"), "cannot be created on Windows"),
    "long-name": (lambda: with_file("é" * 128), "overlong name"),
    "duplicate": (lambda: zipped([*TEA.items(), ("a", b"1"), ("a", b"2")]), "appears twice"),
    "case": (lambda: with_file("skill.md"), "one name on macOS"),
    "folder-case": (lambda: zipped({**TEA, "A/x": b"", "a/y": b""}), "one name on macOS"),
    "nfc": (lambda: zipped({**TEA, "\xe9": b"", "e\u0301": b""}), "appears twice"),
    "file-as-folder": (lambda: zipped({**TEA, "a": b"", "A/b": b""}), "both a file and a folder"),
    "link": (lambda: with_file("a", modes={"a": stat.S_IFLNK | 0o777}), "symbolic link"),
    "device": (lambda: with_file("a", modes={"a": stat.S_IFCHR | 0o644}), "device, pipe"),
    "encrypted": (lambda: patched(with_file("a"), CENTRAL, 8, "<H", 1), "is encrypted"),
    "local-encrypted": (lambda: patched(with_file("a"), LOCAL, 6, "<H", 1), "is encrypted"),
    "local-crc": (lambda: patched(with_file("a"), LOCAL, 14, "<I", 9), "disagree"),
    "local-name": (lambda: with_file("aaa.md").replace(b"aaa.md", b"bbb.sh", 1), "disagree"),
    "local-size": (lambda: patched(with_file("a"), LOCAL, 22, "<I", 9), "disagree"),
    "local-method": (lambda: patched(with_file("a"), LOCAL, 8, "<H", 0), "disagree"),
    "bzip2": (lambda: with_file("a", method=zipfile.ZIP_BZIP2), "other than deflate"),
    "crc": (lambda: with_file("a", b"good", method=0).replace(b"good", b"evil"), "damaged"),
    "false-size": (lambda: declaring(5, with_file("a", bytes(3 << 20))), "larger than the archive"),
    "zip-size": (lambda: with_file("a", NOISE(10 << 20), method=0), "larger than 10 MiB"),
    "files": (lambda: zipped({**TEA, **{f"{n}": b"" for n in range(10_000)}}), "10,000 files"),
    "unpacked": (lambda: declaring(501 << 20, with_file("a")), "more than 500 MiB"),
    "depth": (lambda: with_file("d/" * 9 + "a"), "more than 8 folders deep"),
    "entry-ratio": (lambda: with_file("a", bytes(2 << 20)), "`a` has a compression ratio"),
    "total-ratio": (
        lambda: zipped({**TEA, **{f"{n}": bytes(900_000) for n in range(3)}}),
        "the archive has a compression ratio",
    ),
    "not-a-zip": (lambda: b'{"error": "gone"}', "not an archive"),
    "no-skill-md": (lambda: zipped({"README.md": b""}), "has no SKILL.md"),
    "empty": (lambda: zipped({}), "has no SKILL.md"),
    "not-utf8": (lambda: only(skill_md() + b"caf\xe9"), "is not UTF-8 (line 6)"),
    "utf16": (lambda: only(skill_md().decode().encode("utf-16")), "is not UTF-8"),
    "no-header": (lambda: only(b"# Tea\n"), "front matter"),
    "no-description": (lambda: only(b"---\nname: x\ndescription:\n---\n"), "has no description"),
    "big-header": (lambda: only(skill_md(extra=f"a: {'x' * 65536}\n")), "larger than 64 KiB"),
    "alias": (lambda: only(skill_md(extra="a: &a [1]\nb: [*a, *a]\n")), "YAML alias"),
    "merge": (lambda: only(skill_md(extra="<<: {allowed-tools: Bash}\n")), "merge key"),
    "nesting": (lambda: only(skill_md(extra=f"a: {'[' * 99}{']' * 99}\n")), "too deeply"),
    "twice": (lambda: only(skill_md(extra="allowed-tools: A\nallowed-tools: B\n")), "twice"),
}


@pytest.mark.parametrize("rule", REFUSED)
def test_a_broken_rule_stops_the_whole_run(user, registry, rule):
    build, cause = REFUSED[rule]
    registry.publish("fine", 1, skill("fine"))
    registry.publish("bad", 1, build())
    user.write({"skills.toml": '[skills]\nbad = "latest"\nfine = "latest"\n'})
    error = user.fails(3, "install")
    assert "error: bad: " in error
    assert cause in error


ACCEPTED = {
    "wrapper": (zipped(under("any name", TEA)), TEA),
    "dot-slash": (zipped(under(".", TEA)), TEA),
    "no-type-bits": (zipped(TEA, modes={"SKILL.md": 0o644}), TEA),
    "backslashes": (with_file("a\\b"), {**TEA, "a/b": b"x"}),
    "depth-8": (with_file("d/" * 8 + "a"), {**TEA, "d/" * 8 + "a": b"x"}),
    "decomposed": (with_file("e\u0301"), {**TEA, "\xe9": b"x"}),
    "small-sparse-file": (with_file("a", bytes(1_000_000)), {**TEA, "a": bytes(1_000_000)}),
    "litter": (zipped({**TEA, ".skillsync.json": b"", "a/.GIT/x": b"", ".g\u200cit/y": b""}), TEA),
}


@pytest.mark.parametrize("form", ACCEPTED)
def test_an_ordinary_zip_installs(user, registry, form):
    archive, files = ACCEPTED[form]
    registry.publish("tea", 1, archive)
    user("add", "tea")
    assert user.installed("tea") == files


def test_exactly_the_most_files_are_accepted():
    archive = zipped({**TEA, **{f"{n}": b"" for n in range(9_999)}}, zipfile.ZIP_STORED)
    assert len(Tree.check(read_zip(archive)).files) == 10_000


@pytest.mark.parametrize("case", odd.ZIPS.values(), ids=odd.ZIPS)
def test_odd_zips(user, registry, case):
    registry.publish("odd", 1, case.source)
    odd.assert_outcome(user, case, "add", "odd")


def test_independent_failures_are_reported_together(user, registry):
    registry.publish("bad", 1, with_file("../x"))
    error = user.fails(3, "add", "absent", "bad")
    assert error.index("bad: `../x` climbs out") < error.index("absent: skill `absent` was not")
