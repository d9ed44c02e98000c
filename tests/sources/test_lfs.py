"""A file in Git LFS arrives as its real bytes, or the skill is refused."""

import hashlib
import itertools
import json
import shutil
import threading

import pytest

from tests.support.forgery import forge
from tests.support.git import git
from tests.support.lfs import LfsServer, needs_lfs, pointer_to
from tests.support.registry import serving
from tests.support.skills import Link, Script, posix_only, skill, tarred, under, write_files, zipped

CHART = b"\x89PNG\0" + bytes(range(256)) * 9
REAL = skill(files={"chart.png": CHART})
POINTING = skill(files={"chart.png": pointer_to(CHART)})
BASIC = "Basic bWU6cHc="
HELPER = "!f() { echo username=me; echo password=pw; }; f"


@pytest.fixture
def server(tmp_path):
    with serving(LfsServer(tmp_path / "served")) as server:
        server.store(CHART)
        yield server


@pytest.fixture
def elsewhere(tmp_path):
    with serving(LfsServer(tmp_path / "elsewhere")) as server:
        server.store(CHART)
        yield server


@pytest.fixture
def kit(server):
    repository = server.repository("kit")
    repository.commit(under("tea", POINTING))
    return repository


@pytest.fixture
def configure(user):
    return lambda key, value: git(user.folder, "config", "--global", "--add", key, value)


@pytest.fixture
def only_git(tmp_path):
    """A PATH without git-lfs."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    return str(tmp_path / "bin")


def heard(server):
    return str([dict(headers) for headers in server.headers])


@needs_lfs
def test_the_real_bytes_are_locked_and_installed(user, teammate, server, kit, empty_cache):
    script = b"#!/bin/sh\n"
    files = {"run": Script(server.store(script)), "link.png": Link("../art/chart.png")}
    files |= {"empty": pointer_to(b""), "crlf": pointer_to(CHART).replace(b"\n", b"\r\n")}
    outside = {"art/chart.png": pointer_to(CHART), "film.mp4": server.store(b"film")}
    kit.commit(under("tea", POINTING | files) | outside)
    assert "warning" not in user("add", kit.url).err
    expected = REAL | {"run": script, "link.png": CHART, "empty": b"", "crlf": CHART}
    assert user.installed("tea") == expected
    assert user.lock["tea"]["executable"] == ["run"]
    assert len(server.lfs_requests) == 3  # one batch, and each of its two objects once
    empty_cache()
    user.hand_over(teammate)("install", "--locked")
    assert teammate.installed("tea") == expected
    teammate("verify", "--strict", "--remote")


@needs_lfs
def test_from_a_repository_on_disk(user, repo):
    oid = hashlib.sha256(CHART).hexdigest()
    write_files(repo.folder, {f"lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}": CHART})
    repo.commit(POINTING)
    user("add", "acme/skills")
    assert user.installed("tea") == REAL


@needs_lfs
@posix_only
def test_over_ssh_the_host_says_where_and_with_which_token(user, server, kit, configure, tmp_path):
    server.authorization = "Bearer brief"
    grant = {"href": f"{server.origin}/lfs", "header": {"Authorization": server.authorization}}
    ssh = f"""#!/bin/sh
    case "$*" in
        *git-upload-pack*) exec git upload-pack '{kit.folder}' ;;
        *git-lfs-authenticate*) echo '{json.dumps(grant)}' ;;
        *) exit 1 ;;
    esac
    """
    write_files(tmp_path, {"ssh": Script(ssh.encode())})
    configure("core.sshCommand", str(tmp_path / "ssh"))
    server.object_header = grant["header"]
    user("add", "git@localhost:acme/kit.git")
    assert user.installed("tea") == REAL


@needs_lfs
@pytest.mark.parametrize("how", [("--skill", "tea"), ("--plugin", "kit")])
def test_even_the_skill_file_and_a_marketplace(user, server, kit, how):
    market = json.dumps({"name": "m", "plugins": [{"name": "kit", "source": "./"}]}).encode()
    files = under("skills/brew", REAL) | {".claude-plugin/marketplace.json": market}
    kit.commit({path: server.store(data) for path, data in files.items()})
    user("add", kit.url, *how)
    assert user.installed("tea") == REAL


@needs_lfs
def test_the_users_settings_for_clones_change_nothing(user, kit, configure, tmp_path, monkeypatch):
    configure("lfs.fetchexclude", "*")
    configure("lfs.skipdownloaderrors", "true")
    configure("lfs.storage", str(tmp_path / "storage"))
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
    user("add", kit.url)
    assert user.installed("tea") == REAL
    assert not (tmp_path / "storage").exists()


@posix_only
def test_without_the_program_only_that_skill_is_refused(user, repo, only_git, monkeypatch):
    repo.commit(under("tea", POINTING) | under("pie", skill("pie")))
    monkeypatch.setenv("PATH", only_git)
    assert "git-lfs is not installed" in user.fails(3, "add", "acme/skills", "--skill", "tea")
    assert "git-lfs is not installed" in user.fails(3, "add", "acme/skills", "--follow")
    user("add", "acme/skills", "--skill", "pie")


@needs_lfs
@pytest.mark.parametrize(
    ("served", "size", "cause"),
    [
        (CHART[::-1], None, "does not match its pointer"),
        (CHART + b"more", None, "does not match its pointer"),
        (CHART, 7, "does not match its pointer"),
        (itertools.repeat(bytes(1 << 16), 1 << 7), None, "more than the pointers declare"),
    ],
    ids=["other-bytes", "longer", "false-size", "flood"],
)
def test_what_is_not_as_the_pointer_says_is_refused(user, server, kit, served, size, cause):
    server.store(CHART, served=served)
    kit.commit(skill(files={"chart.png": pointer_to(CHART, size)}))
    assert cause in user.fails(3, "add", kit.url)


def test_sizes_and_extensions_are_checked_before_any_download(user, server, kit):
    halves = {name: pointer_to(name.encode(), 300 << 20) for name in ("one", "two")}
    kit.commit(skill(files=halves))
    assert "more than 500 MiB" in user.fails(3, "add", kit.url)
    extension = f"ext-0-zip sha256:{'0' * 64}\noid".encode()
    kit.commit(skill(files={"a": pointer_to(CHART).replace(b"oid", extension)}))
    assert "needs an extension of Git LFS" in user.fails(3, "add", kit.url)
    assert server.lfs_requests == []


@needs_lfs
def test_a_missing_object_does_not_make_a_member_gone(user, server, kit):
    user("add", kit.url, "--follow")
    lost = skill(files={"chart.png": pointer_to(b"lost")})
    kit.commit(under("tea", lost) | under("pie", skill("pie")))
    assert "cannot be downloaded" in user("update", "--keep-going", code=4).err
    assert user.installed("tea") == REAL and user.folders == ["pie", "tea"]


@needs_lfs
def test_a_server_that_stalls_is_given_up(user, server, kit, monkeypatch):
    release = threading.Event()
    server.store(CHART, served=(b"" for _ in iter(release.wait, True)))
    monkeypatch.setenv("SKILLSYNC_TIMEOUT", "1")
    try:
        assert "timed out" in user.fails(4, "add", kit.url)
    finally:
        release.set()


@needs_lfs
def test_a_repository_cannot_name_another_host(user, server, elsewhere, kit, configure):
    server.objects.clear()
    kit.commit(under("tea", POINTING) | {".lfsconfig": f"[lfs]\nurl = {elsewhere.origin}/lfs\n"})
    assert f".lfsconfig names {elsewhere.origin}/lfs" in user.fails(4, "add", kit.url)
    assert elsewhere.headers == []
    configure("lfs.url", f"{elsewhere.origin}/lfs")
    user("add", kit.url)
    assert user.installed("tea") == REAL


@needs_lfs
@pytest.mark.parametrize(("allowed", "asked"), [("", "/store/"), ("/kit", "/kit.git/info/lfs/")])
def test_it_can_name_a_path_that_the_policy_allows(user, server, kit, allowed, asked):
    user.set_policy(f'allow-sources = ["{server.origin}{allowed}"]')
    config = f"[lfs]\nurl = {server.origin}/store\nfetchexclude = *\n"
    kit.commit(under("tea", POINTING) | {".lfsconfig": config})
    user("add", kit.url)
    assert server.lfs_requests[0] == f"{asked}objects/batch"


@needs_lfs
@pytest.mark.parametrize("way", ["link", "batch", "object", "repository"])
@pytest.mark.parametrize(
    "setting", [("credential.helper", HELPER), ("http.extraHeader", f"Authorization: {BASIC}")]
)
def test_credentials_reach_the_repositorys_host_alone(
    user, server, elsewhere, kit, configure, way, setting
):
    configure(*setting)
    configure("http.extraHeader", "Private-Token: SECRET")
    server.authorization = BASIC
    if way == "link":
        server.storage = elsewhere.origin
    elif way == "repository":
        elsewhere.repository("kit").commit(POINTING)
        server.moved["kit"] = f"{elsewhere.origin}/kit"
    else:
        server.redirects[way] = elsewhere.origin
    if setting[0] == "credential.helper" and server.redirects:
        # git-lfs then wants credentials for the other host too, and there are none.
        assert elsewhere.origin in user.fails(4, "add", kit.url)
    else:
        user("add", kit.url)
        assert user.installed("tea") == REAL and elsewhere.lfs_requests
    assert BASIC not in heard(elsewhere) and "SECRET" not in heard(elsewhere)


@needs_lfs
@posix_only
def test_nor_another_host_that_asks_for_them(user, server, elsewhere, kit, tmp_path, monkeypatch):
    write_files(tmp_path, {"askpass": Script(b"#!/bin/sh\necho pw\n")})
    monkeypatch.setenv("GIT_ASKPASS", str(tmp_path / "askpass"))
    server.authorization = elsewhere.authorization = "Basic cHc6cHc="
    server.storage = elsewhere.origin
    user.fails(4, "add", kit.url)
    assert elsewhere.lfs_requests and "Basic" not in heard(elsewhere)


@needs_lfs
def test_a_password_in_a_rewritten_url_is_not_printed(user, server, kit, configure):
    server.objects.clear()
    configure(f"url.{server.origin.replace('//', '//me:SECRET@')}/.insteadOf", f"{server.origin}/")
    assert "SECRET" not in user.fails(4, "add", kit.url)


@pytest.mark.parametrize("kind", ["folder", "zip", "tar", "index", "registry"])
@pytest.mark.parametrize("path", ["chart.png", "SKILL.md"])
def test_a_pointer_from_any_other_source_is_refused(user, site, registry, kind, path):
    files = skill() | {path: pointer_to(CHART)}
    user.write(under("tea", files) | {"tea.zip": zipped(files)})
    site.files["/tea.tar.gz"] = tarred(files)
    site.publish("tea", files, "files")
    registry.publish("tea", 1, files)
    source = {
        "folder": "./tea",
        "zip": "./tea.zip",
        "tar": f"{site.url}/tea.tar.gz",
        "index": f"{site.url}/.well-known/skills/index.json",
        "registry": "tea",
    }[kind]
    assert f"pointers stand in for the real files: {path}" in user.fails(3, "add", source)


@needs_lfs
@posix_only
def test_a_lock_of_the_pointer_installs_until_an_update_mends_it(
    user, teammate, server, kit, empty_cache, only_git, monkeypatch
):
    user("add", kit.url)
    forge(user, "tea", POINTING)
    empty_cache()
    with monkeypatch.context() as patch:
        patch.setenv("PATH", only_git)
        assert "pointers stand in" in user.hand_over(teammate)("install", "--locked").err
        assert teammate.installed("tea") == POINTING
        teammate("verify", "--strict", "--remote")
    teammate("update")
    assert teammate.installed("tea") == REAL
