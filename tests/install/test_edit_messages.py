"""An edit is reported once, with advice that works for that skill and spares the others."""

import io
import re
import shlex
import zipfile

import pytest

from tests.support.skills import posix_only, skill, skills_at, under

TARGETS = [".skills", ".claude/skills", ".agents/skills"]
OTHERS = "(also .claude/skills/tea, .agents/skills/tea)"


@pytest.fixture
def three(user, repo):
    repo.commit(skills_at("tea", "pie", body="Old.\n"))
    user.write({"skills.toml": f"targets = {TARGETS}\n[skills]\n"})
    user("add", "acme/skills", "--all")
    for target in TARGETS:
        user.edit(f"{target}/tea/SKILL.md", "Old.", "Ours.")
    return user


def discard(user, error):
    user(*shlex.split(re.search(r"`skillsync (install [^`]*--force[^`]*)`", error)[1]))


def test_verify_names_a_file_once_and_keeps_a_row_for_each_copy(three):
    three.write({".claude/skills/tea/notes.md": "Mine."})
    assert three.fails(1, "verify").splitlines()[:3] == [
        f"error: .skills/tea differs from the lock {OTHERS}",
        "  modified  SKILL.md",
        "  added     notes.md (in .claude/skills/tea)",
    ]
    assert len(three("verify", "--json", code=1).json["problems"]) == 4


def test_other_messages_about_copies_come_once(three, repo):
    assert three("update", "pie").err.count("left as it is") == 1
    three("install", "--force")
    for target in TARGETS:
        three.write({f"{target}/tea/__pycache__/a.cpython-313.pyc": "code"})
    assert three("verify").err.count("bytecode") == 1
    assert three.fails(1, "verify", "--strict").count("error:") == 1


@pytest.mark.parametrize("command", ["install tea", "update tea", "remove tea", "disable tea"])
def test_the_hint_discards_only_that_skills_edits(three, repo, command):
    repo.commit(skills_at("tea", "pie", body="New.\n"))
    three.edit(".skills/pie/SKILL.md", "Old.", "Mine.")
    error = three.fails(1, *command.split())
    assert "`skillsync diff --edits`" in error
    assert ("skillsync patch" in error) == (command in ("install tea", "update tea"))
    discard(three, error)
    three(*command.split())
    assert b"Mine." in three.installed("pie")["SKILL.md"]


@pytest.mark.parametrize("is_locked", [True, False])
def test_the_hint_works_for_a_skill_that_is_no_longer_declared(three, is_locked):
    three.edit(".skills/pie/SKILL.md", "Old.", "Mine.")
    manifest = (three / "skills.toml").read_text()
    three.write({"skills.toml": re.sub(r"(?m)^tea = .*\n", "", manifest)})
    if not is_locked:
        three("lock")
    assert "`skillsync install tea --force`" in three.fails(1, "install")
    three("install", "tea", "--force")
    assert three.folders == list(three.lock) == ["pie"]
    assert b"Mine." in three.installed("pie")["SKILL.md"]


def test_kept_files_go_only_with_the_command_itself(user, repo):
    repo.commit(skills_at("tea"))
    entry = 'tea = { git = "acme/skills", path = "tea", keep = [".env"] }'
    user.write({"skills.toml": f"[skills]\n{entry}\n"})
    user("install")
    user.write({".skills/tea/.env": "secret"})
    assert "move them away, or repeat this command with `--force`" in user.fails(1, "remove", "tea")


@pytest.mark.parametrize("source", ["./src/tea", "./src --follow", "./src --all"])
def test_an_edit_to_the_projects_own_skill_belongs_in_its_source(user, source):
    user.write(under("src/tea", skill(body="Old.\n")))
    user("add", *source.split())
    user.edit(".skills/tea/SKILL.md", "Old.", "Ours.")
    error = user.fails(1, "install")
    assert "make them in its source, src/tea" in error and "patch" not in error
    user.edit("src/tea/SKILL.md", "Old.", "Ours.")
    user("install")
    user("verify")


def test_a_skill_from_a_local_archive_is_patched(user):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("tea/SKILL.md", skill(body="Old.\n")["SKILL.md"])
    user.write({"kit.zip": data.getvalue()})
    user("add", "./kit.zip")
    user.edit(".skills/tea/SKILL.md", "Old.", "Ours.")
    assert "`skillsync patch tea`" in user.fails(1, "install")
    user("patch", "tea")


@posix_only
@pytest.mark.parametrize("edit", ["link", "no SKILL.md"])
def test_no_patch_is_suggested_for_what_none_can_hold(user, repo, edit):
    repo.commit(under("tea", skill(files={"notes.md": "Notes."})))
    user("add", "acme/skills")
    if edit == "link":
        (user / ".skills/tea/more.md").symlink_to("notes.md")
    else:
        (user / ".skills/tea/SKILL.md").unlink()
    assert "skillsync patch" not in user.fails(1, "install")


def test_no_second_patch_is_suggested_for_a_skill_that_a_hub_patches(user, repo):
    repo.commit(skills_at("tea", body="Old.\n"))
    hub = type(user)(user / "hub")
    hub("add", "acme/skills")
    hub.edit(".skills/tea/SKILL.md", "Old.", "The hub's.")
    hub("patch", "tea")
    user.write({"skills.toml": '[collections]\nhub = { path = "hub", lock = "skills.lock" }\n'})
    user("install")
    user.edit(".skills/tea/SKILL.md", "The hub's.", "Ours.")
    error = user.fails(1, "install")
    assert "the project that hub follows" in error and "skillsync patch" not in error


@pytest.mark.parametrize(
    "command", ["install", "install --keep-going", "update tea", "install --force --dry-run"]
)
def test_a_file_that_is_edited_in_three_targets_is_named_once(three, command):
    said = three(*command.split(), code=None).err
    assert said.count("SKILL.md") == 1 and OTHERS in said


def test_copies_with_different_edits_cannot_be_patched_yet(three):
    three.edit(".agents/skills/tea/SKILL.md", "Ours.", "Mine.")
    assert "make the copies agree and save them" in three.fails(1, "install")


def test_the_hint_tells_a_skill_from_a_collection_of_its_name(user, repo):
    repo.commit(skills_at("tea", "pie"))
    user("add", "acme/skills", "--follow", "--name", "tea")
    user.write({".skills/tea/notes.md": "Mine."})
    discard(user, user.fails(1, "install"))
    user("verify")
