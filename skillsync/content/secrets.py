"""Recognises files that hold secrets, by their usual names and by how they start.

An example file, such as `.env.example`, is never a secret.
"""

import re
from pathlib import Path

from skillsync.content.paths import ends_in_skill_file, fold
from skillsync.limits import KIB

HEAD_SIZE = 16 * KIB  # how much of a file is read: enough for a certificate chain before a key

# Plain strings, which `re` compiles on first use, to keep start-up fast.
_EXAMPLE_NAME = r".*\.(example|sample|template|dist)(\.\w+)?|(example|sample|template)\.env"
_SECRET_NAME = r"""(?x)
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
_GOOGLE_CREDENTIALS = rb'"private_key"\s*:\s*"%s|"type"\s*:\s*"authorized_user"' % _PRIVATE_KEY


def is_secret(path: str, head: bytes) -> bool:
    """Whether a file is a secret, given its path and its first `HEAD_SIZE` bytes.

    A key in the middle of a Markdown file does not count, because documentation may quote one.
    """
    if _is_example(path) or ends_in_skill_file(path):
        return False
    if _has_secret_name(path) or re.match(_KEY_FILE, head):
        return True
    if head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return re.search(_GOOGLE_CREDENTIALS, head) is not None
    return not path.lower().endswith(".md") and re.search(_KEY_INSIDE, head) is not None


def is_secret_file(folder: Path, path: str) -> bool:
    """Like `is_secret`, for a file on disk. Only a regular file is opened."""
    if _has_secret_name(path) and not ends_in_skill_file(path):
        return True
    file = folder / path
    if file.is_symlink() or not file.is_file():
        return False
    with file.open("rb") as opened:
        return is_secret(path, opened.read(HEAD_SIZE))


def _has_secret_name(path: str) -> bool:
    """Whether the file, or any folder on the way to it, has the usual name of a secret."""
    parts = fold(path).split("/")
    return not _is_example(path) and any(re.fullmatch(_SECRET_NAME, part) for part in parts)


def _is_example(path: str) -> bool:
    return re.fullmatch(_EXAMPLE_NAME, fold(path).rpartition("/")[2]) is not None
