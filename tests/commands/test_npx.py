import json

import pytest

from tests.support.skills import Link, posix_only, skill, under


def npx_lock(**skills):
    entries = {name: {"computedHash": "0" * 64, **fields} for name, fields in skills.items()}
    return {"skills-lock.json": json.dumps({"version": 1, "skills": entries})}


def github(path=None, **more):
    marker = {"skillPath": f"{path}/SKILL.md"} if path else {}
    return {"source": "acme/skills", "sourceType": "github", **marker, **more}


@posix_only
def test_import_adopts_equal_folders_and_reports_the_rest(user, repo):
    names = ("same", "edited", "absent")
    commit = repo.commit({f"skills/{name}/SKILL.md": skill(name)["SKILL.md"] for name in names})
    site = {"source": "example.com", "sourceType": "node_modules"}
    user.write(npx_lock(**{name: github(f"skills/{name}") for name in names}, site=site))
    user.write(under(".agents/skills/same", skill("same")))
    user.write(under(".agents/skills/edited", skill("edited", body="mine")))
    user.write({".claude/skills/same": Link("../../.agents/skills/same")})
    result = user("import")
    assert "site: not imported: skillsync has no source of the type `node_modules`" in result.err
    assert ".agents/skills/edited differs from its source" in result.err
    assert user.manifest["targets"] == [".agents/skills"]
    assert {name: entry["revision"] for name, entry in user.lock.items()} == dict.fromkeys(
        names, commit
    )
    assert user.installed("edited", ".agents/skills") == skill("edited", body="mine")
    assert {x["skill"] for x in user("verify", "--json", code=1).json["problems"]} == {"edited"}
    assert (user / ".claude/skills/same/.skillsync.json").exists()


def test_refs_urls_folders_and_paths_that_moved(user, repo):
    repo.commit({**under("new/tea", skill()), **under("pie", skill("pie"))})
    repo.commit(skill("Root Skill"), "v2")
    root = {"source": "x", "sourceType": "git", "sourceUrl": repo.url, "skillPath": "SKILL.md"}
    entries = {
        "Root Skill": {**root, "ref": "v2"},
        "own": {"source": "./own", "sourceType": "local"},
    }
    user.write(
        {**npx_lock(tea=github("old/tea"), pie=github(), **entries), **under("own", skill())}
    )
    assert "not trusted" in user.fails(3, "import")
    user("trust", str(repo.folder))
    user("import")
    assert user.manifest["skills"] == {
        "own": {"path": "own"},
        "pie": {"git": "https://github.com/acme/skills", "path": "pie"},
        "root-skill": {"git": repo.url, "path": ".", "ref": "v2"},
        "tea": {"git": "https://github.com/acme/skills", "path": "new/tea"},
    }
    user("verify")


def test_if_every_skill_is_gone_nothing_changes(user, repo):
    repo.commit(under("tea", skill()))
    user.write(npx_lock(gone=github("gone")))
    assert "has no skill `gone`" in user.fails(4, "import")


@pytest.mark.parametrize("text", ["{", "[]", '{"version": 9, "skills": {}}', b"\xff"])
def test_a_bad_file(user, text):
    user.write({"skills-lock.json": text})
    assert "skills-lock.json is not" in user.fails(2, "import")


def test_a_copy_with_upstreams_git_files_is_taken_over_and_kept(user, repo, cache):
    files = skill(files={".gitignore": b"*.log"})
    repo.commit(under("tea", files))
    user("init")
    user.write({**npx_lock(tea=github("tea")), **under(".agents/skills/tea", files)})
    assert "the copies in .agents/skills are not adopted" in user("import").err
    user.edit("skills.toml", '[".skills"]', '[".agents/skills"]')
    user("import")
    user("verify")
    assert len(list(cache.glob("replaced/*/tea/.gitignore"))) == 1


def test_local_entries_are_found_by_name_or_skipped_and_named(user, tmp_path):
    local = {"sourceType": "local"}
    entries = {"tea": {"source": "./kit", **local}, "pie": {"source": f"{tmp_path}/x", **local}}
    user.write({**npx_lock(**entries), **under("kit/drinks/tea", skill())})
    assert "pie: not imported: its source" in user("import").err
    assert user.manifest["skills"] == {"tea": {"path": "kit/drinks/tea"}}


def test_a_copy_without_what_npx_leaves_out_is_adopted_in_any_agents_folder(user, repo):
    files = skill(files={"metadata.json": b"{}"})
    repo.commit(under("tea", files))
    user.write({**npx_lock(tea=github("tea")), **under(".windsurf/skills/tea", skill())})
    assert "warning" not in user("import").err
    assert user.manifest["targets"] == [".windsurf/skills"]
    assert user.installed("tea", ".windsurf/skills") == files


@posix_only
def test_a_link_that_is_left_dangling_is_mentioned(user, repo):
    repo.commit(under("tea", skill()))
    user.write({**npx_lock(tea=github("tea")), **under(".agents/skills/tea", skill())})
    user.write({f".roo/skills/{x}": Link(f"../../.agents/skills/{x}") for x in ("tea", "gone")})
    assert "you can delete it: .roo/skills/gone\n" in user("import").err
    assert ".roo/skills/tea" in user("remove", "tea").err


@posix_only
def test_a_folder_of_links_is_named_and_can_become_a_target(user, repo):
    repo.commit(under("tea", skill()))
    user.write({**npx_lock(tea=github("tea")), **under(".agents/skills/tea", skill())})
    user.write({".claude/skills/tea": Link("../../.agents/skills/tea")})
    assert "the links in .claude/skills keep working" in user("import").err
    user.edit("skills.toml", '[".agents/skills"]', '[".agents/skills", ".claude/skills"]')
    user("import")
    assert not (user / ".claude/skills/tea").is_symlink()
    user("verify", "--strict")


def test_with_nothing_installed_the_agents_in_use_are_the_targets(user, repo):
    repo.commit(under("tea", skill()))
    user.write({**npx_lock(tea=github("tea")), "CLAUDE.md": ""})
    user("import")
    assert user.manifest["targets"] == [".agents/skills", ".claude/skills"]
