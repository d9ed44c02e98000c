"""Skills with odd front matter, for holding skillsync's forecasts to the programs that read it."""

from typing import NamedTuple

from skillsync.content.lint import LintKind
from skillsync.content.tree import File, Tree, UncheckedTree
from skillsync.workspace.compatibility import COMPATIBILITY, Compatibility

ABOUT = "Brews tea."


class Sample(NamedTuple):
    """In `text`, NAME stands for the folder's name, which ends in `-x` and is in no other."""

    text: str
    meant: str = ABOUT  # what a reader's description must hold
    nested: str = ""  # a second SKILL.md

    def files(self, folder):
        files = {"SKILL.md": self.text, "examples/inner/SKILL.md": self.nested}
        return {path: x.replace("NAME", folder).encode() for path, x in files.items() if x}

    def forecast(self, folder, agent):
        """What skillsync says that the agent will do: `drops`, `misreads` or `reads`."""
        tree = Tree.check(
            UncheckedTree([File(*each, False) for each in self.files(folder).items()])
        )
        kinds = [lint.kind for lint in tree.lints]
        if tree.front.name not in ("", folder):
            kinds.append(LintKind.NAME_DIFFERS_FROM_FOLDER)
        hazards = [COMPATIBILITY.get(kind, Compatibility()) for kind in kinds]
        if any(agent in hazard.drop for hazard in hazards):
            return "drops"
        return "misreads" if any(agent in hazard.misread for hazard in hazards) else "reads"


def page(extra="", name="NAME", description=ABOUT):
    return f"---\nname: {name}\ndescription: {description}\n{extra}---\nBoil water.\n"


_SAMPLES = {
    "plain": Sample(page()),
    "crlf": Sample(page().replace("\n", "\r\n")),
    "folded": Sample(page(description=">\n  Brews\n  tea.")),
    "own-keys": Sample(page("disable-model-invocation: false\nmodel: inherit\n")),
    "brackets": Sample(page("metadata: {kind: drink}\n")),
    "no-name": Sample(f"---\ndescription: {ABOUT}\n---\nBoil water.\n"),
    "capitals": Sample(page(name="NAME Tea_Pot")),
    "accent": Sample(page(name="NAME-café")),
    "slash": Sample(page(name="team/NAME")),
    "long-name": Sample(page(name="NAME-" + "n" * 70)),
    "other-name": Sample(page(name="NAME-other")),
    "long-description": Sample(page(description=ABOUT + " More." * 180)),
    "comment": Sample(page(description="Posts to #dev when asked."), "when asked"),
    "number": Sample(page(description="12345"), "12345"),
    "long-compatibility": Sample(page(f"compatibility: {'x' * 501}\n")),
    "listed-compatibility": Sample(page("compatibility:\n  - linux\n")),
    "listed-hint": Sample(page("argument-hint: [file]\n")),
    "empty-tools": Sample(page("allowed-tools:\n")),
    "empty-license": Sample(page("license:\n")),
    "bom": Sample("\ufeff" + page()),
    "blank-line": Sample("\n" + page()),
    "dashes": Sample(page(description="Brews --- and pours."), "and pours"),
    "colon": Sample(page(description="Use when: asked."), "Use when: asked."),
    "two-hints": Sample(page("argument-hint: [file] [mode]\n")),
    "tabs": Sample(page("allowed-tools:\n\t- Read\n\t- Grep\n")),
    "stray-quotes": Sample(page('argument-hint: "file" "mode"\n')),
    "repeated-key": Sample(page("license: a\nlicense: b\n")),
    "nested": Sample(page(), nested=page(name="NAME-inner")),
}
SAMPLES = {f"odd-{name}-x": sample for name, sample in _SAMPLES.items()}
