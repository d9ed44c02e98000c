"""Shell completion. typer supplies the scripts for each shell, and answers them.

It is slow to import, so nothing else uses it. Here it is given a copy of our commands' options.
"""

import inspect
import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

from skillsync.cli.global_options import GLOBAL_OPTIONS, apply_global_options
from skillsync.cli.parser import Parameter, parameters_of
from skillsync.cli.table import COMMANDS, load_command, summary_of
from skillsync.errors import SkillsyncError


def run_completion(args: Sequence[str]) -> int:
    """Answer the shell, or carry out `--install-completion` or `--show-completion`."""
    app = typer.Typer(rich_markup_mode=None, context_settings={"help_option_names": []})
    app.callback()(_declare(GLOBAL_OPTIONS))
    for name in COMMANDS:
        parameters = [*parameters_of(load_command(name)), *GLOBAL_OPTIONS]
        app.command(name, help=summary_of(name))(_declare(parameters))
    try:
        app(args, prog_name="skillsync")
    except SystemExit as exit:
        return int(exit.code or 0)
    return 0


def _declare(parameters: Sequence[Parameter]) -> Callable[..., None]:
    """Make a function from which typer reads these parameters. It is never run."""

    def command(**_: object) -> None: ...

    declared = []
    for parameter in parameters:
        flags, help, complete = parameter.flags, parameter.option.help, _completer(parameter)
        kind: Any = list[str] | None if parameter.is_list else str | None
        if parameter.kind is bool:
            annotation: Any = Annotated[bool, typer.Option(*flags, help=help)]
        elif flags:
            annotation = Annotated[kind, typer.Option(*flags, help=help, autocompletion=complete)]
        else:
            annotation = Annotated[kind, typer.Argument(autocompletion=complete)]
        command.__annotations__[parameter.name] = annotation
        declared.append(
            inspect.Parameter(
                parameter.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
            )
        )
    command.__signature__ = inspect.Signature(declared)  # type: ignore[attr-defined]
    return command


def _completer(parameter: Parameter) -> Callable[..., list[str]] | None:
    """With no completer, the shell offers files."""
    if not (parameter.option.complete or parameter.choices):
        return None

    def complete(context: typer.Context, incomplete: str) -> list[str]:
        before = context.parent.params if context.parent else {}
        folders = [*(before.get("directories") or ()), *(context.params.get("directories") or ())]
        try:
            apply_global_options(
                folders, bool(before.get("is_global") or context.params.get("is_global"))
            )
            words = parameter.option.complete() if parameter.option.complete else parameter.choices
        except (SkillsyncError, OSError):  # the command itself says what is wrong
            return []
        # Names come from the repository and go onto a command line, so only plain ones are offered.
        plain = [word for word in words if re.fullmatch(r"\w[\w.+-]*", word)]
        return sorted(word for word in plain if word.startswith(incomplete))

    return complete
