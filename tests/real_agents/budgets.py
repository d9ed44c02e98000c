"""Holds the table of budgets to the prompts that the agents send, from just under and just over."""

import json
import shutil

from skillsync.workspace.budgets import BUDGETS
from skillsync.workspace.compatibility import CLAUDE, CODEX, COPILOT
from tests.support.skills import write_files
from tests.support.user import SKILLSYNC

_PLAIN = "word " * 100
# Skills that do not cost their plain length, by folder.
_ODD = {
    "escaped": ("escaped", f"""description: {"a<b>&'c" * 20}"."""),
    "wide": ("wide", f"description: {'é电😀' * 30}"),
    "lines": ("lines", "description: |\n  One line,\n  and  another."),
    "when": ("when", f"description: Short.\nwhen_to_use: {_PLAIN}"),
    "long": ("long", f"description: {_PLAIN * 4}"),
    "manual": ("manual", f"description: {_PLAIN}\ndisable-model-invocation: true"),
    "for-files": ("for-files", f"description: {_PLAIN}\npaths: '*.py'"),
    "folder": ("another-name", "description: Renamed."),
}


def budgets(laptop):
    """Just under its budget an agent cuts nothing, and just over it something; or it has none."""
    for budget in BUDGETS:
        yield from _at_the_limit(laptop, budget.agent, "its budget")
        if budget.variable:
            laptop.variables = {budget.variable: "12000"}
            yield from _at_the_limit(laptop, budget.agent, budget.variable)
            laptop.variables = {}


def other_budgets(laptop):
    """The budgets that the docs give for other models and settings are the agents' own."""
    skills = _Skills(laptop, CLAUDE)
    skills.fill_to(8000 - 50)
    older = ("--model", "claude-sonnet-4-5")
    yield "under 8,000 with a 200,000-token model", CLAUDE, True, skills.are_whole(*older)
    skills.add(100)
    yield "over 8,000 with a 200,000-token model", CLAUDE, False, skills.are_whole(*older)

    skills = _Skills(laptop, CODEX)
    for _ in range(36):
        skills.add(500)
    yield "descriptions", CODEX, False, _PLAIN[:50] in laptop.prompt(CODEX)
    with_descriptions = ("--disable", "omit_skill_descriptions")
    yield (
        "18,000 of descriptions",
        CODEX,
        36,
        laptop.prompt(CODEX, *with_descriptions).count("!end"),
    )
    for _ in range(4):
        skills.add(500)
    yield "20,000 of descriptions", CODEX, 0, laptop.prompt(CODEX, *with_descriptions).count("!end")


def _at_the_limit(laptop, agent, what):
    skills = _Skills(laptop, agent)
    for folder, (name, rest) in _ODD.items():
        skills.write(folder, f"name: {name}\n{rest}")
    if agent != COPILOT:  # there a user-wide skill costs three characters less than is counted
        skills.write("user-wide", f"name: user-wide\ndescription: {_PLAIN}", laptop.home)
    limit = skills.use()["limit"]
    if limit is None:
        for _ in range(400):
            skills.add(1000)
        yield "400,000 characters", agent, True, skills.are_whole()
        return
    # With a second folder of skills, Codex has a few tokens less room than is counted.
    for total in (limit - 20 if agent == CODEX else limit, limit + 1):
        skills.fill_to(total)
        seen = skills.use()["used"], skills.are_whole()
        yield f"{total - limit:+} from {what}", agent, (total, total <= limit), seen


class _Skills:
    """Numbered skills for one agent, which are listed after the odd ones."""

    def __init__(self, laptop, agent):
        self.laptop, self.agent = laptop, agent
        self.target = ".claude/skills" if agent == CLAUDE else ".agents/skills"
        self.names = []
        for base in (laptop.project, laptop.home):
            for folder in (".claude/skills", ".agents/skills"):
                shutil.rmtree(base / folder, ignore_errors=True)

    def write(self, folder, front_matter, base=None):
        text = f"---\n{front_matter}\n---\nBody.\n"
        write_files((base or self.laptop.project) / self.target / folder, {"SKILL.md": text})

    def add(self, length, suffix=""):
        """`length` is that of its description, and `suffix` lengthens its name."""
        name = f"z{len(self.names):03}"
        self.names.append(name)
        self.write(name, f"name: {name}{suffix}\ndescription: {f'{name}!end'.rjust(length, 'x')}")

    def use(self):
        listed = json.loads(self.laptop.run(*SKILLSYNC, "list", "--json")[0])
        return next(use for use in listed["budgets"] if use["agent"] == self.agent)

    def fill_to(self, total):
        """Add skills, and size the last, until skillsync counts exactly that much."""
        for name in self.names:
            shutil.rmtree(self.laptop.project / self.target / name)
        self.names = []
        self.add(20)
        start = self.use()["used"]
        self.add(20)
        count, rest = divmod(total - start, self.use()["used"] - start)
        for _ in range(count - 2):
            self.add(20)
        if self.agent == CODEX:
            self.add(20, suffix="abcd" * rest)
        else:
            self.add(20 + rest)

    def are_whole(self, *options):
        """Whether the prompt has all that it has of these skills when the list is short."""
        prompt = self.laptop.prompt(self.agent, *options)
        if self.agent == CODEX:
            folders = [*self.names, *_ODD, "user-wide"]
            return all(f"/{folder}/SKILL.md" in prompt for folder in folders)
        has_bundled = self.agent != CLAUDE or "\n- security-review: " in prompt
        return has_bundled and all(f"{name}!end" in prompt for name in self.names)
