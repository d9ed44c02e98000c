"""Work follows the skills, not the repository that they are in."""

import random
import subprocess
import sys

import pytest

from tests.support.skills import Link, skill, skills_at, under

TEA = under("skills/tea", skill())


def add_folder_that_repeats(repo, leaf_name, levels=8):
    """Beside what is on main: 10**levels paths, in as many trees as there are levels."""
    blob = repo.git("rev-parse", "main:skills/tea/SKILL.md")
    tree = repo.git("mktree", stdin=f"100644 blob {blob}\t{leaf_name}".encode())
    for _ in range(levels):
        rows = "\n".join(f"040000 tree {tree}\td{number}" for number in range(10))
        tree = repo.git("mktree", stdin=rows.encode())
    rows = f"{repo.git('ls-tree', 'main')}\n040000 tree {tree}\tmany"
    root = repo.git("mktree", stdin=rows.encode())
    repo.git("update-ref", "refs/heads/main", repo.git("commit-tree", "-m", "many", root))


def test_a_skill_beside_a_folder_that_repeats_installs_by_path(user, teammate, repo, empty_cache):
    repo.commit(TEA)
    add_folder_that_repeats(repo, "a.md")
    user("add", repo.url, "--skill", "skills/tea")
    empty_cache()
    user.hand_over(teammate)("install", "--locked")
    teammate("verify", "--remote")
    assert teammate.installed("tea") == skill()


@pytest.mark.parametrize(
    ("leaf_name", "limit"), [("a.md", "1,000,000 paths"), ("SKILL.md", "50,000 skills")]
)
def test_a_search_of_it_stops_at_a_stated_limit(user, repo, leaf_name, limit):
    repo.commit(TEA)
    add_folder_that_repeats(repo, leaf_name)
    error = user.fails(3, "add", repo.url, "--all")
    assert f"stopped at its limit of {limit}" in error
    assert "--skill PATH" in error
    user("add", "https://github.com/acme/skills/tree/main/skills", "--all")


def test_a_skill_that_holds_it_is_refused(user, repo):
    repo.commit({**TEA, **skill("root")})
    add_folder_that_repeats(repo, "a.md", levels=7)
    assert "more than 10,000 files" in user.fails(3, "add", repo.url, "--skill", ".")


def test_a_search_stops_at_folders_that_nest_without_end(user, repo):
    repo.commit({**TEA, f"{'folder/' * 600}a.md": b""})
    assert "4,096 characters in a path" in user.fails(3, "add", repo.url)


@pytest.fixture
def pins_at_own_commits(user, git_server):
    """Declare so many skills, each at its own commit, and return their repository."""

    def declare(count):
        repo, files, entries = git_server.repository(f"set-{count}"), {}, []
        for name in (f"s{number}" for number in range(count)):
            files |= under(name, skill(name, files={"link.md": Link("SKILL.md")}))
            commit = repo.commit(files)
            entries.append(f'{name} = {{ git = "{repo.url}", path = "{name}", ref = "{commit}" }}')
        user.write({"skills.toml": "\n".join(["[skills]", *entries])})
        return repo

    return declare


def test_more_commits_cost_no_more_calls_of_git(user, pins_at_own_commits):
    calls = []
    for count in (2, 20):
        pins_at_own_commits(count)
        lines = user("-v", "install").err.splitlines()
        calls.append([line for line in lines if line.startswith("git ") and "version" not in line])
        assert len(user.lock) == count
    assert calls[0] == calls[1]


def test_one_missing_commit_does_not_cost_a_request_for_each(user, git_server, pins_at_own_commits):
    repo = pins_at_own_commits(20)
    user.edit("skills.toml", repo.git("rev-parse", "main"), "1" * 40)
    error = user.fails(4, "install")
    assert f"error: s19: {repo.url} has no commit {'1' * 40}\n" in error
    assert error.count("error:") == 1
    assert sum("info/refs" in path for path in git_server.requests) < 10


def test_links_cost_a_request_for_each_round_not_each_link(user, git_server):
    repo = git_server.repository()
    links = {f"skills/tea/{n}.md": Link(f"../../alias/{n}.md") for n in range(30)}
    texts = {f"texts/{n}.md": b"%d" % n for n in range(30)}
    repo.commit({**TEA, **links, **texts, "alias": Link("texts")})
    user("add", repo.url, "--skill", "skills/tea")
    assert user.installed("tea")["29.md"] == b"29"
    assert sum("info/refs" in path for path in git_server.requests) == 4


def test_so_do_chosen_paths_that_are_links(user, git_server):
    repo, names = git_server.repository(), [f"s{number}" for number in range(10)]
    files = {f"real/{name}/SKILL.md": skill(name)["SKILL.md"] for name in names}
    repo.commit({**files, **{f"skills/{name}": Link(f"../real/{name}") for name in names}})
    user("add", repo.url, *(f"--skill=skills/{name}" for name in names))
    assert list(user.lock) == names
    assert sum("info/refs" in path for path in git_server.requests) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on memory")
def test_many_repositories_under_a_limit_on_address_space(user, git_server):
    import resource

    repos = [git_server.repository(f"r{number}") for number in range(16)]
    for number, repo in enumerate(repos):
        repo.commit(skill(f"s{number}"))
    cap = (resource.RLIMIT_AS, (10**9, 10**9))
    urls = (repo.url for repo in repos)
    process = user.spawn("add", *urls, preexec_fn=lambda: resource.setrlimit(*cap))
    output, error = process.communicate()
    assert (process.returncode, "Added 16 skills" in output) == (0, True), error


@pytest.fixture
def many_skills(user, teammate, git_server, empty_cache):
    """Lock skills beside so many bytes of other files, and return a teammate with no cache."""

    def lock(count, other_bytes):
        repo, files = git_server.repository(), skills_at(*(f"skills/s{n}" for n in range(count)))
        repo.commit({**files, "other": random.Random(0).randbytes(other_bytes)})
        user("add", repo.url, "--all")
        empty_cache()
        git_server.requests.clear()
        git_server.bytes_sent = 0
        return user.hand_over(teammate)

    return lock


def test_many_skills_of_one_repository_come_over_one_connection(many_skills, git_server):
    teammate = many_skills(8, 10_000)
    teammate("install", "--locked")
    assert len(teammate.folders) == 8 and len(git_server.requests) == 2


def test_a_few_skills_bring_nothing_else_along(many_skills, git_server):
    many_skills(7, 100_000)("install", "--locked")
    assert git_server.bytes_sent < 10_000


def test_many_small_skills_do_not_bring_a_large_repository(many_skills, git_server):
    teammate = many_skills(8, 20_000_000)
    git_server.bytes_a_second = 1_000_000
    fetches = [x for x in teammate("-v", "install", "--locked").err.splitlines() if " fetch " in x]
    assert len(teammate.folders) == 8
    assert ["--filter=blob:none" in line for line in fetches] == [False, True, True]


def test_an_install_from_the_cache_loads_nothing_that_only_git_or_a_new_lock_needs(
    user, teammate, repo
):
    repo.commit(TEA)
    user("add", repo.url)
    script = "import sys, skillsync.cli as c; c.run(['install', '--locked']); print(*sys.modules)"
    folder = user.hand_over(teammate).folder
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=folder, text=True).split()
    assert teammate.installed("tea") == skill()
    unneeded = {"subprocess", "psutil", "skillsync.commands.needs", "skillsync.patches.apply"}
    assert not unneeded.intersection(modules)
