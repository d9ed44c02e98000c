"""Settings from environment variables, which are read once, and the flags that override them."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, Self

from skillsync.errors import UsageError

if TYPE_CHECKING:
    from pathlib import Path

DEFAULT_TIMEOUT = 30.0


class Settings(NamedTuple):
    """A value is checked when it is used, so a bad one stops only the commands that need it."""

    variables: Mapping[str, str]
    endpoint_flag: str | None = None
    offline: bool = False
    policy_flags: tuple[str, ...] = ()
    ignores_age: bool = False

    @classmethod
    def from_environment(cls) -> Self:
        return cls(dict(os.environ))

    def with_flags(self, *, endpoint: str | None = None, offline: bool = False) -> Self:
        return self._replace(endpoint_flag=endpoint, offline=offline)

    def with_policy(self, files: list[str] | None, *, ignores_age: bool = False) -> Self:
        return self._replace(policy_flags=tuple(files or ()), ignores_age=ignores_age)

    @property
    def policy_files(self) -> list[str]:
        """The files that SKILLSYNC_POLICY and the flag name. The flag only adds a policy."""
        files = []
        if from_variable := self.variables.get("SKILLSYNC_POLICY"):
            files.append(from_variable)
        files += self.policy_flags
        return [os.path.expanduser(file) for file in dict.fromkeys(files)]

    @property
    def trusted_paths(self) -> "list[Path]":
        """The entries of SKILLSYNC_TRUST. An empty one is ignored, unlike in PATH."""
        entries = self.variables.get("SKILLSYNC_TRUST", "").split(os.pathsep)
        return [_as_path(entry) for entry in entries if entry]

    @property
    def endpoint(self) -> str | None:
        return self.endpoint_flag or self.variables.get("SKILLSYNC_ENDPOINT")

    @property
    def emulator_host(self) -> str | None:
        return None if self.endpoint_flag else self.variables.get("SKILLSYNC_EMULATOR_HOST")

    @property
    def google_project(self) -> str:
        return self.variables.get("GOOGLE_CLOUD_PROJECT", "").strip()

    @property
    def google_location(self) -> str:
        return self.variables.get("GOOGLE_CLOUD_LOCATION", "").strip()

    @property
    def allows_colour(self) -> bool:
        return not self.variables.get("NO_COLOR")

    @property
    def timeout(self) -> float:
        try:
            return check_timeout(float(self.variables.get("SKILLSYNC_TIMEOUT") or DEFAULT_TIMEOUT))
        except (ValueError, UsageError):
            raise UsageError("SKILLSYNC_TIMEOUT must be a number of seconds, up to 3600") from None

    @property
    def cache_folder(self) -> "Path":
        if chosen := self.variables.get("SKILLSYNC_CACHE_DIR"):
            return _as_path(chosen)
        import platformdirs

        return platformdirs.user_cache_path("skillsync", appauthor=False)

    @property
    def state_folder(self) -> "Path":
        import platformdirs

        return platformdirs.user_state_path("skillsync", appauthor=False)

    @property
    def global_folder(self) -> "Path":
        if chosen := self.variables.get("SKILLSYNC_GLOBAL_DIR"):
            return _as_path(chosen)
        import platformdirs

        return platformdirs.user_config_path("skillsync", appauthor=False)


def check_timeout(seconds: float) -> float:
    if not isinstance(seconds, int | float) or not 0 < seconds <= 3600:
        raise UsageError("the timeout must be a number of seconds, up to 3600")
    return seconds


def _as_path(text: str) -> "Path":
    from pathlib import Path  # `--help` and `--version` need none

    return Path(os.path.abspath(os.path.expanduser(text)))
