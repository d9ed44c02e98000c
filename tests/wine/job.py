"""The main job, by a Windows skillsync. pytest runs this on Linux, with its folders on drive C:.

After each story, a Linux skillsync must accept the manifest and the lock, and write the same bytes.
"""

import json
import os
import shlex
import shutil

import pytest

from tests.support.git import commit_all, git
from tests.support.skills import (
    Script,
    licence_text,
    read_files,
    skill,
    skills_at,
    tarred,
    under,
    write_files,
    zipped,
)
from tests.support.user import Result, User
from tests.wine import windows
from tests.wine.programs import DRIVE

FILES = {"scripts/run.sh": Script(b"#!/bin/sh\n"), "Ünï-日本語.md": b"a\r\nb\n", "n.md": b"1\n"}
LINES = "".join(f"Step {number}.\n" for number in range(12))


class WindowsUser(User):
    def __call__(self, *args, code=0):
        result = self.python("-m", "skillsync", *args)
        assert code in (None, result.code), result
        return result

    def python(self, *args):
        ours = ("SKILLSYNC_EMULATOR_", "GOOGLE_", "CLAUDE_CONFIG_DIR")
        variables = {name: value for name, value in os.environ.items() if name.startswith(ours)}
        done = windows.ask_python(*args, folder=self.folder, variables=variables)
        return Result(done.returncode, done.stdout, done.stderr)


@pytest.fixture
def user(tmp_path):
    """With the cache and the user's own manifest where Windows has them, and empty."""
    for folder in ("AppData/Local/skillsync", "AppData/Roaming/skillsync", ".claude"):
        shutil.rmtree(windows.profile() / folder, ignore_errors=True)
    return WindowsUser(tmp_path / "Проект é")


@pytest.fixture
def linux_agrees(user, teammate):
    def check(*targets):
        user("verify", "--remote", "--strict")
        user.hand_over(teammate)
        if (user / ".git").exists():  # a target's `.gitattributes` goes by what git would commit
            git(teammate.folder, "init", "--quiet")
        if (user / "patches").is_dir():
            teammate.write(under("patches", read_files(user / "patches")))
        teammate.write({file.name: file.read_bytes() for file in user.folder.glob("*.tar.gz")})
        teammate("install", "--locked")
        teammate("verify", "--remote")
        teammate("install")
        assert (teammate / "skills.lock").read_bytes() == (user / "skills.lock").read_bytes()
        for target in targets or [".skills"]:
            assert read_files(teammate / target) == read_files(user / target) != {}

    return check


def test_the_demo(user):
    result = user.python("C:\\skillsync\\examples\\demo.py", "demo")
    assert result.code == 0, result
    assert "Our financial year ends in March." in result.out


def test_from_init_to_remove_with_every_kind_of_source(
    user, linux_agrees, registry, git_server, site, tmp_path
):
    repo = git_server.repository()
    names = ["cafe", "from-git", "from-index", "from-registry", "from-url", "from-zip"]

    def publish(revision):
        def files(name):
            return skill(name, FILES, description="Résumé 日本語.", body=f"Version {revision}.\n")

        registry.publish("from-registry", revision, files("from-registry"))
        repo.commit(under("skills/from-git", files("from-git")))
        site.publish("from-index", files("from-index"))
        site.files["/kit.tar.gz"] = tarred(files("from-url"))
        write_files(tmp_path, {"kit.zip": zipped(files("from-zip"))})
        write_files(tmp_path / "src/café", {x: bytes(y) for x, y in files("cafe").items()})
        return {name: files(name) for name in names}

    first = publish(1)
    user("init", "--target", ".skills", "--target", ".claude\\skills")
    user("add", "from-registry", repo.url, site.url, f"{site.url}/kit.tar.gz", "..\\kit.zip")
    user("add", "..\\SRC\\Café\\")
    assert {name: user.installed(name) for name in user.folders} == first
    assert user.lock["from-git"]["executable"] == ["scripts/run.sh"]
    linux_agrees(".skills", ".claude/skills")
    user.leaves_alone("install", "--locked")

    commit_all(user.folder)
    second = publish(2)
    user("update")
    assert {name: user.installed(name, ".claude/skills") for name in names} == second
    assert user("diff").out.count("+Version 2.") == len(names)
    linux_agrees(".skills", ".claude/skills")

    user.write({".skills/from-git/n.md": b"edited"})
    assert "n.md" in user("verify", code=1).out + user.fails(1, "install")
    user("install", "--force")
    user("remove", *names[1:])
    assert user.folders == list(user.lock) == ["cafe"]
    assert set(os.listdir(user.folder)) == {
        *(".claude", ".git", ".skills", "skills.lock", "skills.toml")
    }


def test_a_lock_from_linux_installs_even_with_crlf(user, teammate, registry, tmp_path):
    registry.publish("tea", 1, skill(files=FILES))
    # With no licence of its own, Linux would find the one of the checkout that holds drive C.
    write_files(tmp_path / "pie", skill("pie", FILES, extra="license: MIT\n"))
    teammate("add", "tea", "../pie")
    for name in ("skills.toml", "skills.lock"):
        user.write({name: (teammate / name).read_bytes().replace(b"\n", b"\r\n")})
    user("install", "--locked")
    user("verify", "--remote")
    assert read_files(user / ".skills") == read_files(teammate / ".skills")


def test_a_script_in_a_folder_has_its_mode_from_git(user, tmp_path):
    user.write(under("src", skill(files={"run.sh": Script(b""), "later.sh": b""})))
    commit_all(user.folder)
    user("add", ".\\src")
    commit_all(user.folder)
    git(tmp_path, "clone", "--quiet", user.folder, "clone")
    runner = User(tmp_path / "clone")
    runner("install", "--locked")

    (user / "src/later.sh").chmod(0o755)
    commit_all(user.folder)
    git(runner.folder, "reset", "--quiet", "--hard")
    git(runner.folder, "pull", "--quiet")
    assert "`skillsync update tea`" in runner.fails(1, "install", "--locked")
    user("update", "tea")
    user.hand_over(runner)("install", "--locked")
    assert runner.lock["tea"]["executable"] == ["later.sh", "run.sh"]


def test_collections(user, linux_agrees, registry, git_server, tmp_path):
    repo = git_server.repository()
    repo.commit(skills_at("skills/a", "skills/b"))
    registry.publish("finance-close", 1, skill("finance-close"))
    write_files(tmp_path / "house", skills_at("deep/style"))
    for source in (repo.url, "finance-*", "..\\house"):
        user("add", source, "--follow")
    repo.commit(skills_at("skills/a", "skills/c"))
    registry.publish("finance-plan", 1, skill("finance-plan"))
    write_files(tmp_path / "house", skills_at("deep/voice"))
    user("update")
    assert user.folders == ["a", "c", "finance-close", "finance-plan", "style", "voice"]
    linux_agrees()


def test_a_version_range(user, linux_agrees, git_server):
    repo = git_server.repository()
    repo.git("tag", "v1.0.0", repo.commit(skill(body="1.0.0\n")))
    user("add", repo.url, "--range", "^1")
    for version in ("1.1.0", "2.0.0"):
        repo.git("tag", f"v{version}", repo.commit(skill(body=f"{version}\n")))
    user("update")
    assert user.installed("tea") == skill(body="1.1.0\n")
    linux_agrees()


def test_a_patch_and_kept_files_outlive_an_update(user, linux_agrees, registry):
    registry.publish("tea", 1, skill(files=FILES, body=LINES))
    user("add", "tea")
    user.edit("skills.toml", '"latest"', '{ keep = [".env"] }')
    user("install")
    user.write({".skills/tea/.env": b"TOKEN=mine"})
    user.edit(".skills/tea/SKILL.md", "Step 0.", "Ours.")
    user("patch", "tea")
    registry.publish("tea", 2, skill(files=FILES, body=LINES.replace("Step 11.", "Theirs.")))
    user("update")
    files = user.installed("tea")
    assert b"Ours." in files["SKILL.md"] and b"Theirs." in files["SKILL.md"]
    assert files[".env"] == b"TOKEN=mine"
    (user / ".skills/tea/.env").unlink()
    linux_agrees()


def test_a_policy(user, linux_agrees, git_server):
    ours, theirs = git_server.repository("ours"), git_server.repository("theirs")
    ours.commit(skill())
    theirs.commit(skill("pie"))
    user.set_policy(f'allow-sources = ["{ours.url}"]')
    user("add", ours.url)
    assert "allow-sources" in user.fails(3, "add", theirs.url)
    assert not [path for path in git_server.requests if "theirs" in path]
    linux_agrees()


def test_agents_targets(user, linux_agrees, registry):
    registry.publish("tea", 1, skill(files=FILES))
    user("add", "tea", "--agent", "claude-code", "--agent", "codex")
    linux_agrees(".claude/skills", ".agents/skills")


def test_the_users_own_manifest(user, registry):
    registry.publish("tea", 1, skill(files=FILES))
    user("add", "-g", "tea", "--agent", "claude-code")
    assert read_files(windows.profile() / ".claude/skills/tea") == skill(files=FILES)
    user("verify", "-g")
    user("remove", "-g", "tea")
    assert not (windows.profile() / ".claude/skills/tea").exists()
    assert os.listdir(user.folder) == []


def test_an_agents_home_that_has_moved(user, registry, monkeypatch):
    registry.publish("tea", 1, skill(files=FILES))
    shutil.rmtree(DRIVE / "Claude é", ignore_errors=True)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "C:\\Claude é")
    user("add", "-g", "tea", "--agent", "claude-code")
    assert read_files(DRIVE / "Claude é/skills/tea") == skill(files=FILES)
    user("verify", "-g", "--strict")
    assert user("list", "-g", "--json").json["budgets"]


def test_an_editable_skill(user, teammate):
    """Wine 8 has neither links nor junctions, so this is the copy."""
    user.write(under("skills/tea", skill()))
    user("add", ".\\skills\\tea", "--editable")
    user.write(under("skills/tea", skill(description="Brews green tea.")))
    user("install", "--locked")
    assert user.installed("tea") == skill(description="Brews green tea.")
    user("verify", "--strict")
    assert user("list", "--json").json["skills"][0]["state"] == "editable"

    user.hand_over(teammate).write(under("skills/tea", skill()))
    teammate("install", "--locked")
    assert os.readlink(teammate / ".skills/tea") == "../skills/tea"
    user("remove", "tea")
    assert user.folders == [] and (user / "skills/tea/SKILL.md").exists()


def test_from_a_search_to_a_skill_with_its_sibling(user, linux_agrees, git_server):
    repo = git_server.repository()
    tea = skill(description="Brews tea, 日本語.", body="First use the `kettle` skill.\n")
    repo.commit(under("skills/tea", tea) | skills_at("skills/kettle", "skills/pie"))
    [hit] = user("search", "brew some tea", "--source", repo.url, "--json").json
    assert hit["description"] == "Brews tea, 日本語."
    user(*shlex.split(hit["command"])[1:])
    assert user.folders == ["kettle", "tea"]
    assert [each["name"] for each in user("search", "pie", "--json").json] == ["pie"]
    linux_agrees()
    assert "not installed beside it: kettle" in user("remove", "kettle").err
    assert "not installed beside it: kettle" in user("validate").err


def test_a_local_tar_and_a_lone_skill_file(user, linux_agrees, site):
    user.write({"kit.tar.gz": tarred(skill(files=FILES))})
    site.files["/pie/SKILL.md"] = skill("pie")["SKILL.md"]
    user("add", ".\\kit.tar.gz", f"{site.url}/pie/SKILL.md")
    assert (user.installed("tea"), user.installed("pie")) == (skill(files=FILES), skill("pie"))
    linux_agrees()


def test_export(user, linux_agrees, teammate, registry):
    registry.publish("tea", 1, skill(files={**FILES, "LICENSE": licence_text("MIT", "2026 Zoë")}))
    user("add", "tea")
    linux_agrees()
    assert "2026 Zoë" in user("export", "--format", "notices").out
    for form in ("notices", "cyclonedx"):
        ours, theirs = (x("export", "--format", form).out for x in (user, teammate))
        assert ours.replace(user.folder.name, teammate.folder.name) == theirs


def test_the_library_loads_what_is_locked(user, registry):
    registry.publish("tea", 1, skill(files=FILES))
    user("add", "tea")
    names = "[x.name for x in skillsync.load_locked_skills('.')]"
    result = user.python("-c", f"import json, skillsync; print(json.dumps({names}))")
    assert json.loads(result.out) == ["tea"], result

    for _ in range(2):
        result = user.python("-c", "import skillsync as s; s.load_locked_skills().write_to('out')")
        assert result.code == 0, result
    assert read_files(user / "out") == under("tea", skill(files=FILES))
