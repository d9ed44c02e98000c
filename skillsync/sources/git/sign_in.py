"""Says how to sign in to a repository that git cannot read. It may be private, or not exist."""

import re

from skillsync.escape import command_line

_HTTP = re.compile(r"https?://(?P<host>[\w.-]+)(:\d+)?/(?P<path>.+)")
_SSH = re.compile(r"ssh://.+?(?=/)|[^/:]+(?=:(?!//))")
_AZURE = re.compile(r"(?P<project>[^/]+/[^/]+)/_git/(?P<name>[^/]+)")
_BITBUCKET_SERVER = re.compile(r"(.+/)?scm/(?P<name>[^/]+/[^/]+)")


def sign_in_hint(url: str) -> str:
    """A rule in git's configuration serves `add` and `install` alike, and changes no manifest."""
    if http := _HTTP.fullmatch(url):
        ssh = _ssh_address(http["host"], http["path"])
        rule = command_line("git config --global --add", f"url.{ssh}.insteadOf", url)
        helper = _helper_hint(http["host"].lower())
        return (
            f"check the URL. A private repository needs a git credential helper{helper}; "
            f"or, to read it as {ssh} with your SSH key, run `{rule}`"
        )
    if server := _SSH.match(url):
        test = command_line("ssh -T", server[0])
        return f"check the URL, and that `{test}` accepts your SSH key"
    return "check the URL"


def _helper_hint(host: str) -> str:
    if host == "github.com":
        return ", which `gh auth setup-git` sets up"
    if "github" in host.split(".") or host.endswith(".ghe.com"):
        return f", which `{command_line('gh auth setup-git --hostname', host)}` sets up"
    return ""


def _ssh_address(host: str, path: str) -> str:
    """Return the address that such a host usually has. A server of one's own may have another."""
    if host == "dev.azure.com" and (azure := _AZURE.fullmatch(path)):
        return f"git@ssh.dev.azure.com:v3/{azure['project']}/{azure['name']}"
    if bitbucket := _BITBUCKET_SERVER.fullmatch(path):
        return f"ssh://git@{host}:7999/{bitbucket['name']}"
    return f"git@{host}:{path}"
