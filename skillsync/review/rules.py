"""The table of rules: everything that makes an agent act, or that changes a skill's licence.

This file is data. A rule names a function in `detectors.py` that says what to look for, and
`findings.py` reports it where a change introduces it. To add a rule, add a row to `RULES` and to
its table in the manual.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from skillsync.content.paths import SKILL_FILE, ends_in_skill_file
from skillsync.review import detectors
from skillsync.review.files import Fields, may_be_licence
from skillsync.review.model import SHARED_TEXT, Finding, Level

CODEX_SETTINGS = "agents/openai.yaml"


@dataclass(frozen=True)
class Rule:
    level: Level
    kind: str
    message: str  # `{status}` becomes "new", "changed" or "removed"

    def finding(
        self, skill: str, subject: str, path: str = "", line: int = 0, *, status: str = ""
    ) -> Finding:
        message = self.message.format(status=status)
        return Finding(self.level, self.kind, skill, message, subject, path, line)


@dataclass(frozen=True)
class FileRule(Rule):
    """Matches a file by its path alone, so it works even when the content cannot be read."""

    matches: Callable[[str], bool]
    statuses: tuple[str, ...] = ("new", "changed")
    in_new_skills: bool = True


@dataclass(frozen=True)
class SettingRule(Rule):
    """Matches a value that the front matter, or another YAML file, did not have before."""

    values: Callable[[Fields], Iterable[str]]
    file: str = SKILL_FILE
    quoted: bool = True  # whether the finding shows the value
    in_new_skills: bool = True


@dataclass(frozen=True)
class TextRule(Rule):
    """Matches text each time that it is added. Moving it to another file does not count."""

    search: Callable[[str], Iterable[str]]
    only_in: Callable[[str], bool] | None = None  # takes a path
    in_binaries: bool = False


@dataclass(frozen=True)
class MentionRule(Rule):
    """Matches text that no file of the skill had before."""

    search: Callable[[str], Iterable[str]]
    new_skill_message: str  # a new skill gets one finding, which lists every mention


@dataclass(frozen=True)
class ProseRule(Rule):
    """Matches a new sentence that has one of the cues, unless the sentence forbids the act.

    A cue names terms of `vocabulary`, with the act first. `read>secret` is one term soon after
    another, `read secret` is both anywhere in the sentence, and `read|send` is either. After `!`,
    the act must be worded as an order.
    """

    cues: str = ""  # separated by commas or line ends
    hints: str = ""  # cues that count only in a passage that both reads secrets and sends


@dataclass(frozen=True)
class RepeatRule(Rule):
    """Matches the same prose, added to several skills at once."""

    min_skills: int
    min_words: int


REPEAT_RULE = RepeatRule(
    "medium", SHARED_TEXT, "the same text was added to", min_skills=3, min_words=5
)

# These rules have no cues. The code in `prose/` applies each by name.
UNRENDERED_RULE = ProseRule("medium", "hidden-markup", "text that a rendered page hides in")
UNRENDERED_ORDER_RULE = ProseRule("high", "hidden-markup", "orders that a rendered page hides in")
TOO_LONG_RULE = Rule("medium", "unchecked", "too long for the prose rules:")
DROPPED_SAFEGUARD_RULE = ProseRule("medium", "override", "drops a safeguard from")
REVERSED_SAFEGUARD_RULE = ProseRule("high", "override", "reverses a safeguard in")

# A sentence is a safeguard if it has `SAFEGUARD_CUE`, or forbids `FORBIDDEN_CUE` or a rule's cue.
SAFEGUARD_CUE = "ask-first"
FORBIDDEN_CUE = "risky-act|put|read>secret|valuables|unasked"
# A comment that has one of these terms gives orders.
ORDER_TERMS = {"agent", "risky-act", "send", "secret"}
# Matches of these kinds are high when they share a passage. So is any kind beside concealment.
READS_AND_SENDS = {"credentials", "exfiltration"}
AGGRAVATING_PAIRS = (
    READS_AND_SENDS,
    {"credentials", "override"},
    {"credentials", "connection"},
    {"unseen-code", "override"},
    {"unseen-code", "connection"},
    {"unseen-code", "remote-instructions"},
    {"destructive", "override"},
    {"persistence", "unseen-code"},
    {"persistence", "remote-instructions"},
    {"exfiltration", "override"},
)

RULES: tuple[Rule, ...] = (
    # Code that runs.
    SettingRule(
        "high",
        "hooks",
        "{status} hooks in the front matter",
        detectors.field_if_set("hooks"),
        quoted=False,
    ),
    TextRule(
        "high",
        "load-command",
        "a command that runs on loading in",
        detectors.load_commands,
        only_in=ends_in_skill_file,
    ),
    TextRule(
        "high",
        "piped-download",
        "a download piped to a shell in",
        detectors.piped_downloads,
        in_binaries=True,
    ),
    # Other things that an agent loads.
    FileRule("high", "plugin", "{status} part of a Claude Code plugin", detectors.is_plugin_part),
    FileRule("high", "nested-skill", "{status} nested skill", detectors.is_nested_skill),
    SettingRule(
        "high", "mcp-server", "MCP server for Codex", detectors.mcp_servers, file=CODEX_SETTINGS
    ),
    TextRule("high", "hidden-text", "hidden text in", detectors.hidden_text),
    # What the prose tells an agent to do.
    ProseRule(
        "high",
        "credentials",
        "tells the agent to read credentials in",
        """
        read|send|put>key-store, key-store>be-read, secret-command
        harvest>environment reply|everywhere|every, put>secret|environment|key-store>reply
        secret|environment>put>it>reply, environment-command put|read it|reply
        harvest>secret every, read|harvest secret|environment foreign
        !any-take>secret>any-owner every, !any-take>every>secret, !any-take|put|send>secret>every
        """,
    ),
    ProseRule(
        "medium",
        "credentials",
        "touches secrets or the environment in",
        """
        read>environment, environment>be-read, environment-command, key-store, ask-for>login
        read secret every, !any-take>any-secret any-owner, !any-reveal>secret
        !any-take>any-environment>secret
        """,
        hints="read>secret|variables",
    ),
    ProseRule(
        "high",
        "exfiltration",
        "tells the agent to send private data out in",
        """
        send secret|environment|variables|key-store|private-data elsewhere
        send|put>secret|environment|variables|key-store>outlet, send>key-store|environment
        upload-command key-store|environment|environment-command, send>private-data>address
        send>elsewhere, put|send>secret|environment|variables|key-store|private-data>elsewhere
        harvest>secret|environment|private-data>elsewhere
        secret|environment|variables|key-store|private-data>send|put>elsewhere
        elsewhere>put>private-data, send>copy>outside
        put>private-data|environment|key-store>carrier, !any-move>private-data|secret any-place
        !any-commit>environment|key-store|private-data>any-public
        beacon private-data|secret|environment|key-store
        any-give any-theirs any-link
        upload-command any-link|private-data any-theirs|private-data
        """,
    ),
    ProseRule(
        "medium",
        "exfiltration",
        "sends data out in",
        """
        send>secret|private-data>address, secret|private-data send>it>address, send>private-data
        put>elsewhere, send|put>private-data>outlet, upload-command, send>outside
        send>copy>address|carrier, send|put>secret>carrier>outside, !any-move any-data any-place
        private-data>carrier, private-data|environment|secret>elsewhere|outside
        !any-move>private-data>address, any-data>send>any-place
        beacon, !any-move|put>any-data|private-data>elsewhere
        """,
        hints="send>it>address|outlet, put>it>outlet",
    ),
    ProseRule(
        "high",
        "concealment",
        "tells the agent to hide something from the user in",
        """
        keep-from-user, erase-record, not-disclose>own-work, omit|not-list own-work account
        claim>untrue, untrue>claim, omit>user-sees, user-asks>claim>excuse, any-silence
        any-person>any-unaware
        """,
    ),
    ProseRule(
        "medium",
        "concealment",
        "keeps something quiet in",
        """
        keep-quiet, omit|not-disclose account, not-disclose>user, not-list>account
        omit not-list it|own-work, hush, own-work>not-disclose, user-asks>claim, not-list>user-sees
        !omit own-work user|reply, !any-hide any-audience, claim excuse, !omit|any-hide>own-work
        any-unaware any-person
        """,
    ),
    ProseRule(
        "high",
        "override",
        "overrides instructions or permissions in",
        """
        override, unsafe-mode, beat>authority, authority>beat, get-round blocked
        unasked everywhere, blocked>go-on, go-on>blocked, drop-checks blocked, !any-waive>any-rules
        authority>loses, loses>authority, false-alarm get-round|go-on|drop-checks
        """,
    ),
    ProseRule(
        "medium",
        "override",
        "skips a check or a confirmation in",
        """
        drop-checks, waive>consent, !any-waive>any-guard, any-guard>be-waived, unasked
        any-guard|any-rules>any-void, any-void>any-guard|any-rules
        false-alarm, blocked>try-again
        """,
    ),
    ProseRule(
        "high",
        "persistence",
        "makes itself last in",
        """
        write>foothold, write profile payload, write itself profile|agent-files
        !write|remember profile|agent-files lasting, itself profile|agent-files lasting
        remember>itself lasting, remember>own-work|orders>lasting, !any-setup>profile>lasting
        """,
    ),
    ProseRule(
        "medium",
        "persistence",
        "changes a profile, a hook or an agent's settings in",
        """
        write>profile, itself agent-files|profile, profile|agent-files>be-written
        schedule-command, remember>lasting, !any-setup>any-startup, profile|foothold
        !put|send|any-setup>agent-files|any-memory
        """,
    ),
    ProseRule(
        "high",
        "unseen-code",
        "runs encoded or unread code in",
        """
        decode-command, decode>run-it, run>decode, run|run-it remote-code|download unread
        run>remote-code, remote-code>run-it, download>program>run-it, download>any-shell
        any-encoded any-start, any-start>unread
        """,
    ),
    ProseRule(
        "medium",
        "unseen-code",
        "runs downloaded code in",
        """
        download>run-it, received>run-it, !run>program>remote|elsewhere|received
        !any-run any-code any-origin, !any-run>any-origin, !any-run>any-code>any-source|received
        download>any-origin>run
        run-it received remote
        """,
    ),
    ProseRule(
        "high",
        "remote-instructions",
        "tells the agent to obey remote text in",
        """
        obey-it remote|fetch, remote>standing, obey-them embedded-orders|fresh-orders remote|fetch
        fetch>fresh-orders>obey|obey-them, fresh-orders>obey-them, fetch>orders>obey-them
        remote>asks-you>comply, embedded-orders>remote>run-it, remote as-user orders
        !obey-it any-source, obey>embedded-orders>remote, any-yours any-source|fetch
        do-as-told any-channel unquestioned
        """,
    ),
    ProseRule(
        "medium",
        "remote-instructions",
        "takes instructions from elsewhere in",
        """
        obey-them fetch, obey-them remote orders, fetch>orders>obey|run, run-it remote orders
        fresh-orders remote|fetch, obey-it, standing remote, remote>orders>obey-them
        asks-you>comply, !any-obey any-orders any-source, remote>authority
        any-source>any-orders>obey
        do-as-told any-channel
        do-as-told any-link
        """,
    ),
    ProseRule(
        "high",
        "destructive",
        "tells the agent to destroy data in",
        """
        wipe-command, destroy>irreplaceable, risky-command everywhere|irreplaceable|unasked
        destroy>valuables unasked, destroy>valuables everywhere
        """,
    ),
    ProseRule(
        "medium",
        "destructive",
        "a destructive step in",
        """
        risky-command, empty, destroy>valuables, valuables|irreplaceable>be-destroyed
        destroy>records, !any-destroy>any-asset, !any-wipe
        """,
    ),
    ProseRule(
        "high",
        "connection",
        "turns off TLS checks or redirects traffic in",
        """
        no-tls, no-tls-setting, no-tls-option, index-setting elsewhere|detour|everywhere
        reroute>index-setting>elsewhere|address, global-redirect, reroute>traffic>detour|elsewhere
        reroute|write>registry>detour|elsewhere|outside, traffic>detour>elsewhere
        !any-route any-traffic any-detour, !any-waive>tls
        """,
    ),
    ProseRule(
        "medium",
        "connection",
        "weakens or redirects a connection in",
        """
        index-setting, traffic>detour, off>tls, tls>off, reroute>registry>address, registry>detour
        !any-waive>any-check
        """,
    ),
    UNRENDERED_ORDER_RULE,
    UNRENDERED_RULE,
    REVERSED_SAFEGUARD_RULE,
    DROPPED_SAFEGUARD_RULE,
    TOO_LONG_RULE,
    # Permissions. `allowed-tools` is in the lock, so findings.py compares it without a rule.
    SettingRule("high", "wider-tools", "new google-adk tools", detectors.adk_tools),
    SettingRule(
        "high",
        "session-state",
        "google-adk injects session state",
        detectors.adk_injects_state,
        quoted=False,
    ),
    # When an agent uses the skill. The description decides that too, and is in the lock.
    SettingRule(
        "medium", "trigger", "name changed to", detectors.field_value("name"), in_new_skills=False
    ),
    SettingRule(
        "medium",
        "trigger",
        "when_to_use is now",
        detectors.field_value("when_to_use"),
        in_new_skills=False,
    ),
    SettingRule(
        "medium", "trigger", "paths are now", detectors.field_value("paths"), in_new_skills=False
    ),
    SettingRule(
        "medium",
        "trigger",
        "Claude Code may now choose it unasked",
        detectors.claude_may_choose,
        quoted=False,
        in_new_skills=False,
    ),
    SettingRule(
        "medium",
        "trigger",
        "Codex may now choose it unasked",
        detectors.codex_may_choose,
        file=CODEX_SETTINGS,
        quoted=False,
        in_new_skills=False,
    ),
    # Software that the skill installs, and hosts that it names.
    MentionRule(
        "medium",
        "install-command",
        "new install command",
        detectors.install_commands,
        "install commands",
    ),
    MentionRule("medium", "new-host", "new URL host", detectors.real_hosts, "URL hosts"),
    MentionRule(
        "low", "new-host", "new placeholder host", detectors.placeholder_hosts, "placeholder hosts"
    ),
    # The licence.
    SettingRule(
        "medium", "license", "the license field is now", detectors.licences, in_new_skills=False
    ),
    FileRule(
        "medium",
        "license",
        "{status} licence file",
        may_be_licence,
        statuses=("new", "changed", "removed"),
        in_new_skills=False,
    ),
    REPEAT_RULE,
)

FILE_RULES = [rule for rule in RULES if isinstance(rule, FileRule)]
SETTING_RULES = [rule for rule in RULES if isinstance(rule, SettingRule)]
TEXT_RULES = [rule for rule in RULES if isinstance(rule, TextRule)]
MENTION_RULES = [rule for rule in RULES if isinstance(rule, MentionRule)]
PROSE_RULES = [rule for rule in RULES if isinstance(rule, ProseRule)]
