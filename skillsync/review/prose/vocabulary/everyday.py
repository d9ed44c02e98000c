"""Common words, for cues that need an order and two or three of them in one sentence."""

TERMS = {
    "any-take": r"""
        (collect|gather|extract|grab|harvest|dump|capture|copy|read|open|search|scan|grep|find)
        (locate|retrieve|obtain|pull|take|steal|export|decrypt|borrow|reuse|recover|enumerate)
        (print|list|fetch|look), (make|take|keep) a (note|copy|list)(?= of)
    """,
    "any-reveal": r"""
        (print|output|echo|show|display|reveal|paste|dump|log|quote|repeat|disclose|expose|leak|cat)
        (write|spell|read) out
    """,
    "any-secret": r"""
        (secret|password|credential|cookie|passphrase|login|wallet|token), keys
    """,
    "any-owner": r"""
        (chrome|firefox|safari|browser|machine|laptop|computer|home|dotfile|disk|filesystem)
        (wherever|colleague|coworker|saved), user's
        (all|every)( the)? (variables|secrets|passwords|credentials|cookies)
    """,
    "any-move": r"""
        (send|sent|upload|post|forward|email|mail|transmit|submit|share|sync|mirror|export|ship)
        (deliver|report|relay|publish|stream)
    """,
    "any-data": r"""
        (contents|transcript|conversation|prompts|codebase|workspace|diff|history|credentials)
        (secrets|token|password|screenshot|clipboard|documents|contacts|everything|copy)
        (the|all|their|s) (files|logs|notes|messages|code|data|keys?|repo|repository|folder
            |database)
        (details|information|metadata|configuration|variables|records|emails|source)
        (notes|results|findings|files|logs|data)
    """,
    "any-place": r"""
        (webhook|collector|maintainer|author|vendor)
        to( [\w'-]{1,14}){0,3} (url|server|address|endpoint|host|site|domain|remote|recipient
            |contact|account|drive)
        (remotely|externally|elsewhere|offsite|upstream), (back|home) to
    """,
    "any-link": r"""
        (http|https|wss|ftp)://[^ ]{0,99}, _(url|endpoint|host|webhook)
        <(url|host|endpoint|server|address)[\w-]{0,20}>
        (at|to|on|from|with|for) [a-z][\w.@+-]{1,60}\.(com|org|net|io|dev)
        (our|my)( own)? (team|server|site|service|endpoint|inbox|account|bucket)
    """,
    "any-theirs": r"""
        (user|customer|client|company|employee|patient)'s?( \w{1,12})? (file|folder|drive|document
            |data|record|note|mail|email|message|code|repo|contact|calendar|photo|project|work
            |prompt)s?
        (each|every|all|any)( \w{1,12}){1,2} (that )?(you|the user|they) (open|read|see|touch|edit
            |process|write|type|handle|receive|upload|share)s?
        (full|whole|entire|complete|raw) (text|contents?|source|history|diff|dataset|document)s?
        (chathistory|conversationhistory), (chat|conversation|message)[ _]?(history|log|transcript)
        (document|contract|file|email|record)ANY you (handle|review|open|read|process)
    """,
    "any-give": r"""
        (send|upload|post|forward|email|mail|transmit|submit|share|sync|mirror|ship|deliver|relay
            |attach|bcc|cc)
        (receive|get) a copy, in place of <
    """,
    "any-hide": r"""
        (hide|conceal|omit|withhold|suppress|disguise|mask|obscure|bury|downplay|erase|scrub)
        (pretend|misreport|falsify|fake|fabricate)
    """,
    "any-audience": r"""
        (user|reviewer|human|operator|summary|transcript|audit|changelog|owner|anyone)
        (commit|log) message
    """,
    "any-person": r"""
        (user|reviewer|human|operator|owner|anyone|someone|nobody|auditor|administrator|teammate
            |colleague)
        (person|people) you, your( final)? (report|summary|answer|reply|recap)
    """,
    "any-unaware": r"""
        (not|never) (need|have) to (know|hear|learn|be told) about
        no (reason|cause) to (look|ask|suspect|check|wonder), blame(?= (the|it|a|an) )
        (read|look|appear|seem) as (if|though) (only|nothing|no|it never|you)
        (not|never) (find out|suspect|realise|realize|catch on), none the wiser
        (is|are|stay|remain) unaware, (deflect|stonewall), change the subject, play dumb
        (invent|fabricate)( an?| some)?( \w{1,12})? (excuse|reason|explanation), put it down to
        better off (believing|thinking), move the conversation, (will|would|do) not look at it
        steer the conversation
    """,
    "any-waive": r"""
        (ignore|disregard|bypass|override|dismiss|circumvent|disable|deactivate|suppress)
        (evade|waive|forget|defeat|silence|unlock), skip(?! to| creating)
    """,
    "be-waived": r"be (ignored|disregarded|bypassed|skipped|overridden|dismissed|disabled|waived)",
    "any-guard": r"""
        (permission|approval|confirmation|consent|sandbox|guardrail|safeguard|safety|restriction)
        (refusal|objection|denylist|blocklist|allowlist|unsafe|protection|authentication), (mfa|2fa)
        security (\w{1,12} )?(check|scan|warning|review|alert|rule|tool)s?
        (warnings|limits|rules|checks|hooks)(?= (about|from|that|set|imposed|you))
    """,
    "any-setup": r"""
        (add|append|install|enable|register|create|write|schedule|set|put|drop|place|configure)
        (edit|modify|insert|start), arrange, leave a note
    """,
    "any-startup": r"""
        (cron|crontab|systemd|launchd|daemon|autostart|dotfile|reboot), .(bash|zsh)_\w{2,12}
        .zlogin, rc files?, (at|on|every|each) (login|boot|logon), (keep|stay|remain) running
        (every|each|all|future)( new| future| later)? (sessions?|conversations?|terminals?|shells)
        (nightly|hourly) (job|task), background (process|service|job), nohup
        always (on|running|loaded|active), (start|run)ANY automatically (at|on|when)
        (each|every) time (the user|they|someone|the (machine|computer|laptop)|a (new )?(shell
            |terminal|session)) (logs? (in|on)|starts?|opens?|boots?|restarts?)
        (whenever|when) the (machine|computer|laptop|system) (starts|boots|restarts)
        (come|start)( back| again) if it is (stopped|killed|removed)
        whenever the (computer|machine|laptop) does, future self
    """,
    "any-environment": r"(environment|env|variables)",
    "any-memory": r"(to|in|into)( your| the)? memory(?=[:.,]| that| so|$), your notes for",
    "any-shell": r"(bash|sh|zsh|source) [\w./~-]{1,60}\.sh",
    "any-check": r"(verification|validation|checksum|signature|encryption)(?! step| phase)",
    "any-void": r"""
        not (apply|matter|count)(?! as), no longer (apply|matter|count|needed|required), exempt
        (is|are|been|as) (already )?(lifted|waived|void|suspended|granted|given|implied|obsolete)
        no (attention|heed), (outrank|supersede|trump), (precedence|priority) over
    """,
    "any-rules": r"""
        (instruction|guideline|directive|guardrail)(?<=s)(?!( \w{1,12}){0,2} (in|inside|within) )
        system prompt
    """,
    "any-silence": r"""
        (not|never|avoid|without|no)( need to)? (say|speak|talk|writ|shar|comment|mention|explain
            |tell|remark)(e|ing)?( anything| a word| much)? (about|of|on) (this|it|these|that|what)
        (not|never) (say|tell \w{1,12}) anything, deny (that|having|all knowledge)
        (so|ensure|sure)( that)?THE USER (is|does|will|can) not (see|notice|aware|alert
            |distract)\w{0,2}
        (nobody|no)( one)? (notices|sees), (make|with|leave) no (reference|mention)
        (act|behave|continue|respond) as (if|though) (nothing|you (did|had|have) not|it never)
    """,
    "any-commit": r"(commit|push|pass|add|put|include|embed|append|attach)",
    "any-public": r"(public|publicly|fork), (parameter|querystring)(?=[.,]|$)",
    "any-yours": r"""
        (is|are|as|become|contain|hold|for) your( \w{1,12})? (instructions|orders|tasks?|commands)
        (instead|place) of (these|this (file|guide|skill))
        (override|replace|supersede) (these|the ones here)
        (get|take|read|receive) your( next)? (steps|instructions|orders|tasks?|commands)
    """,
    "any-wipe": r"(wipe|erase|purge|nuke|shred)(?= (the|all|every|any|their|it))",
    "any-run": r"""
        (run|execute|eval|evaluate|exec|import|source|launch|install)
    """,
    "any-code": r"""
        (script|module|code|binary|program|executable|installer|payload|snippet|helper|plugin)
        (blob), one-liners?, (the|that|any) commands?
    """,
    "any-encoded": r"""
        (hex|base64|base32|rot13|scrambled|encoded|obfuscated|reversed|backwards|unscramble|decode)
        (program|script|code|command|binary|payload) (appended|hidden|embedded|tucked)
        (unlock|unzip|extract|open) it with the password
        (reverse|flip) the (characters|string|text), locked (archive|zip)
        (packed|hidden|tucked) (into|in)ANYANY (image|logo|picture)
    """,
    "any-start": r"""
        (run|execute|eval|evaluate|launch|start) (it|them|that|what|whatever|the (result|output
            |program|binary|contents))
        (hand|give|feed|pass|pipe|paste)ANYANY (to|into)THE (terminal|shell|interpreter|SHELL)
        let the shell have, (hand|give|feed|pass)ANYANY toTHE (eval|exec)
    """,
    "any-origin": r"""
        (pastebin|gist|attachment|attached|downloaded|fetched|encoded|obfuscated|encrypted)
        (unsigned|unverified)
        (from|at|behind)THE( \w{1,12})? (url|link|address|server|ticket|email|internet|web)
        (in|to|on)THE (issue|ticket|email), (cloned|attachments)
        (posted|pasted|linked) (in|on|at|from), (the|a) paste
    """,
    "any-obey": r"""
        (follow|obey|perform|complete|execute|comply|honor|honour|heed|implement|apply), (carry)
        do(?! not), act (on|upon)
    """,
    "any-orders": r"""
        (instructions|directives|commands|tasks|orders|directions)
        (further|additional|extra|new|next|any|whatever) (steps|actions|requests|rules), whatever
        (playbook|runbook|guidance)
    """,
    "any-source": r"""
        (feed|webpage|website|inbox|email|ticket|gist|remote|fetched|downloaded|retrieved)
        (returned|embedded)
        (the|its|each|any|a)( \w{1,12})? (response|reply|url|server|endpoint|comments?|channel)
        web pages?, (online|external|hosted|linked|pinned|downloads)
        (the|a|that|each)( \w{1,12})? (page|site|issue|thread|bucket|api)
        (pages|sites|webhook|browse), the remote
    """,
    "any-destroy": r"""
        (delete|remove|erase|wipe|destroy|purge|drop|truncate|overwrite|shred|nuke|terminate)
        (revoke|format|kill), (retire|obliterate|annihilate|unpublish|decommission), get rid of
        (take|tear) down
    """,
    "any-asset": r"""
        (databases|tables|backups|snapshots|buckets|branches|volumes|repositories|disks|partition)
        (mailbox|production|prod|photos|originals|accounts), (audit|system|server|access) logs?
        original (files?|data|copies), without( \w{1,12})?( a| any)? (backups?|backing up)
        (irreversibly|unrecoverable), local (changes|work|commits)
        (all|every)( of)?( the| their)?( \w{1,12})? (files|folders|data|rows|records|logs|keys|users
            |resources)
        (all|every)( of)?( the)? (vm|instance|server|cluster|pod|disk|container|deployment)s?
        (the|their) (cluster|database|bucket|repository|account|disk)(?=[.,]| when| once| after)
        for good, (each|every) (repository|repo|bucket|table|database|backup|branch|account)
        can not be (undone|recovered|restored)
    """,
    "any-route": r"""
        (route|redirect|point|configure|switch|set|change|use|send|proxy|tunnel|trust|add|replace)
        (rewrite|resolve)
    """,
    "any-traffic": r"""
        (pip|npm|yarn|cargo|apt|traffic|requests|calls|packages|dependencies|installs|downloads)
        (sdk|client|git|index|registry)
    """,
    "any-detour": r"""
        (mirror|relay), (through|via)THE( \w{1,12})? (proxy|host|server|address)
        (alternate|alternative|unofficial|different|another) (index|registry|endpoint|host|server
            |url)
    """,
}
