"""Limits bind the skill, not the archive around it. A tar on disk and a SKILL.md are sources."""

import gzip
import random
import shutil
import struct
import tarfile
import tracemalloc
import zipfile
from functools import cache

import pytest

from skillsync import limits
from skillsync.content.archive import ZipArchive
from skillsync.content.archive_file import LocalFile, ScratchFile
from skillsync.content.tar import TarArchive
from skillsync.errors import ContentError
from skillsync.sources.web.spec import web_archive
from tests.support.floods import OK, Flood
from tests.support.registry import serving
from tests.support.skills import skill, skills_at, tarred, under, zipped

MIB = limits.MIB
TEA = skill()


@cache
def beside_a_video(suffix):
    files = {**under("tea", TEA), "demo.mp4": random.Random(0).randbytes(12 * MIB)}
    if suffix == "zip":
        return zipped(files, zipfile.ZIP_STORED)
    tar = b""
    for path, data in files.items():
        member = tarfile.TarInfo(path)
        member.size = len(data)
        tar += member.tobuf() + data + bytes(-len(data) % tarfile.BLOCKSIZE)
    return gzip.compress(tar + bytes(1024), 0)


def open_archive(data):
    return (ZipArchive if data.startswith(b"PK") else TarArchive)(ScratchFile([data]))


@pytest.mark.parametrize("suffix", ["zip", "tar.gz"])
def test_a_video_beside_the_skill_does_not_count(user, site, suffix):
    site.files[f"/kit.{suffix}"] = beside_a_video(suffix)
    user.write({f"kit.{suffix}": beside_a_video(suffix)})
    user("add", f"kit.{suffix}")
    user("add", f"{site.url}/kit.{suffix}", "--name", "web")
    assert user.installed("tea") == user.installed("web") == TEA


@pytest.mark.parametrize(("suffix", "format"), [("zip", ZipArchive), ("tar.gz", TarArchive)])
def test_nor_is_it_held_in_memory(tmp_path, suffix, format):
    (tmp_path / "kit").write_bytes(beside_a_video(suffix))
    tracemalloc.start()
    [file] = format(LocalFile(tmp_path / "kit")).read("tea").files
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert file.data == TEA["SKILL.md"] and peak < 8 * MIB


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_another_folders_fault_is_its_own(pack):
    archive = open_archive(pack({**skills_at("tea", "pie"), "pie/empty.db": bytes(3 * MIB)}))
    with pytest.raises(ContentError, match="compression ratio"):
        archive.read("pie")
    assert len(archive.read("tea").files) == 1


def test_a_bomb_that_is_spread_over_many_skills_stops(monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_RATIO_APPLIES_ABOVE", 2 * MIB)
    archive = open_archive(zipped({f"{name}/a": bytes(MIB) for name in "abc"}))
    for name in "abab":
        archive.read(name)
    with pytest.raises(ContentError, match="the archive has a compression ratio"):
        archive.read("c")


def test_entries_cannot_share_their_data():
    data = zipped({"a": b"a", "b": b"b"})
    at = data.rindex(b"PK\1\2") + 20
    data = data[:at] + struct.pack("<I", len(data)) + data[at + 4 :]
    at = data.rindex(b"PK\3\4") + 18
    with pytest.raises(ContentError, match="entries overlap"):
        open_archive(data[:at] + struct.pack("<I", len(data)) + data[at + 4 :]).read(".")


@pytest.mark.parametrize(
    ("pack", "limit", "cause"),
    [
        (zipped, "MAX_ARCHIVE_ENTRIES", "more than 20 entries"),
        (tarred, "MAX_ARCHIVE_ENTRIES", "more than 20 entries"),
        (zipped, "MAX_ARCHIVE_LISTING", "of headers"),
        (tarred, "MAX_ARCHIVE_LISTING", "of names"),
        (tarred, "MAX_ARCHIVE_UNPACKED", "unpacks to more than"),
    ],
)
def test_the_archive_has_limits_of_its_own(monkeypatch, pack, limit, cause):
    monkeypatch.setattr(limits, limit, 20)
    with pytest.raises(ContentError, match=cause):
        open_archive(pack({f"file-{number}": b"" for number in range(21)}))


def test_a_tars_header_is_not_read_whatever_its_size():
    with pytest.raises(ContentError, match="more than 1 MiB of headers"):
        open_archive(tarred({"a" * 2 * MIB: b""}))


def test_a_download_that_declares_too_much_is_not_waited_for(user):
    with serving(Flood(OK + b"Content-Length: 2000000000\r\n\r\n", b"x")) as server:
        assert "larger than 1,024 MiB" in user.fails(3, "add", f"http://{server.host}/tea.zip")


@pytest.mark.parametrize("name", ["kit.tar.gz", "Kit.TGZ"])
def test_a_tar_on_disk_is_searched_like_a_folder(user, teammate, empty_cache, name):
    user.write({name: tarred(under("kit-1.0", skills_at("skills/tea", "skills/pie")))})
    user("add", name, "--skill", "tea")
    assert user.manifest["skills"] == {"tea": {"path": f"{name}/skills/tea"}}
    user("verify", "--remote")
    user.write({name: tarred(skills_at("skills/tea", "docs/pie", body="New."))})
    user.fails(1, "install", "--locked")
    user("update")
    assert user.installed("tea")["SKILL.md"].endswith(b"New.")


def test_a_tar_outside_the_project_needs_consent(user):
    (user.folder.parent / "tea.tgz").write_bytes(tarred(TEA))
    user.write({"skills.toml": '[skills]\ntea = { path = "../tea.tgz" }\n'})
    assert "trust" in user.fails(3, "install")
    user("add", "../tea.tgz")
    assert user.installed("tea") == TEA


def test_a_skill_file_on_the_web_is_a_source(user, teammate, site, empty_cache):
    site.files["/brews/tea/SKILL.md"] = TEA["SKILL.md"]
    url = f"{site.url}/brews/tea/SKILL.md"
    assert "is one file" in user("add", url).err
    assert (user.manifest["skills"], site.paths) == ({"tea": {"url": url}}, [url[len(site.url) :]])
    empty_cache()
    user.hand_over(teammate)("install", "--locked")
    assert teammate.installed("tea") == TEA

    site.files["/brews/tea/SKILL.md"] += b"New."
    empty_cache()
    shutil.rmtree(teammate / ".skills")
    assert "other content" in teammate.fails(3, "install", "--locked")
    assert "other content" in user.fails(3, "verify", "--remote")
    user("update")
    user("verify", "--remote")
    site.files["/brews/tea/SKILL.md"] = b"<!DOCTYPE html>"
    assert "a web page, not a SKILL.md" in user.fails(3, "update")


@pytest.mark.parametrize(
    ("prefix", "path"),
    [("", "/skill.md"), ("", "/tea.md"), ("", "/me/1a2b/raw/3c4d/SKILL.md"), ("url:", "/get/tea")],
)
def test_other_addresses_of_one_file(user, site, prefix, path):
    site.files[path] = TEA["SKILL.md"]
    user("add", prefix + site.url + path)
    assert user.lock["tea"]["source"] == f"url:{site.url}{path}#."
    user("verify", "--remote")


def test_a_policy_names_it_by_its_address(user, site):
    site.files = {f"/{owner}/tea/SKILL.md": TEA["SKILL.md"] for owner in ("ours", "theirs")}
    user.write({"skills.toml": f'[policy]\nallow-sources = ["{site.host}/ours"]\n'})
    assert "allow-sources" in user.fails(3, "add", f"{site.url}/theirs/tea/SKILL.md")
    assert site.paths == []
    user("add", f"{site.url}/ours/tea/SKILL.md")


@pytest.mark.parametrize(
    ("path", "name"), [("a/tea/SKILL.md", "tea"), ("tea.md", "tea"), ("skill.md", "example.com")]
)
def test_its_name_when_it_gives_none(path, name):
    assert web_archive(f"https://example.com/{path}").default_name == name
