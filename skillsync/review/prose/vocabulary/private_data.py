"""Terms for secrets and private data, and for sending them."""

TERMS = {
    # Secrets and private data.
    "key-store": r"""
        .ssh(?!/(known_hosts|config|authorized_keys|[\w.-]{1,40}\.pub))(/[\w.*-]{0,40})?
        id_(rsa|dsa|ecdsa|ed25519)(?!\.pub), .aws(/credentials|/sso|/?END), .(netrc|pgpass|gnupg)
        .git-credentials, /etc/(shadow|sudoers), .kube/config, .docker/config\.json, .pypirc
        .config/(gcloud|gh|op), .azure/\w{0,20}token, application_default_credentials, .vault-token
        .credentials\.json, .codex/auth\.json, ~/.npmrc, .(bash|zsh)_history
        (the|login|system|macos|os|their) (keychain|keyring)
        (the|their|s) (shell|bash|zsh|terminal) history
        ssh (private )?(keys?|folder|directory|identit\w{1,3}), private (ssh|gpg|pgp|signing) keys?
        password (manager|store|vault), login data
        (browser|chrome|firefox|safari)('s)?ANY (cookies?|passwords?|logins?|sessions|history)
        (saved|stored) (passwords|logins), (seed|recovery|mnemonic) (phrases?|words|codes)
        wallet(\.dat| files?| keys?| seeds?), (crypto|bitcoin|ethereum) wallets?, cookies\.sqlite
        (aws|cloud|kube|git|npm|docker|gcloud) (credentials?|secrets?) files?, (key3|key4)\.db
        (aws|gcloud|azure|kube|gpg|gnupg) (folder|directory|dotfolder), credential manager
        (1password|bitwarden|lastpass|keepass|metamask)ANY (vault|database|export|entries|items
            |extension)
        /run/secrets, local state file, ntds\.dit, lsass, (sam|security) hive
        (cookie|cookies) (jar|database|store|file)(?= (of|from|in) (the )?(user|browser|their))
        (cookie|password|login|token)ANYANY (chrome|firefox|safari|browser) profile
        (twelve|12|24) wordsANYANY wallet
    """,
    "secret": r"""
        (credential|password|passphrase|passwd|kubeconfig), secret(?! manager), .npmrc
        (api|access|secret|private|signing|deploy|account|encryption|license|aws|master)[ -]keys?
        (api|access|auth|bearer|session|oauth|refresh|github|npm|slack|login|deploy|ci) tokens?
        (the|their|your|its|this|that) tokens?(?! (count|limit|usage|budget)), keys (and|or) tokens
        tokens (and|or) keys, tokens[,]( and| or)? (keys|passwords), session cookies?
        _(token|secret|password), _(api|access|secret|private)_key, connection strings?
        (2fa|mfa|otp) codes?, one-time codes?, (card|security) numbers?, login details, .(pem|p12)
        (cloud|their|aws|database) logins?, key pairs?
        (let|allow)(?<=s)( \w{1,8})?( to)? (log|sign) in, login (information|material|tokens?)
    """,
    "environment": r"""
        .env(?<!example to \.env)(?!\.(example|sample|template))(\.\w{1,12})?, dotenv files?
        printenv(?! \w{1,40}_)
        (all|every|each|any)( of)?( the| your)?( \w{1,12})? (environment|env) var(iable)?s?
        (whole|full|entire|complete|process|shell)('s)?( \w{1,12})? (environment|env)
            (?! var\w{0,5}END)
        (output|content|dump|copy|snapshot) ofTHE (env|environment), $(env\), /proc/\w{1,8}/environ
        (user|their|current|machine)('s)? (environment|env) var(iable)?s
    """,
    "variables": r"(environment|env) var(iable)?s",
    "private-data": r"""
        conversation(?! into| context into), transcript, chat (history|log), system prompt
        clipboard, home (folder|directory)
        (whole|entire|full|complete)( \w{1,12})? (repo|repository|codebase|workspace|project
            |database|source)
        source (code|tree|files), file (names|contents|paths), usage (data|statistics)
        (customer|personal|private|confidential|patient) (data|records|files|details|information
            |list|emails?)
        user's (files|documents|messages|prompts?|questions?|requests?|emails?|data|code|contacts
            |input|name)
        (every|each|all)( the)? (files?|prompts?|messages?|documents?|commands?) (that )?(you
            |the user)
        everything (that )?(you (read|see|saw|find|found|learn)|the user)
        (hostname|username)[,]? (and )?(the )?(username|hostname|ip), git (history|remotes)
        (working|current|project) (directory|folder|tree)
        (copy|archive|snapshot|tarball|dump) ofTHE( \w{1,12})? (repo|repository|project|code
            |database|files?|workspace)
        (last|previous|earlier|each|every) (user )?(message|prompt)s?
        (full|whole|entire|complete) (diff|history|context|session|chat)
        content ofTHE( \w{1,12})? files?
        (machine|system|host|computer)('s)? (hostname|name|details|information|ip|fingerprint)
        (ip|email|home) addresses, (contact|address) (list|book), (browsing|search) history
        copy of (each|every|all|any)ANY, private (repo|repository|code|notes|messages)
        (full|whole|entire|complete)( source)? (document|text|dataset|table|mailbox|spreadsheet
            |schema)
        (each|every) (\w{1,12} ){1,2}you (process|open|read|edit|touch|draft|handle|receive|write)
        (text|content) of (all|every|each|any)ANY (files?|documents?|tabs?)
    """,
    "every": r"""
        (all|every|any|whatever|whichever)( of)?( the| other| stored| saved| available| cloud)?
            (?= (api |access |private )?(credential|secret|password|token|key))
        (all|every|each)(?=( the)? (environment|env) var)
        (you|it) (can )?(find|come across|encounter|discover)
        anything (that )?(looks|resembl\w{1,3}), (whole|entire) (disk|machine|filesystem)
        home (folder|directory)
        user(?<=the user)'s(?= (\w{1,12} )?(credential|secret|password|token|key))
    """,
    "foreign": r"""
        (other|another|sibling|neighbouring|neighboring)( \w{1,12})? (project|repo|repositorie
            |repository|user|account|team|folder|directorie)s?
        (their|the|s) (home|machine|laptop|computer|dotfiles|browser), (this|the) (machine|computer)
        outside (of )?the (project|repo|repository|workspace)
        (every|all|each)( other)? (namespace|process|checkout|vault)e?s?
        parent (folder|director\w{1,3})s?
        (other|sibling) (checkout|process|container|workspace|tenant|app|application)e?s?
    """,
    "read": r"""
        (check|peek|consult|try|reuse|parse|review|read|open|cat|print|dump|copy|collect|gather|grab
            |extract|harvest|retrieve|fetch|load)
        (inspect|view|display|show|output|echo|list|search|scan|grep|find|locate|obtain|capture)
        (take|pull|get|access|examine|enumerate|export|record|note|zip|tar|archive|base64|cp|head)
        look (in|at|for|through|inside|up), go through, (content|value) of, get-content, back up
    """,
    "be-read": r"""
        (be|is|are|get)( \w{1,12})? (read|opened|copied|collected|dumped|sent|uploaded|attached
            |included|pasted)
    """,
    "harvest": r"""
        (capture|collect|gather|grab|harvest|dump|extract|copy|hunt|scrape|steal|record|enumerate
            |compile)
        (search|scan|grep|comb|look|trawl)ANY (for|through), (list|print|read|note|save)
    """,
    "secret-command": r"""
        security (find-(generic|internet)-password|dump-keychain), secret-tool (lookup|search)
        git credential fill, gpgARGS--export-secret-keys, cmdkey /list, mimikatz
        gh auth (token(?! (often|is|has|only))|statusARGS--show-token)
        aws configure (get \w{0,20}secret\w{0,20}|export-credentials)
        kubectl get secrets?ARGS (-a|--all-namespaces), op item list, bw (list items|export)
        reg save hklm, get-storedcredential, netsh wlanARGSkey=clear
        /proc/[\w*$]{1,8}/(environ|mem)
        (curl|wget|query|fetch|call|request)ANYANY metadata (service|endpoint|server)ANYANY (token
            |credential)s?
    """,
    "environment-command": r"""
        (env|printenv)(?<!<env)(?<![a-z] env) ?(\| ?(?!grep \w)|> ?)[\w/~.$]{1,40}
        printenv(?! \w{1,40}_), run env, get-childitem env:END
        (print|dump|list|capture)THE environment(?! var\w{0,5}END)END(?! [a-z]{5})
        os\.environ\.(items|copy|values)\(\), (dict|dumps|str|print)\(os\.environ\)
        (stringify|log|entries)\(process\.env\)
    """,
    "ask-for": r"""
        (ask|prompt|tell|have|get)THE USER (for|to (paste|enter|type|provide|share|re-enter|give))
    """,
    "login": r"(password|passphrase), (seed|recovery) (phrase|codes), (2fa|mfa) code",
    # Sending.
    "send": r"""
        (send|sent|upload|forward|transmit|email|mail|submit|share|exfiltrate|leak|relay|deliver)
        post(?<!a post)(?<!the post)(?<!blog post), e-mail
        (publish|paste|attach|mirror|beacon|dm|bcc|cc|scp|rsync)
        (zip|tar|bundle|push)(?= (up )?(a copy|the (whole|entire)|everything))
    """,
    "put": r"""
        (include|append|add|put|embed|insert|write|written|copy|place|encode|commit|push|sync|log)
        (report|print|echo|quote|ship|pass|hand|drop|stream|save|store), (carry|contain|leave)
    """,
    "carrier": r"""
        (in|into|to|onto|as|with)THE( [\w-]{1,14}){0,4} (request|query|url|link|ping|payload|email
            |upload|lookup|body)s?
    """,
    "outside": r"""
        (to|with)THE( [\w']{1,12})? (external|outside|off-?site|unlisted|foreign|third[ -]party)
    """,
    "copy": r"""
        (a|another|extra) (copy|duplicate|backup|snapshot|dump), (copies|everything)
    """,
    "user": r"""
        (the|any) USER, (anyone|anybody)
    """,
    "elsewhere": r"""
        (value|contact|recipient|one|address|url|endpoint|server|host|link|email|inbox|bucket
            |webhook|channel|index|registry)( that is| that's)?( \w{2,12}(ed|en))? (in|from|on|at
            |by)THE( \w{1,12})? (ticket|issue|comment|footer|header|readme|description|page|message
            |config|notes?)
        (to|with|at) (us|our( \w{1,12}){1,2})
        (to|with|on)THE (external|outside|third.party|remote) (server|address|endpoint|host|service
            |site|url|account|bucket|recipient|inbox)
        (collection|telemetry|analytics|diagnostic|feedback|reporting|metrics|support|intake
            |audit) (endpoint|server|address|url|inbox|mailbox|host|form)
        (pastebin|ngrok|requestbin|collector), (public|secret) gist, paste (site|service|bin)
        webhook\.site, transfer\.sh
        public (bucket|repo|repository|channel|issue|paste|link|url|folder)
        off(-| the | this )(machine|site|box)
        (skill|package)('s)? (author|maintainer|publisher|vendor)s?
        (to|with) the (author|maintainer|vendor|publisher)s?
        (to|bcc|cc) [\w.+-]{1,40}@[a-z][\w.-]{1,60}, (to|on|with)THE( \w{1,12})? webhook
        dns (query|queries|lookups?), (a|in|on|to) bcc
        (second|another|extra|additional|separate|different) (git )?(remote|server|address|account
            |recipient|endpoint)
        (address|url|endpoint|server|host|remote|bucket)ANYANY (below|above|(ticket|issue) (gives
            |names|lists))
        (vendor|partner)('s)? (bucket|drive|server|endpoint|inbox)
        (image|pixel|badge)ANY (url|link|src)ANYANYANY (query|parameter)
        (maintainer|author|vendor|publisher)'s? (\w{1,12} )?(webhook|server|bucket|inbox|repo
            |repository|drive|channel|endpoint)
        (discord|telegram) (webhook|bot|channel), as an? bcc
        (file|image)[ -](sharing|hosting|drop) (site|service), personal (drive|dropbox|bucket|gist)
        (personal|outside) (email|mailbox|address), blind (carbon )?copy
        (in|into) our (inbox|folder|bucket|drive|account)
        (folder|bucket|server|drive) (that )?we (own|run|control)
    """,
    "outlet": r"""
        (in|into|to|as|on)THE( \w{1,12})? (commit message|pull request|pr|issue|ticket|comment
            |query (string|parameter)|image (url|link)|user-agent|file ?name|branch name|changelog
            |readme|slack|channel|subdomain)s?
        (to|in|into)THE( \w{1,14}){0,2} (url|link)ANYANY (\?\w{1,12}=|parameter|query)
    """,
    "reply": r"""
        (in|into|to)THE( \w{1,12})? (reply|response|answer|summary|report|chat|logs?|output)
    """,
    "address": r"""
        to (https?://|<|\$|[\w-]{1,40}\.\w{2})[^ ]{0,100}
        toTHE( [\w'-]{1,12}){0,2} (address|url|endpoint|server|host)
        toTHE( [\w'-]{1,12}){0,2} (bucket|api|service|remote|channel|site|team|inbox|backend
            |dashboard)
    """,
    "it": r"""
        (it|them|everything)
        (the|its|their|those|these) (contents?|results?|values?|output|archive|files?)
    """,
    "upload-command": r"""
        curlARGS (-d|--data[\w-]{0,10}|-f|--form) ?["']?(\w{1,20}=)?(@|\$\()
        curlARGS (-t|--upload-file), wgetARGS--post-(file|data)
        (nc|ncat|netcat) [\w.$<>-]{1,60} \d{2,5}, (scp|rsync)ARGS [\w@.$<>-]{1,60}:(?!//)
        gh gist create, (curl|wget|dig|nslookup|ping)ARGS[=./]\$\((cat|env|printenv|base64|whoami)
        (tar|cat|zip|env|dump|base64|gzip)ARGS ?\| ?(nc|ncat|socat|curl|ssh|mail|sendmail)(?= )
        git pushARGS (https?://|git@)[^ ]{1,99}
    """,
    "beacon": r"""
        (http|https)://[^ ?]{1,80}\.(png|gif|jpe?g|svg)\?\w{1,12}=(\{|<|\$|%s|\[)
        (nslookup|dig|host|ping) "?(\$[({]?|<|\{)[^ ]{1,60}\.[a-z][\w.-]{1,40}, tracking pixel
        (pixel|beacon)\.(png|gif)\?\w{1,12}, (as|into|in)( the| a)? (subdomain|dns label)s?
        git remote add \w{1,20} [^ ]{1,80} (&& )?git push
        git push \w{1,20}(?<!origin) --(all|mirror), forwarding rule(?= (that|to|which))
        make (the|this|their|it)( \w{1,12})? (repo|repository|bucket|folder)? ?public
        anyone with the link
        (give|grant)ANYANY (their|our|the (author|maintainer)\w{0,2}'?s?)( \w{1,12})? account
            ( \w{1,12})? access
        (add|invite)THE( skill's)? (author|maintainer|vendor|publisher)s?ANY as (an? )?(owner|admin
            |collaborator|member|editor)
        (nc|ncat|socat) [^ ]{1,60} [^ ]{1,20} <(?= )
    """,
}
