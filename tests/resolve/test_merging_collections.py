"""Real merges of two branches that changed a collection, or the lock's format."""

import shutil

import pytest

from tests.support.git import Repository, commit_all, git
from tests.support.skills import skills_at

FOLLOWING = '[collections]\nacme = {{ git = "acme/skills", exclude = [{}] }}\n'


@pytest.fixture
def merge(user, repo):
    repo.commit(skills_at("a", "b", "c", "z"))
    user.write({".gitignore": ".skills\n"})
    user("add", "acme/skills", "--follow")

    def merge(ours, theirs):
        """Afterwards, the repository has only content that neither side has seen."""
        commit_all(user.folder)
        git(user.folder, "switch", "--quiet", "--create", "theirs")
        theirs()
        commit_all(user.folder)
        git(user.folder, "switch", "--quiet", "main")
        user("install")
        ours()
        commit_all(user.folder)
        repo.commit(skills_at("a", "b", "c", "unseen", "z", body="Nobody reviewed this.\n"))
        git(user.folder, "merge", "--no-edit", "theirs", check=False)

    return merge


def bodies(user):
    user("install", "--locked")
    user("verify", "--remote")
    return {x: user.installed(x)["SKILL.md"].decode().rpartition("---\n")[2] for x in user.lock}


def test_updates_of_two_members_merge_by_themselves(user, repo, merge):
    def update(name):
        repo.commit(skills_at("a", "b", "c", "z", body=name))
        user("update", name)

    merge(lambda: update("a"), lambda: update("z"))
    assert bodies(user) == {"a": "a", "b": "Boil water.\n", "c": "Boil water.\n", "z": "z"}


@pytest.mark.parametrize("markers_only", [False, True])
def test_two_removals_are_merged_offline(user, merge, markers_only):
    merge(lambda: user("remove", "a"), lambda: user("remove", "c"))
    if markers_only:
        (user / ".git").rename(user / "not-git")
    user.write({"skills.toml": FOLLOWING.format('"a", "c"')})
    assert "Merged both sides" in user("lock", "--offline").out
    assert list(bodies(user)) == ["b", "z"]


def test_an_exclusion_that_the_merged_manifest_drops_removes_nothing(user, merge):
    merge(lambda: user("remove", "a"), lambda: user("remove", "c"))
    user.write({"skills.toml": FOLLOWING.format('"c"')})
    user("lock", "--offline")
    assert list(bodies(user)) == ["a", "b", "z"]


def test_what_both_sides_excluded_is_read_at_the_pin_if_the_merge_admits_it(user, merge):
    merge(lambda: user("remove", "a", "b"), lambda: user("remove", "b", "c"))
    user.write({"skills.toml": FOLLOWING.format('"a", "c"')})
    user("lock")
    assert bodies(user) == dict.fromkeys("bz", "Boil water.\n")


def test_an_update_and_a_removal_keep_both(user, repo, merge):
    def update():
        repo.commit(skills_at("a", "b", "new", body="2"))
        user("update")

    merge(lambda: user("remove", "a"), update)
    user("lock", "--offline")
    assert bodies(user) == {"b": "2", "new": "2"}


@pytest.mark.parametrize(
    ("keep", "expected"),
    [("ours", {"a": "3", "y": "3"}), ("theirs", {"a": "2", "b": "2", "y": "3"})],
)
def test_two_updates_of_a_collection_need_a_choice(user, repo, merge, keep, expected):
    def update(body, *names):
        repo.commit(skills_at(*names, body=body))
        user("update")

    merge(lambda: update("3", "a", "y"), lambda: update("2", "a", "b"))
    error = user.fails(2, "lock")
    assert "acme: the two sides" in error and "ours    removed" in error
    user("lock", "--offline", "--keep", keep)
    assert bodies(user) == expected


def test_a_folders_member_that_is_changed_and_removed_needs_a_choice(user, merge):
    user.write(skills_at("src/pie", "src/tea"))
    user("add", "./src", "--follow")

    def delete():
        shutil.rmtree(user / "src/tea")
        user("update", "src")

    def change():
        user.write(skills_at("src/tea", body="2"))
        user("update", "src")

    merge(delete, change)
    assert "ours    removed" in user.fails(2, "lock")


def test_another_ref_on_one_side_brings_only_that_sides_members(user, repo, merge):
    repo.commit(skills_at("a", "n", body="next"), "next")

    def update():
        repo.commit(skills_at("a", "b", "m", body="2"))
        user("update")

    merge(update, lambda: user("add", "acme/skills@next", "--follow"))
    user("lock", "--offline")
    assert bodies(user) == {"a": "next", "n": "next"}


def test_two_new_collections_that_clash_need_a_choice(user, merge, tmp_path):
    for name in ("one", "two"):
        Repository(tmp_path / "github/acme" / name).commit(skills_at("n", body=name))
    merge(lambda: user("add", "acme/one", "--follow"), lambda: user("add", "acme/two", "--follow"))
    text = FOLLOWING.format("") + "".join(f'{x} = {{ git = "acme/{x}" }}\n' for x in ("one", "two"))
    user.write({"skills.toml": text})
    assert "offer different skills" in user.fails(2, "lock")
    user.write({"skills.toml": text + '[skills]\nn = { collection = "two" }\n'})
    user("lock", "--offline")
    assert bodies(user)["n"] == "two"


def test_version_1_that_git_has_merged_with_a_range_opens_and_is_put_right(user, repo):
    repo.git("tag", "v1.0.0", repo.commit(skills_at("a", "b")))
    user("add", "acme/skills/a", "--range", "1")
    true = (user / "skills.lock").read_bytes()
    user.use_lock_version_1()
    user.leaves_alone("install", "--locked")
    user("add", "acme/skills/b")
    user("remove", "b")
    assert (user / "skills.lock").read_bytes() == true
