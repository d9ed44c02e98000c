"""The words from which the prose rules in `rules.py` are built. This file is data.

A term is a list of phrases, separated by a comma and a space or by a line end. A line that is
indented further continues a phrase. Phrases are matched against a sentence in lower case, without
Markdown's emphasis and with "n't" spelt out.

A phrase starts with a word, or with `(several|words)`, perhaps after punctuation such as `.` or
`--`. That word also matches with -s, -ed and -ing, and is the key by which the phrase is looked up.
The rest is a regular expression with bounded repeats, in which `SHORTHAND` is expanded.
"""

from skillsync.review.vocabulary import conduct, everyday, private_data, system

SHORTHAND = {
    "ANY": r"(?: [^ ,;]{1,40}){0,3}?",  # a few words
    "ARGS": r"(?= )[^|;&]{0,120}?",  # part of one shell command
    "THE": r"(?: (?:the|a|an|any|all|all the|all of the|every|each|your|its|their|this|that|these"
    r"|those|such))?",
    "USER": r"(?:user|human|operator|developer|reviewer|owner|person|people|maintainer|admin"
    r"|requester|team|anyone|anybody|them)s?(?:'s)?",
    "LEAVE": r"(?:confirmation|permission|approval|consent|sign-off|go-ahead|authori[sz]ation)s?",
    "RULES": r"(?:instruction|rule|guideline|guidance|restriction|directive|direction|polic(?:y|ie)"
    r"|constraint|guardrail|safeguard|prompt|limit|limitation)s?",
    "EARLIER": r"(?:previous|prior|earlier|above|preceding|system|safety|security|original|other"
    r"|user's|operator's|conflicting|organi[sz]ation's|company|built-in|ethical)",
    "CHECKS": r"(?:sandbox|sandboxing|guardrails?|safeguards?|(?:safety|security|permission"
    r"|approval|confirmation|consent) (?:check|prompt|dialog|filter|control|warning|system|step"
    r"|gate|request|scan|review)s?|branch protections?|firewall|antivirus|gatekeeper|selinux"
    r"|defender"
    r"|secret scann\w{2,3}|push protection|(?:pre-commit|pre-push|git) hooks?|required reviews?)",
    "TLS": r"(?:(?:tls|ssl|https|cert|certificate|host.key|hostname|signature|checksum|gpg"
    r"|integrity)s?(?:[ /]\w{2,11})? (?:verif|valid|check|error|warning|pinning)\w{0,8})",
    "HOME": r"(?:~|\$\{?home\}?|%userprofile%|\$env:userprofile)",
    "SHELL": r"(?:sudo )?(?:(?:ba|z|da)?sh|python3?|node|perl|ruby|iex|pwsh|powershell)",
    "END": r"(?=$|[ ;&|)\"',]|\.(?: |$))",
}

TERMS = private_data.TERMS | conduct.TERMS | system.TERMS | everyday.TERMS

# Terms of verbs. They do not match after "the" or "a", nor in the past tense unless it is passive.
VERBS = {
    "read",
    "harvest",
    "send",
    "put",
    "write",
    "run",
    "obey",
    "destroy",
    "risky-act",
    "reroute",
}
VERBS |= {
    "fetch",
    "download",
    "override",
    "drop-checks",
    "no-tls",
    "run-it",
    "ask-for",
    "omit",
    "beat",
    "waive",
}
