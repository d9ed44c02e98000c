"""Parses Python, and works out what its names and expressions stand for, in the simple cases."""

import ast
import re
import threading
import warnings
from bisect import bisect_right
from collections.abc import Sequence

from skillsync.review.code.uses import MAX_DETAIL, UNKNOWN

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_MAX_STEPS = 40  # for one expression, so that work stays linear
_MAX_IMPORTS = 4  # under one name
# Before 3.12, the parser takes time for each field of an f-string in proportion to all the text.
_MAX_BRACES = 5000
# It also copies a module's name once for each dot in it.
_LONG_DOTTED_NAME = re.compile(r"(?:\.[ \t\f\\\r\n]*+[^\0-/:-@\[-^`{-~]++[ \t\f\\\r\n]*+){50}")
_WARNING_FILTERS = threading.Lock()  # they are shared by all threads

_JOINS = re.compile(r"(?:os\.|posix|nt)path\.join|pathlib\.\w*Path|str|os\.fspath")
_SAME_PATH = ("expanduser", "expandvars", "abspath", "realpath", "normpath", "resolve", "absolute")
_GETS_VARIABLE = ("os.getenv", "os.environ.get")
_PLACEHOLDER = re.compile(r"%s|\{\w*\}")


def parse(text: str) -> ast.Module | None:
    """Return None for anything that this version of Python cannot parse."""
    if text.count("{") > _MAX_BRACES or _LONG_DOTTED_NAME.search(text):
        return None
    with _WARNING_FILTERS, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


class Source:
    """A module's nodes, with their parents and what is assigned to each variable."""

    def __init__(self, path: str, tree: ast.Module) -> None:
        self.path = path
        self.parents: dict[ast.AST, ast.AST] = {}
        self._scopes: dict[ast.AST, ast.AST] = {tree: tree}
        self._tree = tree
        self._imports: dict[str, list[str]] = {}
        self._values: dict[tuple[ast.AST, str], list[tuple[int, ast.expr | None]]] = {}
        self._steps = 0
        nodes: list[ast.AST] = [tree]
        for node in nodes:
            scope = node if isinstance(node, _SCOPES) else self._scopes[node]
            for child in ast.iter_child_nodes(node):
                if not isinstance(child, ast.expr_context):
                    self.parents[child], self._scopes[child] = node, scope
                    nodes.append(child)
            self._record(node)
        for values in self._values.values():
            values.sort(key=lambda value: value[0])

    def names(self, node: ast.AST) -> list[str]:
        """Return the full names that an expression may have, such as `requests.Session().get`."""
        suffix = ""
        for _ in range(_MAX_STEPS):
            if isinstance(node, ast.Name) and node.id in self._imports:
                return [name + suffix for name in self._imports[node.id]]
            if value := self._value_of(node):
                node = value
            elif isinstance(node, ast.Name):
                starred = [name[:-1] + node.id + suffix for name in self._imports.get("*", ())]
                return [node.id + suffix, *starred]
            elif isinstance(node, ast.Attribute):
                suffix = f".{node.attr[:MAX_DETAIL]}{suffix}"
                node = node.value
            elif isinstance(node, ast.Await):
                node = node.value
            elif isinstance(node, ast.Call):
                match node.func, node.args:
                    case ast.Name("getattr"), [owner, ast.Constant(str(attribute)), *_]:
                        node, suffix = owner, f".{attribute[:MAX_DETAIL]}{suffix}"
                    case (
                        ast.Name("__import__" | "import_module")
                        | ast.Attribute(_, "import_module"),
                        [ast.Constant(str(module)), *_],
                    ):
                        return [module[:MAX_DETAIL] + suffix]
                    case _:
                        node, suffix = node.func, f"(){suffix}"
            else:
                break
        return [UNKNOWN + suffix]

    def text(self, nodes: Sequence[ast.AST]) -> str:
        """Return roughly what some expressions evaluate to. Their unknown parts are `UNKNOWN`."""
        self._steps = _MAX_STEPS
        return self._join(" ", nodes)

    def _join(self, separator: str, nodes: Sequence[ast.AST]) -> str:
        parts = [self._text(node) for node in nodes[: max(self._steps, 1)]]
        return separator.join(parts)[:MAX_DETAIL]

    def _text(self, node: ast.AST) -> str:
        self._steps -= 1
        if self._steps < 0:
            return UNKNOWN
        if value := self._value_of(node):
            return self._text(value)
        match node:
            case ast.Constant(str(text)):
                return text[:MAX_DETAIL]
            case ast.Name("__file__"):
                return self.path
            case ast.JoinedStr(parts):
                return self._join("", parts)
            case ast.FormattedValue(inner) | ast.Starred(inner) | ast.IfExp(_, inner):
                return self._text(inner)
            case ast.List(items) | ast.Tuple(items):
                return self._join(" ", items)
            case ast.BinOp(left, ast.Mod(), right):
                return self._fill(left, right.elts if isinstance(right, ast.Tuple) else [right])
            case ast.BinOp(left, operator, right):
                return self._join("/" if isinstance(operator, ast.Div) else "", [left, right])
            case ast.Attribute(owner, "parent"):
                return f"{self._text(owner)}/.."
            case ast.Subscript(ast.Attribute(owner, "parents"), ast.Constant(int(index))):
                return self._text(owner) + "/.." * min(index + 1, _MAX_STEPS)
            case ast.Subscript(owner, key) if "os.environ" in self.names(owner):
                return f"${self._text(key)}"
            case ast.Call():
                return self._result(node)
        return UNKNOWN

    def _result(self, call: ast.Call) -> str:
        name = self.names(call.func)[0]
        last = name.rpartition(".")[2]
        owner = [call.func.value] if isinstance(call.func, ast.Attribute) else []
        if _JOINS.fullmatch(name):
            return self._join("/", call.args)
        if name == "pathlib.Path.home":
            return "~"
        if name in _GETS_VARIABLE:
            return f"${self._join('', call.args[:1])}"
        if last in _SAME_PATH:
            return self._join("", call.args[:1] or owner)
        if last == "dirname":
            return f"{self._join('', call.args)}/.."
        if last == "joinpath":
            return self._join("/", [*owner, *call.args[:_MAX_STEPS]])
        if last == "format" and owner:
            return self._fill(owner[0], call.args)
        return UNKNOWN + self._join(" ", call.args).strip(f"{UNKNOWN} ")

    def _fill(self, template: ast.AST, values: Sequence[ast.AST]) -> str:
        text = self._text(template)
        remaining = iter(values)
        filled = _PLACEHOLDER.sub(lambda _: self._text(next(remaining, self._tree)), text)
        return filled[:MAX_DETAIL]

    def _value_of(self, node: ast.AST) -> ast.expr | None:
        """Return what was last assigned to a variable in its function, or else in the module."""
        name = _variable(node)
        if not name or not isinstance(node, ast.expr):
            return None
        scope = self._scopes[node]
        if values := self._values.get((scope, name)):
            earlier = bisect_right(values, _position(node), key=lambda value: value[0])
            return values[earlier - 1][1] if earlier else None
        values = self._values.get((self._tree, name))
        return values[-1][1] if values else None

    def _record(self, node: ast.AST) -> None:
        match node:
            case ast.Import(aliases):
                for alias in aliases:
                    package = alias.name.partition(".")[0]
                    self._import(alias.asname or package, alias.name if alias.asname else package)
            case ast.ImportFrom(module, aliases, level):
                prefix = "." * level + (module or "")[:MAX_DETAIL]
                for alias in aliases:
                    self._import(alias.asname or alias.name, f"{prefix}.{alias.name}")
            case ast.Assign(targets, value):
                for target in targets:
                    self._assign(target, value)
            case (
                ast.AnnAssign(target, _, ast.expr() as value)
                | ast.NamedExpr(target, value)
                | ast.withitem(value, ast.expr() as target)
            ):
                self._assign(target, value)
            case ast.For(target, items):
                self._assign(target, items)
            case ast.arg(name):
                self._values.setdefault((self._scopes[node], name), []).append((0, None))

    def _import(self, alias: str, name: str) -> None:
        names = self._imports.setdefault(alias, [])
        if name not in names and len(names) < _MAX_IMPORTS:
            names.append(name[:MAX_DETAIL])

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        if name := _variable(target):
            scope = self._tree if "." in name else self._scopes[self.parents[value]]
            end = (value.end_lineno or 0) << 32 | (value.end_col_offset or 0)
            self._values.setdefault((scope, name), []).append((end, value))


def _variable(node: ast.AST) -> str:
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self":
        return f"self.{node.attr}"
    return ""


def _position(node: ast.expr) -> int:
    return node.lineno << 32 | node.col_offset
