"""The text of `--help`. A command's own details and examples are its function's docstring."""

import textwrap
from collections.abc import Sequence

from skillsync.cli.global_options import GLOBAL_OPTIONS
from skillsync.cli.parser import Parameter, parameters_of
from skillsync.cli.table import COMMANDS, GROUPS, load_command, summary_of

_WIDTH = 80
_WIDEST_TERM = 24

_INTRODUCTION = """\
Vendor agent skills: pinned, verified and reviewable.

Usage: skillsync [OPTIONS] COMMAND [ARGS]..."""
_EXAMPLES = """\
Examples:
  skillsync add anthropics/skills --skill frontend-design --agent claude-code
  skillsync add report-writer --project acme-ai --location us-central1
  skillsync install --locked

`skillsync COMMAND --help` has a command's options and more examples."""
_COMPLETION_ROWS = (
    ("--install-completion", "Set up completion in the current shell."),
    ("--show-completion", "Print the script for that."),
)


def render_help(command: str) -> str:
    """With no `command`, the help lists them all."""
    global_rows = [_row(option) for option in GLOBAL_OPTIONS]
    if command:
        sections = [*_describe(command), _table("Global options", global_rows)]
    else:
        sections, width = [_INTRODUCTION], max(map(len, COMMANDS))
        for title, names in GROUPS.items():
            sections.append(
                _table(title, [(name.ljust(width), summary_of(name)) for name in names])
            )
        sections += [_table("Options", [*global_rows, *_COMPLETION_ROWS]), _EXAMPLES]
    return "\n\n".join(sections) + "\n"


def _describe(command: str) -> list[str]:
    function = load_command(command)
    usage, rows = f"Usage: skillsync {command} [OPTIONS]", []
    for parameter in parameters_of(function):
        if parameter.flags:
            rows.append(_row(parameter))
        else:
            usage += f" {parameter.metavar}"

    sections = [summary_of(command), usage]
    for paragraph in (function.__doc__ or "").strip().split("\n\n"):
        title, *lines = [line.strip() for line in paragraph.split("\n")]
        if title.startswith("Example"):
            sections.append("\n  ".join([title, *lines]))
        else:
            sections.append(_fill(" ".join([title, *lines])))
    return [*sections, _table("Options", rows)]


def _row(option: Parameter) -> tuple[str, str]:
    term = f"{', '.join(option.flags)} {option.metavar}".strip()
    if option.default is ...:
        return term, f"{option.option.help} Required."
    if option.default:
        return term, f"{option.option.help} The default is {option.default}."
    return term, option.option.help


def _table(title: str, rows: Sequence[tuple[str, str]]) -> str:
    width = min(_WIDEST_TERM, max(len(term) for term, _ in rows))
    lines, indent = [f"{title}:"], " " * (width + 4)
    for term, text in rows:
        if len(term) > width:
            lines += [f"  {term}", _fill(text, indent, indent)]
        else:
            lines.append(_fill(text, f"  {term:{width}}  ", indent))
    return "\n".join(lines)


def _fill(text: str, first: str = "", later: str = "") -> str:
    return textwrap.fill(
        text, _WIDTH, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
    )
