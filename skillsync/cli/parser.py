"""Reads a command's options from the annotations of its function, and parses arguments by them.

A `bool` is a flag, a list may be repeated, and a `Literal` is a choice. The syntax is
GNU's: options go anywhere before `--`, as `--name value`, `--name=value`, `-n value` or `-qv`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from types import NoneType, UnionType
from typing import Any, Literal, TypeAlias, Union, get_args, get_origin

from skillsync.errors import UsageError, suggestion

Completer: TypeAlias = Callable[[], Iterable[str]]


class Option:
    """With no `flags`, the parameter `top_k` is `--top-k`. `min` and `max` bound a number."""

    def __init__(
        self,
        *flags: str,
        metavar: str = "",
        help: str = "",
        min: int | None = None,
        max: int | None = None,
        complete: Completer | None = None,
    ) -> None:
        self.flags, self.metavar, self.help = flags, metavar, help
        self.min, self.max, self.complete = min, max, complete


class Argument(Option):
    """A value that is given by its position."""


class Parameter:
    """One parameter of a command's function. A `default` of `...` makes it required."""

    def __init__(self, name: str, annotation: Any, default: object) -> None:
        kind, option = get_args(annotation)
        if get_origin(kind) in (Union, UnionType):
            [kind] = [member for member in get_args(kind) if member is not NoneType]
        self.name, self.default = name, default
        self.option: Option = option
        self.is_list = get_origin(kind) is list
        self.kind = get_args(kind)[0] if self.is_list else kind
        self.flags: Sequence[str] = ()
        if not isinstance(option, Argument):
            self.flags = option.flags or [f"--{name.replace('_', '-')}"]

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.kind) if get_origin(self.kind) is Literal else ()

    @property
    def metavar(self) -> str:
        return self.option.metavar or "|".join(self.choices)

    @property
    def label(self) -> str:
        return "/".join(self.flags) or self.metavar.strip("[].")

    def convert(self, word: str) -> object:
        if self.choices and word not in self.choices:
            raise UsageError(f"{self.label} is one of {', '.join(self.choices)}, and not `{word}`")
        if self.kind not in (int, float):
            return word
        try:
            number = self.kind(word)
        except ValueError:
            wanted = "a whole number" if self.kind is int else "a number"
            raise UsageError(f"{self.label} takes {wanted}, and not `{word}`") from None
        if self.option.min is not None and number < self.option.min:
            raise UsageError(f"{self.label} must be at least {self.option.min}")
        if self.option.max is not None and number > self.option.max:
            raise UsageError(f"{self.label} must be at most {self.option.max}")
        return number


def parameters_of(function: Callable[..., None]) -> list[Parameter]:
    """Return those that are annotated with an `Option`. `inspect` would be slow to import."""
    names = [name for name in function.__annotations__ if name != "return"]
    defaults = dict(zip(reversed(names), reversed(function.__defaults__ or ()), strict=False))
    parameters = []
    for name in names:
        annotation = function.__annotations__[name]
        if hasattr(annotation, "__metadata__"):
            parameters.append(Parameter(name, annotation, defaults.get(name, ...)))
    return parameters


def split_arguments(parameters: Sequence[Parameter], args: Sequence[str]) -> dict[str, list[str]]:
    """Return the words that were given for each parameter, by its name. A flag's word is empty."""
    by_flag = {flag: parameter for parameter in parameters for flag in parameter.flags}
    given: dict[str, list[str]] = {}
    positional: list[str] = []
    rest = iter(args)
    for word in rest:
        if word == "--":
            positional += rest
        elif word.startswith("-") and word != "-":
            for parameter, value in _read_options(word, rest, by_flag):
                given.setdefault(parameter.name, []).append(value)
        else:
            positional.append(word)

    for parameter in parameters:
        if positional and not parameter.flags:
            count = len(positional) if parameter.is_list else 1
            given[parameter.name], positional = positional[:count], positional[count:]
    if positional:
        raise UsageError(f"unexpected argument `{positional[0]}`")
    return given


def convert_arguments(
    parameters: Sequence[Parameter], given: Mapping[str, list[str]]
) -> dict[str, Any]:
    """Return the keyword arguments for the function that has these parameters."""
    values: dict[str, Any] = {}
    for parameter in parameters:
        words = given.get(parameter.name, [])
        if words and parameter.kind is bool:
            values[parameter.name] = True
        elif words and parameter.is_list:
            values[parameter.name] = [parameter.convert(word) for word in words]
        elif len(set(words)) > 1:
            raise UsageError(
                f"{parameter.label} takes one value, and was given {len(set(words))}",
                hint="give it once, or run the command once for each",
            )
        elif words:
            values[parameter.name] = parameter.convert(words[0])
    for parameter in parameters:
        if parameter.default is ... and parameter.name not in values:
            choices = f"; it is one of {', '.join(parameter.choices)}" if parameter.choices else ""
            raise UsageError(f"{parameter.label} is missing{choices}")
    return values


def _read_options(
    word: str, rest: Iterator[str], by_flag: Mapping[str, Parameter]
) -> Iterator[tuple[Parameter, str]]:
    """Yield each option that a word holds, with its value, which may be the next word."""
    if word.startswith("--"):
        flag, equals, value = word.partition("=")
        parameter = _find_option(flag, by_flag)
        if parameter.kind is bool and equals:
            raise UsageError(f"{flag} takes no value")
        yield parameter, value if equals or parameter.kind is bool else _next_value(flag, rest)
        return
    for end, letter in enumerate(word[1:], start=2):
        parameter = _find_option(f"-{letter}", by_flag)
        if parameter.kind is not bool:
            yield parameter, word[end:] or _next_value(f"-{letter}", rest)
            return
        yield parameter, ""


def _find_option(flag: str, by_flag: Mapping[str, Parameter]) -> Parameter:
    if flag not in by_flag:
        hint = suggestion(flag, by_flag) if flag.startswith("--") else ""
        raise UsageError(f"there is no option `{flag}`", hint=hint)
    return by_flag[flag]


def _next_value(flag: str, rest: Iterator[str]) -> str:
    value = next(rest, None)
    if value is None:
        raise UsageError(f"{flag} needs a value")
    return value
