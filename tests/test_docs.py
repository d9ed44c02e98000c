"""The examples are real output, and the documentation's own examples run."""

import re
import shutil
import subprocess
import sys

import pytest

from skillsync.formats.manifest import parse_manifest
from tests.support.git import commit_all
from tests.support.skills import ROOT, posix_only
from tests.support.user import User

EXAMPLES = ROOT / "examples"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (ROOT / page).read_text("utf-8"))


@pytest.fixture
def example(user, registry):
    shutil.copytree(EXAMPLES / "registry", registry.folder, dirs_exist_ok=True)
    shutil.copytree(EXAMPLES / "project", user.folder, dirs_exist_ok=True)
    return user


def test_the_example_projects_lock_is_real_output(example, registry):
    shutil.rmtree(registry.folder / "report-writer/2")
    (example / "skills.lock").unlink()
    example("lock")
    assert (example / "skills.lock").read_bytes() == (EXAMPLES / "project/skills.lock").read_bytes()


def test_the_demo_ends_with_the_example_lock(tmp_path):
    subprocess.run([sys.executable, EXAMPLES / "demo.py", tmp_path / "demo"], check=True)
    lock = (tmp_path / "demo/project/skills.lock").read_bytes()
    assert lock == (ROOT / "skills.lock.example").read_bytes()
    assert User(tmp_path / "demo/follower").folders == ["finance-close", "finance-forecast"]
    upstream = (EXAMPLES / "finance/finance-close/2/SKILL.md").read_bytes()
    patched = User(tmp_path / "demo/tuner").installed("finance-close")["SKILL.md"]
    assert patched == upstream + b"\nOur financial year ends in March.\n"


def test_the_readmes_samples_are_real_output(example):
    example("install", "--locked")
    commit_all(example.folder)
    assert f"$ skillsync update\n{example('update').out}" in blocks("README.md", "console")
    review = example("diff", "--format", "markdown").out.splitlines()
    quoted = "".join(f"> {line}\n" if line else ">\n" for line in review)
    assert quoted in (ROOT / "README.md").read_text("utf-8")


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_library_page_runs(example, monkeypatch):
    monkeypatch.chdir(example.folder)
    names = {}
    exec("\n".join(blocks("docs/library.md", "python")), names)
    names["client"].close()
    assert names["worker"].tools


def test_the_manifest_pages_example_parses():
    [text] = blocks("docs/manifest.md", "toml")
    assert len(parse_manifest(text).skills) == 5


@posix_only
@pytest.mark.skipif(not shutil.which("sha256sum"), reason="needs sha256sum")
def test_the_lock_pages_recipe_gives_the_content_hash(example):
    example("update")
    [recipe] = blocks("docs/lock.md", "sh")
    printed = subprocess.check_output(recipe, shell=True, cwd=example / ".skills/report-writer")
    assert f"sha256:{printed.split()[0].decode()}" == example.lock["report-writer"]["content"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        text = (page.parent / path if path else page).read_text("utf-8")
        titles = re.findall(r"(?m)^#+ (.*)", text.lower())
        assert not anchor or anchor in (re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles)


@pytest.mark.parametrize(
    ("page", "collections"), [("collections", 4), ("updating", 0), ("patches", 0)]
)
def test_the_examples_of_version_2_parse(page, collections):
    [text] = blocks(f"docs/{page}.md", "toml")
    manifest = parse_manifest(text)
    assert (manifest.lock_version, len(manifest.collections)) == (2, collections)
