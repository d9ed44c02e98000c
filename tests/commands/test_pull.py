import pytest

from tests.support.skills import Link, posix_only, skill, snapshot, under

OLD, NEW = skill(files={"old.md": b""}), skill(body="new")


@pytest.fixture(autouse=True)
def tea(registry):
    registry.publish("tea", 1, OLD)
    registry.publish("tea", 2, NEW)


def test_pull_needs_no_manifest_and_leaves_no_stale_files(user):
    assert user("pull", "tea", "--revision", "1").out == "Pulled .skills/tea at revision 1.\n"
    assert user.installed("tea") == OLD
    user("pull", "tea")
    assert user.installed("tea") == NEW
    assert [path.name for path in user.folder.iterdir()] == [".skills"]
    before = snapshot(user.folder, times=True)
    assert user("pull", "tea").out.startswith("Up to date")
    assert snapshot(user.folder, times=True) == before


def test_edits_and_the_users_own_skills_are_spared(user):
    user("pull", "tea@1")
    user.write({".skills/tea/old.md": b"mine", **under("own/tea", skill(body="mine"))})
    assert "modified  old.md" in user.fails(1, "pull", "tea")
    assert "is in the way" in user.fails(1, "pull", "tea", "--dir", "own", "--force")
    user("pull", "tea", "--force")
    assert user.installed("tea") == NEW


def test_a_folder_that_the_manifest_manages_is_refused(user):
    user("add", "tea")
    assert ".skills/tea is managed by skills.toml" in user.fails(1, "pull", "tea")
    user("pull", "tea", "--dir", "else/where")
    assert user.installed("tea", "else/where") == NEW


def test_install_never_prunes_a_pulled_skill_until_it_is_declared(user):
    user("init")
    user("pull", "tea")
    user("install")
    user("verify")
    assert user.installed("tea") == NEW
    user("add", "tea")
    user("remove", "tea")
    assert not (user / ".skills/tea").exists()


def test_the_folder_is_the_id_with_a_warning_when_the_name_differs(user, registry):
    registry.publish("tea-2026", 1, NEW)
    assert "is not the folder's: tea" in user("pull", "tea-2026", "--dir", ".").err
    assert [path.name for path in user.folder.iterdir()] == ["tea-2026"]


def test_refused_content_writes_nothing(user, registry):
    registry.publish("tea", 3, b"junk")
    user.fails(3, "pull", "tea", "--dir", "a/b")


@posix_only
def test_a_link_in_the_project_cannot_redirect_it(user):
    user.write({".skills": Link("../home")})
    assert "leads outside the project" in user.fails(2, "pull", "tea")
