"""A use of something risky by a script, and the tests that all languages share."""

import posixpath
import re
from typing import Literal, NamedTuple, TypeAlias

Kind: TypeAlias = Literal["network", "process", "secrets", "outside-write", "eval"]

UNKNOWN = "\ufffc"  # stands for a value that is not known until the script runs
MAX_DETAIL = 400  # characters of a use's arguments that are looked at

SECRET_NAME = re.compile(
    r"(?i)(?:token|secret|passw(?:or)?d|passphrase|credential|api_?key|cookie)s?(?![a-z])"
    r"|_(?:key|pat|pass|auth|dsn)\b|(?:access|private)_key|(?<![a-z])key_(?:path|file)|database_url"
)
CREDENTIAL_FILE = re.compile(
    r"(?<![\w.-])(?:\.(?:ssh|aws|azure|gnupg|kube|netrc|npmrc|pypirc|pgpass|git-credentials)"
    r"|\.env(?:\.(?:local|prod|production))?|\.docker[/\\]+config\.json|\.vault-token"
    r"|\.config[/\\]+(?:gcloud|gh)|id_(?:rsa|dsa|ecdsa|ed25519)|\.?credentials\.(?:json|db|toml)"
    r"|application_default_credentials\.json|\.(?:bash|zsh)_history|\.codex[/\\]+auth\.json"
    r"|Keychains|Login Data|cookies\.sqlite|logins\.json|wallet\.dat)(?![\w.-])"
    r"|/etc/shadow\b|/proc/[^/\s]{1,20}/environ\b"
)
_PLAIN_VARIABLE = re.compile(
    r"(?i)HOME|USERPROFILE|(?:LOCAL)?APPDATA|XDG_\w+|PATH|PWD|TE?MP|TMPDIR|USER(?:NAME)?|SHELL"
    r"|LANG|LC_\w+|TZ|TERM|COLUMNS|LINES|(?:NO|FORCE)_COLOR|CI|DEBUG|VERBOSE|LOG_?LEVEL|NODE_ENV"
    r"|(?:\w*_)?(?:DIR|DIRECTORY|PATH|HOME|PORT|PID|TIMEOUT|MS)"
)
_OUTSIDE = re.compile(
    r"(?i)[/~]|[a-z]:/|\.\.(?:/|$)"
    r"|(?:\$\{?(?:env:)?|%)(?:HOME|USERPROFILE|PROFILE|(?:LOCAL)?APPDATA|XDG_\w+|TMPDIR|TE?MP)\b"
)
_STREAM = re.compile(r"/dev/(?:null|std(?:in|out|err)|tty|fd/.*|tcp/.*|udp/.*)")


class Use(NamedTuple):
    """Two uses are the same if their kind and `what` are, wherever they stand."""

    kind: Kind
    what: str  # the function or command, and what is known of its arguments
    offset: int  # in the script's text
    variables: str = ""  # the names in its arguments, which tell apart uses that look alike


def is_plain_variable(name: str) -> bool:
    """Return whether an environment variable is, by its name, a setting that holds no secret."""
    return bool(_PLAIN_VARIABLE.fullmatch(name)) and not SECRET_NAME.search(name)


def is_outside(path: str) -> bool:
    """Return whether a path is absolute, in the home folder, or climbs out of where it starts.

    A path that starts with an unknown value, such as an argument, is the caller's choice.
    """
    path = posixpath.normpath(path.replace("\\", "/"))
    return bool(_OUTSIDE.match(path)) and not _STREAM.fullmatch(path)
