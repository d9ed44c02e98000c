"""`emulator`."""

from contextlib import suppress
from typing import Annotated

from typer import Argument, Option

from skillsync.cli.console import console
from skillsync.commands.emulator import open_emulator
from skillsync.errors import count


def emulator(
    folder: Annotated[str, Argument(metavar="DIR", show_default=False)],
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8765,
) -> None:
    """Serve a folder as a read-only registry on loopback.

    It serves DIR/<id>/ or DIR/<id>/<revision>/, as folders or zips, for any project and
    location, over the routes of both of Google's registries.

    \b
    Example:
      skillsync emulator examples/registry &
      export SKILLSYNC_EMULATOR_HOST=127.0.0.1:8765
    """
    with open_emulator(console, folder, port) as server, suppress(KeyboardInterrupt):
        console.note(f"serving {count(len(server.catalog.ids()), 'skill')}; Ctrl-C stops it")
        console.result(f"SKILLSYNC_EMULATOR_HOST={server.host}")
        server.serve_forever()
