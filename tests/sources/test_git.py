import os
import random
import shutil
import threading

import pytest

from tests.support import odd
from tests.support.effort import is_thorough
from tests.support.git import Repository, commit_all, git
from tests.support.skills import (
    Link,
    Script,
    needs_shared,
    posix_only,
    read_files,
    real_skills,
    skill,
    snapshot,
    under,
)
from tests.support.terminal import Terminal

TEA = under("skills/tea", skill())
TWO = {**TEA, **under("skills/pie", skill("pie"))}


SERVERS = ["file", "http-no-filter", "file-no-filter", "http", "http-version-0"]


@pytest.fixture(params=SERVERS)
def anywhere(request, tmp_path, git_server):
    """A repository behind each kind of server. Version 0 refuses objects it did not advertise."""
    filters = "no-filter" not in request.param
    git_server.version_2 = "version-0" not in request.param
    if request.param.startswith("file"):
        return Repository(tmp_path / "up stream", filters=filters)
    return git_server.repository(filters=filters)


@pytest.mark.sweep
@pytest.mark.parametrize("anywhere", SERVERS if is_thorough() else SERVERS[:2], indirect=True)
@pytest.mark.parametrize("case", odd.TREES.values(), ids=odd.TREES)
def test_odd_trees(user, anywhere, case):
    anywhere.commit(case.source)
    odd.assert_outcome(user, case, "add", anywhere.url, "--skill", case.choice)


@needs_shared
def test_real_skills_are_restored_after_upstream_moved(user, teammate, anywhere, empty_cache):
    originals = {name: read_files(folder) for name, folder in real_skills().items()}
    originals["gke-basics"]["run.sh"] = Script(b"#!/bin/sh\r\n")
    anywhere.commit({f"x/{n}/{p}": d for n, files in originals.items() for p, d in files.items()})
    user("add", anywhere.url, "--all")
    anywhere.commit(TEA)
    empty_cache()
    user.hand_over(teammate)("install", "--locked")
    assert {name: teammate.installed(name) for name in teammate.lock} == originals
    assert snapshot(teammate.folder) == snapshot(user.folder)
    assert teammate.lock["gke-basics"]["executable"] == ["run.sh"]
    assert os.access(teammate / ".skills/gke-basics/run.sh", os.X_OK)


def test_one_small_skill_of_a_large_repository_costs_only_its_blobs(user, git_server):
    noise = random.Random(0).randbytes
    repo = git_server.repository()
    repo.commit({**TEA, **{f"media/{n}": noise(1_000_000) for n in range(20)}})
    user("add", repo.url)
    assert user.installed("tea") == skill()
    assert git_server.bytes_sent < 10_000


def test_pins_at_several_commits_cost_two_fetches(user, teammate, git_server, empty_cache):
    repo = git_server.repository()
    repo.commit(TWO)
    user("add", repo.url, "--all")
    repo.commit({**TWO, "skills/pie/new.md": b""})
    user("update")
    assert user.lock["tea"]["revision"] != user.lock["pie"]["revision"]
    empty_cache()
    git_server.requests.clear()
    user.hand_over(teammate)("install", "--locked")
    assert sum("info/refs" in path for path in git_server.requests) == 2


@pytest.mark.parametrize("autocrlf", ["true", "false"])
def test_stored_blobs_count_whatever_git_would_check_out(user, anywhere, autocrlf):
    git(user.folder, "config", "--global", "core.autocrlf", autocrlf)
    files = skill(files={"a.txt": b"$Format:%H$\n", "b.txt": b"b\r\n"})
    anywhere.commit({**files, ".gitattributes": b"a.txt export-subst\nb.txt export-ignore\n"})
    user("add", anywhere.url)
    assert user.installed("tea") == files


@pytest.mark.parametrize("kind", ["branch", "tag", "commit", "short"])
def test_refs(user, teammate, anywhere, empty_cache, kind):
    anywhere.commit(under("skills/tea", skill(body="main")))
    commit = anywhere.commit(TEA, "fix/a")
    anywhere.git("tag", "--annotate", "--message=1", "v1", commit)
    ref = {"branch": "fix/a", "tag": "v1", "commit": commit, "short": commit[:9]}[kind]
    user("add", anywhere.url, "--ref", ref)
    assert user.manifest["skills"]["tea"] == {"git": anywhere.url, "path": "skills/tea", "ref": ref}
    assert user.lock["tea"]["revision"] == commit
    assert user.lock["tea"]["published"] == "2026-01-02T00:00:00Z"
    anywhere.commit(TWO, "fix/a")
    empty_cache()
    user.hand_over(teammate)("install", "--locked")
    assert teammate.installed("tea") == skill()


@pytest.mark.parametrize(
    "source",
    [
        "acme/skills@fix/a",
        "https://github.com/acme/skills/tree/fix/a/skills/tea",
        "https://github.com/acme/skills/tree/fix/a/skills/?tab=readme",
        "https://github.com/acme/skills/blob/fix/a/skills/tea/SKILL.md",
    ],
)
def test_github_forms(user, repo, source):
    repo.commit(TWO)
    repo.commit(TEA, "fix/a")
    user("add", source)
    declared = {"git": "https://github.com/acme/skills", "path": "skills/tea", "ref": "fix/a"}
    assert user.manifest["skills"] == {"tea": declared}


def test_several_skills_need_a_choice(user, repo):
    repo.commit(TWO)
    assert "has 2 skills\n  pie  skills/pie\n  tea  skills/tea\n" in user.fails(2, "add", repo.url)
    assert "did you mean `pie`?" in user.fails(4, "add", repo.url, "--skill", "pi")
    assert "did you mean `main`?" in user.fails(4, "add", "acme/skills@mian")
    user("add", repo.url, "--skill", "pie", "--skill", "skills/tea/")
    assert list(user.lock) == ["pie", "tea"]


@posix_only
def test_a_terminal_is_shown_a_progress_bar(user, repo):
    repo.commit(TWO)
    with Terminal(user, "add", repo.url, "--all") as terminal:
        assert terminal.finish() == 0
    assert "━" in terminal.screen


def test_equal_copies_count_once_and_differing_ones_are_listed(user, teammate, repo):
    repo.commit({**TEA, **under(".claude/tea", skill()), **under("z/y/tea", skill())})
    user("add", repo.url)
    assert user.manifest["skills"]["tea"]["path"] == "skills/tea"
    repo.commit({**TEA, **under("other/tea", skill(body="?"))})
    assert "`tea`\n  other/tea\n  skills/tea\n" in teammate.fails(3, "add", repo.url, "--all")


def test_all_names_a_broken_skill_and_adds_nothing(user, repo):
    repo.commit({**TWO, "draft/SKILL.md": b"todo", "old/SKILL.md": Link("../gone")})
    error = user.fails(3, "add", repo.url, "--all")
    assert "draft: SKILL.md does not start with front matter" in error
    assert error.count("error:") == 1


def test_two_names_in_chinese_are_two_folders(user, repo):
    repo.commit({**under("绿茶", skill("绿茶")), **under("红茶", skill("红茶"))})
    user("add", repo.url, "--all")
    assert (user.installed("绿茶"), user.installed("红茶")) == (skill("绿茶"), skill("红茶"))


def test_a_link_to_a_folder_is_copied(user, repo):
    links = {"skills/tea/refs": Link("../../alias"), "alias": Link("common/")}
    repo.commit({**TEA, **links, "common/a.md": b"a", "common/b.md": Link("a.md")})
    user("add", repo.url)
    assert user.installed("tea") == skill(files={"refs/a.md": b"a", "refs/b.md": b"a"})


@pytest.mark.parametrize(
    ("target", "cause"), [("link", "loops"), ("/etc/hosts", "leaves the source")]
)
def test_bad_links(user, repo, target, cause):
    repo.commit({**TEA, "skills/tea/link": Link(target)})
    assert f"`link` is a link that {cause}" in user.fails(3, "add", repo.url)


def commit_tree(repo, tree, message=b"odd"):
    repo.git("update-ref", "refs/heads/main", repo.git("commit-tree", tree, stdin=message))


def test_a_submodule_in_a_skill_is_refused(user, repo):
    commit = repo.commit(skill())
    rows = f"{repo.git('ls-tree', 'main')}\n160000 commit {commit}\tvendor"
    commit_tree(repo, repo.git("mktree", stdin=rows.encode()))
    assert "`vendor` is a git submodule" in user.fails(3, "add", repo.url)


def test_a_tree_that_has_one_name_twice_is_refused(user, repo):
    repo.commit(skill(files={"a.md": b"shown", "b.md": b"hidden"}))
    rows = repo.git("ls-tree", "main").replace("b.md", "a.md")
    commit_tree(repo, repo.git("mktree", stdin=rows.encode()))
    assert "`a.md` appears twice in the commit" in user.fails(3, "add", repo.url)


def test_a_huge_commit_object_is_refused(user, repo):
    repo.commit(skill())
    commit_tree(repo, "main^{tree}", b"x" * (8 << 20))
    assert "is larger than 8 MiB" in user.fails(3, "add", repo.url)


def test_update_leaves_a_pin_whose_files_did_not_change(user, anywhere):
    first = anywhere.commit(TWO)
    user("add", anywhere.url, "--all")
    second = anywhere.commit({**TWO, "skills/pie/SKILL.md": Script(TWO["skills/pie/SKILL.md"])})
    user("update")
    assert (user.lock["tea"]["revision"], user.lock["pie"]["revision"]) == (first, second)


def test_after_a_force_push_the_pin_or_a_clear_error(user, teammate, anywhere, empty_cache):
    anywhere.commit(TEA)
    user("add", anywhere.url)
    rewritten = anywhere.commit(TWO, orphan=True)
    anywhere.git("-c", "gc.reflogExpireUnreachable=now", "gc", "--quiet", "--prune=now")
    empty_cache()
    assert "the pinned commit is gone" in user.hand_over(teammate).fails(4, "install")
    user("update")
    assert user.lock["tea"]["revision"] == rewritten


def test_a_skill_that_moved_is_followed(user, anywhere):
    anywhere.commit(TEA)
    user("add", anywhere.url)
    anywhere.commit(under("drinks/hot", skill()))
    assert "moved to drinks/hot" in user("update").out
    assert user.manifest["skills"]["tea"]["path"] == "drinks/hot"
    user("verify", "--remote")


@pytest.mark.parametrize(
    "url",
    [
        "https://me:SECRET@127.0.0.1/r",
        "https://SECRET@127.0.0.1/r",
        "https://me:SEC/RET@127.0.0.1/r",
        "ssh://me:SECRET@127.0.0.1/r",
        "me:SECRET@127.0.0.1:r",
        "https://127.0.0.1/r?private_token=SECRET",
    ],
)
def test_a_url_with_a_secret_is_refused_and_never_echoed(user, url):
    errors = [user.fails(2, "add", url), user.fails(2, "add", f"{url}@v1")]
    for value in (f'{{ git = "{url}" }}', f'"{url}"', f'{{ path = "{url}" }}'):
        user.write({"skills.toml": f"[skills]\ntea = {value}"})
        errors.append(user.fails(2, "install"))
    for error in errors:
        assert "credential helper" in error
        assert "SEC" not in error


@pytest.mark.parametrize(
    "fields",
    [
        'git = "ext::sh -c touch% x"',
        'git = "--upload-pack=touch x"',
        'git = "ssh://-oProxyCommand=x/r"',
        'git = "acme/skills", ref = "--upload-pack=x"',
        'git = "acme/skills", ref = "main:refs/heads/x"',
        'git = "acme/skills", path = "../x"',
    ],
)
def test_a_manifest_cannot_slip_git_a_command(user, fields):
    user.write({"skills.toml": f"[skills]\ntea = {{ {fields} }}"})
    assert "skills.toml: tea: " in user.fails(2, "install")


def test_a_private_repository_fails_at_once_then_works_with_a_credential_helper(user, git_server):
    repo = git_server.repository()
    repo.commit(TEA)
    git_server.authorization = "Basic bWU6cHc="
    assert "needs a git credential helper" in user.fails(4, "add", repo.url)
    helper = "!f() { echo username=me; echo password=pw; }; f"
    git(user.folder, "config", "--global", "credential.helper", helper)
    user("add", repo.url)
    assert "cannot read" in user.fails(4, "add", f"{repo.url}-misspelt")


def test_from_a_git_hook_the_users_repository_is_untouched(user, anywhere, monkeypatch):
    anywhere.commit(TEA)
    commit_all(user.folder)
    before = snapshot(user / ".git", times=True)
    monkeypatch.setenv("GIT_CONFIG", str(user / ".git/config"))
    monkeypatch.setenv("GIT_DIR", str(user / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(user / ".git/index"))
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(user / ".git/objects"))
    user("add", anywhere.url)
    assert snapshot(user / ".git", times=True) == before


def test_the_throwaway_repositories_go_with_their_read_only_packs(
    user, repo, tmp_path, monkeypatch
):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    repo.commit(TEA)
    user("add", repo.url)
    user("verify", "--remote")
    assert not list(scratch.iterdir())


def test_an_empty_repository_and_no_git(user, repo, monkeypatch):
    assert "is empty" in user.fails(4, "add", repo.url)
    monkeypatch.setenv("PATH", "")
    assert "install git" in user.fails(4, "add", repo.url)


@pytest.mark.parametrize("filters", ["true", "false"])
def test_a_source_that_is_itself_a_shallow_clone(user, repo, tmp_path, filters):
    repo.commit(TWO)
    tip = repo.commit(TEA)
    git(
        tmp_path,
        "clone",
        "-q",
        "--depth=1",
        "-c",
        f"uploadpack.allowFilter={filters}",
        repo.url,
        "s",
    )
    user("add", (tmp_path / "s").as_uri(), "--ref", tip[:8])
    user("verify", "--remote")
    assert user.lock["tea"]["revision"] == tip


def test_a_tag_objects_id_is_not_a_commit(user, repo):
    commit = repo.commit(TEA)
    repo.git("tag", "--annotate", "--message=1", "v1")
    assert commit in user.fails(4, "add", repo.url, "--ref", repo.git("rev-parse", "v1"))


def test_adding_the_rest_keeps_a_declared_ref(user, repo):
    repo.commit(TEA, "v1")
    repo.commit({**TWO, "skills/tea/new.md": b""})
    user("add", "acme/skills@v1")
    user("add", "https://github.com/acme/skills?tab=readme", "--all")
    assert [entry["requested"] for entry in user.lock.values()] == ["HEAD", "v1"]
    user("add", "https://github.com/acme/skills/tree/main/skills", "--skill", "skills/tea")
    assert user.lock["tea"]["requested"] == "main"


@pytest.mark.parametrize("command", ["add", "install"])
def test_repositories_are_fetched_side_by_side(user, git_server, empty_cache, command):
    urls = []
    for name in ("tea", "pie"):
        (repo := git_server.repository(name)).commit(skill(name))
        urls.append(repo.url)
    if command == "install":
        user("add", *urls)
        shutil.rmtree(user / ".skills")
        empty_cache()
    together, first_two = threading.Barrier(2, timeout=20), iter(range(2))
    serve = git_server.finish_request
    git_server.finish_request = lambda *a: (next(first_two, 2) < 2 and together.wait(), serve(*a))
    user(command, *urls if command == "add" else ())
    assert not together.broken and list(user.lock) == ["pie", "tea"]
