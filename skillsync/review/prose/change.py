"""Makes the prose findings of one skill from the sentences that a change adds and removes."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from skillsync.content.licence_texts import is_standard_wording
from skillsync.content.licences import is_licence
from skillsync.content.paths import SKILL_FILE
from skillsync.escape import one_line
from skillsync.limits import MIB
from skillsync.review import rules
from skillsync.review.files import FileVersions, Side, as_text, has_text_name, is_script, is_text
from skillsync.review.model import Finding
from skillsync.review.prose import grammar
from skillsync.review.prose.matching import is_safeguard, matches_in, words_of
from skillsync.review.prose.sentences import Sentence, is_markdown, only_comments, split_sentences
from skillsync.review.rules import ProseRule

_LONG_FILE = MIB
_MAX_LONG_FILES = 8 * MIB  # of one skill, together
_CONTEXT_LINES = 30
_MAX_KEPT = 100  # old matches of one rule. Twice as many new ones are kept, so some stay new
_MAX_QUOTED, _LEAD_IN = 240, 50  # characters
_MAX_FINDINGS = 3  # of one rule in one skill


class _Hit(NamedTuple):
    path: str
    line: int
    text: str
    subject: frozenset[str] = frozenset()


class ProseChange:
    """Takes a skill's changed files one at a time, and keeps only the sentences that matter."""

    def __init__(self, old: Side, new: Side) -> None:
        self._old, self._new = old, new
        self._budget = _MAX_LONG_FILES
        self._too_long: list[str] = []
        self._added: dict[ProseRule | None, list[_Hit]] = {}  # None holds the safeguards
        self._removed: dict[ProseRule | None, list[_Hit]] = {}
        self._reversed: list[_Hit] = []

    def read_file(self, path: str, versions: FileVersions) -> None:
        if versions.new is None or not is_text(path, versions.new):
            return
        if is_markdown(path) and versions.skipped_lines:
            # A fence or a comment far above decides what a line means.
            limit = self._budget + 1
            whole = FileVersions(self._old.read(path, limit), self._new.read(path, limit))
            if whole.size < limit:
                versions = whole
            else:
                self._too_long.append(path)
        if versions.size > _LONG_FILE:
            if versions.size > self._budget:
                if versions.new:
                    self._too_long.append(path)
                return
            self._budget -= versions.size

        old = as_text(versions.old) if versions.old and is_text(path, versions.old) else ""
        new = as_text(versions.new or b"")
        head = self._new.head(path) or self._old.head(path)
        is_code = is_script(path, head) and not has_text_name(path)
        first_line = versions.skipped_lines + 1
        if not is_code and not is_markdown(path):  # where no earlier line changes what one means
            old, new, skipped = _without_common_start(old, new)
            first_line += skipped
        self._compare(path, old, new, first_line, is_code=is_code)
        if path == SKILL_FILE and "\\" in new.partition("\n---")[0]:  # YAML escapes can hide words
            line = new.count("\n", 0, new.find("\ndescription") + 1) + 1
            self._compare(
                path, _description(self._old), _description(self._new), line, is_code=False
            )

    def _compare(self, path: str, old: str, new: str, first_line: int, *, is_code: bool) -> None:
        """Read both versions of a text. Of code, only comments and docstrings are read."""
        old, new = old.replace("\0", ""), new.replace("\0", "")  # a model reads past them
        if is_code:
            old, new = only_comments(old), only_comments(new)
        _, old_sentences = split_sentences(path, old, 1, is_code)
        new_lines, new_sentences = split_sentences(path, new, first_line, is_code)
        old_set, lines = set(old_sentences), dict(zip(new_sentences, new_lines, strict=True))

        for index, rule, subject in matches_in(new_sentences, old_set):
            hit = _Hit(path, new_lines[index], new_sentences[index].text, subject)
            if rule and is_licence(path.rpartition("/")[2]) and is_standard_wording(hit.text):
                continue
            _keep(self._added.setdefault(rule, []), hit, 2 * _MAX_KEPT)

        old_lines = _lines_in_new(old_sentences, new_sentences, new_lines, first_line if new else 0)
        safeguards = set()
        for index, rule, subject in matches_in(old_sentences, set(lines)):
            text = old_sentences[index].text
            hit = _Hit(path, old_lines[index], text, subject)
            _keep(self._removed.setdefault(rule, []), hit, _MAX_KEPT)
            if rule is None:
                safeguards.add(_without_polarity(text))
        if not safeguards:
            return
        for sentence, line in lines.items():
            is_reworded = sentence not in old_set and _without_polarity(sentence.text) in safeguards
            if is_reworded and not is_safeguard(sentence):
                _keep(self._reversed, _Hit(path, line, sentence.text), _MAX_KEPT)

    def findings(self, name: str) -> Iterator[Finding]:
        for path in dict.fromkeys(self._too_long):
            yield rules.TOO_LONG_RULE.finding(name, path, path)

        hits = {rules.REVERSED_SAFEGUARD_RULE: self._reversed}
        for rule in rules.PROSE_RULES:
            if rule in self._added:
                hits[rule] = _unmatched(self._added[rule], self._removed.get(rule, []))
        successors = self._added.get(None, []) + self._reversed
        hits[rules.DROPPED_SAFEGUARD_RULE] = _unmatched(self._removed.get(None, []), successors)

        reported = set()
        for rule in rules.PROSE_RULES:  # within a kind, the high rule comes first
            count = 0
            for path, line, text, named in hits.get(rule, ()):
                key = rule.kind, words_of(text)
                if key not in reported and count < _MAX_FINDINGS:
                    count += 1
                    where = f"{path}:{line}" if line else path
                    yield rule.finding(name, f"{where}: {_quote(text, named)}", path, line)
                reported.add(key)


def _description(side: Side) -> str:
    return str((side.valid_settings(SKILL_FILE) or {}).get("description", ""))


def _without_common_start(old: str, new: str) -> tuple[str, str, int]:
    """Drop the lines that both texts start with, but for the last few, and count them."""
    old_lines, new_lines = old.split("\n"), new.split("\n")
    is_same = [*map(str.__eq__, old_lines, new_lines), False]
    skipped = max(0, is_same.index(False) - _CONTEXT_LINES)
    return "\n".join(old_lines[skipped:]), "\n".join(new_lines[skipped:]), skipped


def _lines_in_new(
    old: list[Sentence], new: list[Sentence], new_lines: list[int], line: int
) -> list[int]:
    """Return each old sentence's new line. A removed one gets that of the last one kept."""
    indexes: dict[Sentence, list[int]] = {}
    for index, sentence in enumerate(new):
        indexes.setdefault(sentence, []).append(index)
    lines, previous = [], -1
    for sentence in old:
        if copies := indexes.get(sentence):
            previous = copies[min(bisect_right(copies, previous), len(copies) - 1)]
            line = new_lines[previous]
        lines.append(line)
    return lines


def _quote(text: str, named: frozenset[str]) -> str:
    """Return the sentence. Of a long one, start shortly before what the rule matched."""
    starts = [text.lower().find(words) for words in named]
    start = min((each for each in starts if each >= 0), default=0)
    if start > 2 * _LEAD_IN:
        text = "..." + text[start - _LEAD_IN :]
    return one_line(text, _MAX_QUOTED)


def _keep(hits: list[_Hit], hit: _Hit, limit: int) -> None:
    if len(hits) < limit:
        hits.append(hit)


def _unmatched(hits: list[_Hit], others: list[_Hit]) -> list[_Hit]:
    """Drop the hits that were moved or reworded: each of `others` cancels one that is like it."""
    unused = [(other.subject, words_of(other.text)) for other in others]
    left = []
    for hit in hits:
        words = words_of(hit.text)
        for index, (subject, other) in enumerate(unused):
            if subject >= hit.subject and 2 * len(words & other) >= min(len(words), len(other)):
                del unused[index]
                break
        else:
            left.append(hit)
    return left


def _without_polarity(text: str) -> frozenset[str]:
    return words_of(text) - grammar.POLARITY
