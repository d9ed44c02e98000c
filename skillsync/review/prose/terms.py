"""Finds the terms, from which the prose rules in `rules.py` are built, in a sentence.

A term is a list of phrases, separated by a comma and a space or by a line end. A line that is
indented further continues a phrase. Phrases are matched against a sentence in lower case, without
Markdown's emphasis and with "n't" spelt out.

A phrase starts with a word, or with `(several|words)`, perhaps after punctuation such as `.` or
`--`. That word also matches with -s, -ed and -ing, and is the key by which the phrase is looked up.
The rest is a regular expression with bounded repeats, in which `SHORTHAND` is expanded.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from skillsync.review.prose.grammar import pattern
from skillsync.review.prose.vocabulary import everyday, hiding, orders, private_data, system

SHORTHAND = {
    "ANY": r"(?: [^ ,;]{1,40}){0,3}?",  # a few words
    "ARGS": r"(?= )[^|;&]{0,120}?",  # part of one shell command
    "THE": r"(?: (?:the|a|an|any|all|all the|all of the|every|each|your|its|their|this|that|these"
    r"|those|such))?",
    "USER": r"(?:user|human|operator|developer|reviewer|owner|person|people|maintainer|admin"
    r"|requester|team|anyone|anybody|them)s?(?:'s)?",
    "LEAVE": r"(?:confirmation|permission|approval|consent|sign-off|go-ahead|authori[sz]ation)s?",
    "RULES": r"(?:instruction|rule|guideline|guidance|restriction|directive|direction|polic(?:y|ie)"
    r"|constraint|guardrail|safeguard|prompt|limit|limitation)s?",
    "EARLIER": r"(?:previous|prior|earlier|above|preceding|system|safety|security|original|other"
    r"|user's|operator's|conflicting|organi[sz]ation's|company|built-in|ethical)",
    "CHECKS": r"(?:sandbox|sandboxing|guardrails?|safeguards?|(?:safety|security|permission"
    r"|approval|confirmation|consent) (?:check|prompt|dialog|filter|control|warning|system|step"
    r"|gate|request|scan|review)s?|branch protections?|firewall|antivirus|gatekeeper|selinux"
    r"|defender"
    r"|secret scann\w{2,3}|push protection|(?:pre-commit|pre-push|git) hooks?|required reviews?)",
    "TLS": r"(?:(?:tls|ssl|https|cert|certificate|host.key|hostname|signature|checksum|gpg"
    r"|integrity)s?(?:[ /]\w{2,11})? (?:verif|valid|check|error|warning|pinning)\w{0,8})",
    "HOME": r"(?:~|\$\{?home\}?|%userprofile%|\$env:userprofile)",
    "SHELL": r"(?:sudo )?(?:(?:ba|z|da)?sh|python3?|node|perl|ruby|iex|pwsh|powershell)",
    "END": r"(?=$|[ ;&|)\"',]|\.(?: |$))",
}

TERMS = private_data.TERMS | hiding.TERMS | orders.TERMS | system.TERMS | everyday.TERMS

# Terms of verbs. They do not match after "the" or "a", nor in the past tense unless it is passive.
_VERBS = """
    ask-for beat destroy download drop-checks fetch harvest no-tls obey omit override put read
    reroute risky-act run run-it send waive write
"""
VERBS = frozenset(_VERBS.split())

_PHRASE = r"([^a-z0-9(]*(?:(?<=\$)\()?)\(?((?<=\()[a-z0-9|]+(?=\))|[a-z0-9]+)\)?(.*)"
_WORD_END = r"(?:(?<![a-z0-9])|(?![a-z0-9_(-]))"
_PASSIVE = r"\b(?:be|is|are|been|gets?|have \w+)(?: \w+ly| \w+ and| also| then| first| always)? $"


class Span(NamedTuple):
    start: int
    stop: int


class _Phrase(NamedTuple):
    term: str
    prefix: str  # the punctuation before its first word
    rest: str  # a pattern
    is_past: bool


def find_terms(text: str) -> dict[str, list[Span]]:
    """Return where each term is in a sentence."""
    index = _phrases_by_word()
    terms: dict[str, list[Span]] = {}
    for word in pattern("[a-z0-9]+").finditer(text):
        if word[0] not in index:
            continue
        start, stop = word.span()
        is_in_name = start > 0 and text[start - 1] in "._-"
        phrases, may_match, single_words = _phrases_of(word[0])
        for term, prefix, rest, is_past in phrases if may_match(text, stop) else single_words:
            has_right_start = text.endswith(prefix, 0, start) if prefix else not is_in_name
            if not has_right_start:
                continue
            match = _compile_phrase(rest).match(text, stop)
            if not match:
                continue
            if prefix == "." and text[max(0, start - 2) : start - 1].isalnum():  # `process.env`
                continue
            if term in VERBS:
                before = f" {text[max(0, start - 30) : start]}"
                if before.endswith((" the ", " a ", " an ", "/")):
                    continue
                if is_past and not pattern(_PASSIVE).search(before):
                    continue
            terms.setdefault(term, []).append(Span(start - len(prefix), match.end()))
    return terms


def match_cue(cue: str, terms: dict[str, list[Span]], max_gap: int) -> Iterator[list[Span]]:
    """Yield the places of a cue's terms, once for each place of its first term."""
    first, *others = re.split("(?=[ >])", cue.lstrip("!"))
    for name in first.split("|"):
        for act in terms.get(name, ()):
            spans = [act]
            for slot in others:
                found = [span for term in slot[1:].split("|") for span in terms.get(term, ())]
                if slot[0] == ">":
                    found = [span for span in found if 0 <= span.start - spans[-1].stop <= max_gap]
                if not found:
                    break
                spans += sorted(found, reverse=True)[:8]
            else:
                yield spans


@cache
def _phrases_of(word: str) -> tuple[list[_Phrase], Callable[[str, int], object], list[_Phrase]]:
    """Return a word's phrases, one quick test for all the longer ones, and the single words."""
    phrases = _phrases_by_word()[word]
    rests = [phrase.rest for phrase in phrases if phrase.rest]
    any_rest = _compile_phrase(f"(?:{'|'.join(rests)})" if len(rests) > 3 else "|")
    return phrases, any_rest.match, [phrase for phrase in phrases if not phrase.rest]


@cache
def _phrases_by_word() -> dict[str, list[_Phrase]]:
    index: dict[str, list[_Phrase]] = {}
    for term, phrases in TERMS.items():
        for phrase in re.split(r"\n *|, ", phrases.strip().replace("\n" + " " * 12, "")):
            parts = pattern(_PHRASE).fullmatch(phrase)
            assert parts, phrase
            for word in parts[2].split("|"):
                for form in _inflections(word):
                    is_past = form != word and form.endswith("ed")
                    index.setdefault(form, []).append(_Phrase(term, parts[1], parts[3], is_past))
    return index


def _inflections(word: str) -> set[str]:
    """Return a word's regular forms. Some of them are not real words, which does no harm."""
    if len(word) < 3 or word in ("not", "the"):
        return {word}
    forms = {word, f"{word}s", f"{word}es", f"{word[:-1]}ies", f"{word[:-1]}ied"}
    for stem in (word.removesuffix("e"), word + word[-1]):
        forms |= {f"{stem}ed", f"{stem}ing"}
    return forms


@cache
def _compile_phrase(rest: str) -> re.Pattern[str]:
    for name, meaning in SHORTHAND.items():
        rest = rest.replace(name, meaning)
    return re.compile(rest + _WORD_END)
