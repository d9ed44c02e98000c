"""A lock and its skills, after what packaging does to them."""

import os
import shutil
import subprocess
import sys

import pytest

from skillsync import ContentError, UsageError, load_locked_skills
from tests.support.skills import ROOT, Script, posix_only, read_files, skill, under, zipped
from tests.test_docs import blocks

pytestmark = posix_only

TEA = skill(
    "tea",
    {"scripts/brew.py": Script(b"print('tea')\n"), ".env.example": b"KEY=\n"},
    extra="license: MIT\n",
)
PATCHED = TEA | {"scripts/brew.py": Script(b"print('chai')\n")}
SKILLS = """
[skills]
own = { path = "kit/tea" }
tea = { path = "../tea.zip", keep = [".env"] }
"""


@pytest.fixture
def project(user, tmp_path, monkeypatch):
    """One skill of its own, and one that is patched and has a kept secret."""
    monkeypatch.setenv("SKILLSYNC_TRUST", str(tmp_path))
    (tmp_path / "tea.zip").write_bytes(zipped(TEA))
    user.write({"skills.toml": f'targets = [".claude/skills"]{SKILLS}', **under("kit/tea", TEA)})
    user("install")
    user.write(under(".claude/skills/tea", PATCHED | {".env": "KEY=secret"}))
    user("patch", "tea")
    return user


def written(index, folder):
    """Each skill's files as `write_to` gives them, and those that are executable."""
    files = read_files(index.write_to(folder))
    return files, [path for path in sorted(files) if os.access(folder / path, os.X_OK)]


EXPECTED = (
    under("own", TEA) | under("tea", PATCHED),
    ["own/scripts/brew.py", "tea/scripts/brew.py"],
)


@pytest.mark.parametrize(
    ("mode", "left_out"),
    [
        (0o644, ()),
        (0o755, (".skillsync.json", ".gitignore", ".gitattributes")),
        (0o444, ("kit",)),
        (0o644, ("patches", "kit")),
        (0o644, ("skills.toml", "patches", "kit", ".skillsync.json")),
    ],
)
def test_modes_come_from_the_lock(project, tmp_path, empty_cache, mode, left_out):
    package = tmp_path / "site-packages/agent"
    shutil.copytree(project.folder, package, ignore=shutil.ignore_patterns(*left_out))
    for script in list(package.rglob("brew.py")):
        (script.parent / "__pycache__").mkdir()
        (script.parent / "__pycache__/brew.cpython-311.pyc").write_bytes(b"")
    for path in package.rglob("*"):
        path.chmod(mode if path.is_file() else mode | 0o111)
    empty_cache()
    assert written(load_locked_skills(package), tmp_path / "out") == EXPECTED


def test_a_patch_that_differs_from_the_lock_is_refused(project):
    patch = project / "patches/tea.patch"
    patch.write_bytes(b"Another comment.\n" + patch.read_bytes())
    with pytest.raises(UsageError, match="tea is not locked with patches/tea"):
        load_locked_skills(project.folder)


def test_a_patch_that_was_never_locked_is_refused_though_it_is_absent(user, repo):
    repo.commit(TEA)
    user("add", "acme/skills")
    manifest = user / "skills.toml"
    manifest.write_text(manifest.read_text().replace(" }", ', patch = "tea.patch" }'))
    with pytest.raises(UsageError, match="tea has lost its patch"):
        load_locked_skills(user.folder)


def test_an_older_lock_gets_its_licences_from_such_a_copy(user, repo, empty_cache):
    repo.commit(TEA)
    user("add", "acme/skills")
    user.set_policy('allow-licenses = ["MIT"]')
    user.use_lock_version_1()
    (user / ".skills/tea/scripts/brew.py").chmod(0o644)
    empty_cache()
    assert "tea" in load_locked_skills(user.folder)


def test_a_file_that_was_left_out_is_named_alone(project, empty_cache):
    for name in (".env.example", ".gitignore"):
        (project / ".claude/skills/tea" / name).unlink()
    (project / ".claude/skills/tea/scripts/brew.py").chmod(0o644)
    empty_cache()
    with pytest.raises(ContentError) as raised:
        load_locked_skills(project.folder)
    assert raised.value.details == ("missing   .env.example",)


def test_the_recipe_for_a_wheel(project, tmp_path, empty_cache, monkeypatch):
    pytest.importorskip("hatchling")
    page = "docs/guide/ship.md"
    [settings] = blocks(page, "toml")
    [module] = [text for text in blocks(page, "python") if "__file__" in text]
    [build] = [text for text in blocks(page, "sh") if "pip wheel" in text]
    project.write({"pyproject.toml": settings, "my_agent/__init__.py": module})
    project.write({".gitignore": "build\n.claude\n", **under("kit/pie", skill("pie"))})
    project("add", "./kit/pie", "--editable")

    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_NO_BUILD_ISOLATION", "0")  # pip reads this one inverted
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    subprocess.run(["sh", "-ec", build], cwd=project.folder, check=True, timeout=300)
    [wheel] = project.folder.glob("dist/*.whl")
    shutil.unpack_archive(wheel, tmp_path / "site", "zip")  # which drops the modes

    shutil.rmtree(project.folder)
    empty_cache()
    monkeypatch.setenv("PATH", "")  # no git
    assert not list(tmp_path.glob("site/**/.env"))
    names = {"__file__": str(tmp_path / "site/my_agent/__init__.py")}
    exec((tmp_path / "site/my_agent/__init__.py").read_text("utf-8"), names)
    files, executable = written(names["skills"], tmp_path / "out")
    assert (files, executable) == (EXPECTED[0] | under("pie", skill("pie")), EXPECTED[1])
