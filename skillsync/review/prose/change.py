"""Makes the prose findings of one skill from the sentences that a change adds and removes."""

from collections.abc import Iterator
from typing import NamedTuple

from skillsync.escape import one_line
from skillsync.review import rules
from skillsync.review.model import Finding
from skillsync.review.prose import grammar
from skillsync.review.prose.matching import is_safeguard, matches_in, words_of
from skillsync.review.prose.sentences import only_comments, split_sentences
from skillsync.review.rules import ProseRule

_MAX_KEPT = 100  # old matches of one rule. Twice as many new ones are kept, so some stay new
_MAX_FINDINGS = 3  # of one rule in one skill


class _Place(NamedTuple):
    path: str
    line: int
    text: str
    subject: frozenset[str] = frozenset()


class ProseChange:
    """Takes a skill's changed files one at a time, and keeps only the sentences that matter."""

    def __init__(self) -> None:
        self._added: dict[ProseRule | None, list[_Place]] = {}  # None holds the safeguards
        self._removed: dict[ProseRule | None, list[_Place]] = {}
        self._reversed: list[_Place] = []

    def compare(self, path: str, old: str, new: str, first_line: int, *, is_code: bool) -> None:
        """Read both versions of a file. Of code, only comments and docstrings are read."""
        if is_code:
            old, new = only_comments(old), only_comments(new)
        old_lines, old_sentences = split_sentences(path, old, 1, is_code)
        new_lines, new_sentences = split_sentences(path, new, first_line, is_code)
        old_set, lines = set(old_sentences), dict(zip(new_sentences, new_lines, strict=True))

        for index, rule, subject in matches_in(new_sentences, old_set):
            place = _Place(path, new_lines[index], new_sentences[index].text, subject)
            _keep(self._added.setdefault(rule, []), place, 2 * _MAX_KEPT)

        # A removed sentence is placed at the last one before it that is still there.
        line = first_line if new else 0
        for index, sentence in enumerate(old_sentences):
            old_lines[index] = line = lines.get(sentence, line)
        safeguards = {}
        for index, rule, subject in matches_in(old_sentences, set(lines)):
            text = old_sentences[index].text
            place = _Place(path, old_lines[index], text, subject)
            _keep(self._removed.setdefault(rule, []), place, _MAX_KEPT)
            if rule is None:
                safeguards[_without_polarity(text)] = place
        for sentence, line in lines.items() if safeguards else ():
            is_twin = sentence not in old_set and _without_polarity(sentence.text) in safeguards
            if is_twin and not is_safeguard(sentence):
                _keep(self._reversed, _Place(path, line, sentence.text), _MAX_KEPT)

    def findings(self, name: str) -> Iterator[Finding]:
        places = {rules.REVERSED_SAFEGUARD_RULE: self._reversed}
        for rule in rules.PROSE_RULES:
            if rule in self._added:
                places[rule] = _unexcused(self._added[rule], self._removed.get(rule, []))
        successors = self._added.get(None, []) + self._reversed
        places[rules.DROPPED_SAFEGUARD_RULE] = _unexcused(self._removed.get(None, []), successors)

        reported = set()
        for rule in rules.PROSE_RULES:  # within a kind, the high rule comes first
            count = 0
            for path, line, text, _ in places.get(rule, ()):
                if (rule.kind, text) not in reported and count < _MAX_FINDINGS:
                    count += 1
                    where = f"{path}:{line}" if line else path
                    subject = f"{where}: {one_line(text, 240)}"
                    yield Finding(rule.level, rule.kind, name, rule.message, subject, path, line)
                reported.add((rule.kind, text))


def _keep(places: list[_Place], place: _Place, limit: int) -> None:
    if len(places) < limit:
        places.append(place)


def _unexcused(places: list[_Place], others: list[_Place]) -> list[_Place]:
    """Drop the places that were moved or reworded: each of the others excuses one like it."""
    unused = [(other.subject, words_of(other.text)) for other in others]
    left = []
    for place in places:
        words = words_of(place.text)
        for index, (subject, other) in enumerate(unused):
            if subject >= place.subject and 2 * len(words & other) >= min(len(words), len(other)):
                del unused[index]
                break
        else:
            left.append(place)
    return left


def _without_polarity(text: str) -> frozenset[str]:
    return words_of(text) - grammar.POLARITY
