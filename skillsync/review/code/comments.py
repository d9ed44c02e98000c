"""Decides whether a change to a script is to its comments and spacing alone.

Only Python qualifies, since only its own parser is at hand. Whatever is in doubt is code. So is a
docstring: importers can read it, doctest runs it, and tool servers hand it to an agent.
"""

import ast
import io
import posixpath
import re
import tokenize

from skillsync.review.code.languages import language_by_name
from skillsync.review.code.python_source import Source, parse

_PYTHON_SHEBANG = re.compile(
    r"#![ \t]*(?:(?:/usr)?/bin/env[ \t]+(?:-S[ \t]+)?|/(?:[\w.-]+/)*)"
    r"(?:(?:python|pypy)[\d.]*(?: -[bBEIOsSu]+)*|uv run(?: --?[a-z-]+)*)[ \t]*"
)
# Programs disagree on which of these end a line. A zip archive, which Python runs, has some too.
_CONTROLS = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")
_OTHER_ENCODING = re.compile(r"(?i)coding[:=][ \t]*+(?!utf[-_]?8(?![\w.-]))")
# Lines for nix-shell, notebooks, Cython and batch schedulers.
_DIRECTIVE = re.compile(
    r"(?m)^[ \t]*+#[ \t]*+(?:[!%]|\$[ \t]+-|(?:MAGIC|SBATCH|PBS|BSUB)\b|(?:cython|distutils):).*"
)
_METADATA_FENCE = re.compile(r"(?m)^[ \t]*+#[ \t]*+///.*")  # of PEP 723

_READS_SOURCE = re.compile(
    r"inspect\.(?:get(?:source\w*|comments|file|absfile|\w*frames|frameinfo)|findsource|stack|trace)"
    r"|(?:linecache|doctest|pydoc|traceback\.extract)\w*(?:\.\w+)?"
    r"|(?:.*\.)?(?:__loader__|__spec__|co_filename|orig_argv)"
)
_SAME_FILE = ("Path", "PurePath", "str", "abspath", "realpath", "normpath", "resolve", "absolute")
_OTHER_THAN_THE_FILE = ("dirname", "parent", "parents", "print")
_MAX_NESTING = 12


def only_comments_changed(path: str, old: bytes, new: bytes, is_executable: bool) -> bool:
    try:
        before, after = (data.decode().replace("\r\n", "\n") for data in (old, new))
    except UnicodeDecodeError:
        return False
    if not all(_is_plain_python(path, text, is_executable) for text in (before, after)):
        return False
    if _obeyed_comments(before) != _obeyed_comments(after):
        return False
    before, after = before.removeprefix("\ufeff"), after.removeprefix("\ufeff")
    if (old_tree := parse(before)) is None or (new_tree := parse(after)) is None:
        return False
    try:
        is_same = ast.dump(old_tree) == ast.dump(new_tree) and _tokens(before) == _tokens(after)
    except (RecursionError, ValueError, SyntaxError, tokenize.TokenError):
        return False
    return is_same and not _reads_itself(Source(path, new_tree))


def _is_plain_python(path: str, text: str, is_executable: bool) -> bool:
    """Return whether only Python runs the file, and reads it as UTF-8, as a reviewer does."""
    first_lines = text.split("\n", 2)[:2]
    if _CONTROLS.search(text) or _OTHER_ENCODING.search("\n".join(first_lines)):
        return False
    suffix = posixpath.splitext(path)[1].lower()
    has_python_name = suffix in (".py", ".pyw")
    if text.startswith("#!"):
        has_no_type = not suffix and language_by_name(path) == "other"
        return (has_python_name or has_no_type) and bool(_PYTHON_SHEBANG.fullmatch(first_lines[0]))
    return has_python_name and not is_executable  # a shell runs an executable that has no `#!`


def _obeyed_comments(text: str) -> tuple[object, ...]:
    """Return the comments that a program acts on, wherever they are: runners do not parse."""
    unmarked = text.removeprefix("\ufeff")
    fences = list(_METADATA_FENCE.finditer(unmarked))
    metadata = unmarked[fences[0].start() : fences[-1].end()] if fences else ""
    is_marked = bool(fences) and text != unmarked
    return text.startswith("#!"), _DIRECTIVE.findall(unmarked), metadata, is_marked


def _tokens(text: str) -> list[str]:
    """Leave out the ends of lines and the indentation, whose meaning is in the syntax tree."""
    tokens = []
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type != tokenize.COMMENT and token.string.strip():
            tokens.append(token.string)
    return tokens


def _reads_itself(source: Source) -> bool:
    file_name = posixpath.basename(source.path)
    for node, parent in source.parents.items():
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            is_own_path = node.value.rpartition("/")[2] in (file_name, "__file__", "*.py")
            is_own_path &= not (isinstance(parent, ast.keyword) and parent.arg == "prog")
        elif isinstance(node, ast.Name | ast.Attribute):
            names = source.names(node)
            if any(map(_READS_SOURCE.fullmatch, names)):
                return True
            is_own_path = getattr(node, "id", getattr(node, "attr", "")) == "__file__"
            is_own_path |= "sys.argv" in names and _may_take_first(parent)
        else:
            continue
        if is_own_path and _may_be_opened(source, node):
            return True
    return False


def _may_take_first(parent: ast.AST) -> bool:
    """Return whether a use of `sys.argv` may give its first item, which is the script's path."""
    match parent:
        case ast.Subscript(_, ast.Constant(int(index)) | ast.Slice(ast.Constant(int(index)))):
            return index == 0
        case ast.Call(ast.Name("len")) | ast.Compare():
            return False
    return True


def _may_be_opened(source: Source, node: ast.AST) -> bool:
    """`node` is the script's own path. It is harmless if printed, or reduced to its folder."""
    for _ in range(_MAX_NESTING):
        node = source.parents[node]
        named = node.func if isinstance(node, ast.Call) else node
        name = getattr(named, "id", "") or getattr(named, "attr", "")
        if name in _OTHER_THAN_THE_FILE:
            return False
        is_in_text = isinstance(node, ast.Subscript | ast.FormattedValue | ast.JoinedStr)
        if name not in _SAME_FILE and not is_in_text:
            break
    return True
