"""A small patch cannot ask for much memory or work."""

import pytest

from skillsync.errors import ContentError
from skillsync.patches.apply import apply_patch
from skillsync.patches.parse import blob_id, render_literal
from tests.support.patches import tree_of
from tests.support.skills import skill

MIB = 1 << 20
OLD = bytes(MIB)
BASE = tree_of(skill(files={"old": OLD}))
SIZE_OF_OLD, SIZE_OF_128_MIB = b"\x80\x80\x40", b"\x80\x80\x80\x40"
COPY_ALL = b"\xc0\x10"


def section(name, data, kind="literal", *, declared=None):
    lines = list(render_literal(data))
    lines[0] = f"{kind} {declared or len(data)}\n"
    header = f"diff --git a/old b/{name}\ncopy from old\ncopy to {name}\n"
    index = f"index {blob_id(OLD)}..{blob_id(data)}\nGIT binary patch\n"
    return "".join([header, index, *lines]).encode()


TOO_MUCH = {
    "one-file": lambda: section("a", b"x", declared=65 * MIB),
    "many-files": lambda: section("a", OLD) + section("b", b"x", declared=62 * MIB),
    "many-copies": lambda: b"".join(section(f"n{number}", b"x") for number in range(65)),
    "what-a-delta-makes": lambda: section(
        "a", SIZE_OF_OLD + SIZE_OF_128_MIB + COPY_ALL * 128, "delta"
    ),
    "a-delta-itself": lambda: section("a", b"x", "delta", declared=9 * MIB),
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_binary_data_is_counted_before_it_is_inflated(case):
    with pytest.raises(ContentError, match=r"inflates? to more than \d+ MiB"):
        apply_patch(TOO_MUCH[case](), BASE)


@pytest.mark.parametrize("steps", [b"\0\1x", b"\x88\x7f\1x", COPY_ALL, b"\1x\1x"])
def test_each_step_of_a_delta_adds_something_within_its_size(steps):
    delta = SIZE_OF_OLD + b"\1" + steps
    patch = section("a", delta, "delta").replace(blob_id(delta).encode(), blob_id(b"x").encode())
    with pytest.raises(ContentError, match="its binary data is damaged"):
        apply_patch(patch, BASE)
