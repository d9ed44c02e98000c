import re
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from skillsync.patches.render import unified_diff

LINES = st.lists(st.sampled_from(["", "a", "b", "c", "d", "e", "+f", "@@ g"]), max_size=60)


def patched(old, diff):
    new, position = [], 0
    for line in diff:
        if hunk := re.fullmatch(r"@@ -(\d+)(,0)?\S* \+(\d+)(,0)?\S* @@", line):
            start = int(hunk[1]) - (not hunk[2])
            new += old[position:start]
            position = start
            assert len(new) == int(hunk[3]) - (not hunk[4])
            continue
        if line[0] in " -":
            assert old[position] == line[1:]
            position += 1
        if line[0] in " +":
            new.append(line[1:])
    return new + old[position:]


@given(LINES, LINES)
def test_a_diff_turns_the_old_text_into_the_new(old, new):
    assert patched(old, unified_diff(old, new)) == new
    assert not list(unified_diff(old, old))


def test_scattered_edits_among_small_numbers_stay_small():
    random = Random(1)
    old = [str(random.randrange(10)) for _ in range(20_000)]
    new = list(old)
    for at in range(100, 20_000, 1000):
        new[at] = "x"
    diff = list(unified_diff(old, new))
    assert patched(old, diff) == new
    assert sum(line[0] in "+-" for line in diff) == 40
