"""A zip does not say which code page its names are in, so none is guessed."""

import io
import struct
import zipfile
import zlib

import pytest

from tests.support.forgery import forge
from tests.support.skills import skill, skill_md, under

REFUSED = "names that are not UTF-8, with no Unicode Path field"


def zipped_in(encoding, files, *, with_unicode_path=False, flagged=False):
    buffer, names = io.BytesIO(), {}
    with zipfile.ZipFile(buffer, "w") as archive:
        for number, (name, data) in enumerate(files.items()):
            raw = name.encode(encoding)
            stand_in = ("é" if flagged else "??") + chr(ord("a") + number) * (len(raw) - 2)
            names[stand_in.encode()] = raw
            entry = zipfile.ZipInfo(stand_in)
            if with_unicode_path:
                field = struct.pack("<BI", 1, zlib.crc32(raw)) + name.encode()
                entry.extra = struct.pack("<HH", 0x7075, len(field)) + field
            archive.writestr(entry, data)
    data = buffer.getvalue()
    for stand_in, raw in names.items():
        data = data.replace(stand_in, raw)
    return data


@pytest.mark.parametrize(
    ("encoding", "files"),
    [
        ("gbk", skill(files={"说明.md": b"x"})),
        ("cp437", skill(files={"café.md": b"x"})),
        ("shift_jis", skill(files={"表示.md": b"x"})),  # with the byte of a backslash
        ("shift_jis", skill(files={"予定表": b"x"})),  # which would make this a folder
        ("shift_jis", skill(files={"ポート.md": b"x"})),  # with the byte of a `|`
        ("shift_jis", under("お茶", skill())),
        ("shift_jis", under("ソース", skill())),
    ],
)
def test_they_are_refused_unless_the_zip_also_has_them_in_unicode(user, encoding, files):
    user.write({"tea.zip": zipped_in(encoding, files)})
    assert REFUSED in user.fails(3, "add", "./tea.zip")
    user.write({"tea.zip": zipped_in(encoding, files, with_unicode_path=True)})
    assert "warning" not in user("add", "./tea.zip").err
    assert user.installed("tea") == {path.split("/")[-1]: data for path, data in files.items()}


def test_whatever_the_flag_claims_and_wherever_the_zip_is(user, site):
    files = skill(files={"説明書.md": b"x"})
    site.files["/tea.zip"] = zipped_in("shift_jis", files, flagged=True)
    assert REFUSED in user.fails(3, "add", f"{site.url}/tea.zip")


def test_such_a_name_refuses_only_the_skill_that_holds_it(user):
    files = under("tea", skill()) | {"pie/SKILL.md": skill_md("pie"), "pie/説明.md": b"x"}
    user.write({"kit.zip": zipped_in("shift_jis", files | {"説明書.txt": b"x"})})
    assert REFUSED in user("add", "./kit.zip", "--follow").err
    assert user.folders == ["tea"]


def test_a_lock_that_has_the_guessed_names_still_installs(user, teammate, site, empty_cache):
    site.files["/tea.zip"] = zipped_in("gbk", skill())
    user("add", f"{site.url}/tea.zip")
    site.files["/tea.zip"] = zipped_in("gbk", skill(files={"说明.md": b"x"}))
    guessed = skill(files={"说明.md".encode("gbk").decode("cp437"): b"x"})
    forge(user, "tea", guessed)
    empty_cache()
    user.hand_over(teammate)("install", "--locked")
    assert teammate.installed("tea") == guessed
    teammate.leaves_alone("update")
