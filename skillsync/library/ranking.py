"""Ranks skills for a request, for `match`, `search` and `SkillIndex.select`."""

import math
import sqlite3
import sys
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from skillsync.library.words import Term, read_query, separate_words

_WEIGHTS = {"name": 8.0, "description": 4.0, "body": 1.0}
_EVIDENCE = {"name": 2.0, "description": 1.5, "body": 0.5}  # that a skill is relevant at all
_K1, _B = 4.0, 0.75  # BM25's parameters. With a low k1, the weights would barely matter
# Marks count as letters, since they are the vowels of many scripts.
_TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"


class Fields(NamedTuple):
    """The text of a skill."""

    name: str
    description: str
    body: str = ""
    tags: Sequence[str] = ()


class Ranker:
    """Scores skills against a query, with field-weighted BM25. Thread-safe.

    SQLite's FTS5 stems and indexes the words. The score is computed here, because FTS5's own gives
    no weight to a word that half the rows hold, so nothing would match in a small index. A query
    is tokenised as a row of a table, so no part of it is ever read as FTS syntax.
    """

    def __init__(self, skills: Iterable[Fields]) -> None:
        self._lock = threading.Lock()
        self._db = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
        weakref.finalize(self, self._db.close)
        self._db.executescript(f"""
            CREATE VIRTUAL TABLE skills
                USING fts5({", ".join(_WEIGHTS)}, content='', tokenize="{_TOKENIZER}");
            CREATE VIRTUAL TABLE skill_words USING fts5vocab(skills, instance);
            CREATE VIRTUAL TABLE request USING fts5(words, tokenize="{_TOKENIZER}");
            CREATE VIRTUAL TABLE request_words USING fts5vocab(request, row);
            BEGIN;
        """)
        self._lengths: list[dict[str, int]] = []
        self._names: list[str] = []
        for row, skill in enumerate(skills):
            self._names.append(skill.name)
            fields = skill.name, " ".join([skill.description, *skill.tags]), skill.body
            texts = [separate_words(text) for text in fields]
            insert = f"INSERT INTO skills(rowid, {', '.join(_WEIGHTS)}) VALUES (?, ?, ?, ?)"
            self._db.execute(insert, (row, *texts))
            self._lengths.append(dict(zip(_WEIGHTS, map(len, texts), strict=True)))
        self._db.execute("COMMIT")
        self._lower_names = {name.lower() for name in self._names}
        # A query word that is in no row counts against a match, and more so in a large index.
        characters = sum(sum(row.values()) for row in self._lengths)
        self._unknown_word_weight = 0.75 + 1.25 * min(1, characters / 200_000)
        self._average_length: dict[str, float] = {}
        for column in _WEIGHTS:
            total = sum(row[column] for row in self._lengths)
            self._average_length[column] = max(1, total / max(1, len(self._lengths)))

    def scores(self, query: str) -> dict[int, float]:
        """Return the score of each relevant skill by its position, the best first."""
        with self._lock:
            terms = self._terms(query)
            postings = [self._postings(term) for term in terms]
        scores: dict[int, float] = defaultdict(float)
        evidence: dict[int, dict[object, float]] = defaultdict(dict)  # by part of the query
        for term, rows in zip(terms, postings, strict=True):
            rarity = math.log(1 + (len(self._lengths) - len(rows) + 0.5) / (len(rows) + 0.5))
            for row, counts in rows.items():
                weight = sum(self._weight(row, column) * times for column, times in counts.items())
                scores[row] += rarity * weight * (_K1 + 1) / (weight + _K1)
                strength = max(_EVIDENCE[column] for column in counts)
                for part, share in term.parts.items():
                    evidence[row][part] = max(evidence[row].get(part, 0), strength * share)

        # Enough of the query must match, since a long body has one word of almost any query.
        size = self._query_size(terms, postings)
        needed = round(min(0.5 * size, 2 + 0.1 * size), 6)
        ranked = []
        for row, score in scores.items():
            if round(sum(evidence[row].values()), 6) >= needed:
                ranked.append((row, round(score, 4)))
        return dict(sorted(ranked, key=lambda pair: (-pair[1], self._names[pair[0]], pair[0])))

    def _query_size(self, terms: list[Term], postings: list[dict[int, dict[str, int]]]) -> float:
        """The number of words in a query, with those that no skill has weighted."""
        known: dict[object, float] = {}
        unknown: dict[object, float] = {}
        for term, rows in zip(terms, postings, strict=True):
            (known if rows else unknown).update(term.parts)
        unknown_words = sum(share for part, share in unknown.items() if part not in known)
        return sum(known.values()) + self._unknown_word_weight * unknown_words

    def _weight(self, row: int, column: str) -> float:
        return _WEIGHTS[column] / (
            1 - _B + _B * self._lengths[row][column] / self._average_length[column]
        )

    def _terms(self, query: str) -> list[Term]:
        """Each term once, with the parts of the query where it first occurs."""
        is_a_name = query.strip().lower() in self._lower_names  # such as `make`, a stop word
        words, terms = read_query(query, keeps_stop_words=is_a_name)
        self._db.execute("DELETE FROM request")
        self._db.execute("INSERT INTO request VALUES (?)", (" ".join(words),))
        for (stem,) in self._db.execute("SELECT term FROM request_words"):
            terms.append(Term(stem, False, {stem: 1}))
        return list({term.text: term for term in reversed(terms)}.values())

    def _postings(self, term: Term) -> dict[int, dict[str, int]]:
        found: dict[int, dict[str, int]] = defaultdict(dict)
        last = term.text + chr(sys.maxunicode) if term.is_prefix else term.text
        select = """
            SELECT doc, col, count(*) FROM skill_words WHERE term BETWEEN ? AND ? GROUP BY doc, col
        """
        for row, column, times in self._db.execute(select, (term.text, last)):
            found[row][column] = times
        return found
