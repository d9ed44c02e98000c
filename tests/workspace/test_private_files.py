"""A private file is named, and never copied, saved in a patch or printed."""

import shutil

import pytest

from skillsync.content.secrets import is_secret
from tests.support.git import commit_all, git
from tests.support.skills import Link, posix_only, skill, snapshot, under, write_files

SECRET = "hunter2"
KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\n" + SECRET * 10


def assert_no_leak(*results, folders=()):
    for result in results:
        assert SECRET not in result.out + result.err
    for folder in folders:
        assert SECRET not in str(snapshot(folder))


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (".env", "", True),
        ("app/.ENV.local", "", True),
        ("prod.env", "", True),
        ("id_ed25519", "", True),
        (".aws/config", "", True),
        ("certs/server.key", "", True),
        ("deploy", KEY, True),
        ("notes.txt", "\ufeff" + KEY, True),
        ("bundle.crt", "-----BEGIN CERTIFICATE-----\nabc\n" + KEY, True),
        ("sa.json", '{"private_key": "-----BEGIN PRIVATE KEY-----\\n"}', True),
        (".env.example", "TOKEN=", False),
        ("id_rsa.example", KEY, False),
        ("id_rsa.pub", "ssh-rsa AAAA", False),
        ("environment.md", "", False),
        ("ca.pem", "-----BEGIN CERTIFICATE-----\n", False),
        ("guide.md", "A key looks like:\n\n" + KEY, False),
        ("scan.py", 'HEADER = "-----BEGIN RSA PRIVATE KEY-----"', False),
    ],
)
def test_the_usual_names_and_headers(path, text, expected):
    assert is_secret(path, text.encode()) is expected


# Each has the files of the project, and the one in the skill that is private.
WAYS = {
    "name": ({}, ".env", SECRET),
    "key": ({}, "id_rsa", SECRET),
    "header": ({}, "scripts/deploy", KEY),
    "project's rule": ({".gitignore": "*.local\n"}, "a.local", SECRET),
    "folder's rule": ({".gitignore": "data/\n"}, "data/ledger.csv", SECRET),
    "beside a rule against it all": ({".gitignore": "/src\n/.skills\n*.db\n"}, "a.db", SECRET),
    "clone's rule": ({".git/info/exclude": "mine.md\n"}, "mine.md", SECRET),
    "user's rule": ({"../home/.config/git/ignore": "mine.md\n"}, "mine.md", SECRET),
    "git-crypt": ({".gitattributes": "*.vault filter=git-crypt\n"}, "a.vault", SECRET),
}
each_way = pytest.mark.parametrize(("rules", "path", "text"), WAYS.values(), ids=WAYS)


@each_way
def test_a_folder_source_leaves_them_behind(user, cache, rules, path, text):
    git(user.folder, "init", "--quiet")
    public = skill(files={".env.example": b"TOKEN="})
    user.write(rules | under("src/tea", public | {path: text}))
    added = user("add", "./src/tea")
    assert "private files stay behind" in added.err and path.split("/")[0] in added.err
    assert user.installed("tea") == public
    assert_no_leak(added, user("export", "--format", "notices"), folders=[cache])
    user.write({f"src/tea/{path}": text + "\n"})
    user.leaves_alone("install", "--locked")


def test_a_folders_own_ignore_file_counts_without_git(user):
    user.write(under("src/tea", skill(files={".gitignore": "out/\n", "out/a": SECRET})))
    user("add", "./src/tea")
    assert user.installed("tea") == skill()


def test_what_git_tracks_is_not_ignored(user):
    user.write(under("src/tea", skill(files={"a.log": b"shared"})))
    commit_all(user.folder)
    user.write({".gitignore": "*.log\n"})
    user("add", "./src/tea")
    assert "a.log" in user.installed("tea")


def test_a_lock_that_lists_one_is_stale(user):
    git(user.folder, "init", "--quiet")
    user.write(under("src/tea", skill(files={"ledger.csv": SECRET})))
    user("add", "./src/tea")
    user.write({".gitignore": "/src/tea/ledger.csv\n"})
    assert "ledger.csv" in user.fails(1, "install", "--locked")
    user("install")
    assert user.installed("tea") == skill() and "ledger.csv" not in user.lock["tea"]["files"]


@posix_only
@pytest.mark.parametrize("place", [".env", "../../.env", "mine.md"])
def test_a_link_is_as_private_as_what_it_leads_to(user, cache, place):
    user.write({".env": SECRET, ".gitignore": "mine.md\n", **under("src/tea", skill())})
    commit_all(user.folder)
    user.write(under("src/tea", {".env": SECRET, "mine.md": SECRET, "notes.md": Link(place)}))
    assert_no_leak(user("add", "./src/tea"), folders=[cache])
    assert user.installed("tea") == skill()


@posix_only
@pytest.mark.parametrize("place", ["../.env", "../untracked.txt", "../.git/config", "../../out"])
def test_a_licence_is_followed_only_to_what_the_repository_tracks(user, cache, place):
    user.write({".gitignore": ".env\n", "src/LICENSE": Link(place), **under("src/tea", skill())})
    commit_all(user.folder)
    git(user.folder, "config", "user.token", SECRET)
    user.write({".env": SECRET, "untracked.txt": SECRET, "../out": SECRET})
    added = user("add", "./src/tea")
    assert_no_leak(added, user("export", "--format", "notices", code=None), folders=[cache])


@posix_only
def test_a_tracked_licence_is_followed(user):
    files = {"COPYING.txt": "All ours.", "src/LICENSE": Link("../COPYING.txt")}
    user.write(files | under("src/tea", skill()))
    commit_all(user.folder)
    user("add", "./src/tea")
    assert "All ours." in user("export", "--format", "notices").out


@each_way
def test_a_patch_leaves_them_out_and_in_place(user, repo, rules, path, text):
    git(user.folder, "init", "--quiet")
    repo.commit(skill())
    user.write(rules)
    user("add", "acme/skills")
    user.write(under(".skills/tea", {path: text, "notes.md": "shared"}))
    patched = user("patch", "tea")
    assert path.split("/")[0] in patched.err and "notes.md" in user.lock["tea"]["files"]
    assert_no_leak(patched, folders=[user / "patches"])
    assert (user / ".skills/tea" / path).read_text() == text


def test_a_patch_leaves_out_what_upstream_ignores(user, repo, empty_cache):
    repo.commit(skill(files={".gitignore": "session.json\n"}))
    user("add", "acme/skills")
    commit_all(user.folder)
    user.write(under(".skills/tea", {"session.json": SECRET, "notes.md": "shared"}))
    empty_cache()
    assert "cannot tell whether upstream ignores" in user.fails(4, "patch", "tea", "--offline")
    assert_no_leak(user("patch", "tea"), folders=[user / "patches"])


def test_a_secret_typed_into_a_shipped_file_stops_a_patch(user, repo):
    repo.commit(skill(files={"credentials.json": "{}"}))
    user("add", "acme/skills")
    user.write({".skills/tea/credentials.json": SECRET})
    error = user.fails(1, "patch", "tea")
    assert "credentials.json" in error and SECRET not in error


def test_where_git_cannot_say_nothing_new_is_locked(user, teammate):
    user.write(under("src/tea", skill()))
    user("add", "./src/tea")
    shutil.copytree(user / "src", teammate / "src")
    user.hand_over(teammate).write({".git": "gitdir: gone\n"})
    assert "could not ask git" in teammate("install", "--locked").err
    write_files(teammate / "src/tea", {"a.local": SECRET})
    assert "could not ask git" in teammate.fails(4, "install")


def test_a_hubs_folder_skill_is_followed_without_them(user, teammate):
    teammate.write(under("src/tea", skill(files={"test.key": SECRET})))
    teammate("add", "./src/tea")
    commit_all(teammate.folder)
    user("add", teammate.folder.as_uri(), "--from-lock")
    assert user.installed("tea") == skill()
    user("verify", "--remote")
