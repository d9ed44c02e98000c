"""Skills that are declared singly, and that upstream moves, renames or deletes."""

import shutil

import pytest

from skillsync.emulator import Reply
from tests.support.git import commit_all
from tests.support.skills import skill, skills_at, under

RECIPE = "Warm the pot, add one spoon of leaves for each cup, pour, and wait four minutes.\n"
TEA = skill(body=RECIPE)
NEWER_PIE = skills_at("skills/pie", body="Newer.\n")


@pytest.fixture(autouse=True)
def project(user, repo):
    repo.commit({**under("skills/tea", TEA), **skills_at("skills/pie")})
    user("add", "acme/skills", "--all")


def path_of(user, name="tea"):
    assert user.lock[name]["source"].endswith(f"#{user.manifest['skills'][name]['path']}")
    return user.manifest["skills"][name]["path"]


def findings(user):
    return {(x["level"], x["kind"]) for x in user("diff", "--json").json["findings"]}


def test_a_move_is_previewed_then_followed_and_rated_by_its_content(user, repo):
    commit_all(user.folder)
    repo.commit({**under("drinks/hot", TEA), **skills_at("skills/pie")})
    assert "moved to drinks/hot" in user.leaves_alone("outdated").out
    user("outdated", "--check", code=1)
    user.leaves_alone("update", "--dry-run")
    user("update")
    assert path_of(user) == "drinks/hot" and user.lock_file["version"] == 3
    assert findings(user) == {("low", "moved")}
    user("verify", "--remote")
    user.leaves_alone("update")


def test_a_move_that_brings_a_script_is_high_for_the_script(user, repo):
    commit_all(user.folder)
    changed = skill(body="Run it.\n", files={"run.sh": b"#!/bin/sh\n"})
    repo.commit({**under("drinks/tea", changed), **skills_at("skills/pie")})
    user("update")
    assert findings(user) == {("low", "moved"), ("high", "script"), ("low", "files")}


@pytest.mark.parametrize(
    "other", [skill("chai"), skill(body="A fixture.\n")], ids=["name", "commit"]
)
def test_another_skill_of_the_repository_is_still_a_changed_source(user, repo, other):
    repo.commit({**under("skills/tea", skill()), **under("other", other), **NEWER_PIE})
    user("update")
    commit_all(user.folder)
    if other["SKILL.md"] == skill("chai")["SKILL.md"]:
        repo.commit({**under("other", other), **NEWER_PIE})
    user.edit("skills.toml", "skills/tea", "other")
    user("install")
    assert ("high", "changed-source") in findings(user)


@pytest.mark.parametrize(
    "entry",
    [
        "[skills]\ntea = {git='acme/skills',path='skills/tea'}  # path = 'skills/tea'\n",
        '[skills.tea]  # mine\r\n"path" = "skills/tea" # here\r\ngit = "acme/skills"\r\n',
        '\ufeffskills.tea.git = "acme/skills"\nskills.tea.path="skills/tea"',
    ],
)
def test_only_the_path_is_rewritten(user, repo, entry):
    user.write({"skills.toml": entry})
    user("install")
    repo.commit(under("a/tea", TEA))
    user("update")
    expected = entry.replace("'skills/tea'}", '"a/tea"}').replace('"skills/tea"', '"a/tea"')
    assert (user / "skills.toml").read_bytes().decode() == expected


def test_a_skill_at_the_root_gains_a_path(user, repo):
    repo.commit(TEA)
    user.write({"skills.toml": '[skills]\ntea = { git = "acme/skills" } # root\n'})
    user("install")
    repo.commit(under("skills/tea", TEA))
    user("update")
    assert (
        '{ git = "acme/skills", path = "skills/tea" } # root' in (user / "skills.toml").read_text()
    )


def test_a_move_goes_by_the_name_in_the_skill_and_not_by_key_or_folder(user, repo, empty_cache):
    user.edit("skills.toml", "tea = ", "drink = ")
    user("install")
    shutil.rmtree(user / ".skills")
    empty_cache()
    decoys = {**under("a/tea", skill("coffee")), **skills_at("b/drink", "skills/pie")}
    repo.commit({**decoys, **under("c/leaves", skill(body="Rewritten.\n"))})
    user("update")
    assert path_of(user, "drink") == "c/leaves"


def test_of_several_namesakes_the_one_with_its_content_is_followed(user, repo):
    repo.commit({**under("a/tea", skill()), **under("z/z/tea", TEA), **NEWER_PIE})
    user("update")
    assert path_of(user) == "z/z/tea"


def test_equal_copies_count_once(user, repo):
    repo.commit({**under(".agents/tea", skill()), **under("x/y/tea", skill()), **NEWER_PIE})
    user("update")
    assert path_of(user) == "x/y/tea"


def test_an_ambiguous_move_keeps_the_pin_and_is_not_pruned(user, repo):
    before = user.lock["tea"]
    repo.commit({**under("a/tea", skill()), **under("b/tea", skill(body="B.\n")), **NEWER_PIE})
    assert "moved to one of a/tea, b/tea" in user("update", "--prune").err
    assert user.lock["tea"] == before and user.installed("pie")["SKILL.md"].endswith(b"Newer.\n")
    assert "one of a/tea, b/tea" in user.fails(4, "update", "tea")


def test_a_broken_namesake_makes_a_move_ambiguous(user, repo):
    broken = skill(files={"aux.md": b""})
    repo.commit({**under("a/tea", broken), **under("b/tea", skill()), **skills_at("skills/pie")})
    assert "moved to one of a/tea, b/tea" in user.leaves_alone("update").err


def test_a_move_is_followed_to_a_path_that_held_a_copy(user, repo):
    repo.commit({**under("skills/tea", skill()), **under("hot", skill()), **NEWER_PIE})
    user("update")
    repo.commit({**under("hot", skill(body="Moved.\n")), **NEWER_PIE})
    user("update")
    assert path_of(user) == "hot"


def test_a_namesake_that_was_there_already_is_not_where_it_went(user, repo):
    fixture = under("tests/tea", skill(body="A fixture.\n"))
    repo.commit({**under("skills/tea", skill()), **fixture, **NEWER_PIE})
    user("update")
    repo.commit({**fixture, **NEWER_PIE})
    result = user.leaves_alone("update", "--json").json
    assert [(x["name"], x["likely"]) for x in result["gone"]] == [("tea", [])]
    repo.commit({**under("drinks/tea", skill(body="Moved.\n")), **fixture, **NEWER_PIE})
    user("update")
    assert path_of(user) == "drinks/tea"


def test_skills_that_swap_places_are_followed(user, repo):
    pie = skill("pie", body="Changed too.\n")
    repo.commit({**under("skills/pie", TEA), **under("skills/tea", pie)})
    user("update")
    assert (path_of(user), path_of(user, "pie")) == ("skills/pie", "skills/tea")
    assert (user.installed("tea"), user.installed("pie")) == (TEA, pie)


def test_a_new_name_at_the_same_path_is_an_ordinary_change(user, repo):
    repo.commit({**under("skills/tea", skill("chai")), **NEWER_PIE})
    assert "folder's: chai" in user("update").err and user.installed("tea") == skill("chai")


def test_a_move_that_cannot_be_written_down_blocks_nothing(user, repo):
    entries = (f'{x} = {{ git = "acme/skills", path = "skills/{x}" }}' for x in ("pie", "tea"))
    user.write({"skills.toml": f"skills = {{ {', '.join(entries)} }}"})
    repo.commit({**under("a/tea", TEA), **NEWER_PIE})
    result = user("update", "--prune")
    assert "tea: it has moved to a/tea" in result.err and "Updated 1 of 2" in result.out


def test_a_deleted_skill_keeps_a_pin_that_installs(user, teammate, repo, empty_cache):
    before = user.lock["tea"]
    repo.commit(NEWER_PIE)
    assert [x["name"] for x in user("outdated", "--json").json["gone"]] == ["tea"]
    result = user("update")
    assert "tea: `skills/tea` is gone" in result.err and "--prune" in result.err
    assert "Updated 1 of 2" in result.out and user.lock["tea"] == before
    user("outdated", "--check")
    empty_cache()
    user.hand_over(teammate)("install", "--locked")
    teammate("verify", "--remote")


def test_asking_for_a_gone_skill_alone_fails(user, repo):
    repo.commit(NEWER_PIE)
    for command in ("update", "outdated"):
        assert "is gone" in user.fails(4, command, "tea")
    assert "gone" not in user("update", "pie", "--dry-run").err
    assert "is gone" in user("update", "tea", "pie").err


def test_a_rename_is_suggested_and_not_followed(user, repo):
    renamed = skill("chai", body=f"{RECIPE}Add milk.\n")
    others = {**skills_at("skills/jam", "skills/pie"), **under(".copies/chai", renamed)}
    repo.commit({**under("skills/chai", renamed), **others})
    assert "It may now be `chai` (skills/chai)" in user.leaves_alone("update").err


def test_prune_undeclares_and_spares_edits(user, repo):
    repo.commit(NEWER_PIE)
    user.write({".skills/tea/notes.md": "mine"})
    assert "local edits" in user.fails(1, "update", "--prune")
    assert user("update", "--prune", "--keep-going", "--json", code=1).json["pruned"] == []
    assert "tea" in user.manifest["skills"] and "tea" in user.lock
    (user / ".skills/tea/notes.md").unlink()
    user.leaves_alone("update", "--prune", "--dry-run")
    assert [x["name"] for x in user("update", "tea", "--prune", "--json").json["pruned"]] == ["tea"]
    assert list(user.manifest["skills"]) == list(user.lock) == user.folders == ["pie"]


def test_a_skill_that_moved_and_broke_is_refused(user, repo):
    repo.commit({**under("a/tea", {**TEA, "aux.md": b""}), **NEWER_PIE})
    assert "aux.md" in user.fails(3, "update")


def test_a_missing_branch_is_no_deletion(user, repo):
    repo.git("branch", "next", "main")
    user("add", "acme/skills@next", "--skill", "tea")
    repo.git("branch", "-D", "next")
    assert "no branch or tag `next`" in user.fails(4, "update", "--prune")


def test_a_mistyped_path_is_no_move(user):
    user.edit("skills.toml", "skills/tea", "skills/tae")
    assert 'set path = "skills/tea"' in user.fails(4, "update", "--prune")


def test_install_names_the_new_path_and_update_follows_it_to_another_ref(user, repo):
    repo.commit(under("drinks/tea", TEA), "next")
    user.edit("skills.toml", '"skills/tea"', '"skills/tea", ref = "next"')
    assert 'set path = "drinks/tea"' in user.fails(4, "install")
    user("update")
    assert path_of(user) == "drinks/tea"
    repo.commit(NEWER_PIE, "third")
    user.edit("skills.toml", '"next"', '"third"')
    assert "no skill at `drinks/tea`" in user.fails(4, "update")


def test_two_hundred_moves_and_many_deletions_are_a_few_lines_and_requests(user, repo):
    moved, deleted = [f"m{n}" for n in range(200)], [f"old/d{n}" for n in range(40)]
    repo.commit(skills_at(*(f"old/{name}" for name in moved), *deleted))
    user.write({"skills.toml": ""})
    user("add", "acme/skills", "--all")
    repo.commit(skills_at(*(f"new{n % 20}/{name}" for n, name in enumerate(moved))))
    assert user.count_fetches("update", "--dry-run") < 10
    result = user("update")
    assert len(result.out.splitlines()) <= 6 and len(result.err.splitlines()) <= 12
    assert "Updated 200 of 240" in result.out and "32 more skills" in result.err
    assert path_of(user, "m199") == "new19/m199"


def test_a_deleted_registry_skill_is_gone_only_if_the_listing_says_so(user, registry):
    registry.publish("jam", 1, skill("jam", description="Boils fruit with sugar until it sets."))
    user("add", "jam")
    shutil.rmtree(registry.folder / "jam")
    registry.publish("jam-2", 1, skill("jam", description="Boils fruit with sugar until it sets."))
    assert "It may now be `jam-2`" in user.leaves_alone("update").err
    registry.faults.append(lambda *_: Reply(404, b"<html>No such host</html>"))
    user.fails(4, "update", "--prune")


def test_a_registry_skill_that_is_still_listed_is_not_gone(user, registry):
    registry.publish("jam", 1, skill("jam"))
    user("add", "jam")
    registry.faults.append(lambda r, reply: Reply(404, b"{}") if "/jam" in r.path else reply)
    assert "jam: " in user.fails(4, "update", "--prune")


def test_a_deleted_folder_is_gone_and_an_absent_parent_is_not(user):
    user.write(skills_at("src/jam"))
    user("add", "./src/jam")
    shutil.rmtree(user / "src/jam")
    assert "`src/jam` is gone" in user.leaves_alone("update").err
    (user / "src").rmdir()
    assert "does not exist" in user.fails(4, "update", "--prune")


def test_new_skills_are_one_line_of_outdated(user, repo):
    same = {**under("skills/tea", TEA), **skills_at("skills/pie")}
    repo.commit({**same, **skills_at("a/bun", "b/jam")})
    result = user.leaves_alone("outdated", "--check")
    assert "acme/skills has 2 new skills: bun, jam\n" in result.err
    assert user.count_fetches("outdated") == 0
    user("add", "acme/skills", "--skill", "bun")
    repo.commit({**same, **skills_at("a/bun", "moved/jam", "c/nut")})
    assert [x["names"] for x in user("outdated", "--json").json["notices"]] == [["nut"]]
