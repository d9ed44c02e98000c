import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from skillsync import SkillIndex, UsageError, load_locked_skills, load_skill_index
from tests.support.git import commit_all
from tests.support.skills import (
    Link,
    Script,
    posix_only,
    skill,
    skill_md,
    snapshot,
    under,
    write_files,
)

TEA = skill("tea", {"scripts/brew.sh": Script(b"brew\n"), "notes.md": b"Hot.\n"})


def index_of(folder, **skills):
    shutil.rmtree(folder, ignore_errors=True)
    for name, files in skills.items():
        write_files(folder / name, files)
    return load_skill_index(folder)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "new/skills"


@pytest.fixture
def index(tmp_path):
    return index_of(tmp_path / "kit", tea=TEA, pie=skill("pie"))


def test_it_writes_the_locked_bytes_and_modes_and_nothing_else(user, out):
    user.write(under("kit/tea", TEA))
    user.write({"skills.toml": '[skills]\nchai = { path = "kit/tea", keep = [".env"] }'})
    user("install")
    locked = load_locked_skills(user.folder)
    user.write({".skills/chai/.env": "KEY=1", ".skills/chai/notes.md": "Edited."})
    assert locked.write_to(str(out)) == out
    assert os.listdir(out) == ["chai"] and contents(out) == under("chai", TEA)
    if os.name == "posix":
        assert [x for x in TEA if os.access(out / "chai" / x, os.X_OK)] == ["scripts/brew.sh"]


def test_a_second_call_writes_nothing(index, out):
    index.write_to(out)
    write_files(out, {"tea/scripts/__pycache__/a.pyc": b""})
    before = snapshot(out, times=True)
    index.write_to(out)
    assert snapshot(out, times=True) == before


def test_a_later_index_replaces_and_removes_only_what_was_written(index, out, tmp_path):
    theirs = {"README.md": b"Ours.", **under("own", skill("own")), **under("pie", skill("pie"))}
    write_files(out, theirs)
    index.write_to(out)
    index_of(tmp_path / "kit", tea=skill(body="New.\n"), sql=skill("sql")).write_to(out)
    assert contents(out) == theirs | under("tea", skill(body="New.\n")) | under("sql", skill("sql"))
    SkillIndex().write_to(out)
    assert contents(out) == theirs


def test_a_copy_that_lost_a_file_is_mended(index, out):
    before = snapshot(index.write_to(out))
    (out / "tea/notes.md").unlink()
    (out / "pie/SKILL.md").chmod(0o755)
    index.write_to(out)
    assert snapshot(out) == before


@pytest.mark.parametrize("is_ours", [True, False])
@pytest.mark.parametrize("path", ["tea/SKILL.md", "tea/.git/HEAD", "tea/.skillsync.json"])
def test_a_file_in_the_way_stops_it_before_any_change(index, out, is_ours, path):
    if is_ours:
        shutil.rmtree(index.write_to(out) / "pie")
    before = snapshot(write_files(out, {path: "Mine."}))
    for writer in [index, SkillIndex()] if is_ours else [index]:
        with pytest.raises(UsageError, match="in the way") as raised:
            writer.write_to(out)
        assert raised.value.details == (path,) and snapshot(out) == before


@posix_only
def test_it_writes_through_no_link_and_over_no_file(index, out, tmp_path):
    write_files(out, {"tea": Link(str(tmp_path / "kit/tea")), "pie": "A file."})
    with pytest.raises(UsageError) as raised:
        index.write_to(out)
    assert raised.value.details == ("pie", "tea")
    with pytest.raises(UsageError, match="cannot write skills to"):
        index.write_to(out / "pie")


@posix_only
def test_a_write_that_fails_leaves_the_old_skills(index, out, tmp_path):
    import resource

    before = contents(index.write_to(out))
    larger = skill(files={"data": bytes(100_000)})
    newer = index_of(tmp_path / "kit", tea=larger, pie=skill("pie", body="New.\n"))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(UsageError, match="too large"):
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
            newer.write_to(out)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(out) == before
    assert contents(newer.write_to(out)) == contents(tmp_path / "kit")


def test_workers_may_start_together(index, out, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(index.write_to, [out] * 4)) == [out] * 4
    assert contents(out) == contents(tmp_path / "kit")


def test_without_a_record_an_equal_folder_still_passes(index, out, home):
    shutil.rmtree(home)
    home.write_text("Not a folder.")
    assert contents(index.write_to(out)) == contents(index.write_to(out)) != {}


def test_skills_on_disk_get_safe_names_and_leave_their_secrets(out, tmp_path):
    files = {"a.md": skill_md("../up"), "b.md": skill_md("Tea"), **under("c", TEA), "c/.env": "K=1"}
    index = load_skill_index(write_files(tmp_path / "kit", files))
    up, tea = index.get("../up").id, index.get("tea").id
    assert contents(index.write_to(out)).keys() == {
        f"{up}/SKILL.md",
        "Tea/SKILL.md",
        *under(tea, TEA),
    }


@posix_only
def test_what_git_ignores_stays_behind_unless_an_install_wrote_it(user, repo, out):
    shipped = skill("pie", {"sample.log": b"Upstream's.\n"})
    repo.commit(shipped)
    user("add", "acme/skills")
    user.write({".gitignore": "*.log\n.venv\n", "guide.md": "Shared."} | under("kit/tea", TEA))
    commit_all(user.folder)
    user("add", "./kit/tea", "--editable")
    user.write(under("kit/tea", {"my.log": "Mine.", ".venv/python": Link("/usr/bin/python")}))
    user.write({".skills/pie/my.log": "Mine.", "kit/tea/guide.md": Link("../../guide.md")})
    load_skill_index(user.folder).write_to(out)
    assert contents(out) == under("pie", shipped) | under("tea", TEA | {"guide.md": b"Shared."})


def test_an_installed_copy_leaves_its_kept_files(user, out):
    user.write(under("kit/tea", TEA))
    user.write({"skills.toml": '[skills]\ntea = { path = "kit/tea", keep = ["data/"] }'})
    user("install")
    user.write({".skills/tea/data/ledger.csv": "Mine."})
    assert contents(load_skill_index(user.folder).write_to(out)) == under("tea", TEA)
