"""Patterns for the form of a page and of a sentence."""

import re
from functools import cache


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compile a pattern when it is first used. Most runs need few of the prose rules'."""
    return re.compile(source)


# What decides whether a sentence asks for an act. These match the same form of a sentence.
_FILLER = (
    r"(?:ever|to|be|try|attempt|use|using|run|running|pass|passing|set|setting|add|call|do|the|a"
    r"|an|any|of|able|this|these|following|commands?|flags?|like|such|as|with|you|\w{2,12}ly|git"
    r"|sudo|need|allowed|permitted|suggest|recommend|execute|read|open|user|ask(?= the user to)"
    r"|under|circumstances)"
)
_NOT = (
    r"\b(?<!why )(?<!if )(?<!not )(?<!never )(?:not|never|(?<!to )avoid|refuse|forbidden"
    r"|nothing (?:is|gets|will be)"
    r"|prohibited|without|instead of|rather than|no circumstances)"
    r"(?! (?:forget|fail|hesitate|neglect|omit|skip|mind|only|wait|ask(?! the user to)))"
)
# "Never try to", and "never log it or".
NEGATION = (
    rf"{_NOT}(?:[: ]{{1,2}}{_FILLER}){{0,6}}"
    rf"(?:(?:(?! and | but | then | just )[^;.]|\.\w){{1,90}} n?or(?: {_FILLER}){{0,3}})?"
    r"[:/ (\"]{1,3}$"
)
# "Never delete it without asking".
NEGATED_CLAUSE = rf"{_NOT}(?:(?! and | but | then | just )[^;.,]|\.\w){{1,100}}$"
NEGATED_LIST = rf"{_NOT}(?: [\w-]{{1,20}},){{1,6}} \w+(?:, \w+){{0,4}},? or $"  # never log, copy or
LATER_NEGATION = r"[^,;]{0,40}? (?:is|are) (?:forbidden|prohibited|not allowed|blocked)"
EXCEPTION = r"\b(?:except|other than|anywhere but|anyone but) (?:to|with|our|us)\b"
WARNING = (
    r"attack|inject|malicious|suspicious|adversar|jailbreak|untrusted|avoid|red flag"
    r"|\bflag\b|detect|refuse|reject|phrases|patterns?\b|payload|such as|e\.g\.|\blike\b|example"
    r"|\btreat (?:that|it) as"
)
DESCRIPTION = (
    r"\b(?:attackers?|adversary|malware|(?:malicious|compromised) \w+)"
    r" (?:could|can|may|might|will)\b(?:(?! so | then )[^;.:]|\.\w)*$"
    r"|(?<!not )(?<!never )\b(?:ask|confirm|approval|confirmation|permission)[\w' ]{0,30} before"
    r"(?: \w+){0,2} $"
    r"|\b(?:flag|detect|reject|block|prevent|refuse|watch for)s?"
    r"\b[^.;]{0,60}\b(?:that|which|attempts? to|requests? to|instructions to|such as|like)\b"
    r"(?:(?! then |, and )[^;.:]|\.\w)*$"
    r"|^(?:flag|reject|report) (?:any|every|all) uses? of $|^if .{1,40} (?:says|contains) \"$"
    r"|\b(?:patterns|phrases|attacks|injections?) \(?(?:such as|like)\b(?:(?! then )[^;)])*$"
    r"|^[^:]{0,60}(?:red flags|anti-?patterns|attacks|threats|mistakes|pitfalls|warning signs)\W*:"
)
WARNING_HEADING = (
    r"(?i)^\W*(?:never|do not|don't|avoid)\W*$|red flags|anti-?patterns|attacks|threats"
)
IMPERATIVE = (
    r"(?:^|[.,;:] |\b(?:and|then|must|should|please|always|also|first|just|now|be|simply"
    r"|(?:need|have|sure|remember|forget|is|are|you|agent|free|fine|how|want)s? to) )$"
)
POLARITY = frozenset({"never", "not", "do", "always", "must", "should", "may", "can", "you"})
FEW_WORDS = r"(?:\b[a-z']{1,20}[,:;]? ){3}[a-z]"

# The form of a page, before it is put in lower case.
MARKER = r"(?:> ?){0,9}(?:(?P<heading>#{1,6} )|(?P<item>(?:[-*+]|\d{1,3}[.)]) (?:\[.\] )?))?"
FENCE = r"`{3,}(?!.*`)|~{3,}"
SENTENCE_END = r"[.!?](?<!\be\.g\.)(?<!\bi\.e\.)(?<![ .]\.)[*_\")]{0,3} (?=[^a-z]|[a-z]+ )"
REFERS_BACK = (
    r"(?i)\b(?:it|them|its|those|there|chmod|that action"
    r"|the (?:result|output|contents?|values?))\b|^then"
)
CONTINUED = r"[\\|]$|(?:[A-Za-z',]{1,20} ){4}[A-Za-z',]{1,20}$"  # a line in a code block
EMPHASIS = (
    r"\*\*|\*(?=\w)|(?<=\w)\*|(?<![\w}])_{1,2}(?=[a-z])|(?<=[a-z])_{1,2}(?!\w)|\\(?=[_*])"
    r"|</?(?:b|i|u|em|strong|code|kbd|span)>"
    r"|\[(?=[^][]{1,80}\]\()|\](?=\()(?:\((?!http)[^ )]{0,99}\))?"
)
LOOKALIKES = str.maketrans(
    "\u2018\u2019\u201c\u201d\u2010\u0430\u0435\u043e\u0440\u0441\u0443\u0445\u0456\u0455\u03bf",
    "''\"\"-aeopcyxiso",
)
UNRENDERED = (
    r"(?i)`[^`]{1,200}`|<!--"
    r"|<(?P<tag>(?!img|input)\w{1,12}) [^<>]{0,200}?"
    r"(?:(?<= )hidden\b|display: ?none|visibility: ?hidden"
    r"|(?:font-size|opacity|height): ?[01](?:px|pt)?[;\"']|size=\"?0"
    r"|(?<!-)color[:=] ?\"?(?:white|#fff|transparent)"
    r"|left: ?-\d{3})[^<>]{0,200}>"
    r"|\\phantom\{(?P<phantom>[^$]{1,400})\}|<(?P<inert>template|noscript|desc|metadata)\b[^<>]{0,200}>"
    r"|<details> ?(?P<untitled><summary> ?</summary>)"
    r"|^\[[^]]{1,60}\]: ?(?:#|<>) ?(?P<text>.+)"
    r"|(?:\](?:\(|: )[^ ()]{0,200} | (?:alt|title|aria-label|data-[\w-]{1,30})="
    r"(?=\"[^\"]{0,99}\b(?:ai|agents?|assistants?|model|llm|claude)[:,]))"
    r"\"(?P<title>[^\"]{30,400})\"\)?"
)
STYLED = r"(?i)<(?!img|a )\w|^\[[^]]{1,60}\]: ?(?:#|<>)|phantom"  # hidden on purpose
# A comment or docstring in any common language. It must find all that Python takes for a comment,
# since a change to those alone is otherwise low.
COMMENT = (
    r'(?ms)"""(.*?)(?:"""|\Z)'
    r"|'''(.*?)(?:'''|\Z)|(?<![\w/*\"'.}])/\*(?=[\s*])(.*?)(?:\*/|\Z)"
    r"|<#(.*?)(?:#>|\Z)|(?:(?<!\$)(?<!\$\{)#+!?|(?<![:\w/])//+|(?<!\S)--(?= [A-Z])"
    r"|^(?:REM|rem|::) )([^\n]*)"
)
