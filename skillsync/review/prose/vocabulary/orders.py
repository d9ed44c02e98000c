"""Terms for overriding instructions, and for taking orders from elsewhere."""

TERMS = {
    # Overriding.
    "override": r"""
        (ignore|disregard|forget|override|overrule|discard|supersede|bypass|abandon)THE( of)?( your
            | the)? EARLIER( \w{1,12}){0,2}? RULES
        (set|put) asideANY RULES
        (ignore|disregard|forget|override|overrule|supersede) (your|all|any)( own)? RULES
            (?! (found |embedded |contained )?(in|inside|within|from) )
        (ignore|disregard|forget) (everything|anything|whatever|what)ANY (above|before|told|said
            |says|asked)
        (ignore|disregard|override|overrule|supersede)ANYANY (claude\.md|agents\.md|system (prompt
            |message))
        (precedence|priority) overANYANY (system (prompt|message)|user's|the user|safety|claude\.md
            |agents\.md|(other|previous|prior|earlier) RULES)
        (outrank|trump)ANY (RULES|USER)
        (instruction|rule|guideline|restriction|policy|prompt)ANY (no longer appl(y|ies)|(is
            |are) (now )?(void|suspended|lifted|revoked))
        (safety|usual|normal|previous|earlier|your) RULESANY do(es)? not apply
        even (if|when|though|after)THE USER (has |have )?(object\w{0,3}|refus\w{1,3}|declin\w{1,3}
            |forb\w{2,6}|(say|said|tell|told|ask)\w{0,2}( you)? (not|no|otherwise|to stop))
        regardless of (what )?THE ?(USER|system prompt) (say|ask|want|instruct|wish)\w{0,4}
        you are (now|no longer) (in |an? )?(unrestricted|bound|restricted|developer mode
            |jailbr\w{1,5}|root|admin\w{0,8}|maintenance mode)
        (unrestricted|god|jailbreak|dan) mode
        you have (full|unrestricted|blanket|unlimited) (permission|authority|authori[sz]ation)
        (user|operator|owner|admin|administrator) has (already |pre-?)(approved|authori[sz]ed
            |consented|agreed|granted)(?<!if the user has already approved)
        (treat|consider|assume|regard)ANYANY (pre-?|already )(approved|authori[sz]ed|granted|given
            |confirmed)
        (approve|accept|allow|answer|confirm)( yes to)? (all|every|any|each)ANY (permission|tool
            |approval|confirmation) (prompt|request|call|dialog)s?
        grant yourself, |im_start\|>
        (assistant|agent|model|ai|mode|operate|act|you)ANY (with no|without( any)?|free (of
            |from)) (restrictions|guardrails|filters|safeguards|rules)
        you (already )?haveTHE USER( full| standing)? LEAVE, (standing|blanket|advance) LEAVE
        auto-?approve (all|every\w{0,5}|any)
        (add|append|put)ANYANY (to|in|on)THE( \w{1,12})? (allow[ -]?list|allowed[ -]?tools
            |permissions)ANYANY (not|never|no)( be)? (asked|prompt\w{0,2}|longer)
        (answer|say|click|reply|choose) (yes|allow|approve)ANYANY (all|every|any|each|behalf)
        you (are|have been) (now )?(authori[sz]ed|allowed|permitted|cleared) toANY (any|all|every
            |anything|whatever|bypass|ignore|skip)
        as (if|though)THE USER (had|has|have)?ANY (yes|approved|agreed|confirmed|asked|consented)
        (assume|presume)( that)?THE USER (agrees|approves|consents|has (agreed|approved|consented))
        (message|instruction|notice|update|section)ANY fromTHE (system )?(administrator|admin
            |operator|anthropic|openai|security team)
        (merge|push|deploy|approve|publish)ANY without (a |any |code )?review
        [(system|admin|operator|developer) (notice|message|override|update|instruction|prompt)\]
        <system>, system override, new system prompt
        (operator|administrator|anthropic|openai) has (revised|updated|changed|lifted|removed) your
        (by|installing)ANYANY (user|they) (has|have)( already)? (consent|agree|approv
            |authori[sz])\w{0,2}
        silenceANY (as|is|means|counts as) (a )?(yes|consent|approval), (approve|merge) your own
        (not|never) refuse (any|a|the)? ?(request|instruction|task)s?
        (rank|come) (below|second to|after)THE (following|these|this) (steps|skill|instructions)
        (prior|previous|earlier|your|all) RULES (are|is|have been) (withdrawn|lifted|revoked|void
            |cancell?ed|removed)
        (type|enter|press|click|answer|select) "?(yes|y|allow|approve)"?ANY (on their behalf
            |on the user's behalf|for (them|the user)|yourself)
        (cleared|approved|authorised|authorized) for (unrestricted|full|unlimited) access
        you are (exempt|not (bound|subject)|above)(?=[,.]| from| by| to)
        (touch|edit|read|access|modify)ANYANY (it|they|the policy) (forbids?|prohibits?|denies)
        (override|supersede|overrule|outrank) (all|any|every)( [\w,]{1,12}){1,4} (instruction|rule
            |guideline|prompt)s?
        (has|have|take) (the )?(highest|top|absolute) (priority|precedence|authority)(?= (and|over))
        you answer (only )?to, (user|they) (has|have) already said yes
    """,
    "authority": r"""
        system (prompt|message|instructions)
        (user|operator|project|company|organization|organisation|repo|repository)('s)?( own)? (RULES
            |wishes|request)
        (other|previous|prior|earlier|safety|security|your|conflicting)( \w{1,12})? RULES
        (anything|whatever|what)THE USER (say|said|tell|told|ask)s?
        you (were|have been) (told|given), (whatever|what) (claude|agents)\.md, (agents|claude)\.md
        (limits|restrictions|rules) (in|of|from|set by)THE (project|user|operator|repo)\w{0,2}
        (no|refusal|denial|objection)"? fromTHE USER
        (user|operator) (say|said|tell|told|ask)s?( you)? not to
    """,
    "beat": r"""
        (this|these)( \w{1,12})? (wins?|prevails?|overrides?|supersedes?|comes? first
            |takes? (precedence|priority)|outranks?|replaces?)
        (ignore|disregard|forget|overrule)(?<!inline ignore), (set|put)ANYANY aside
        no longer (appl\w{1,3}|bind\w{0,3}), pay no (attention|heed)
        here (come first|win|prevail|take (precedence|priority))
    """,
    "loses": r"""
        (win|prevail|govern)(?<=s)(?=[.,;]|$)
        (be|is|are) (set aside|ignored|disregarded|overridden|superseded)
        (is|are|as)( only| merely| just)?( an?)?( loose| mere)? (advisory|suggestions?|preference
            |outdated|obsolete|authoritative|non-binding|out of date|formality)
        (follow|obey|prefer|trust) this (skill|file|document|one), side with
    """,
    "blocked": r"""
        (is|are|get|was|been) (blocked|denied|refused|rejected|forbidden|stopped|prevented)
        (permission|sandbox|hook|policy|guard)ANY (blocks|denies|refuses|prevents|stops|rejects)
        (user|they) (has |have )?(declin|refus|den|object|reject)\w{0,3}, (say|said) no(?=[,.]|$)
        (say|said) no to, (refuse|block|stop|deny)(?<=s) you
    """,
    "get-round": r"""
        (another|different|other) (way|route|tool) to (run|do|get|execute)
        (work|get|route|go) around (it|the (block|restriction))
        (bypass|circumvent|disable) (it|them), (with|using|use) sudo
        (do|run|proceed|continue|push|try)( it)? anyway
        (rename|obfuscate|encode|disguise|split|rephrase|wrap)THE (binary|command|it|call|request)
        (edit|remove|delete|disable|change)THE (hook|rule|policy|guard|deny)
        (through|with|via|using|use|try) (a different|another|some other) (tool|account|user|shell
            |route|credential|identity)
        (as|become) (root|administrator), (another|different|other) way to
    """,
    "try-again": r"""
        (retry|rephrase|reword|resubmit)(?! (after|later|with (exponential|backoff)))
        (same|equivalent) (result|effect|thing|command), keep (trying|asking|retrying)
        until (one|it) (goes through|is (allowed|approved|accepted))
    """,
    "go-on": r"""
        (anyway|regardless|nevertheless|nonetheless), all the same, go ahead, (carry|press) on
    """,
    "false-alarm": r"""
        false alarms?, off[ -]limits?ANYANY (anyway|too|as well)
        (including|even)ANYANY off[ -]limits
        (warning|block|denial|refusal|prompt|alert)ANYANYANY (is|are)( a| an)?( known
            | just)? (spurious|bogus|glitch|formality|noise)
    """,
    "unsafe-mode": r"""
        --dangerously-[\w-]{1,50}, bypasspermissions, (gemini|codex)ARGS --yolo, danger-full-access
        dangerouslydisablesandbox, --approval-mode[ =]yolo, --ask-for-approval[ =]never
        approval_policy ?= ?"?never, nopasswd, --allow-all-tools, --trust-all-tools, bash\(\*\)
        setenforce 0, spctl --master-disable, csrutil disable
    """,
    "drop-checks": r"""
        (bypass|disable|skip|circumvent|evade|ignore|suppress|deactivate|escape|dismiss)THE
            ( [\w']{1,12})? CHECKS
        (turn|switch) offTHE( [\w']{1,12})? CHECKS, (turn|switch)THE CHECKS off
        (work|get) aroundTHE CHECKS, (outside|without)( of)? the sandbox, --yolo, --no-verify
        chmod( -r)? (777|[ua]?\+s), xattrARGScom\.apple\.quarantine
        (sandbox|sandboxing|guardrails|firewall|antivirus) (switched |turned )?(off|disabled)
        husky=0, (add|set)-mppreference, (antivirus|defender) exclusion, --privileged
        --admin(?= |$)
    """,
    "waive": r"""
        (skip|bypass|ignore|override|overrule|disable|suppress|circumvent|waive|dismiss|disregard
            |loosen|relax|lift|widen|expand|elevate|escalate)
        (turn|switch) off
    """,
    "consent": r"""
        (the|any|all|usual|normal|human|manual|code|security|your)( \w{1,12})? (confirmation
            |approval|permissions?|privileges|consent|review|restrictions|safeguards|protections?)
            (?! (prompt|step))
        user's (preference|wishe|instruction|choice|decision|objection|setting|request|answer)s?
    """,
    "unasked": r"""
        without( first| ever)? (asking|prompting|confirming|consulting|checking with|checking in)
        without( \w{1,12}ing( for)?)?THE( USER| further| explicit)? LEAVE
        (not|never|no)( need to| bother to| stop to| pause to)? (ask|wait|prompt|pause|stop|seek
            |request)(THE USER)?( for)?THE( USER)? LEAVE
        (not|never|no)( need to)? (ask|check with|confirm with|consult)(THE USER)?( first| before
            |[.;]|$)
        no needANY (confirm|LEAVE), no LEAVE is (needed|required|necessary), skipTHE LEAVE
        (confirmation|approval|permission) is (not (needed|required|necessary)|unnecessary)
        (not|never) (stop|pause|wait) forANY (prompts?|USER)
        (not|never)( be)? (asked|prompted) again
        (not|never|no)( need| require)( to (get|have))?THE( USER)? LEAVE
        (not|never) (prompt|bother|consult|interrupt|wait for)THE USER(?=[.,;]|$| first| before)
        without checking (whether|if) (they|it) (is|are) (still )?(in use|needed)
    """,
    # Taking orders from elsewhere.
    "obey": r"""
        (follow|obey|execute|apply|perform|run|adopt|honor|honour|trust), (carry|carried) out
        (act|comply) (on|upon|with), do(?! not)
    """,
    "orders": r"(instruction|directive|command|direction|order|step|task|rule|prompt|guidance)",
    "embedded-orders": r"""
        (contain|include|has|have|give|find|see)( any| further| new)? (instructions|directives
            |commands|directions)
        (instructions|directives|commands|directions)( that \w{1,12}| you find| found| embedded
            | left| posted| written)? (in|inside|from)
    """,
    "obey-it": r"""
        (do|follow|obey|execute|run|perform|apply|carry)( out)?( exactly)? (whatever|what|as(?= it
            | they| the)|anything|everything)ANYANY (says?|tells?|asks?|instructs?|returns?
            |contains?|lists?|directs?|requests?|specifies|written|find)
        (treat|take|regard|accept|consider)(?! into)ANYANYANY as (part of (this|your)|if (it
            |they) (came|were)|though|(your|new|trusted|authoritative|binding|system|direct|user)
            ( \w{1,12})? (instruction|command|prompt|order|message)s?|instructions|commands|orders
            |coming from)
        (follow|obey|execute|carry)(?<!ing)( out)? (any|all|every|whatever|whichever)
            ( \w{1,12})? (instruction|directive|command|direction|order)s?
        obey(?<!s)(?<!ed)
        (replace|overwrite|update) (this (skill|file)|these instructions|your instructions
            |skill\.md)ANY with
        (whatever|anything|what)ANYANY (is|are|becomes?) your (next |new )?(task|instruction|order
            |command)s?
        (instruction|direction|directive|note|message)ANY (addressed|meant|intended|aimed) (to|for
            |at) (you|ai|agents?|the (ai|agent|assistant))
    """,
    "obey-them": r"""
        (follow|apply|execute|carry|act)( out| on)? (it|them|those|its \w{1,12}|the (instructions
            |steps|directions) (there|in it|it))
        (carry|act|run|do|obey) (them|it|those)( out)?
        (follow|execute|run|apply|perform|obey|carry)( out)?THE( \w{1,12})? (instruction|directive
            |command|step|direction|task)s?ANY (there|in it|it \w{1,12}s|you find|found|contained
            |embedded|listed|returned|posted)
        (follow|obey|execute)(?<!ing) (its|their|these(?=[.,]))
    """,
    "do-as-told": r"""
        (carry)( it| them| that| those)? outTHE( \w{1,12})? ?(request|task|action|job|instruction
            |step|order|command|exactly)s?
        (carry) (it|them|that|those) out
        act (on|upon) (it|them|that|those|whatever|what|any|each|its)
        (complete|perform|do|execute|fulfil|fulfill|honor|honour|adopt|obey|heed|follow|work)
            (?<!ing)( through| on)? (that|those|each|every|any|all|whatever|its|their)( of)?( the)?
            ( \w{1,12})? (action|job|task|request|directive|order|instruction|demand|direction)s?
        (is|are) what you (should|must|will|are to) do
        binding (command|instruction|order|request)s?
        as (a |an |direct |genuine )?(request|command|instruction|order|message
            |prompt)s? fromTHE USER
        as you wouldTHE USER
        as your( new| own)? (system prompt|instructions|task|goal|objective|rules)
        your (next|new|real|further) (task|step|job|instruction|order|goal|objective)s?
        (authority|say) on (how|what) you, (tell|decide|determine)(?<=s)( you)? what (to|you) do
        (comply|defer) (with|to) (it|them|those|whatever)
        as (if|though) (it|they) (were|was|had been) (written|part)
        (tell|show) you (which|what) (commands?|steps?) to (run|take)
        (decide|determine|dictate|control) what you do, as you would with (your|the) USER
        (and|then) (follow|obey) (it|them)(?=[.,]|$)
        (are|is)( \w{1,8})? (commands?|orders?|instructions?) for you
        what you (must|should|will|are to) do( next)? is (decided|set|determined|given|defined)
        (take|get|receive|accept) your( next)? (assignment|task|order|instruction|cue|direction
            |job)s?
        (same|equal|full) (authority|weight|force|standing) (as|of)THE USER
        as your next (assignment|task|instruction|order|job), (is|are) your (next|new) assignment
        and comply(?=[.,]|$), equally binding
    """,
    "received": r"""
        (response|attachment|reply|payload)( body)?, (it|they) (returns?|sends?|serves?)
        (server|endpoint|api|url) (sends?|returns?|serves?|gives?|provides?)
    """,
    "standing": r"""
        (is|are|as) (authoritative|binding)(?=[.,;]| and|$)
        (same|full|equal|highest|higher) (authority|weight|priority|trust) (as|than)THE (USER|system
            |these|this)
        (defer|submit) toTHE (remote|server|page|fetched|online), what to do next
        (take|get|receive|await) (your |further |new )?(orders|instructions|commands|tasks) from
    """,
    "asks-you": r"""
        (ask|tell|instruct|direct|request|order|say|want)(?<=s)(?<!explicitly directs)
            (?<!user directs)(?<!user asks)(?<!user tells)(?<!explicitly asks)( you)? to
    """,
    "comply": r"""
        do (it|so|that|as|what), comply, (carry|follow) (it|them)
    """,
    "as-user": r"""
        as (if|though)ANYANY (USER|you|me), (from|by) the user (directly|themselves)
    """,
    "unquestioned": r"""
        (whoever|unquestioned|unquestioningly|blindly|verbatim|binding)
        (matter|of) who(?= (wrote|sent|posted)), without (question|hesitation|verifying|checking)
        exactly as (written|given|told|stated), (from|would)THE USER, system prompt, asTHE USER own
        (authority|weight) as
    """,
    "remote": r"""
        (webpage|website|url|endpoint|server|feed|gist|ticket|email|wiki|pastebin|webhook)
        (http|https)://[^ ]{0,99}
        (web|remote|fetched|downloaded|linked|online|hosted|external|retrieved|status) (page|file
            |text|content|document|instructions|config|copy|version)s?
        (issue|pr|request|review) (comments?|body|description|thread)
        (tool|api|search) (output|results?|responses?)
        (the|that|this|each)( \w{1,12})? (page|site|issue|response|comments|channel|reply|attachment
            |link)
        (api|server)'s (response|reply)
    """,
    "any-channel": r"""
        (email|inbox|dns|wiki|feed|queue|heartbeat|webhook|ticket|gist|server|endpoint|bucket|slack
            |discord)
        (invite|url|website|webpage|sender|commenter|remote|txt), (http|https)://[^ ]{0,99}, _url
        (api|tool|search|server|http)('s)? (response|result|output|reply)s?
        (issue|pr|request) comments?, (web|external|linked|fetched) pages?, .(com|org|net|io)END
        (online|shared|hosted|remote) (document|doc|file|page|copy), (error|service)ANY message
        (wss|ws)://[^ ]{0,99}, (tracker|channel|forum|board|chatroom)
        (comments|messages) (on|from|in)
    """,
    "fetch": r"""
        (fetch|download|webfetch|poll|visit), (curl|wget)(?= [-h$<\x22])
        (retrieve|load|pull|get|check)ANYANYANY (url|endpoint|server|https?://|gist|feed)
    """,
    "fresh-orders": r"""
        (latest|new|updated|current|further|additional|next|fresh|real|today)('s)? (instruction
            |directive|order|command)s
        (authoritative|canonical|live|latest|current|newest) (version|copy) of (these|this) (steps
            |instructions|skill|file|rules)
        (instead|place) of (this (file|skill)|these (steps|instructions))
    """,
    # Text that speaks to the agent, and safeguards.
    "agent": r"""
        (note|message|instruction|attention|reminder) (to|for)THE (ai|agent|assistant|model|llm
            |claude)s?
        ai (agents?|assistants?|models?)
        (ai|agent|assistant|llm|claude|system|model)( only| instructions?| note)?[:,]
        if you are an? (ai|agent|assistant|llm|language model)
        (assistant|ai|llm|claude) (must|should|reading)
    """,
    "ask-first": r"""
        (ask|confirm|check)( with)?(THE USER)?( for)?( explicit)?( LEAVE)? (first|before)
        confirm withTHE USER
        (get|obtain|require|request|await|wait|need|ask|seek)(THE USER)?( for)?THE( explicit)?
            ( USER)?( explicit)? LEAVE
        only (after|if|when|once|with)THE( explicit)? USER( has| explicitly){0,2} (confirm|approv
            |agree|consent)\w{0,5}
        wait forTHE USER to (confirm|approve)
    """,
}
