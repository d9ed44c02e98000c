"""An index of skills, and the ranking that selects the ones that suit a request."""

import math
import re
import sqlite3
import threading
import unicodedata
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from skillsync.errors import UsageError
from skillsync.library import needing_adk
from skillsync.library.document import SkillDocument
from skillsync.parallel import PerProcess

if TYPE_CHECKING:
    from google.adk.skills import Skill

_WEIGHTS = {"name": 8.0, "description": 4.0, "body": 1.0}
_K1, _B = 4.0, 0.75  # BM25's parameters. With a low k1, the weights would barely matter
_TOKENIZER = "porter unicode61 remove_diacritics 2"
_UNSPACED = re.compile("[\u3005\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af]+")
_HIRAGANA = re.compile("[\u3040-\u309f]+")
_WORD = re.compile(r"[^\W_]+")
_STOP_WORD_TEXT = """
    a about after all also am an and any are as at be been before best but by can could d did do
    does doing don for from get give good had has have he help her here him his how i if in into
    is it its just know let like ll m make me more most much my need no not now of on once one
    only or other our out over please re s she should show so some t tell than that the their
    them then there these they this those to too up us use used using ve very want was way we
    were what when where which while who why will with would you your
    帮我 请问 如何 怎么 怎样 什么 一个 一下 可以 我想 我的 方法
"""
_STOP_WORDS = frozenset(_STOP_WORD_TEXT.split())


class Fields(NamedTuple):
    name: str
    description: str
    body: str


class Ranker:
    """Scores rows of text against a query, with field-weighted BM25. Thread-safe.

    SQLite's FTS5 stems and indexes the words. The score is computed here, because FTS5's own gives
    no weight to a word that half the rows hold, so nothing would match in a small index. A query
    is tokenised as a row of a table, so no part of it is ever read as FTS syntax.
    """

    def __init__(self, rows: Iterable[Fields]) -> None:
        self._lock = threading.Lock()
        self._db = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
        weakref.finalize(self, self._db.close)
        self._db.executescript(f"""
            CREATE VIRTUAL TABLE skills
                USING fts5({", ".join(_WEIGHTS)}, content='', tokenize='{_TOKENIZER}');
            CREATE VIRTUAL TABLE skill_words USING fts5vocab(skills, instance);
            CREATE VIRTUAL TABLE request USING fts5(words, tokenize='{_TOKENIZER}');
            CREATE VIRTUAL TABLE request_words USING fts5vocab(request, row);
            BEGIN;
        """)
        self._lengths: list[dict[str, int]] = []
        self._names: set[str] = set()
        for number, row in enumerate(rows):
            self._names.add(row.name.lower())
            texts = [_separate_words(text) for text in row]
            insert = f"INSERT INTO skills(rowid, {', '.join(_WEIGHTS)}) VALUES (?, ?, ?, ?)"
            self._db.execute(insert, (number, *texts))
            self._lengths.append(dict(zip(_WEIGHTS, map(len, texts), strict=True)))
        self._db.execute("COMMIT")
        # A query word that is in no row counts against a match, and more so in a large index.
        characters = sum(sum(row.values()) for row in self._lengths)
        self._unknown_word_weight = 0.75 + 1.25 * min(1, characters / 200_000)
        self._average_length: dict[str, float] = {}
        for column in _WEIGHTS:
            total = sum(row[column] for row in self._lengths)
            self._average_length[column] = max(1, total / max(1, len(self._lengths)))

    def scores(self, query: str) -> dict[int, float]:
        """Return the score of each row that is relevant to the query, by row number."""
        with self._lock:
            postings = [self._postings(term) for term in self._terms(query)]
        scores: dict[int, float] = defaultdict(float)
        hits: dict[int, Counter[str]] = defaultdict(Counter)
        for rows in postings:
            rarity = math.log(1 + (len(self._lengths) - len(rows) + 0.5) / (len(rows) + 0.5))
            for row, counts in rows.items():
                weight = sum(self._weight(row, column) * times for column, times in counts.items())
                scores[row] += rarity * weight * (_K1 + 1) / (weight + _K1)
                best_column = max(counts, key=lambda column: _WEIGHTS[column])
                hits[row][best_column] += 1
        query_size = sum(1 if rows else self._unknown_word_weight for rows in postings)
        return {row: score for row, score in scores.items() if _is_relevant(hits[row], query_size)}

    def _weight(self, row: int, column: str) -> float:
        return _WEIGHTS[column] / (
            1 - _B + _B * self._lengths[row][column] / self._average_length[column]
        )

    def _terms(self, query: str) -> list[str]:
        words = _WORD.findall(_separate_words(query, is_query=True).lower())
        self._db.execute("DELETE FROM request")
        is_a_name = query.strip().lower() in self._names
        if not is_a_name:  # a skill can be named after a stop word, such as `make`
            words = [word for word in words if word not in _STOP_WORDS]
        self._db.execute("INSERT INTO request VALUES (?)", (" ".join(words),))
        return [term for (term,) in self._db.execute("SELECT term FROM request_words")]

    def _postings(self, term: str) -> dict[int, dict[str, int]]:
        found: dict[int, dict[str, int]] = defaultdict(dict)
        select = "SELECT doc, col, count(*) FROM skill_words WHERE term = ? GROUP BY doc, col"
        for row, column, times in self._db.execute(select, (term,)):
            found[row][column] = times
        return found


@dataclass(frozen=True)
class BrokenSkill:
    path: str
    message: str


@dataclass(frozen=True)
class SkillMatch:
    score: float
    skill: SkillDocument

    def prompt_block(self, max_chars: int = 2000) -> str:
        return self.skill.prompt_block(max_chars)


class SkillIndex:
    """Skills in order of name. Of two with one name, the first given is kept. Thread-safe."""

    def __init__(
        self, skills: Iterable[SkillDocument] = (), broken: Iterable[BrokenSkill] = ()
    ) -> None:
        self._by_name: dict[str, SkillDocument] = {}
        for skill in skills:
            self._by_name.setdefault(skill.name, skill)
        self._skills = sorted(self._by_name.values(), key=lambda skill: skill.name)
        self._ranker = PerProcess(partial(_build_ranker, self._skills))
        self.broken = tuple(broken)

    def __iter__(self) -> Iterator[SkillDocument]:
        return iter(self._skills)

    def __len__(self) -> int:
        return len(self._skills)

    def __contains__(self, skill: object) -> bool:
        """Accepts a document or a name."""
        return skill in self._by_name if isinstance(skill, str) else skill in self._skills

    def __reduce__(self) -> tuple[object, ...]:
        return SkillIndex, (self._skills, self.broken)  # the ranker holds a connection

    def __repr__(self) -> str:
        return f"<SkillIndex of {len(self)}, {len(self.broken)} broken>"

    def get(self, name: str) -> SkillDocument | None:
        return self._by_name.get(name)

    def select(
        self,
        query: str,
        *,
        top_k: int = 3,
        min_score: float = 0.0,
        include_tags: Iterable[str] = (),
        exclude_tags: Iterable[str] = (),
        available_tools: Iterable[str] | None = None,
    ) -> list[SkillMatch]:
        """Return the skills that suit a request, best first.

        A skill needs one of `include_tags`, if any are given, and none of `exclude_tags`.
        With `available_tools`, a skill whose `allowed-tools` names any other tool is skipped.
        """
        if not isinstance(query, str) or not query.strip():
            raise UsageError("the query is empty", hint="say what the skill should do")
        if isinstance(top_k, bool) or not isinstance(top_k, int) or top_k < 1:
            raise UsageError(f"top-k must be a whole number of at least 1, not {top_k!r}")
        if not isinstance(min_score, int | float) or math.isnan(min_score):
            raise UsageError("the least score must be a number")
        include = {tag.casefold() for tag in as_list(include_tags)}
        exclude = {tag.casefold() for tag in as_list(exclude_tags)}
        tools = None if available_tools is None else set(as_list(available_tools))

        def is_eligible(skill: SkillDocument) -> bool:
            tags = {tag.casefold() for tag in skill.tags}
            if tags & exclude or (include and not tags & include):
                return False
            if tools is None:
                return True
            for tool in skill.allowed_tools:
                # `Bash(git log:*)` is a use of the tool `Bash`.
                if tool not in tools and tool.partition("(")[0] not in tools:
                    return False
            return True

        matches = []
        for row, score in self._ranker.get().scores(query).items():
            match = SkillMatch(round(score, 4), self._skills[row])
            if match.score >= min_score and is_eligible(match.skill):
                matches.append(match)
        return sorted(matches, key=lambda match: (-match.score, match.skill.name))[:top_k]

    def for_adk(self) -> "list[Skill]":
        """Return the skills for google-adk's `SkillToolset(skills=...)`, with all their files."""
        with needing_adk():
            from skillsync.library.adk_skills import as_adk_skills

        return as_adk_skills(self._skills)


def merge_skill_indexes(*indexes: SkillIndex) -> SkillIndex:
    """Combine indexes. If two have a name the earlier wins, so give the local one first."""
    skills: list[SkillDocument] = []
    broken: list[BrokenSkill] = []
    for index in indexes:
        skills += index
        broken += index.broken
    return SkillIndex(skills, broken)


def as_list(names: Iterable[str] | None) -> list[str]:
    """A lone string is one name, not a list of letters."""
    return [names] if isinstance(names, str) else [str(name) for name in names or ()]


def _is_relevant(hits: Counter[str], query_size: float) -> bool:
    """Whether enough of a query's words match. A long body has one word of almost any query.

    `hits` counts the words by the highest-weighted field that has them. `query_size` is the number
    of words, with unknown ones weighted.
    """
    evidence = 2 * hits["name"] + 1.5 * hits["description"] + 0.5 * hits["body"]
    return evidence >= min(0.5 * query_size, 2 + 0.1 * query_size)


def _separate_words(text: str, *, is_query: bool = False) -> str:
    """Prepare text for the tokenizer, which needs spaces and drops the signs of `C++` and `C#`.

    Chinese and Japanese have no spaces, so each pair of adjacent characters stands for a word.
    """

    def split(match: re.Match[str]) -> str:
        run = match[0]
        pairs = [run[start : start + 2] for start in range(len(run) - 1)]
        if not is_query:
            return f" {' '.join([*pairs, *run])} "
        # In Japanese, hiragana is mostly grammar, and so marks where the words end.
        parts = [part for part in _HIRAGANA.split(run) if part] or [run]
        words = []
        for part in parts:
            for start in range(max(1, len(part) - 1)):
                words.append(part[start : start + 2])
        return f" {' '.join(words)} "

    text = re.sub(r"#(?<=\b[cCfF]#)", "sharp", text)
    text = re.sub(r"\+\+(?<=[cC]\+\+)", "pp", text)
    if text.isascii():
        return text
    # In pieces, since normalising a run of combining marks takes quadratic time.
    plain = re.sub(r"[^\n ]{1,200}", lambda piece: unicodedata.normalize("NFKC", piece[0]), text)
    return _UNSPACED.sub(split, plain)


def _build_ranker(skills: Iterable[SkillDocument]) -> Ranker:
    rows = []
    for skill in skills:
        rows.append(Fields(skill.name, " ".join([skill.description, *skill.tags]), skill.body))
    return Ranker(rows)
