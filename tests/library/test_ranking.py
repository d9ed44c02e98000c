"""Ranking quality on real skills, beside plain FTS5. Run with `-s` to see the figures."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

from skillsync import load_skill_index
from tests.support.skills import SHARED, needs_shared

LINES = Path(__file__).with_name("requests.tsv").read_text("utf-8").splitlines()[1:]
REQUESTS = dict(line.split("\t") for line in LINES)


def tally(first):
    """How many related requests get the right skill first, and unrelated ones get nothing."""
    right = [label for request, label in REQUESTS.items() if first(request) == label]
    return len(right) - right.count("-"), right.count("-")


@needs_shared
def test_it_ranks_at_least_as_well_as_plain_fts5_and_knows_when_to_say_nothing(tmp_path):
    index = load_skill_index(tmp_path, [SHARED / "real-skills"])
    ours = tally(lambda request: next((m.skill.name for m in index.select(request)), "-"))

    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE t USING fts5(name, about, body, tokenize=porter)")
        rows = [(skill.name, skill.description, skill.body) for skill in index]
        db.executemany("INSERT INTO t VALUES (?, ?, ?)", rows)

        def plain_first(request):
            words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", request))
            best = "SELECT name FROM t WHERE t MATCH ? ORDER BY bm25(t, 8, 4, 1)"
            return (db.execute(best, (words,)).fetchone() or "-")[0]

        plain = tally(plain_first)

    print(f"\nright first, and rightly nothing: ours {ours}, plain FTS5 {plain}")
    assert ours[0] >= max(plain[0], 50)
    assert ours[1] >= 16
