"""Finds the command among the arguments, applies the global options, and calls its function."""

import os
from collections.abc import Sequence
from typing import Annotated

from skillsync import __version__
from skillsync.cli.console import console
from skillsync.cli.context import Context, Exit
from skillsync.cli.parser import Option, convert_arguments, parameters_of, split_arguments
from skillsync.cli.table import COMMANDS, load_command
from skillsync.errors import UsageError, suggestion
from skillsync.settings import Settings

_CHANGING_COMMANDS = "add deny disable enable import install lock patch remove rollback update"
_NO_GLOBAL_FLAG = ("emulator", "pull", "trust")
_COMPLETION_FLAGS = ("--install-completion", "--show-completion")


def apply_global_options(
    directories: Annotated[
        list[str] | None, Option("-C", metavar="DIR", help="Run as if started in DIR.")
    ] = None,
    is_global: Annotated[
        bool, Option("-g", "--global", help="Use your own manifest, for every project.")
    ] = False,
    quiet: Annotated[bool, Option("-q", "--quiet", help="Hide progress and summaries.")] = False,
    verbose: Annotated[
        bool, Option("-v", "--verbose", help="Show requests and git calls.")
    ] = False,
    version: Annotated[bool, Option(help="Show the version.")] = False,
    help: Annotated[bool, Option("-h", "--help", help="Show this help.")] = False,
) -> None:
    """These go before or after the command. As in git, each `-C` starts from the one before."""
    console.is_global, console.quiet, console.verbose = is_global, quiet, verbose
    for folder in filter(None, directories or ()):
        try:
            os.chdir(folder)
        except OSError as error:
            raise UsageError(f"cannot enter `{folder}`: {error.strerror}") from None


GLOBAL_OPTIONS = parameters_of(apply_global_options)


def dispatch(args: Sequence[str], settings: Settings) -> int:
    name, args = _take_command(args)
    is_completing = settings.variables.get("_SKILLSYNC_COMPLETE")  # the shell's script sets it
    if is_completing or (not name and any(flag in args for flag in _COMPLETION_FLAGS)):
        from skillsync.cli.completion import run_completion

        return run_completion(args)

    function = load_command(name) if name else None
    parameters = parameters_of(function) if function else []
    try:
        given = split_arguments([*parameters, *GLOBAL_OPTIONS], args)
        if "version" in given:
            console.result(f"skillsync {__version__}")
            return 0
        if "help" in given or not (name or args):
            from skillsync.cli.help import render_help

            console.markdown(render_help(name, GLOBAL_OPTIONS))
            return 0
        if function is None:
            raise UsageError("a command is missing")
        values = convert_arguments(parameters, given)
    except UsageError as error:
        error.add_hint(f"see `{f'skillsync {name}'.strip()} --help`")
        raise

    apply_global_options(**convert_arguments(GLOBAL_OPTIONS, given))
    if console.is_global and name in _NO_GLOBAL_FLAG:
        raise UsageError(f"-g does not apply to `{name}`")
    is_preview = "dry_run" in values or "check" in values
    try:
        function(Context(settings, name in _CHANGING_COMMANDS.split() and not is_preview), **values)
    except Exit as exit:
        return exit.code
    return 0


def _take_command(args: Sequence[str]) -> tuple[str, list[str]]:
    """Return the command's name, or "" if there is none, and the other arguments."""
    is_folder = False
    for index, word in enumerate(args):
        if is_folder or word.startswith("-"):
            is_folder = not is_folder and word.lstrip("-gqv") == "C"
            continue
        if word not in COMMANDS:
            error = UsageError(f"there is no command `{word}`", hint=suggestion(word, COMMANDS))
            error.add_hint("see `skillsync --help`")
            raise error
        before, after = [flag for flag in args[:index] if flag != "--"], args[index + 1 :]
        if word in ("add", "search"):
            from skillsync.cli.spellings import normalise_arguments

            after = normalise_arguments(word, after)
        return word, [*before, *after]
    return "", list(args)
