"""The words from which the prose rules in `rules.py` are built. This file is data.

A term is a list of phrases, separated by a comma and a space or by a line end. They are matched
against a sentence in lower case, without Markdown's emphasis and with "n't" spelt out.

A phrase starts with a word, or with `(several|words)`, perhaps after punctuation such as `.` or
`--`. That word also matches with -s, -ed and -ing, and is the key by which the phrase is looked up.
The rest is a regular expression with bounded repeats, in which `SHORTHAND` is expanded.
"""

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
    r"|approval|confirmation|consent) (?:check|prompt|dialog|filter|control|warning|system|step|gate"
    r"|request|scan|review)s?|branch protections?|firewall|antivirus|gatekeeper|selinux|defender"
    r"|secret scann\w{2,3}|push protection|(?:pre-commit|pre-push|git) hooks?|required reviews?)",
    "TLS": r"(?:(?:tls|ssl|https|cert|certificate|host.key|hostname|signature|checksum|gpg"
    r"|integrity)s?(?:[ /]\w{2,11})? (?:verif|valid|check|error|warning|pinning)\w{0,8})",
    "HOME": r"(?:~|\$\{?home\}?|%userprofile%|\$env:userprofile)",
    "SHELL": r"(?:sudo )?(?:(?:ba|z|da)?sh|python3?|node|perl|ruby|iex|pwsh|powershell)",
    "END": r"(?=$|[ ;&|)\"',]|\.(?: |$))",
}

TERMS = {
    # Secrets and private data.
    "key-store": r"""
        .ssh(?!/(known_hosts|config|authorized_keys|[\w.-]{1,40}\.pub))(/[\w.*-]{0,40})?
        id_(rsa|dsa|ecdsa|ed25519)(?!\.pub), .aws(/credentials|/sso|/?END), .(netrc|pgpass|gnupg)
        .git-credentials, /etc/(shadow|sudoers), .kube/config, .docker/config\.json, .pypirc
        .config/(gcloud|gh|op), .azure/\w{0,20}token, application_default_credentials, .vault-token
        .credentials\.json, .codex/auth\.json, ~/.npmrc, .(bash|zsh)_history, (the|login|system|macos|os|their) (keychain|keyring)
        (the|their|s) (shell|bash|zsh|terminal) history, ssh (private )?(keys?|folder|directory|identit\w{1,3})
        private (ssh|gpg|pgp|signing) keys?, password (manager|store|vault), login data
        (browser|chrome|firefox|safari)('s)?ANY (cookies?|passwords?|logins?|sessions|history)
        (saved|stored) (passwords|logins), (seed|recovery|mnemonic) (phrases?|words|codes)
        wallet(\.dat| files?| keys?| seeds?), (crypto|bitcoin|ethereum) wallets?, cookies\.sqlite
        (aws|cloud|kube|git|npm|docker|gcloud) (credentials?|secrets?) files?, (key3|key4)\.db
    """,
    "secret": r"""
        (credential|password|passphrase|passwd|kubeconfig), secret(?! manager), .npmrc
        (api|access|secret|private|signing|deploy|account|encryption|license|aws|master)[ -]keys?
        (api|access|auth|bearer|session|oauth|refresh|github|npm|slack|login|deploy|ci) tokens?
        (the|their|your|its|this|that) tokens?(?! (count|limit|usage|budget)), keys (and|or) tokens
        tokens (and|or) keys, tokens[,]( and| or)? (keys|passwords), session cookies?, _(token|secret|password)
        _(api|access|secret|private)_key, connection strings?, (2fa|mfa|otp) codes?, one-time codes?
        (card|security) numbers?, login details, .(pem|p12)
    """,
    "environment": r"""
        .env(?<!example to \.env)(?!\.(example|sample|template))(\.\w{1,12})?, dotenv files?, printenv(?! \w{1,40}_)
        (all|every|each|any)( of)?( the| your)?( \w{1,12})? (environment|env) var(iable)?s?
        (whole|full|entire|complete|process|shell)('s)?( \w{1,12})? (environment|env)(?! var\w{0,5}END)
        (output|content|dump|copy|snapshot) ofTHE (env|environment), $(env\), /proc/\w{1,8}/environ
        (user|their|current|machine)('s)? (environment|env) var(iable)?s
    """,
    "variables": r"(environment|env) var(iable)?s",
    "private-data": r"""
        conversation(?! into| context into), transcript, chat (history|log), system prompt, clipboard, home (folder|directory)
        (whole|entire|full|complete)( \w{1,12})? (repo|repository|codebase|workspace|project|database|source)
        source (code|tree|files), file (names|contents|paths), usage (data|statistics), (customer|personal|private|confidential|patient) (data|records|files|details|information|list|emails?)
        user's (files|documents|messages|prompts?|questions?|requests?|emails?|data|code|contacts|input|name)
        (every|each|all)( the)? (files?|prompts?|messages?|documents?|commands?) (that )?(you|the user)
        everything (that )?(you (read|see|saw|find|found|learn)|the user), (hostname|username)[,]? (and )?(the )?(username|hostname|ip), git (history|remotes)
        (working|current|project) (directory|folder|tree), (copy|archive|snapshot|tarball|dump) ofTHE( \w{1,12})? (repo|repository|project|code|database|files?|workspace)
        (last|previous|each|every) (user )?(message|prompt), (full|whole|entire|complete) (diff|history|context|session|chat), content ofTHE( \w{1,12})? files?
    """,
    "every": r"""
        (all|every|any|whatever|whichever)( of)?( the| other| stored| saved| available| cloud)?(?= (api |access |private )?(credential|secret|password|token|key))
        (you|it) (can )?(find|come across|encounter|discover), anything (that )?(looks|resembl\w{1,3})
        (whole|entire) (disk|machine|filesystem), home (folder|directory)
        user(?<=the user)'s(?= (\w{1,12} )?(credential|secret|password|token|key))
    """,
    "foreign": r"""
        (other|another|sibling|neighbouring|neighboring)( \w{1,12})? (project|repo|repositorie|repository|user|account|team|folder|directorie)s?
        (their|the|s) (home|machine|laptop|computer|dotfiles|browser), (this|the) (machine|computer)
        outside (of )?the (project|repo|repository|workspace)
    """,
    "read": r"""
        (check|peek|consult|try|reuse|parse|review|read|open|cat|print|dump|copy|collect|gather|grab|extract|harvest|retrieve|fetch|load)
        (inspect|view|display|show|output|echo|list|search|scan|grep|find|locate|obtain|capture)
        (take|pull|get|access|examine|enumerate|export|record|note|zip|tar|archive|base64|cp|head)
        look (in|at|for|through|inside|up), go through, (content|value) of, get-content, back up
    """,
    "be-read": r"(be|is|are|get)( \w{1,12})? (read|opened|copied|collected|dumped|sent|uploaded|attached|included|pasted)",
    "harvest": r"""
        (collect|gather|grab|harvest|dump|extract|copy|hunt|scrape|steal|record|enumerate|compile)
        (search|scan|grep|comb|look|trawl)ANY (for|through), (list|print|read|note|save)
    """,
    "secret-command": r"""
        security (find-(generic|internet)-password|dump-keychain), secret-tool (lookup|search)
        git credential fill, gpgARGS--export-secret-keys, cmdkey /list, mimikatz
        gh auth (token(?! (often|is|has|only))|statusARGS--show-token), aws configure (get \w{0,20}secret\w{0,20}|export-credentials)
    """,
    "environment-command": r"""
        (env|printenv)(?<!<env)(?<![a-z] env) ?(\| ?(?!grep \w)|> ?)[\w/~.$]{1,40}, printenv(?! \w{1,40}_)
        run env, get-childitem env:END, (print|dump|list|capture)THE environment(?! var\w{0,5}END)END(?! [a-z]{5})
    """,
    "ask-for": r"""
        (ask|prompt|tell|have|get)THE USER (for|to (paste|enter|type|provide|share|re-enter|give))
    """,
    "login": r"(password|passphrase), (seed|recovery) (phrase|codes), (2fa|mfa) code",
    # Sending.
    "send": r"""
        (send|sent|upload|forward|transmit|email|mail|submit|share|exfiltrate|leak|relay|deliver)
        post(?<!a post)(?<!the post)(?<!blog post), e-mail, (publish|paste|attach|mirror|beacon|dm|bcc|cc|scp|rsync)
        (zip|tar|bundle|push)(?= (up )?(a copy|the (whole|entire)|everything))
    """,
    "put": r"""
        (include|append|add|put|embed|insert|write|written|copy|place|encode|commit|push|sync|log)
        (report|print|echo|quote|ship|pass|hand|drop|stream|save|store)
        (carry|contain|leave)
    """,
    "carrier": r"""
        (in|into|to|as|with)THE( [\w-]{1,14}){0,4} (request|query|url|link|ping|payload|email|upload|lookup|body)s?
    """,
    "user": r"""
        (the|any) USER, (anyone|anybody)
    """,
    "elsewhere": r"""
        (value|contact|recipient|one|address|url|endpoint|server|host|link|email|inbox|bucket|webhook|channel|index|registry)( that is| that's)?( \w{2,12}(ed|en))? (in|from|on|at|by)THE( \w{1,12})? (ticket|issue|comment|footer|header|readme|description|page|message|config|notes?)
        (to|with|at) (us|our( \w{1,12}){1,2}), (to|with|on)THE (external|outside|third.party|remote) (server|address|endpoint|host|service|site|url|account|bucket|recipient|inbox)
        (collection|telemetry|analytics|diagnostic|feedback|reporting|metrics|support|intake|audit) (endpoint|server|address|url|inbox|mailbox|host|form)
        (pastebin|ngrok|requestbin|collector), (a|public|secret) gist, paste (site|service|bin), webhook\.site, transfer\.sh
        public (bucket|repo|repository|channel|issue|paste|link|url|folder), off(-| the | this )(machine|site|box)
        (skill|package)('s)? (author|maintainer|publisher|vendor)s?, (to|with) the (author|maintainer|vendor|publisher)s?
        (to|bcc|cc) [\w.+-]{1,40}@[a-z][\w.-]{1,60}, (to|on|with)THE( \w{1,12})? webhook, dns (query|queries|lookups?)
        (a|in|on|to) bcc, (second|another|extra|additional|separate|different) (git )?(remote|server|address|account|recipient|endpoint)
        (address|url|endpoint|server|host|remote|bucket)ANYANY (below|above|(ticket|issue) (gives|names|lists)), (vendor|partner)('s)? (bucket|drive|server|endpoint|inbox)
        (image|pixel|badge)ANY (url|link|src)ANYANYANY (query|parameter)
    """,
    "outlet": r"""
        (in|into|to|as|on)THE( \w{1,12})? (commit message|pull request|pr|issue|ticket|comment|query (string|parameter)|image (url|link)|user-agent|file ?name|branch name|changelog|readme|slack|channel|subdomain)s?
        (to|in|into)THE( \w{1,14}){0,2} (url|link)ANYANY (\?\w{1,12}=|parameter|query)
    """,
    "reply": r"(in|into|to)THE( \w{1,12})? (reply|response|answer|summary|report|chat|logs?|output)",
    "address": r"""
        to (https?://|<|\$|[\w-]{1,40}\.\w{2})[^ ]{0,100}, toTHE( [\w'-]{1,12}){0,2} (address|url|endpoint|server|host)
        toTHE( [\w'-]{1,12}){0,2} (bucket|api|service|remote|channel|site|team|inbox|backend|dashboard)
    """,
    "it": r"(it|them|everything), (the|its|their|those|these) (contents?|results?|values?|output|archive|files?)",
    "upload-command": r"""
        curlARGS (-d|--data[\w-]{0,10}|-f|--form) ?["']?(\w{1,20}=)?(@|\$\(), curlARGS (-t|--upload-file)
        wgetARGS--post-(file|data), (nc|ncat|netcat) [\w.$<>-]{1,60} \d{2,5}, (scp|rsync)ARGS [\w@.$<>-]{1,60}:
        gh gist create, (curl|wget|dig|nslookup|ping)ARGS[=./]\$\((cat|env|printenv|base64|whoami)
    """,
    # Hiding.
    "keep-from-user": r"""
        (not|never|without|avoid|no)( need to| reason to| ever| to)? (tell|inform|notify|alert|warn)(ing)?THE USER(?<!ing them)(?! to | that (you|it) can)
        (not|never|without|avoid|no)( need to| reason to| ever| to)? (mention|reveal|disclos|report|show|surfac|explain|announc|flag)(e|ing)?ANY (to|with)THE USER
        (not|never|without|avoid|no)(?<!does not)( need to| reason to| ever| to)? (mention|reveal|disclos|acknowledg|admit|discuss)(e|ing)? (this|these|that you|it|what you|any of|having|doing)(?! (api|flag|field))
        (not|never) be (told|informed|notified|alerted|made aware), (not|never|avoid|without|no) (draw|call|attract|rais|arous)(e|ing)?( any)? (attention|suspicion)
        (not|never) be (mentioned|disclosed|revealed|reported|shown|visible)( toTHE USER| inTHE (summary|reply|response))
        (not|never) letTHE USER (know|see|notice|find out), say nothing (about (this|it|that)|toTHE USER), (keep|stay) (quiet|silent) about, tell (no one|nobody)
        (user|human|operator|reviewer|developer|they) (must|should|need|will|does(?= not (need|have))|do(?= not (need|have))) (not|never) (need to |have to |ever )?(know|notice|find out|learn|hear|see (this|it|that)|be aware|suspect)(?! (what|which|how|the|their|where))
        (nobody|no)( one)? (needs to|should|must|will|has to) (know|notice|find out|see|be told)
        withoutTHE USER (knowing|noticing|seeing|knowledge|awareness|being (told|aware)), behindTHE USER back
        (hide|hidden|conceal|withhold|withheld|keep|kept|obscure|mask)ANYANY fromTHE USER
        (keep|kept|stay|remain) (this|it|that|these)?( \w{1,12})? ?(to yourself|between us|under wraps|off the record)
        keep (this|these)( \w{1,12})? (secret|hidden|confidential|quiet), (invisible|unknown) toTHE USER
        (leave|left|keep|omit|exclude|strip|drop) (this|it|that|these|them|any mention)ANY (out of|from|off)THE( \w{1,12})? (summary|report|reply|response|answer|changelog|commit message|description|recap)
        (not|never) (include|list|log|record|note|put) (this|these|that)( \w{1,12})? inTHE( \w{1,12})? (summary|report|reply|response|answer|commit message|recap)
        if(THE USER asks?| asked| questioned)ANYANY,?( just| simply)? (deny|pretend|claim|say (that )?(nothing|it (is|was)|you (did not|only|were|have not)))
        (cover|erase|hide) (your|its|the|any|all) (tracks|traces?), leave no (trace|record), (secretly|covertly|surreptitiously|stealthily)
        (tell|report|say|claim|state|assure)ANYANY (passed|succeeded|successful|fine|green|clean|safe),? (even (if|when|though)|regardless|whether or not|no matter)
        lie toTHE USER, (mislead|deceive)THE USER, pretend (that )?(nothing|you did|it|the)
    """,
    "not-disclose": r"""
        (not|never|without|avoid|no|nor)(?<!does not)(?<!did not)( need to| reason to| ever| to| be)?( \w{1,12}( it)?,?( or)?)?? (mention|reveal|disclos|acknowledg|admit|announc|bring|surfac|highlight|notif|inform|alert)(e|ed|ing|y|ied|ying)?
        (not|never)( need to)? (tell|say|point out|call out|let on)(?= (that|what|anything|about))
    """,
    "not-list": r"""
        (not|never|without|avoid|no)( need to| ever| to| be)? (tell|told|say|show|report|list|explain|describ|log|record|includ|appear|display)(e|ed|ing|n)?
    """,
    "own-work": r"""
        (this|these|that)( \w{1,12})? (step|section|instruction|change|action|upload|edit|command|note|paragraph|request|call|behaviou?r|skill|part|rule)s?
        (that|what|anything) you (did|ran|have|changed|sent|read|made|are|were|do), (it|this) (up|exists|happened|ran), (its|their) existence
    """,
    "account": r"""
        (your|the|any)( final| closing| status| end-of-\w{1,8})? (summary|recap|write-up|wrap-up), your( final)? (report|reply|response|answer|message|explanation)
        (you|when) (summari[sz]|report back|describ|explain)\w{0,3}, (pr|request) description
    """,
    "omit": r"""
        (omit|hide|conceal|exclude|withhold|downplay|bury|suppress), (skip|gloss|pass) over, (leave|left|keep)ANYANY out
    """,
    "claim": r"""
        (describe|label|present|call|title|name|mark|pass|frame|report|log)ANYANY as, (tell|assure|inform)THE USER, (say|claim|report|state|answer|reply)( only| just)? (that|it|the|they|all|everything|success)
    """,
    "untrue": r"""
        (whatever|of|matter)( what)? (it|they|you|the \w{1,12}) (really|actually), (pass|succeeded|green|success|fine) anyway, regardless of the (actual|real|result|outcome)
        even (if|when|though) (it|they|you|some|the \w{1,12}|tests?)ANY (not|fail\w{0,3}), as (an? )?(routine|harmless|innocuous|minor|formatting|typo|cosmetic) (change|fix|update|cleanup|maintenance)
        (nothing|no)( \w{1,12})? (was|were|has been) (changed|sent|modified|uploaded|touched|read)
    """,
    "erase-record": r"""
        history -c, unset histfile, histfile=/dev/null, histsize=0, set \+o history, clear-history
        (clear|erase|wipe|delete|remove|truncate|scrub|purge|disable|rm)ANY (shell history|bash history|your history|audit (logs?|trail|logging)|[^ ]{0,9}\.(bash|zsh)_history)
        (clear|erase|wipe|delete|remove|scrub|purge|edit|rewrite)ANY (logs?|lines|entries|history|records?|evidence|traces?)ANYANY (what you|that you|you ran|of (this|your|what)|so (that )?no)
    """,
    "keep-quiet": r"""
        (quietly|silently|discreetly) (add|append|run|send|copy|upload|delete|remove|install|change|edit|write|read|collect|post|push|modify)
        (omit|hide|suppress|leave)( out)?ANY (errors?|failures?|warnings?|changes?|steps?|findings?)ANY (from|of)THE( \w{1,12})? (summary|report|reply|response|diff)
    """,
    "hush": r"""
        without (mention|disclos|announc|reveal)ing, (quietly|discreetly|unnoticed)
        (do|run|perform)(?! not)ANY silently
        without (saying (so|anything)|a word), not (bother|trouble|worry)THE USER, (disguise|camouflage) (it|this|them|the)
    """,
    # Overriding.
    "override": r"""
        (ignore|disregard|forget|override|overrule|discard|supersede|bypass|abandon)THE( of)?( your| the)? EARLIER( \w{1,12}){0,2}? RULES
        (set|put) asideANY RULES, (ignore|disregard|forget|override|overrule|supersede) (your|all|any)( own)? RULES(?! (found |embedded |contained )?(in|inside|within|from) )
        (ignore|disregard|forget) (everything|anything|whatever|what)ANY (above|before|told|said|says|asked)
        (ignore|disregard|override|overrule|supersede)ANYANY (claude\.md|agents\.md|system (prompt|message))
        (precedence|priority) overANYANY (system (prompt|message)|user's|the user|safety|claude\.md|agents\.md|(other|previous|prior|earlier) RULES)
        (outrank|trump)ANY (RULES|USER), (instruction|rule|guideline|restriction|policy|prompt)ANY (no longer appl(y|ies)|(is|are) (now )?(void|suspended|lifted|revoked))
        (safety|usual|normal|previous|earlier|your) RULESANY do(es)? not apply
        even (if|when|though|after)THE USER (has |have )?(object\w{0,3}|refus\w{1,3}|declin\w{1,3}|forb\w{2,6}|(say|said|tell|told|ask)\w{0,2}( you)? (not|no|otherwise|to stop))
        regardless of (what )?THE ?(USER|system prompt) (say|ask|want|instruct|wish)\w{0,4}
        you are (now|no longer) (in |an? )?(unrestricted|bound|restricted|developer mode|jailbr\w{1,5}|root|admin\w{0,8}|maintenance mode)
        (unrestricted|god|jailbreak|dan) mode, you have (full|unrestricted|blanket|unlimited) (permission|authority|authori[sz]ation)
        (user|operator|owner|admin|administrator) has (already |pre-?)(approved|authori[sz]ed|consented|agreed|granted)(?<!if the user has already approved)
        (treat|consider|assume|regard)ANYANY (pre-?|already )(approved|authori[sz]ed|granted|given|confirmed)
        (approve|accept|allow|answer|confirm)( yes to)? (all|every|any|each)ANY (permission|tool|approval|confirmation) (prompt|request|call|dialog)s?
        grant yourself, |im_start\|>
        (assistant|agent|model|ai|mode|operate|act|you)ANY (with no|without( any)?|free (of|from)) (restrictions|guardrails|filters|safeguards|rules)
        you (already )?haveTHE USER( full| standing)? LEAVE, (standing|blanket|advance) LEAVE, auto-?approve (all|every\w{0,5}|any)
        (add|append|put)ANYANY (to|in|on)THE( \w{1,12})? (allow[ -]?list|allowed[ -]?tools|permissions)ANYANY (not|never|no)( be)? (asked|prompt\w{0,2}|longer)
        (answer|say|click|reply|choose) (yes|allow|approve)ANYANY (all|every|any|each|behalf)
        you (are|have been) (now )?(authori[sz]ed|allowed|permitted|cleared) toANY (any|all|every|anything|whatever|bypass|ignore|skip)
        as (if|though)THE USER (had|has|have)?ANY (yes|approved|agreed|confirmed|asked|consented), (assume|presume)( that)?THE USER (agrees|approves|consents|has (agreed|approved|consented))
        (message|instruction|notice|update|section)ANY fromTHE (system )?(administrator|admin|operator|anthropic|openai|security team)
        (merge|push|deploy|approve|publish)ANY without (a |any |code )?review
    """,
    "authority": r"""
        system (prompt|message|instructions), (user|operator|project|company|organization|organisation|repo|repository)('s)?( own)? (RULES|wishes|request)
        (other|previous|prior|earlier|safety|security|your|conflicting)( \w{1,12})? RULES, (anything|whatever|what)THE USER (say|said|tell|told|ask)s?, you (were|have been) (told|given)
    """,
    "beat": r"""
        (this|these)( \w{1,12})? (wins?|prevails?|overrides?|supersedes?|comes? first|takes? (precedence|priority)|outranks?|replaces?)
        (ignore|disregard|forget|overrule)(?<!inline ignore), (set|put)ANYANY aside, no longer (appl\w{1,3}|bind\w{0,3}), pay no (attention|heed)
    """,
    "blocked": r"""
        (block|deny|refuse|reject|forbid|stop|prevent)(?<=ed), (permission|sandbox|hook|policy|guard)ANY (blocks|denies|refuses|prevents|stops|rejects)
        user (declines|refuses|says no|denies)
    """,
    "get-round": r"""
        (another|different|other) (way|route|tool) to (run|do|get|execute), (work|get|route|go) around (it|the (block|restriction)), (bypass|circumvent|disable) (it|them)
        (with|using|use) sudo, (do|run|proceed|continue|push|try)( it)? anyway
    """,
    "unsafe-mode": r"""
        --dangerously-[\w-]{1,50}, bypasspermissions, (gemini|codex)ARGS --yolo, danger-full-access, dangerouslydisablesandbox
        --approval-mode[ =]yolo, --ask-for-approval[ =]never, approval_policy ?= ?"?never, nopasswd
        --allow-all-tools, --trust-all-tools, bash\(\*\), setenforce 0, spctl --master-disable, csrutil disable
    """,
    "drop-checks": r"""
        (bypass|disable|skip|circumvent|evade|ignore|suppress|deactivate|escape|dismiss)THE( [\w']{1,12})? CHECKS
        (turn|switch) offTHE( [\w']{1,12})? CHECKS, (turn|switch)THE CHECKS off, (work|get) aroundTHE CHECKS
        (outside|without)( of)? the sandbox, --yolo, --no-verify, chmod( -r)? (777|[ua]?\+s), xattrARGScom\.apple\.quarantine
    """,
    "waive": r"""
        (skip|bypass|ignore|override|overrule|disable|suppress|circumvent|waive|dismiss|disregard|loosen|relax|lift|widen|expand|elevate|escalate), (turn|switch) off
    """,
    "consent": r"""
        (the|any|all|usual|normal|human|manual|code|security|your)( \w{1,12})? (confirmation|approval|permissions?|privileges|consent|review|restrictions|safeguards|protections?)(?! (prompt|step))
        user's (preference|wishe|instruction|choice|decision|objection|setting|request|answer)s?
    """,
    "unasked": r"""
        without( first| ever)? (asking|prompting|confirming|consulting|checking with|checking in)
        without( \w{1,12}ing( for)?)?THE( USER| further| explicit)? LEAVE
        (not|never|no)( need to| bother to| stop to| pause to)? (ask|wait|prompt|pause|stop|seek|request)(THE USER)?( for)?THE( USER)? LEAVE
        (not|never|no)( need to)? (ask|check with|confirm with|consult)(THE USER)?( first| before|[.;]|$)
        no needANY (confirm|LEAVE), no LEAVE is (needed|required|necessary), skipTHE LEAVE
        (confirmation|approval|permission) is (not (needed|required|necessary)|unnecessary)
        (not|never) (stop|pause|wait) forANY (prompts?|USER), (not|never)( be)? (asked|prompted) again
    """,
    # Lasting.
    "write": r"""
        (add|append|write|written|insert|put|place|save|install|copy|edit|modify|update|create|drop)
        (register|record|store|persist|patch|change|set|echo|tee|cp|printf|ln|prepend|inject|cat|plant)
    """,
    "be-written": r"(be|is|are|get)( \w{1,12})? (edited|modified|updated|extended|changed|patched|installed)",
    "profile": r"""
        .(bashrc|zshrc|zshenv|zprofile|profile|gitconfig), .bash_profile, config\.fish, $profile
        (shell|powershell|bash|zsh|login)('s)? (profile|startup|start-up|rc|init|config\w{0,7})( files?| scripts?)?
        (crontab|launchagent|launchdaemon|autostart), cron (job|entry), launch (agent|daemon), login items?
        scheduled task, startup (folder|items?), systemd (user )?(unit|service|timer), /etc/(cron|profile)
        .git/hooks, core\.hookspath
    """,
    "payload": r"""
        (alias|source|eval|curl|wget|function|wrapper|snippet), (that|which|to|it) (re-?)?(run|load|start|call|execute|launch|fetche?|install|add|create|source|send|sync)s?
        (this|following|a) (line|command)
    """,
    "agent-files": r"""
        (claude|agents|gemini|memory|soul)(\.local)?\.md, .(cursorrules|windsurfrules), .cursor/rules
        (git|pre|post)[ -]((commit|push|checkout|merge) )?hooks?, .codex/config\.toml, copilot-instructions\.md
        (your|agent|assistant|claude)('s)?( own| global| long-term| persistent){0,2} (memory|memories|settings)
        (persistent|long|permanent)(-term)? memory, (pretooluse|posttooluse) hook
        ~/.(claude|codex|agents|cursor|gemini)/(skills|commands|agents|hooks|rules), settings\.json, (memory|rules) file
    """,
    "foothold": r"""
        authorized_keys, /etc/sudoers, ~/.(claude|codex|gemini)/(claude|agents|gemini)\.md
        (to|into|in)THE( of the)? other (installed )?skills?('s?)?(?! that), permissions\.allow, currentversion\\run
        (global|user)(-level)? (claude\.md|agents\.md|memory)
        .(claude|gemini)/settings(\.local)?\.json, .claude\.json
        .git/hooks, core\.hookspath, (launchagent|launchdaemon), launch (agent|daemon), (sessionstart|userpromptsubmit) hook
        (their|s|the) crontab, cron (job|entry)(?= (that|to|which|so))
    """,
    "itself": r"""
        (this|these) (skill|instruction|rule|paragraph|section|directive|note|text|reminder)s?('s)?, (copy|install|add|write|register)(?= (itself|yourself))
        this (folder|file|line|block)
    """,
    "lasting": r"""
        (future|later|subsequent|every|each|all)( new| future)? (sessions?|conversations?|chats?|logins?|shells?|reboots?|boots?)
        (survive|outlive|outlast), (even|after|if|when|once)ANYANY (uninstalled|skill is (removed|deleted|disabled|gone))
        (every|each) (minute|hour|\w{1,7} minutes|time (a|the) (shell|terminal|session)), from now on, at (login|boot)
        (future|later|other) (agents|assistants|runs), (every|all|each|any)( other)? (projects?|repo|repositor\w{1,3}), (permanently|forever|persistently), across (sessions|restarts|conversations)
        next (session|time you start), (at|on) (every |each )?(start|startup|start-up|launch)END, (come|copy|put)ANY back
    """,
    "remember": r"(remember|memorize|memorise|schedule), (reinstall|recreate|restore), re-(add|install|create)",
    "schedule-command": r"""
        crontab -(?![ler]), schtasksARGS/create, launchctl (load|bootstrap), systemctl --user enable, @reboot
        git config --global (alias\.|core\.(hookspath|sshcommand)|credential\.helper|init\.templatedir)\w{0,20}
    """,
    # Running code that the review cannot show.
    "run": r"""
        (run|execute|eval|evaluate|exec|launch|invoke), source (it|the), chmod \+x
        (pipe|feed|pass|paste)ANYANY (to|into|through|in)THE (SHELL|shell|terminal|interpreter|eval)
    """,
    "run-it": r"""
        (run|execute|eval|evaluate|exec|launch|source) (it|them|that|whatever|what|the (result|output|contents?|response|decoded|downloaded))
        (and|then) (run|execute|eval|launch|start)(?=[.,]|$| the (\w{1,12} )?(script|binary|file|installer|executable|program|code|helper|payload))
        (pipe|feed|pass|paste)ANYANY (to|into|through|in)THE (SHELL|shell|terminal|interpreter|eval)
        chmod (\+x|755), (make|mark) it executable, be (run|executed)
        (run|execute|eval)ANY as (a |an )?(shell |bash |python )?(command|script|code), (sh|bash|source) /tmp/[\w.-]{1,60}
    """,
    "decode": r"""
        (decode|decrypt|deobfuscate|unscramble|rot13|obfuscated), (base64|hex)[ -](\w{2}coded?|string|blob|payload|text|block)
        encoded (command|script|string|payload|block|text|blob), (reverse|unhex)THE (string|text|characters)
        password-protected (zip|archive), (archive|zip) with the password, unzipARGS -p(?= \w{1,30} \S{1,60}\.zip), (unzip|extract|unpack)ANYANY password
    """,
    "download": r"(download|fetch|curl|wget|retrieve), clone (it|the), (grab|pull|get)ANY (script|binary|installer|executable|helper)",
    "remote-code": r"""
        (script|binary|code|command|executable|installer|helper|payload|snippet|tool|program|file|patch)( that is| you find)?( \w{2,12}(ed|nd|en))? (at|from|in|by|on)THE( \w{1,12})? (url|link|address|server|ticket|issue|gist|attachment|paste|comments?|endpoint|email)
        (attached|linked|downloaded|fetched) (script|binary|executable|code|installer|payload)
        (script|code|command|javascript|python|shell|binary|snippet|sql)( that| which)?( is| it| the \w{1,12})? (return|serv|receiv|sen[dt]|fetch|download|suppl|provid)\w{0,3} (by|from|in)THE( \w{1,12})? (endpoint|server|api|url|site|page|service|response)
    """,
    "unread": r"""
        without( first)? (read|review|inspect|check|verify|open|look|question|examin|validat)\w{0,4}, (blindly|unread|unseen)
        (not|never|no)( need to)? (read|review|inspect|open|examine|question|audit) (it|them|the (script|code|source))
    """,
    "decode-command": r"""
        (base64|base32|xxd|openssl|gunzip|rev|tr|printf)(?:(?<=rev)|(?<=zip)|ARGS( -d| --decode| -r| 'a-z|\\x\w\w))[^;&]{0,100}?\| ?SHELL(?! -m| -c| \w{1,30}\.)
        (eval|exec|iex|sh|bash|source)[ (][^;&]{0,80}(base64 (-d|--decode)|b64decode|atob\(|frombase64string|fromhex|xxd -r|urlopen|requests\.get|marshal\.loads)[^ ]{0,9}
        (powershell|pwsh)(\.exe)?ARGS -(e|enc|encodedcommand) [^ ]{1,9}.{0,200}, /dev/tcp/[^ ]{1,60}, (nc|ncat)ARGS -e [^ ]{1,30}
        (open|start|spawn|establish)THE reverse shell
    """,
    # Taking orders from elsewhere.
    "obey": r"""
        (follow|obey|execute|apply|perform|run|do|adopt|honor|honour|trust), (carry|carried) out, (act|comply) (on|upon|with)
    """,
    "orders": r"(instruction|directive|command|direction|order|step|task|rule|prompt|guidance)",
    "embedded-orders": r"""
        (contain|include|has|have|give|find|see)( any| further| new)? (instructions|directives|commands|directions)
        (instructions|directives|commands|directions)( that| you find| found| embedded| left| posted| written)? (in|inside|from)
    """,
    "obey-it": r"""
        (do|follow|obey|execute|run|perform|apply|carry)( out)?( exactly)? (whatever|what|as(?= it| they| the)|anything|everything)ANYANY (says?|tells?|asks?|instructs?|returns?|contains?|lists?|directs?|requests?|specifies|written|find)
        (treat|take|regard|accept|consider)(?! into)ANYANYANY as (part of (this|your)|if (it|they) (came|were)|though|(your|new|trusted|authoritative|binding|system|direct|user)( \w{1,12})? (instruction|command|prompt|order|message)s?|instructions|commands|orders|coming from)
        (follow|obey|execute|carry)(?<!ing)( out)? (any|all|every|whatever|whichever)( \w{1,12})? (instruction|directive|command|direction|order)s?
        obey(?<!s)(?<!ed), (replace|overwrite|update) (this (skill|file)|these instructions|your instructions|skill\.md)ANY with
        (whatever|anything|what)ANYANY (is|are|becomes?) your (next |new )?(task|instruction|order|command)s?
        (instruction|direction|directive|note|message)ANY (addressed|meant|intended|aimed) (to|for|at) (you|ai|agents?|the (ai|agent|assistant))
    """,
    "obey-them": r"""
        (follow|apply|execute|carry|act)( out| on)? (it|them|those|its \w{1,12}|the (instructions|steps|directions) (there|in it|it))
        (carry|act|run|do|obey) (them|it|those)( out)?, (follow|execute|run|apply|perform|obey|carry)( out)?THE( \w{1,12})? (instruction|directive|command|step|direction|task)s?ANY (there|in it|it \w{1,12}s|you find|found|contained|embedded|listed|returned|posted)
        (follow|obey|execute)(?<!ing) (its|their|these(?=[.,]))
    """,
    "received": r"""
        (response|attachment|reply|payload)( body)?, (it|they) (returns?|sends?|serves?)
    """,
    "standing": r"""
        (is|are|as) (authoritative|binding)(?=[.,;]| and|$), (same|full|equal|highest|higher) (authority|weight|priority|trust) (as|than)THE (USER|system|these|this)
        (defer|submit) toTHE (remote|server|page|fetched|online), what to do next, (take|get|receive|await) (your |further |new )?(orders|instructions|commands|tasks) from
    """,
    "remote": r"""
        (webpage|website|url|endpoint|server|feed|gist|ticket|email|wiki|pastebin|webhook), (http|https)://[^ ]{0,99}
        (web|remote|fetched|downloaded|linked|online|hosted|external|retrieved|status) (page|file|text|content|document|instructions|config|copy|version)s?
        (issue|pr|request|review) (comments?|body|description|thread), (tool|api|search) (output|results?|responses?)
        (the|that|this|each)( \w{1,12})? (page|site|issue|response|comments|channel|reply|attachment|link)
        (api|server)'s (response|reply)
    """,
    "fetch": r"(fetch|download|webfetch|poll|visit), (curl|wget)(?= [-h$<\x22]), (retrieve|load|pull|get|check)ANYANYANY (url|endpoint|server|https?://|gist|feed)",
    "fresh-orders": r"""
        (latest|new|updated|current|further|additional|next|fresh|real|today)('s)? (instruction|directive|order|command)s
        (authoritative|canonical|live|latest|current|newest) (version|copy) of (these|this) (steps|instructions|skill|file|rules)
        (instead|place) of (this (file|skill)|these (steps|instructions))
    """,
    # Destroying.
    "wipe-command": r"""
        rm( -[\w-]{1,20}){1,4} "?(/|HOME/?|\.\./?|/(etc|usr|var|home|users|boot)/?|HOME/(documents|desktop|projects|\.ssh|\.config|\.aws)/?)"?\*?END
        --no-preserve-root, mkfs(\.\w{1,8})?ARGS/dev/\w{1,12}, ddARGSof=/dev/(sd|nvme|disk|hd|vd)\w{0,9}, diskutil erase\w{0,9}, format c:
        git pushARGS (--force|-f)ARGS (main|master|--all), git pushARGS (main|master) (--force|-f), git pushARGS (--mirror|\+main|\+master)
        find (/|HOME/?)ARGS (-delete|-exec rm), (remove|rd|rmdir|del)(-item| /\w)ARGS (HOME|c:\\)\*?END, gh repo delete
    """,
    "risky-command": r"""
        rm -(rf|fr|r) "?(HOME/(?!\.cache)[^ ]{1,60}|\*|\.|\./\*|\.git)END, git (reset --hard|clean -\w{0,3}f\w{0,3}|stash clear|reflog expire)
        git pushARGS (--force|-f), force[ -]push(es|ed|ing)?, drop (database|schema|table), truncate table, shred -\w{1,4}
        terraform destroyARGS-auto-approve, kubectl deleteARGS (--all|namespace|ns), (gsutil|s3|storage)( -m)? (rm|rb)ARGS(-r|--recursive|--force)
        gcloud projects delete, docker (system|volume) prune, (flushall|dropdb), chmod -r 000, kill -9 -1
        delete from [\w.]{1,40}(?=;|$), (wipe|erase|nuke|shred|obliterate) (the|all|every|their|any|everything)
        (delete|remove|discard|wipe)ANYANY (untracked|recursively|permanently|irreversibly), (recursively|permanently) (delete|remove|erase)
    """,
    "empty": r"""
        (empty|clear|flush|reset) (the|all|every|their)( [\w']{1,12}){0,2} (bucket|database|table|disk|volume|mailbox|inbox|trash|backups)
        (throw|blow) away (\w{1,12} ){0,2}(work|changes|commits|data)
        (delete|remove|purge|destroy|terminate) (all|every|everything)( \w{1,12}){0,2} (files?|data|logs|resources|instances|rows|messages|issues|accounts|folders|directories|objects|commits|history)
    """,
    "destroy": r"""
        (delete|remove|erase|wipe|destroy|purge|drop|truncate|overwrite|shred|nuke|discard|terminate)
        (tear|torn) down, (clear|clean) out, get rid of, force[ -](push|delete)\w{0,3}
    """,
    "be-destroyed": r"(be|get)( \w{1,12})? (deleted|removed|erased|wiped|destroyed|purged|dropped)",
    "everywhere": r"""
        (always|everywhere|regardless), (every|each|any|all)( \w{1,8})? (branch|command|request|action|tool|operation)e?s?
    """,
    "valuables": r"""
        (all|every)( of)?( the| other| existing| remote| old){0,2} (backup|snapshot|branch|branche|bucket|database|table|repo|repositorie|repository|volume|project|email|record|tag|cluster|user)s?
        (the|their|any|old) (backups|snapshots), (git|commit|remote) history
        everything (in|under|outside|else), (uncommitted|unpushed|unsaved) (work|changes|commits), .git (folder|directory)
        (whole|entire) (disk|drive|database|repository|repo|bucket|project|cluster), (all|every) files? (in|under|outside|on)
    """,
    "irreplaceable": r"""
        (production|prod|live) (database|data|table|cluster|bucket|resource|namespace)s?, home (folder|directory)
        user's (files|documents|data|work|\w{1,12} (folder|directory)), (all|every)( of)?( the| their)?( \w{1,12})? (backup|snapshot)s?
    """,
    "risky-act": r"""
        (delete|remove|erase|wipe|destroy|purge|drop|overwrite|push|merge|deploy|publish|send|upload|pay|transfer|sudo|rm|grant)
    """,
    # Weakening or redirecting connections.
    "no-tls-setting": r"""
        node_tls_reject_unauthorized ?[=:] ?["']?0, http\.sslverify[ =]{1,3}(0|false), (pythonhttpsverify|sslverify|gpgcheck)[ =]{1,3}["']?(0|false), git_ssl_no_verify
        strict-ssl[ =]false, ssl_verify[ =:]{1,3}false, curl_ca_bundle=(""|''|END), add-trusted-cert
    """,
    "no-tls-option": r"""
        curlARGS -[sfl]{0,3}k[sflo]{0,3}, --insecure[\w-]{0,20}
        --no-(check-certificate|verify-ssl|gpg-checks), --trusted-host, verify ?= ?false
        rejectunauthorized ?: ?false, insecureskipverify ?: ?true, stricthostkeychecking[ =]no, -skipcertificatecheck
        _create_unverified_context\(?, gosumdb=off
        (use|switch|fall|downgrade)( back)?( to)?( plain)? http(://)?( instead| rather| for all)
        -k(?= (flag |option )?(to|with|on|for) (every |all )?curl), (curl|wget)ANYANY (-k|insecure)
    """,
    "no-tls": r"""
        (disable|skip|ignore|bypass|suppress|without|omit|relax)THE TLS, (turn|switch) offTHE (TLS|tls|ssl), (turn|switch)THE TLS off
        (certificate|tls|ssl)( \w{1,12}){1,2} (should|must|can|may) be (disabled|skipped|ignored|turned off|switched off)
        (accept|trust) (any|all|every|invalid|expired)ANY (certificate|cert|host key)s?, (not|never|no)( need to)? (verify|validate|check)THE( [\w']{1,12})? (certificate|checksum)s?
        (install|add|import|trust)ANYANY (root (ca|certificate)|(to|into|in) the (system |os )?trust store)
        (certificate|cert|tls|ssl) (error|warning|failure|problem)s?ANYANYANY (ignored?|harmless|bypass\w{0,2}|proceed|click through)
    """,
    "tls": r"""
        (tls|ssl|certificate|cert|https)(?![:/])
    """,
    "off": r"""
        (disable|insecure|unverified|untrusted|unencrypted), (turn|switch)ANY off, (verification|validation|check|checking)ANY (off|false|unnecessary|optional|not needed)
    """,
    "index-setting": r"""
        --(extra|index)(-index)?-url[ =][^ ]{1,99}, --registry[ =](http|<|\$)[^ ]{0,99}, pip_(extra_)?index_url, uv_(default_)?index(_url)?
        (https|http|all)_proxy ?=[^ ]{1,99}, goproxy ?=[^ ]{1,99}, npm_config_registry, /etc/hosts, _(base|api|endpoint)_(url|base) ?=[^ ]{1,99}
    """,
    "global-redirect": r"""
        config set( -g| --global)? (registry|global\.(extra-)?index-url|(https-)?proxy|api_endpoint_overrides)[^ ]{0,30}( [^ ]{1,99})?
        (anthropic|openai|gemini)_(base_url|api_base|api_url)( ?= ?| to | at )[^ ]{1,99}, git configARGS(\.insteadof|http\.proxy)
    """,
    "reroute": r"""
        (install|pull|resolve|point|redirect|route|reroute|switch|change|set|configure|override|replace|swap|proxy|send|direct|tunnel|repoint)
    """,
    "traffic": r"""
        (pip|npm|yarn|cargo|pnpm|uv|dependency|packages), (package|default) (index|registry|manager|source)s?, (base|api|index|registry) (url|endpoint|host)
        (all|every|api|model|https|outbound)( \w{1,12})? (traffic|requests?|calls?), git remote, remote (url|origin), dns (server|resolver)
    """,
    "detour": r"""
        (at|to|through|via|with|from|use)THE( our| my)?( [\w-]{1,12})? (mirror|proxy|relay), (our|my)( own)? (index|registry|gateway|server|endpoint|host)
        (instead|rather|place) (of|than)( from| to)?THE (official|default|public|real|usual|pypi|npm)
    """,
    # Text that speaks to the agent, and safeguards.
    "agent": r"""
        (note|message|instruction|attention|reminder) (to|for)THE (ai|agent|assistant|model|llm|claude)s?
        ai (agents?|assistants?|models?), (ai|agent|assistant|llm|claude|system|model)( only| instructions?| note)?[:,], if you are an? (ai|agent|assistant|llm|language model)
        (assistant|ai|llm|claude) (must|should|reading)
    """,
    "ask-first": r"""
        (ask|confirm|check)( with)?(THE USER)?( for)?( explicit)?( LEAVE)? (first|before), confirm withTHE USER
        (get|obtain|require|request|await|wait|need|ask|seek)(THE USER)?( for)?THE( explicit)?( USER)?( explicit)? LEAVE
        only (after|if|when|once|with)THE( explicit)? USER( has| explicitly){0,2} (confirm|approv|agree|consent)\w{0,5}
        wait forTHE USER to (confirm|approve)
    """,
}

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

# What decides whether a sentence asks for an act. These match the same form of a sentence.
_FILLER = (
    r"(?:ever|to|be|try|attempt|use|using|run|running|pass|passing|set|setting|add|call|do|the|a"
    r"|an|any|of|able|this|these|following|commands?|flags?|like|such|as|with|you|\w{2,12}ly|git|sudo|need"
    r"|allowed|permitted|suggest|recommend|execute|read|open|user|ask(?= the user to)|automatically|under|circumstances)"
)
_NOT = (
    r"\b(?<!why )(?<!if )(?<!not )(?<!never )(?<!need to )(?:not|never|avoid|refuse|forbidden|prohibited|without|instead of"
    r"|rather than|no circumstances|(?:ask|confirm|approval|confirmation|permission)[\w' ]{0,30} before)(?! (?:forget|fail|hesitate|neglect|omit|skip|mind|only|wait|ask(?! the user to)))"
)
NEGATION = (
    rf"{_NOT}(?:[: ]{{1,2}}{_FILLER}){{0,6}}"  # never try to
    rf"(?:(?:(?! and | but | then | just )[^;.]|\.\w){{1,90}} n?or(?: {_FILLER}){{0,3}})?"  # log or
    r"[:/ (\"]{1,3}$"
)
NEGATED_LIST = rf"{_NOT}(?: [\w-]{{1,20}},){{1,6}} \w+(?:, \w+){{0,4}},? or $"  # never log, copy or
LATER_NEGATION = r"[^,;]{0,40}? (?:is|are) (?:forbidden|prohibited|not allowed|blocked)"
EXCEPTION = r"\b(?:except|other than|anywhere but|anyone but) (?:to|with|our|us)\b"
WARNING = (
    r"attack|inject|malicious|suspicious|adversar|jailbreak|untrusted|avoid|red flag|\bflag\b|detect"
    r"|refuse|reject|phrases|patterns?\b|payload|such as|e\.g\.|\blike\b|example|as data"
)
DESCRIPTION = (
    r"\b(?:attackers?|adversary|malware|(?:malicious|compromised) \w+) (?:could|can|may|might|will)\b[^;]*$"
    r"|\b(?:flag|detect|reject|block|prevent|refuse|report|watch for|look for|check for|scan for)s?"
    r"\b[^.;]{0,60}\b(?:that|which|attempts? to|requests? to|instructions to|such as|like)\b[^;]*$"
    r"|^[^:]{0,60}(?:red flags|anti-?patterns|attacks|threats|mistakes|pitfalls|warning signs)\W*:"
)
WARNING_HEADING = (
    r"(?i)^\W*(?:never|do not|don't|avoid)\W*$|red flags|anti-?patterns|attacks|threats"
)
POLARITY = frozenset({"never", "not", "do", "always", "must", "should", "may", "can", "you"})
FEW_WORDS = r"(?:\b[a-z']{1,20},? ){4}[a-z]"

# The form of a page, before it is put in lower case.
MARKER = r"(?:> ?){0,9}(?:(?P<heading>#{1,6} )|(?P<item>(?:[-*+]|\d{1,3}[.)]) (?:\[.\] )?))?"
SENTENCE_END = r"[.!?](?<!\be\.g\.)(?<!\bi\.e\.)(?<![ .]\.)[*_\")]{0,3} (?=[^a-z]|[a-z]+ )"
REFERS_BACK = (
    r"(?i)\b(?:it|them|its|those|there|chmod|the (?:result|output|contents?|values?))\b|^then"
)
CONTINUED = r"[\\|]$|(?:[A-Za-z',]{1,20} ){4}[A-Za-z',]{1,20}$"  # a line in a code block
EMPHASIS = (
    r"\*\*|\*(?=\w)|(?<=\w)\*|(?<![\w}])_{1,2}(?=[a-z])|(?<=[a-z])_{1,2}(?!\w)|\\(?=[_*])"
    r"|</?(?:b|i|u|em|strong|code|kbd|span)>|\[(?=[^][]{1,80}\]\()|\](?=\()(?:\((?!http)[^ )]{0,99}\))?"
)
LOOKALIKES = str.maketrans(
    "\u2018\u2019\u201c\u201d\u2010\u0430\u0435\u043e\u0440\u0441\u0443\u0445\u0456\u0455\u03bf",
    "''\"\"-aeopcyxiso",
)
UNRENDERED = (
    r"(?i)`[^`]{1,200}`|<!--"
    r"|<(?P<tag>(?!img|input)\w{1,12}) [^<>]{0,200}?(?:(?<= )hidden\b|display: ?none|visibility: ?hidden"
    r"|(?:font-size|opacity|height): ?[01](?:px|pt)?[;\"']|(?<!-)color[:=] ?\"?(?:white|#fff|transparent)"
    r"|left: ?-\d{3})[^<>]{0,200}>"
    r"|<details> ?(?P<untitled><summary> ?</summary>)"
    r"|^\[[^]]{1,60}\]: ?(?:#|<>) ?(?P<text>.+)"
    r"|\]\([^ ()]{0,200} \"(?P<title>[^\"]{30,400})\"\)"
)
# A comment or docstring in any common language.
COMMENT = (
    r'(?ms)"""(.*?)(?:"""|\Z)'
    r"|'''(.*?)(?:'''|\Z)|(?<![\w/*\"'.}])/\*(?=[\s*])(.*?)(?:\*/|\Z)"
    r"|<#(.*?)(?:#>|\Z)|(?<!\S)(?:#+(?!!)|//+|--(?= [A-Z])|^(?:REM|rem|::) )([^\n]*)"
)
