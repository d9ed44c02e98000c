"""What can be odd about a skill without being a reason to refuse it.

These are facts. The spec minds some of them, and each agent minds others.
"""

import re
from collections.abc import Mapping
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from skillsync.content.paths import ends_in_skill_file, fold
from skillsync.limits import KIB


class Oddity(Enum):
    NO_NAME = "the front matter has no `name`, so the folder's is used"
    NAME_OFF_SPEC = "the name is not 1 to 64 lower-case letters, digits and single hyphens"
    NAME_NOT_PLAIN = "the name is not an ASCII letter or digit, then those, spaces and `-_.:`"
    LONG_NAME = "the name is longer than 64 characters"
    OTHER_FOLDER = "the name in the front matter is not the folder's"
    LONG_DESCRIPTION = "the description is longer than 1,024 characters"
    CUT_DESCRIPTION = "the description ends at ` #`, which starts a YAML comment unless quoted"
    NOT_TEXT = "YAML reads the name or description as a number or boolean unless it is quoted"
    BAD_COMPATIBILITY = "`compatibility` is not text of at most 500 characters"
    HINT_NOT_TEXT = "`argument-hint` is a list unless it is quoted"
    EMPTY_TOOLS = "`allowed-tools` is empty"
    UNKNOWN_KEYS = "there are keys outside the Agent Skills spec"
    BOM = "the file starts with a BOM"
    BLANK_LINE = "a blank line precedes the first `---`"
    DASHES = "the description holds `---`"
    UNQUOTED_COLON = "the front matter is not valid YAML: quote a value that holds `: `"
    UNQUOTED_START = "the front matter is not valid YAML: quote a value that starts with a sign"
    INVALID_YAML = "the front matter is not valid YAML: check the quotes and tabs of a value"
    REPEATED_KEY = "the front matter repeats a key"
    FANCY_YAML = "the front matter has YAML's brackets, tags or anchors, which skills-ref refuses"
    MARKER_RENAMED = "SKILL.md is spelt in another case"
    LOOSE_FILE = "the spec wants a folder that holds a SKILL.md"
    NESTED_SKILL = "there is another SKILL.md inside"
    FILES_DROPPED = "left out"
    PRIVATE_FILES = "private files stay behind"
    LFS_POINTER = "Git LFS pointers stand in for the real files"


class Notice(NamedTuple):
    kind: Oddity
    subject: str = ""  # the skill's own words, such as a key or a path

    @property
    def message(self) -> str:
        if not self.subject:
            return self.kind.value
        separator = " " if self.kind is Oddity.FILES_DROPPED else ": "
        return self.kind.value + separator + self.subject


# What skills-ref, the spec's reference validator, refuses.
OFF_SPEC = frozenset(
    {
        *(Oddity.NO_NAME, Oddity.NAME_OFF_SPEC, Oddity.OTHER_FOLDER, Oddity.LONG_DESCRIPTION),
        *(Oddity.BAD_COMPATIBILITY, Oddity.UNKNOWN_KEYS, Oddity.BOM, Oddity.BLANK_LINE),
        *(Oddity.UNQUOTED_COLON, Oddity.UNQUOTED_START, Oddity.INVALID_YAML),
        *(Oddity.REPEATED_KEY, Oddity.FANCY_YAML, Oddity.MARKER_RENAMED, Oddity.LOOSE_FILE),
    }
)


# JOINED content.siblings:
# The skills that a skill expects to find beside itself.

_CLIMB = re.compile(
    rb"(?P<link>\]\()?(?<![\w./])(?P<up>(?:\.\./){1,9})(?P<name>\w[\w.-]{0,99})/"
    rb"(?P<part>SKILL\.md|references/|scripts/|assets/)?"
)


def find_siblings(files: Mapping[str, bytes]) -> list[str]:
    """The folders that its pages link to, or name a part of, one step above the skill's own."""
    names = set()
    for path, data in files.items():
        if not (path.lower().endswith(".md") and b"../" in data):
            continue
        for match in _CLIMB.finditer(data):
            leads_beside = match["up"].count(b"/") == path.count("/") + 1
            if leads_beside and (match["link"] or match["part"]):
                names.add(match["name"].decode())
    return sorted(names)


# JOINED content.secrets:
# The usual names and headers of secrets. An example, such as `.env.example`, is none.

HEAD_SIZE = 16 * KIB  # room for a chain of certificates before a key

# These are compiled at their first use. A folder of such a name covers what it holds.
_EXAMPLE = r".*\.(example|sample|template|dist)(\.\w+)?|(example|sample|template)\.env"
_NAME = r"""(?x)
    \.env([.~].*)? | .+\.env | \.envrc | \.dev\.vars | \.secrets?
    | id_(rsa|dsa|ecdsa|ed25519)(_[\w-]+)? | .+\.(key|p12|pfx|ppk|jks|keystore|kdbx)
    | .*(key|private).*\.pem
    | [._]netrc | \.npmrc | \.pypirc | \.pgpass | \.htpasswd | \.git-credentials | \.vault-token
    | \.ssh | \.aws | \.gnupg | \.kube
    | \.?(credentials|secrets)\.(json|toml|ya?ml) | application_default_credentials\.json
    | (client_secret|service[-_]account|gha-creds-)[\w.-]*\.json | .+\.tfstate(\.backup)?
"""
_PRIVATE_KEY = rb"-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----"
_KEY_FILE = rb"\W{0,8}?(%s|PuTTY-User-Key-File-\d|GITCRYPT\0)" % _PRIVATE_KEY
_KEY_INSIDE = rb"""(?mx)
    ^%s \s+ [A-Za-z0-9+/]{40} | ^AGE-SECRET-KEY-1
""" % _PRIVATE_KEY.replace(b" ", rb"\ ")
_GOOGLES_CREDENTIALS = rb'"private_key"\s*:\s*"%s|"type"\s*:\s*"authorized_user"' % _PRIVATE_KEY


def has_secret_name(path: str) -> bool:
    parts = fold(path).split("/")
    return not _is_example(path) and any(re.fullmatch(_NAME, part) for part in parts)


def is_secret(path: str, head: bytes) -> bool:
    """`head` is the start of the file. A page may quote a key, to show what one looks like."""
    if _is_example(path) or ends_in_skill_file(path):
        return False
    if has_secret_name(path) or re.match(_KEY_FILE, head):
        return True
    if head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return re.search(_GOOGLES_CREDENTIALS, head) is not None
    return not path.lower().endswith(".md") and re.search(_KEY_INSIDE, head) is not None


def is_secret_file(folder: Path, path: str) -> bool:
    """Only a plain file is opened."""
    if has_secret_name(path) and not ends_in_skill_file(path):
        return True
    file = folder / path
    if file.is_symlink() or not file.is_file():
        return False
    with file.open("rb") as opened:
        return is_secret(path, opened.read(HEAD_SIZE))


def _is_example(path: str) -> bool:
    return re.fullmatch(_EXAMPLE, fold(path).rpartition("/")[2]) is not None
