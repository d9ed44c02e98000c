"""Parses the arguments with typer. Only the command that is run gets imported.

`add` also accepts a pasted `npx skills add` command, which is first rewritten into our form.
"""

import os
import re
from collections.abc import Sequence
from copy import copy
from importlib import import_module
from itertools import chain
from typing import Any, NoReturn

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from skillsync import __version__
from skillsync.cli.console import console
from skillsync.errors import INTERRUPTED, UsageError
from skillsync.settings import Settings
from skillsync.workspace.agents import AGENTS, EVERY_AGENT

_NPX_COMMAND = re.compile(
    r"(npx|bunx|pnpx|pnpm dlx|yarn dlx)( -y| --yes)? skills(@\S+)? (add|install)\b"
)
_IGNORED_NPX_FLAGS = ("--copy", "--full-depth")  # they ask for what skillsync always does
_SKILL_OPTIONS, _AGENT_OPTIONS = ("--skill", "-s"), ("--agent", "-a")
_AGENT_NAMES = frozenset({*EVERY_AGENT, *(agent.name for agent in AGENTS)})


# The headings of `--help`. Each command is `module:function` in this package.
_COMMANDS_BY_PURPOSE = {
    "Find skills": {"search": "search:search", "info": "info:info"},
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
        "lock": "lock:lock",
    },
    "Go back": {
        "rollback": "back:rollback",
        "disable": "back:disable",
        "enable": "back:enable",
        "deny": "back:deny",
    },
    "Review and check": {
        "diff": "reports:diff",
        "approve": "approve:approve",
        "verify": "verify:verify",
        "export": "reports:export",
    },
    "See what is on disk": {
        "list": "listing:list_",
        "match": "local:match",
        "validate": "local:validate",
    },
    "Work offline": {"cache": "machine:cache", "emulator": "registry:emulator"},
}
COMMANDS = dict(chain.from_iterable(group.items() for group in _COMMANDS_BY_PURPOSE.values()))
_HELP = ["-h", "--help"]
_NO_GLOBAL_FLAG = ("emulator", "pull", "trust")


class _Group(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.params += _global_options()

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))
        for purpose, names in _COMMANDS_BY_PURPOSE.items():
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

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            self._refuse_repeats(ctx, args)
        return super().parse_args(ctx, args)

    def _refuse_repeats(self, ctx: Any, args: list[str]) -> None:
        """Of an option that takes one value, the parser would keep the last and drop the others."""
        parser, singles = self.make_parser(ctx), []
        for option in self.params:
            if isinstance(option, TyperOption) and not (option.is_flag or option.multiple):
                repeatable = copy(option)
                repeatable.multiple = True
                repeatable.add_to_parser(parser, ctx)
                singles.append(option)
        given, _, _ = parser.parse_args(list(args))
        for option in singles:
            if len(values := set(given.get(option.name or "") or ())) > 1:
                raise UsageError(
                    f"{'/'.join(option.opts)} takes one value, and was given {len(values)}",
                    hint="give it once, or run the command once for each",
                )

    def invoke(self, ctx: Any) -> Any:
        if console.is_global and self.name in _NO_GLOBAL_FLAG:
            raise UsageError(f"-g does not apply to `{self.name}`")
        return super().invoke(ctx)


def dispatch(args: Sequence[str], settings: Settings) -> int:
    args = _normalise_arguments(args)
    app = typer.Typer(
        cls=_Group,
        callback=_root,
        rich_markup_mode=None,
        context_settings={"help_option_names": _HELP, "max_content_width": 100},
    )
    index = _find_command(args)
    names = list(COMMANDS) if index is None else [args[index]]
    for name in names:
        module_name, _, function_name = COMMANDS[name].partition(":")
        module = import_module(f"skillsync.cli.{module_name}")
        app.command(name, cls=_Command)(getattr(module, function_name))
    try:
        code = typer.main.get_command(app).main(
            args or ["--help"], prog_name="skillsync", standalone_mode=False, obj=settings
        )
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "skillsync")
        message = " ".join(error.format_message().split())
        hint = f"see `{command} --help`"
        raise UsageError(message, hint=hint) from None
    except typer.Abort:
        raise KeyboardInterrupt from None
    if code == INTERRUPTED:  # how typer reports Ctrl-C
        raise KeyboardInterrupt
    return code or 0


def _normalise_add_arguments(args: Sequence[str]) -> list[str]:
    """Drop a pasted `npx skills add`, and turn `--skill a b` into `--skill a --skill b`.

    The same goes for `--agent`.
    """
    if pasted := _NPX_COMMAND.match(" ".join(args)):
        words = pasted[0].split()
        if list(args[: len(words)]) == words:
            args = args[len(words) :]
    normalised: list[str] = []
    option = ""  # the one whose values are being listed
    has_source = False
    for index, word in enumerate(args):
        if word == "--":
            return [*normalised, *args[index:]]
        if word.startswith("-"):
            option = word.partition("=")[0]
        elif normalised and normalised[-1] == option:
            pass  # the option's first value
        elif normalised and _is_another_value(option, word, normalised[-1], args, has_source):
            normalised.append(option)
        else:
            has_source = has_source or _looks_like_source(word)
            option = ""
        if word not in _IGNORED_NPX_FLAGS:
            normalised.append(word)
    return normalised


def _normalise_search_arguments(args: Sequence[str]) -> list[str]:
    """Turn `--source a/b c/d` into `--source a/b --source c/d`. A sentence is the query."""
    normalised: list[str] = []
    has_query = bool(args) and not args[0].startswith("-")
    for index, word in enumerate(args):
        if word == "--":
            return [*normalised, *args[index:]]
        follows_a_source = normalised[-2:-1] == ["--source"] or (
            index > 0 and args[index - 1].startswith("--source=")
        )
        if follows_a_source and not word.startswith("-"):
            # With the query still to come, it is at least the last word.
            may_be_query = not has_query and (" " in word or index == len(args) - 1)
            if not may_be_query and (_looks_like_source(word) or "*" in word):
                normalised.append("--source")
        normalised.append(word)
    return normalised


def _is_another_value(
    option: str, word: str, previous: str, args: Sequence[str], has_source: bool
) -> bool:
    if option in _AGENT_OPTIONS:
        return word in _AGENT_NAMES
    if option not in _SKILL_OPTIONS:
        return False
    if _looks_like_source(word):
        return has_source and _are_inner_paths(previous, word)
    return any(map(_looks_like_source, args))


def _are_inner_paths(*words: str) -> bool:
    """Whether each looks like `skills/pdf`: a path within a source, or else OWNER/REPO."""
    return all(re.fullmatch(r"(?!\.\.?/|~)[^/:@#]+/[^:@#]*", word) for word in words)


def _looks_like_source(word: str) -> bool:
    """Whether it looks like a repository, folder or archive. A registry id takes no `--skill`."""
    return re.search(r"[/\\:]|^[.~]|\.(zip|skill|tar\.gz|tgz)$", word, re.IGNORECASE) is not None


def _root() -> None:
    """Vendor agent skills: pinned, verified and reviewable.

    \b
    Examples:
      skillsync add anthropics/skills --skill pdf --agent claude-code
      skillsync add report-writer --project acme-ai --location us-central1
      skillsync install --locked
    """


def _find_command(args: Sequence[str]) -> int | None:
    """Return the index of the command's name, or None if there is no known command."""
    for index, word in enumerate(args):
        if not word.startswith("-") and args[index - 1 : index] != ["-C"]:
            return index if word in COMMANDS else None
    return None


def _normalise_arguments(args: Sequence[str]) -> list[str]:
    """Move `--help` after the command, so that `--help add` shows the help for `add`."""
    args = list(args)
    index = _find_command(args)
    if index is None:
        return args
    before, after = args[:index], args[index + 1 :]
    if args[index] == "add":
        after = _normalise_add_arguments(after)
    elif args[index] == "search":
        after = _normalise_search_arguments(after)
    help_flags = [word for word in before if word in _HELP]
    other_flags = [word for word in before if word not in _HELP]
    return [*other_flags, args[index], *help_flags, *after]


def _global_options() -> list[TyperOption]:
    """The options that are accepted both before and after the command."""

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
        option("-C _directory", "Run as if started in DIR.", _enter, metavar="DIR", multiple=True),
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


def _enter(folders: Sequence[str]) -> None:
    """As in git, each `-C` starts from the one before it, and an empty one changes nothing."""
    for folder in filter(None, folders):
        try:
            os.chdir(folder)
        except OSError as error:
            raise UsageError(f"cannot enter `{folder}`: {error.strerror}") from None


def _show_version(_: bool) -> None:
    console.result(f"skillsync {__version__}")
    raise typer.Exit


def _show_help(context: Any) -> NoReturn:
    """Print through the console, which copes with a closed stream."""
    console.markdown(f"{context.get_help()}\n")
    raise typer.Exit
