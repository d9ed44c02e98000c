"""Finds the command among the arguments, applies the global options, and calls its function."""

from collections.abc import Sequence

from skillsync import __version__
from skillsync.cli.console import console
from skillsync.cli.context import Context, Exit
from skillsync.cli.global_options import GLOBAL_OPTIONS, apply_global_options
from skillsync.cli.parser import convert_arguments, parameters_of, split_arguments
from skillsync.cli.table import COMMANDS, load_command
from skillsync.errors import UsageError, suggestion
from skillsync.settings import Settings

_CHANGING_COMMANDS = "add deny disable enable import install lock patch remove rollback update"
# What other package managers call our commands.
_SYNONYMS = {"uninstall": "remove", "rm": "remove", "upgrade": "update", "sync": "install"}
_NO_GLOBAL_FLAG = ("emulator", "pull", "trust")
_COMPLETION_FLAGS = ("--install-completion", "--show-completion")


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

            console.markdown(render_help(name))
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
            hint = suggestion(_SYNONYMS.get(word, word), [*COMMANDS, "--help", "--version"])
            error = UsageError(f"there is no command `{word}`", hint=hint)
            error.add_hint("see `skillsync --help`")
            raise error
        before, after = [flag for flag in args[:index] if flag != "--"], args[index + 1 :]
        if word in ("add", "search"):
            from skillsync.cli.spellings import normalise_arguments

            after = normalise_arguments(word, after)
        return word, [*before, *after]
    return "", list(args)
