"""The examples are real output, and the documentation's own examples run."""

import asyncio
import re
import shutil
import subprocess
import sys
import warnings
from hashlib import sha256

import pytest

from skillsync.cli.global_options import GLOBAL_OPTIONS
from skillsync.cli.parser import parameters_of
from skillsync.cli.table import COMMANDS, load_command
from skillsync.formats.approvals import parse_approvals
from skillsync.formats.manifest import parse_manifest
from skillsync.workspace.agents import AGENTS, COMMON_AGENTS
from skillsync.workspace.compatibility import COMPATIBILITY
from tests.real_agents.programs import PACKAGES
from tests.support.skills import ROOT, posix_only
from tests.support.user import User

EXAMPLES = ROOT / "examples"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]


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


@pytest.fixture
def library_page(example, monkeypatch):
    """The names that its examples define."""
    example("install", "--locked")
    monkeypatch.chdir(example.folder)
    names = {}
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        exec("\n".join(blocks("docs/reference/library.md", "python")), names)
    names["client"].close()
    return names


def test_the_library_page_runs(library_page):
    assert library_page["worker"].tools


def test_the_library_pages_mcp_server_gives_the_sdks_client_the_locked_bytes(example, library_page):
    from mcp import Client
    from mcp.extensions.skills.client import SkillsClientExtension

    async def read_everything():
        async with Client(library_page["server"], extensions=[SkillsClientExtension()]) as client:
            skills = client.extension(SkillsClientExtension)
            return {
                file.uri: (await skills.read_file(skill, file.uri)).content
                for skill in (await skills.list_skills()).skills
                for file in skill.resources
            }

    locked = {
        f"skill://{name}/{path}": data
        for name in example.lock
        for path, data in example.installed(name).items()
    }
    example.write({".skills/sql-review/SKILL.md": b"Edited since."})
    assert asyncio.run(read_everything()) == locked


def test_the_manifest_pages_example_parses():
    [text] = blocks("docs/reference/manifest.md", "toml")
    assert len(parse_manifest(text).skills) == 5


@posix_only
@pytest.mark.skipif(not shutil.which("sha256sum"), reason="needs sha256sum")
def test_the_lock_pages_recipe_gives_the_content_hash(example):
    example("update")
    [recipe] = [text for text in blocks("docs/reference/lock.md", "sh") if "sha256sum" in text]
    printed = subprocess.check_output(recipe, shell=True, cwd=example / ".skills/report-writer")
    assert f"sha256:{printed.split()[0].decode()}" == example.lock["report-writer"]["content"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / path if path else page
        assert linked.is_file()
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8").lower())
            assert anchor in (re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles)


@pytest.mark.parametrize(
    ("page", "collections"),
    [("collections", 5), ("updating", 0), ("patches", 0), ("policy", 0)],
)
def test_the_example_manifests_parse(page, collections):
    text, *others = blocks(f"docs/reference/{page}.md", "toml")
    assert all(parse_manifest(other).text == other for other in others)
    manifest = parse_manifest(text)
    assert len(manifest.collections) == collections


def table_rows(page):
    lines = (ROOT / page).read_text("utf-8").splitlines()
    rows = [re.split(r"(?<!\\)\|", line)[1:-1] for line in lines if line.startswith("| ")]
    return [[cell.strip() for cell in row] for row in rows]


def quoted(*words):
    return ", ".join(f"`{word}`" for word in words if word)


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-zA-Z][a-z-]*", text))


def flags_of(parameters):
    return {flag for parameter in parameters for flag in parameter.flags}


@pytest.mark.parametrize("command", COMMANDS)
def test_the_commands_page_has_exactly_the_flags_of_each_command(command):
    page = (ROOT / "docs/reference/commands.md").read_text("utf-8")
    documented, is_listed = set(), False
    for row in table_rows("docs/reference/commands.md"):
        is_usage = len(row) == 2 and re.search(rf"`{command}[ `]", row[0])
        is_shared = row[0].startswith("`-") and f"`{command}`" in row[-1] and len(row) == 3
        is_listed = is_listed or bool(is_usage)
        if is_usage or is_shared:
            documented |= flags_in(row[0])
    if command == "add":
        documented |= flags_in(page.partition("### Options of `add`")[2].partition("\n## ")[0])
    assert is_listed
    assert documented == flags_of(parameters_of(load_command(command)))


def test_the_commands_page_has_the_global_flags_and_the_variables():
    page = (ROOT / "docs/reference/commands.md").read_text("utf-8")
    assert flags_of(GLOBAL_OPTIONS) <= flags_in(page)
    settings = (ROOT / "skillsync/settings.py").read_text("utf-8")
    variables = re.findall(r'variables\.get\("(\w+)"', settings)
    assert variables and [name for name in variables if f"`{name}`" not in page] == []


def test_the_agents_page_has_the_codes_table_of_agents():
    rows = [row for row in table_rows("docs/reference/agents.md") if row[0].strip("`").islower()]
    common = [row for row in rows if len(row) == 5][1:]
    assert common == [
        [quoted(x.name), x.title, quoted(x.folder), quoted(x.user_folder), quoted(*x.markers)]
        for x in COMMON_AGENTS
    ]
    documented = {
        (name, *(cell.strip("`").replace("NAME", name) for cell in row[1:]))
        for row in rows
        if len(row) == 3 and "skills`" in row[1]
        for name in re.findall("`(.+?)`", row[0])
    }
    others = set(AGENTS) - set(COMMON_AGENTS)
    assert documented == {(x.name, x.folder, x.user_folder) for x in others}


def test_the_agents_page_has_the_codes_hazards_and_the_versions_that_are_run():
    rows = table_rows("docs/reference/agents.md")
    start = rows.index(["A skill in which", "Is dropped by", "Is misread by"]) + 1
    end = next(number for number, row in enumerate(rows) if row[:2] == ["Agent", "Budget"])
    assert rows[start:end] == [
        [kind.value, ", ".join(hazard.drop), ", ".join(hazard.misread)]
        for kind, hazard in COMPATIBILITY.items()
        if hazard.drop or hazard.misread
    ]
    versions = ", ".join(f"{agent} {version}" for agent, (_, version) in PACKAGES.items())
    assert versions in (ROOT / "docs/reference/agents.md").read_text("utf-8")


def test_the_approvals_page_has_a_file_that_parses_and_the_recipe_for_its_hash(example):
    policy, approvals = blocks("docs/reference/approvals.md", "toml")
    assert parse_manifest(policy).policy.rules and parse_approvals(approvals)
    example("update")
    example("approve", "report-writer")
    entry, rows = example.lock["report-writer"], ""
    for path, digest in sorted(entry["files"].items()):
        rows += f"{755 if path in entry.get('executable', ()) else 644} {digest} {path}\0"
    assert sha256(rows.encode()).hexdigest() in (example / "skills.approvals").read_text("utf-8")
