"""`import` of copies that are behind their source, and of entries that fail."""

import hashlib

import pytest

from skillsync.commands.npx_copies import has_hash
from tests.commands.test_npx import github, npx_lock
from tests.support.skills import skill, under


def copy_of(name, files):
    return under(f".agents/skills/{name}", files)


def with_crlf(files):
    return {path: data.replace(b"\n", b"\r\n") for path, data in files.items()}


def test_an_untouched_copy_is_adopted_at_the_commit_that_it_came_from(user, repo):
    names = ("tea", "dos", "grown", "moved", "gone", "edited")
    old = {name: skill(name, {"notes/a.md": b"one\n", ".keep": b""}) for name in names}
    files = {}
    for name in names:
        files |= under(name, old[name])
    repo.commit({**files, **under("tea", skill(body="Older."))})
    first = repo.commit(files)
    files = {path: data for path, data in files.items() if not path.startswith(("moved", "gone"))}
    files |= under("new/moved", skill("moved", body="Newer."))
    files |= {f"{name}/notes/a.md": b"two\n" for name in ("tea", "dos", "edited")}
    last = repo.commit({**files, "grown/README.md": b"new"})

    user.write(npx_lock(**{name: github(name) for name in names}))
    copies = {**old, "dos": with_crlf(old["dos"]), "edited": skill("edited", body="Mine.")}
    for name in names:
        user.write(copy_of(name, copies[name]))
    error = user("import").err
    assert error.count("differs from its source") == 1
    assert "gone: pinned at the version that is installed" in error
    assert (user.lock["tea"]["revision"], user.lock["edited"]["revision"]) == (first, last)
    for name in names[:-1]:
        assert user.installed(name, ".agents/skills") == old[name]

    user("remove", "edited", "gone")
    user("verify", "--remote")
    user("update")
    assert {entry["revision"] for entry in user.lock.values()} == {last}


def test_a_fault_stops_only_its_own_entry(user, repo):
    repo.commit({**under("tea", skill()), "broken/SKILL.md": b"no front matter"})
    entries = {name: github(name) for name in ("tea", "gone")}
    user.write(npx_lock(**entries, branch=github("tea", ref="deleted")))
    error = user("import").err
    assert "gone: not imported" in error and "branch: not imported" in error

    user.write(npx_lock(**entries, broken=github("broken"), far=github("a", source="acme/absent")))
    (user / "skills.toml").unlink()
    error = user("import", code=3).err
    assert "error: broken: " in error and "error: far: cannot read" in error
    assert list(user.manifest["skills"]) == list(user.lock) == ["tea"]


def test_with_no_history_the_recorded_hash_shows_that_a_copy_is_untouched(user):
    recorded = hashlib.sha256(b"SKILL.md" + skill()["SKILL.md"]).hexdigest()
    user.write(npx_lock(tea={"source": "./kit", "sourceType": "local", "computedHash": recorded}))
    user.write({**under("kit", skill(body="Newer.")), **copy_of("tea", skill())})
    assert "has no edits" in user("import").err
    user("verify")


@pytest.mark.parametrize("convert", [dict, with_crlf])
def test_the_recorded_hash_takes_paths_in_javascripts_order(user, convert):
    paths = ["_a.md", "a_b.md", "a-b.md", "a.md", "a/b.md", "a1.md", "LICENSE", "run", "SKILL.md"]
    user.write(convert(dict.fromkeys(paths, b"text\n")))
    recorded = hashlib.sha256("".join(f"{path}text\n" for path in paths).encode()).hexdigest()
    assert has_hash(user.folder, recorded)
    user.write({"run": b"edited\n"})
    assert not has_hash(user.folder, recorded)
