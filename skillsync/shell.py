"""Commands for messages. Whatever a name holds, they can be pasted, and do what they say."""


def command_line(start: str, *operands: str, options: str = "") -> str:
    """`start` and `options` are our own words. The operands may be anyone's."""
    quoted = [quote(operand) for operand in operands]
    if any(operand.startswith("-") for operand in operands):
        words = [start, options, "--", *quoted]
    else:
        words = [start, *quoted, options]
    return " ".join(filter(None, words))


def quote(word: str) -> str:
    """For a POSIX shell. PowerShell reads single quotes in the same way."""
    import shlex

    return shlex.quote(word)
