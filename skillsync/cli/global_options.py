"""The options that every command takes, before or after its name."""

import os
from typing import Annotated

from skillsync.cli.console import console
from skillsync.cli.parser import Option, parameters_of
from skillsync.errors import UsageError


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
    """As in git, each `-C` starts from the one before."""
    console.is_global, console.quiet, console.verbose = is_global, quiet, verbose
    for folder in filter(None, directories or ()):
        try:
            os.chdir(folder)
        except OSError as error:
            raise UsageError(f"cannot enter `{folder}`: {error.strerror}") from None


GLOBAL_OPTIONS = parameters_of(apply_global_options)
