"""What kind of file a path and its first bytes make it."""

import posixpath

from skillsync.content.licences import has_licence_name

_SCRIPTS = """
    .applescript .awk .bash .bat .cjs .cmd .command .cts .dll .exe .fish .jar .js .ksh .lua .mjs
    .mts .php .pl .ps1 .psm1 .pth .py .pyc .pyw .r .rb .sh .so .tcl .ts .vbs .wasm .zsh .ipynb
    .jsx .kts .tsx
"""
_SCRIPT_SUFFIXES = frozenset(_SCRIPTS.split())
_RUN_BY_TOOLS = ("makefile", "dockerfile", "justfile", "package.json", "hooks.json", ".mcp.json")
_PROSE_SUFFIXES = (".md", ".txt", ".rst")
_TEXT_SUFFIXES = (*_PROSE_SUFFIXES, ".csv", ".html", ".json", ".xml", ".xsd", ".yaml", ".yml")


def is_script(path: str, head: bytes | None) -> bool:
    """`head` is None when the content could not be read."""
    *folders, name = path.lower().split("/")
    if head == b"":
        return False
    if posixpath.splitext(name)[1] in _SCRIPT_SUFFIXES or name in _RUN_BY_TOOLS:
        return True
    among_scripts = not {"scripts", "bin", "hooks"}.isdisjoint(folders)
    return (head or b"").startswith(b"#!") or (among_scripts and not is_data(path))


def is_data(path: str) -> bool:
    """Whether the name is that of a page or of data, which nobody runs."""
    return has_text_name(path) or path.lower().endswith(".png")


def is_prose(path: str) -> bool:
    return path.lower().endswith(_PROSE_SUFFIXES) or may_be_licence(path)


def has_text_name(path: str) -> bool:
    return path.lower().endswith(_TEXT_SUFFIXES) or may_be_licence(path)


def may_be_licence(path: str) -> bool:
    """Wider than what is read as a licence: a reviewer should see `license.json` change, too."""
    is_code = posixpath.splitext(path.lower())[1] in _SCRIPT_SUFFIXES
    return has_licence_name(path) and not is_code
