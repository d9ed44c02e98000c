"""Skills to edit, and a shorthand for editing them."""

from skillsync.content.tree import File, Tree, UncheckedTree
from tests.support.skills import Script, skill

STEPS = "".join(f"step {number}\n" for number in range(1, 21))


def steps(*changes, name="tea", files=None, **front):
    """A skill of twenty lines. Each change is a line's number and its new text."""
    body = STEPS
    for number, text in changes:
        body = body.replace(f"step {number}\n", f"{text}\n")
    return skill(name, files, body=body, **front)


def tree_of(files):
    return Tree.check(
        UncheckedTree([File(p, bytes(x), isinstance(x, Script)) for p, x in files.items()])
    )


def patch_line(user, number=5, text="mine", name="tea"):
    user.edit(f".skills/{name}/SKILL.md", f"step {number}\n", f"{text}\n")
    return user("patch", name)


def declare(user, fields):
    """Give the registry skill `tea` more keys."""
    user.edit("skills.toml", 'tea = "latest"', f"tea = {{ {fields} }}")
