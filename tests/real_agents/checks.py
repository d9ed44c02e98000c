"""Each check yields rows of (what, agent, expected, seen)."""

import re

from skillsync.workspace.agents import COMMON_AGENTS, HOMES, find_moves, known_folders
from skillsync.workspace.compatibility import GEMINI
from tests.real_agents.budgets import budgets, other_budgets
from tests.real_agents.programs import HOME_FILES, PACKAGES
from tests.support.oddities import SAMPLES
from tests.support.skills import skill, skills_at, under, write_files

AGENTS = [agent for agent in COMMON_AGENTS if agent.title in PACKAGES]


def main_job(laptop):
    """Each agent lists a project skill, a user-wide skill and a patched skill, once."""
    write_files(laptop.home / "kit", skills_at("in-project", "user-wide", "patched"))
    write_files(laptop.project, {"AGENTS.md": "", "CLAUDE.md": ""})
    laptop.skillsync("add", "~/kit", "--skill", "in-project", "patched")
    laptop.skillsync("add", "-g", "~/kit/user-wide")
    write_files(laptop.project / ".skills/patched", skill("patched", description="Our own."))
    laptop.skillsync("patch", "patched")
    lines = ("in-project: About in-project.", "user-wide: About user-wide.", "patched: Our own.")
    for agent in PACKAGES:
        listing = laptop.listing(agent)
        for line in lines:
            yield line.partition(":")[0], agent, 1, sum(x.startswith(line) for x in listing)


def chosen_agent(laptop):
    """`--agent NAME` reaches that agent, in a project and user-wide."""
    laptop.skillsync("init")
    for agent in AGENTS:
        for name, scope in ((f"for-{agent.name}", ()), (f"all-{agent.name}", ("-g",))):
            write_files(laptop.home / "kit", skills_at(name))
            laptop.skillsync("add", *scope, f"~/kit/{name}", "--agent", agent.name)
        names = {line.partition(":")[0] for line in laptop.listing(agent.title)}
        yield "--agent", agent.title, True, f"for-{agent.name}" in names
        yield "-g --agent", agent.title, True, f"all-{agent.name}" in names


def folders(laptop):
    """Each agent reads the folders that the table says, and no other agent's."""
    labels = {*known_folders(is_global=False), *known_folders(is_global=True)}
    names = {label: f"folder-{number}" for number, label in enumerate(sorted(labels))}
    for label, name in names.items():
        place = laptop.home / label[2:] if label.startswith("~") else laptop.project / label
        write_files(place, skills_at(name))
    for agent in AGENTS:
        listed = {line.partition(":")[0] for line in laptop.listing(agent.title)}
        expected = sorted({*agent.reads(is_global=False), *agent.reads(is_global=True)})
        yield "folders", agent.title, expected, sorted(x for x in names if names[x] in listed)


def odd_skills(laptop):
    """Each agent drops and misreads the skills that skillsync says it will, and no others."""
    for folder, sample in SAMPLES.items():
        write_files(laptop.home / "kit" / folder, sample.files(folder))
        where = ("--name", folder, "--agent", "claude-code", "codex")
        laptop.skillsync("add", f"~/kit/{folder}", *where)
    for agent in PACKAGES:
        listing = laptop.listing(agent)
        for folder, sample in SAMPLES.items():
            lines = [line for line in listing if folder in line]
            is_right = len(lines) == 1 and sample.meant in lines[0]
            seen = "reads" if is_right else "misreads" if lines else "drops"
            yield folder, agent, sample.forecast(folder, agent), seen


def ignored_target(laptop):
    """Gemini CLI reads a skill's other files once skillsync's advice is taken, and not before."""
    write_files(laptop.home, under("tea", skill(files={"references/a.md": "Two minutes."})))
    file = laptop.project / ".agents/skills/tea/references/a.md"
    for rule in ("", ".agents/skills/", ".agents", ".agents/*", ".agents/skills/*", "tea/"):
        write_files(laptop.project, {".gitignore": rule, ".geminiignore": ""})
        said = laptop.skillsync("add", "~/tea", "--agent", "gemini-cli")
        advice = re.search(r"add `(.*)` to \.geminiignore", said)
        yield f"ignoring `{rule}`", GEMINI, not advice, laptop.gemini_reads("tea", file)
        if advice:
            write_files(laptop.project, {".geminiignore": advice[1]})
            yield f"`{advice[1]}` after `{rule}`", GEMINI, True, laptop.gemini_reads("tea", file)
        laptop.skillsync("remove", "tea")


def moved_homes(laptop):
    """With its home moved, each agent reads the folders that the table says, and `-g` fills one."""
    outside = laptop.home.with_name("moved")
    write_files(laptop.home / "kit", skills_at("by-default", "by-name"))
    for agent in AGENTS:
        for home in (home for home in HOMES if home.agent == agent.name):
            folder = outside / home.variable
            write_files(folder, HOME_FILES)
            laptop.variables = {home.variable: str(folder)}
            laptop.skillsync("add", "-g", "~/kit/by-default")
            laptop.skillsync("add", "-g", "~/kit/by-name", "--agent", agent.name)
            names = {line.partition(":")[0] for line in laptop.listing(agent.title)}
            yield f"add -g, {home.variable}", agent.title, True, "by-default" in names
            yield f"add -g --agent, {home.variable}", agent.title, True, "by-name" in names
            laptop.skillsync("remove", "-g", "by-default", "by-name")

    # Every variable is set, so this also shows that no agent follows another's.
    laptop.variables = {home.variable: str(outside / home.variable) for home in HOMES}
    moves = find_moves(laptop.variables)
    labels = known_folders(is_global=True, moves=moves)
    names = {label: f"folder-{number}" for number, label in enumerate(labels)}
    for label, name in names.items():
        write_files(laptop.home / label.removeprefix("~/"), skills_at(name))
    for agent in AGENTS:
        listed = {line.partition(":")[0] for line in laptop.listing(agent.title)}
        seen = sorted(label for label in names if names[label] in listed)
        yield "folders", agent.title, sorted(agent.reads(is_global=True, moves=moves)), seen


def editable(laptop):
    """Each agent lists an editable skill with its latest edit, in a project and user-wide."""
    folders = {"in-project": laptop.project / "own", "user-wide": laptop.home / "own"}
    for name, folder in folders.items():
        write_files(folder, skills_at(name))
    laptop.skillsync("add", "./own/in-project", "--editable", "--agent", "claude-code", "codex")
    laptop.skillsync("add", "-g", "~/own/user-wide", "--editable")
    for draft in ("The first edit.", "The second edit."):
        for name, folder in folders.items():
            write_files(folder / name, skill(name, description=draft))
        for agent in PACKAGES:
            listing = laptop.listing(agent)
            for name in folders:
                lines = [line for line in listing if line.startswith(f"{name}:")]
                yield f"{name}, {draft}", agent, [True], [draft in line for line in lines]


CHECKS = {
    check.__name__: check
    for check in (
        main_job,
        chosen_agent,
        folders,
        moved_homes,
        odd_skills,
        ignored_target,
        editable,
        budgets,
        other_budgets,
    )
}
