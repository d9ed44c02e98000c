"""Parses the arguments. Only the command that is run gets imported."""

import os
import re
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from skillsync import __version__
from skillsync.cli.console import console
from skillsync.errors import INTERRUPTED, UsageError
from skillsync.settings import Settings
from skillsync.workspace.agents import AGENTS, EVERY_AGENT

# JOINED cli.pasted:
# Puts the arguments of `npx skills add` into the form that the parser reads. Pure.

_NPX = re.compile(r"(npx|bunx|pnpx|pnpm dlx|yarn dlx)( -y| --yes)? skills(@\S+)? (add|install)\b")
_ALWAYS_SO = ("--copy", "--full-depth")
_SKILL, _AGENT = ("--skill", "-s"), ("--agent", "-a")
_AGENT_NAMES = frozenset({*EVERY_AGENT, *(agent.name for agent in AGENTS)})


def plain_arguments(args: Sequence[str]) -> list[str]:
    """For what follows `add`. There, `--skill a b` and `--agent a b` each take several words."""
    if pasted := _NPX.match(" ".join(args)):
        words = pasted[0].split()
        args = args[len(words) :] if list(args[: len(words)]) == words else args
    plain: list[str] = []
    option = ""  # the one whose values are being listed
    for at, word in enumerate(args):
        if word == "--":
            return [*plain, *args[at:]]
        if word.startswith("-"):
            option = word.partition("=")[0]
        elif plain and plain[-1] != option and _is_another_value(option, word, args):
            plain.append(option)
        elif not (plain and plain[-1] == option):
            option = ""
        if word not in _ALWAYS_SO:
            plain.append(word)
    return plain


def _is_another_value(option: str, word: str, args: Sequence[str]) -> bool:
    if option in _AGENT:
        return word in _AGENT_NAMES
    return option in _SKILL and not _is_a_place(word) and any(map(_is_a_place, args))


def _is_a_place(word: str) -> bool:
    """As a repository, folder or archive is written. A registry's id cannot go with `--skill`."""
    return re.search(r"[/\\:]|^[.~]|\.(zip|skill)$", word, re.IGNORECASE) is not None


_BY_PURPOSE = {
    "Find skills": {"search": "registry:search", "info": "info:info"},
    "Choose and install them": {
        "init": "declare:init",
        "add": "add:add",
        "remove": "declare:remove",
        "install": "install:install",
        "import": "declare:import_",
        "pull": "registry:pull",
        "trust": "machine:trust",
    },
    "Keep them current": {
        "outdated": "update:outdated",
        "update": "update:update",
        "patch": "patch:patch",
        "lock": "update:lock",
    },
    "Review and check": {
        "diff": "reports:diff",
        "verify": "verify:verify",
        "export": "reports:export",
    },
    "See what is on disk": {
        "list": "local:list_",
        "match": "local:match",
        "validate": "local:validate",
    },
    "Work offline": {"cache": "machine:cache", "emulator": "registry:emulator"},
}
COMMANDS = {name: home for group in _BY_PURPOSE.values() for name, home in group.items()}
_HELP = ["-h", "--help"]
_WITHOUT_A_SCOPE = ("emulator", "pull", "trust")


def _root() -> None:
    """Vendor agent skills: pinned, verified and reviewable.

    \b
    Examples:
      skillsync add anthropics/skills --skill pdf --agent claude-code
      skillsync add report-writer --project acme-ai --location us-central1
      skillsync install --locked
    """


def dispatch(args: Sequence[str], settings: Settings) -> int:
    args = _as_the_parser_reads(args)
    app = typer.Typer(
        cls=_Group,
        callback=_root,
        rich_markup_mode=None,
        context_settings={"help_option_names": _HELP, "max_content_width": 100},
    )
    at = _find_command(args)
    for name in COMMANDS if at is None else [args[at]]:
        module, _, function = COMMANDS[name].partition(":")
        app.command(name, cls=_Command)(getattr(import_module(f"skillsync.cli.{module}"), function))
    try:
        code = typer.main.get_command(app).main(
            args or ["--help"], prog_name="skillsync", standalone_mode=False, obj=settings
        )
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "skillsync")
        message = " ".join(error.format_message().split())
        hint = f"see `{command} --help`"
        if command == "skillsync install" and "extra argument" in message:
            hint = "`install` restores what is declared; `skillsync add SOURCE` declares a skill"
        raise UsageError(message, hint=hint) from None
    except typer.Abort:
        raise KeyboardInterrupt from None
    if code == INTERRUPTED:  # typer's word for Ctrl-C
        raise KeyboardInterrupt
    return code or 0


def _find_command(args: Sequence[str]) -> int | None:
    for at, word in enumerate(args):
        if not word.startswith("-") and args[at - 1 : at] != ["-C"]:
            return at if word in COMMANDS else None
    return None


def _as_the_parser_reads(args: Sequence[str]) -> list[str]:
    """`--help add` asks about `add`."""
    args = list(args)
    if (at := _find_command(args)) is None:
        return args
    before, after = args[:at], args[at + 1 :]
    if args[at] == "add":
        after = plain_arguments(after)
    asks_for_help = [word for word in before if word in _HELP]
    return [*(word for word in before if word not in _HELP), args[at], *asks_for_help, *after]


def _global_options() -> list[TyperOption]:
    """Accepted before the command and after it."""

    def option(names: str, help: str, act: Any, **more: Any) -> TyperOption:
        return TyperOption(
            param_decls=names.split(),
            help=help,
            callback=lambda _context, _option, value: value and act(value),
            expose_value=False,
            is_flag="metavar" not in more,
            **more,
        )

    return [
        option("-C _directory", "Run as if started in DIR.", _change_folder, metavar="DIR"),
        option(
            "-q --quiet", "Hide progress and summaries.", lambda on: setattr(console, "quiet", on)
        ),
        option(
            "-v --verbose",
            "Show requests and git calls.",
            lambda on: setattr(console, "verbose", on),
        ),
        option(
            "-g --global _is_global",
            "Use your own manifest, for every project.",
            lambda on: setattr(console, "is_global", on),
        ),
        option("--version", "Show the version and exit.", _show_version, is_eager=True),
        TyperOption(
            param_decls=_HELP,
            help="Show this message and exit.",
            callback=lambda context, _option, value: value and _show_help(context),
            expose_value=False,
            is_flag=True,
            is_eager=True,
        ),
    ]


class _Group(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.params += _global_options()

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))
        for purpose, names in _BY_PURPOSE.items():
            rows = [
                (name.ljust(width), self.commands[name].get_short_help_str(limit=200))
                for name in names
                if name in self.commands
            ]
            with formatter.section(purpose):
                formatter.write_dl(rows)


class _Command(TyperCommand):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.params += _global_options()

    def invoke(self, ctx: Any) -> Any:
        if console.is_global and self.name in _WITHOUT_A_SCOPE:
            raise UsageError(f"-g does not apply to `{self.name}`")
        return super().invoke(ctx)


def _change_folder(folder: str) -> None:
    try:
        os.chdir(folder)
    except OSError as error:
        raise UsageError(f"cannot enter `{folder}`: {error.strerror}") from None


def _show_version(_: bool) -> None:
    console.result(f"skillsync {__version__}")
    raise typer.Exit


def _show_help(context: Any) -> NoReturn:
    """Through the console, which knows what to make of a closed stream."""
    console.markdown(f"{context.get_help()}\n")
    raise typer.Exit
