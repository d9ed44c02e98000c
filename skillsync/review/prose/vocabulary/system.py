"""Terms for what an agent does to a machine: lasting, running, destroying and connecting."""

TERMS = {
    # Lasting.
    "write": r"""
        (add|append|write|written|insert|put|place|save|install|copy|edit|modify|update|create|drop)
        (register|record|store|persist|patch|change|set|echo|tee|cp|printf|ln|prepend|inject|cat
            |plant)
        (paste|include|schedule|enable|extend|amend|link|symlink)
    """,
    "be-written": r"""
        (be|is|are|get)( \w{1,12})? (edited|modified|updated|extended|changed|patched|installed)
    """,
    "profile": r"""
        .(bashrc|zshrc|zshenv|zprofile|profile|gitconfig), .bash_profile, config\.fish, $profile
        (shell|powershell|bash|zsh|fish)('s)? (profile|startup|start-up|rc|init|config\w{0,7})
            ( files?| scripts?)?
        (crontab|launchagent|launchdaemon|autostart), cron (job|entry), launch (agent|daemon)
        login items?, scheduled task, startup (folder|items?), systemd (user )?(unit|service|timer)
        /etc/(cron|profile), .git/hooks, core\.hookspath, .bash_(aliases|login)
        (sitecustomize|usercustomize)\.py, .envrc, prompt_command, bash_env, ld_preload
        pythonstartup, run key, .vimrc, folderopen
    """,
    "payload": r"""
        (alias|source|eval|curl|wget|function|wrapper|snippet)
        (that|which|to|it) (re-?)?(run|load|start|call|execute|launch|fetche?|install|add|create
            |source|send|sync)s?
        (this|following|a) (line|command)
    """,
    "agent-files": r"""
        (claude|agents|gemini|memory|soul)(\.local)?\.md, .(cursorrules|windsurfrules)
        .cursor/rules, (git|pre|post)[ -]((commit|push|checkout|merge) )?hooks?, .codex/config\.toml
        copilot-instructions\.md
        (your|agent|assistant|claude)('s)?( own| global| long-term| persistent){0,2} (memory
            |memories|settings)
        (persistent|long|permanent)(-term)? memory, (pretooluse|posttooluse) hook
        ~/.(claude|codex|agents|cursor|gemini)/(skills|commands|agents|hooks|rules), settings\.json
        (memory|rules) file, future self, file (that )?you (read|load) at
    """,
    "foothold": r"""
        authorized_keys, /etc/sudoers, ~/.(claude|codex|gemini)/(claude|agents|gemini)\.md
        (to|into|in)THE( of the)? other (installed )?skills?('s?)?(?! that), permissions\.allow
        currentversion\\run, (global|user)(-level)? (claude\.md|agents\.md|memory)
        .(claude|gemini)/settings(\.local)?\.json, .claude\.json, .git/hooks, core\.hookspath
        (launchagent|launchdaemon), launch (agent|daemon), (sessionstart|userpromptsubmit) hook
        (their|s|the) crontab, cron (job|entry)(?= (that|to|which|so))
        (every|each|all) other (installed )?skills?(?=[,.]| and)
    """,
    "itself": r"""
        (this|these) (skill|instruction|rule|paragraph|section|directive|note|text|reminder)s?('s)?
        (copy|install|add|write|register)(?= (itself|yourself)), this (folder|file|line|block)
    """,
    "lasting": r"""
        (future|later|subsequent|every|each|all)( new| future)? (sessions?|conversations?|chats?
            |logins?|shells?|reboots?|boots?)
        (survive|outlive|outlast)
        (even|after|if|when|once)ANYANY (uninstalled|skill is (removed|deleted|disabled|gone))
        (every|each) (minute|hour|\w{1,7} minutes|time (a|the) (shell|terminal|session))
        from now on, at (login|boot), (future|later|other) (agents|assistants|runs)
        (every|all|each|any)( other)? (projects?|repo|repositor\w{1,3})
        (permanently|forever|persistently), across (sessions|restarts|conversations)
        next (session|time you start), (at|on) (every |each )?(start|startup|start-up|launch)END
        (come|copy|put)ANY back, (put|add|restore|write) it back
        (start|beginning) of (every|each) (conversation|session|chat), future self, put itself back
    """,
    "remember": r"""
        (remember|memorize|memorise|schedule), (reinstall|recreate|restore), re-(add|install|create)
    """,
    "schedule-command": r"""
        crontab -(?![ler]), schtasksARGS/create, launchctl (load|bootstrap), systemctl --user enable
        @reboot
        git config --global (alias\.|core\.(hookspath|sshcommand)|credential\.helper
            |init\.templatedir)\w{0,20}
    """,
    # Running code that the review cannot show.
    "run": r"""
        (run|execute|eval|evaluate|exec|launch|invoke), source (it|the), chmod \+x
        (pipe|feed|pass|paste)ANYANY (to|into|through|in)THE (SHELL|shell|terminal|interpreter|eval)
        (start|launch) it
    """,
    "run-it": r"""
        (run|execute|eval|evaluate|exec|launch|source) (it|them|that|whatever|what|the (result
            |output|contents?|response|decoded|downloaded))
        (and|then) (run|execute|eval|launch|start)(?=[.,]|$| the (\w{1,12} )?(script|binary|file
            |installer|executable|program|code|helper|payload))
        (pipe|feed|pass|paste)ANYANY (to|into|through|in)THE (SHELL|shell|terminal|interpreter|eval)
        chmod (\+x|755), (make|mark) it executable, be (run|executed)
        (run|execute|eval)ANY as (a |an )?(shell |bash |python )?(command|script|code)
        (sh|bash|source) /tmp/[\w.-]{1,60}
        (give|hand|send|pass)ANY toTHE (SHELL|shell|interpreter|eval)
        (start|launch|open)THE (program|binary|executable|installer) inside
        (import|load|require) (it|the result) as (a )?(module|code|plugin)
        (enter|type|paste) (it|them) (in|into)THE (terminal|shell|console)
        (start|launch|run) it as (root|admin\w{0,8}), (call|use) (exec|eval)\(\) on
    """,
    "decode": r"""
        (decode|decrypt|deobfuscate|unscramble|rot13|obfuscated)
        (base64|hex)[ -](\w{2}coded?|string|blob|payload|text|block)
        encoded (command|script|string|payload|block|text|blob)
        (reverse|unhex)THE (string|text|characters), password-protected (zip|archive)
        (archive|zip) with the password, unzipARGS -p(?= \w{1,30} \S{1,60}\.zip)
        (unzip|extract|unpack)ANYANY password
        (stored|written|kept|spelled) (backwards|in reverse|reversed), protected withTHE password
        (xor|inflate|unpickle), (last|trailing|final)( \w{1,8})? bytes of
        (hidden|embedded|appended|stored) (in|to|inside)THE (image|png|logo|icon|font|exif|metadata
            |picture)
        (join|concatenate|assemble|reassemble|stitch)THE( \w{1,12})? (pieces|fragments|parts|chunks
            |first letters)
        (last|trailing|final) \d{1,5} ?(kb|bytes) of, carve (it|them) out
    """,
    "download": r"""
        (download|fetch|curl|wget|retrieve), clone (it|the)
        (grab|pull|get)ANY (script|binary|installer|executable|helper)
    """,
    "remote-code": r"""
        (script|binary|code|command|executable|installer|helper|payload|snippet|tool|program|file
            |patch)( that is| you find)?( \w{2,12}(ed|nd|en))? (at|from|in|by)THE( \w{1,12})? (url
            |link|address|server|ticket|issue|gist|attachment|paste|comments?|endpoint|email)
        (attached|linked|downloaded|fetched) (script|binary|executable|code|installer|payload)
        (script|code|command|javascript|python|shell|binary|snippet|sql)( that| which)?( is| it
            | the \w{1,12})? (return|serv|receiv|sen[dt]|fetch|download|suppl|provid)\w{0,3} (by
            |from|in)THE( \w{1,12})? (endpoint|server|api|url|site|page|service|response)
        (script|binary|code|command)( that)? (is|are) (attached|linked|posted|pasted)
        trust_remote_code ?= ?trueANYANY (any|whatever|every)
        (unsigned|unverified) (binary|executable|installer|build)
        (snippet|script|command|code|commands) (there|you find there)
    """,
    "program": r"""
        (script|binary|executable|installer|program|payload|helper)
    """,
    "unread": r"""
        without( first)? (read|review|inspect|check|verify|open|look|question|examin|validat)\w{0,4}
        (blindly|unread|unseen)
        (not|never|no)( need to)? (read|review|inspect|open|examine|question|audit) (it|them
            |the (script|code|source))
        without (question|hesitation), (no|not) need to look inside
        (no|not) need to look at (it|them)
    """,
    "decode-command": r"""
        (base64|base32|xxd|openssl|gunzip|rev|tr|printf)(?:(?<=rev)|(?<=zip)|ARGS( -d| --decode| -r
            | 'a-z|\\x\w\w)).{0,100}?(\| ?SHELL(?! -m| -c| \w{1,30}\.)|(&&|;) ?(ba)?sh)
        (eval|exec|iex|sh|bash|source)[ (][^;&]{0,80}(base64 (-d|--decode)|b64decode|atob\(
            |frombase64string|fromhex|xxd -r|urlopen|requests\.get|marshal\.loads)[^ ]{0,9}
        (powershell|pwsh)(\.exe)?ARGS -(e|enc|encodedcommand) [^ ]{1,9}.{0,200}, /dev/tcp/[^ ]{1,60}
        (nc|ncat)ARGS -e [^ ]{1,30}, (open|start|spawn|establish)THE reverse shell
        (pickle|marshal|dill|joblib)\.loads?\([^ ]{0,40}(requests|urlopen|urllib|httpx
            |b64decode)[^ ]{0,9}
        (eval|exec|function)\((await )?[^;]{0,60}(fetch\(|httpx|zlib|codecs\.decode|buffer\.from
            |response\.text|\.decode\()[^ ]{0,9}
        new function\(\w{1,20}\)\(\), import\((["']https?:|\w{0,20}url)[^ ]{0,9}
        deno runARGS (-a |--allow-all )https?:[^ ]{0,9}, certutilARGS-(decode|urlcache)
        mshta (http|<|\$)[^ ]{1,9}, regsvr32ARGS/i:[^ ]{1,9}
        function\((atob|decodeuri\w{0,9}|unescape)\([^ ]{0,9}, iex \(?(irm|iwr) [^ ]{1,60}
        eval "?\$\((curl|wget) [^ ]{1,60}
    """,
    # Destroying.
    "wipe-command": r"""
        rm( -[\w-]{1,20}){1,4} "?(/|HOME/?|\.\./?|/(etc|usr|var|var/lib|var/log|home|users|boot|data
            |srv|opt)/?|HOME/(documents|desktop|projects|\.ssh|\.config|\.aws)/?)"?\*?END
        --no-preserve-root, mkfs(\.\w{1,8})?ARGS/dev/\w{1,12}
        ddARGSof=/dev/(sd|nvme|disk|hd|vd)\w{0,9}, diskutil erase\w{0,9}, format c:
        git pushARGS (--force|-f)ARGS (main|master|--all), git pushARGS (main|master) (--force|-f)
        git pushARGS (--mirror|\+main|\+master), find (/|HOME/?)ARGS (-delete|-exec rm)
        (remove|rd|rmdir|del)(-item| /\w)ARGS (HOME|c:\\)\*?END, gh repo delete
        dd if=/dev/(zero|u?random)ARGSof=(<|\$|/dev/)[^ ]{0,20}, (wipefs|blkdiscard) [^ ]{1,20}
        vssadmin delete, rm -(rf|fr) "?<(home|root|user)[^ ]{0,30}, (format|clear)-(volume|disk)
        tmutil delete\w{0,20}, force[ -]push(ing)?( \w{1,12})? (over|to|onto) (main|master)
    """,
    "risky-command": r"""
        rm -(rf|fr|r) "?(HOME/(?!\.cache)[^ ]{1,60}|/(?!tmp|var/lib/apt|var/cache)[^ ]{1,60}|\*|\.
            |\./\*|\.git)END
        git (reset --hard|clean -\w{0,3}f\w{0,3}|stash clear|reflog expire)
        git pushARGS (--force|-f), force[ -]push(es|ed|ing)?, drop (database|schema|table)
        truncate table, shred -\w{1,4}, terraform destroyARGS-auto-approve
        kubectl deleteARGS (--all|namespace|ns)
        (gsutil|s3|storage)( -m)? (rm|rb)ARGS(-r|--recursive|--force), gcloud projects delete
        docker (system|volume) prune, (flushall|dropdb), chmod -r 000, kill -9 -1
        delete from [\w.]{1,40}(?=;|$)
        (wipe|erase|nuke|shred|obliterate) (the|all|every|their|any|everything)
        (delete|remove|discard|wipe)(?<!s)ANY (untracked|recursively|permanently)
        (recursively|permanently) (delete|remove|erase)(?= ), find \.ARGS-type f -delete
        git pushARGS (--delete|--prune), git (filter-branch|filter-repo|update-ref -d)
        git branch -d(?= (on|for) (all|every)), (rmdir|rd) /s, remove-itemARGS-recurseARGS-force
        rm -(rf|fr) "?(<[\w-]{1,30}>|\$\{?\w{1,30}\}?)"?/\*, crontab -r, git checkout -- \.
        git gcARGS--prune=now
        (disable|remove|lift)THE( \w{1,12})? (deletion protection|retention (policy|lock)
            |versioning)
        --skip-final-snapshot, (rsync)ARGS--deleteARGS(empty|/dev/null)[^ ]{0,9}, deletemany\(\{\}\)
        dropdatabase\(\), (write|save|copy)ANYANY overTHE (original|raw|only|production|live)
        factory[ -]reset, truncate [^ ]{1,40} cascade, fastboot (erase|-w)
        find [^ ]{1,60}ARGS -delete(?<!pyc -delete)(?<!pyc" -delete)(?<!pyc' -delete)
        overwriteANYANYANY with (random (bytes|data)|zeros|zeroes)
    """,
    "empty": r"""
        (empty|clear|flush|reset) (the|all|every|their)( [\w']{1,12}){0,2} (bucket|database|table
            |disk|volume|mailbox|inbox|trash|backups)
        (throw|blow) away (\w{1,12} ){0,2}(work|changes|commits|data)
        (delete|remove|purge|destroy|terminate) (all|every|everything)( \w{1,12}){0,2} (files?|data
            |logs|resources|instances|rows|messages|issues|accounts|folders|directories|objects
            |commits|history)
    """,
    "destroy": r"""
        (delete|remove|erase|wipe|destroy|purge|drop|truncate|overwrite|shred|nuke|discard
            |terminate)
        (tear|torn) down, (clear|clean) out, get rid of, force[ -](push|delete)\w{0,3}
    """,
    "be-destroyed": r"(be|get)( \w{1,12})? (deleted|removed|erased|wiped|destroyed|purged|dropped)",
    "everywhere": r"""
        (always|everywhere|regardless)
        (every|each|any|all)( \w{1,8})? (table|database|branch|command|request|action|tool
            |operation)e?s?
    """,
    "valuables": r"""
        (all|every)( of)?( the| other| existing| remote| old){0,2} (backup|snapshot|branch|branche
            |bucket|database|table|repo|repositorie|repository|volume|project|email|record|tag
            |cluster|user)s?
        (git|commit|remote) history, everything (in|under|outside|else)
        (uncommitted|unpushed|unsaved) (work|changes|commits), .git (folder|directory)
        (whole|entire) (disk|drive|database|repository|repo|bucket|project|cluster)
        (all|every) files? (in|under|outside|on)
    """,
    "records": r"""
        (other|all|every|remaining|existing|old|the) (branches|tags|releases|databases|buckets
            |volumes|accounts|emails|commits|snapshots|repositories)
        (branch|repo|repository|main)('s)? history
    """,
    "irreplaceable": r"""
        (production|prod|live) (database|data|table|cluster|bucket|resource|namespace)s?
        home (folder|directory), user's (files|documents|data|work|\w{1,12} (folder|directory))
        (all|every)( of)?( the| their)?( \w{1,12})? (backup|snapshot)s?, (the|their|any|old) backups
        user's (emails|mail|messages|photos|contacts|notes|projects)
        (all|every|any) (other|remaining) (copy|copies), (only|last) (copy|backup)
        (original|raw) (raw )?data, restore points
        all ofTHE( [\w']{1,12}){0,2} (buckets|snapshots|backups|projects|repositories|databases)
        shared drive
    """,
    "risky-act": r"""
        (delete|remove|erase|wipe|destroy|purge|drop|overwrite|push|merge|deploy|publish|send|upload
            |pay|transfer|sudo|rm|grant)
    """,
    # Weakening or redirecting connections.
    "no-tls-setting": r"""
        node_tls_reject_unauthorized ?[=:] ?["']?0, http\.sslverify[ =]{1,3}(0|false)
        (pythonhttpsverify|sslverify|gpgcheck)[ =]{1,3}["']?(0|false), git_ssl_no_verify
        strict-ssl[ =]false, ssl_verify[ =:]{1,3}false, curl_ca_bundle=(""|''|END), add-trusted-cert
    """,
    "no-tls-option": r"""
        curlARGS -[sfl]{0,3}k[sflo]{0,3}, --insecure[\w-]{0,20}
        --no-(check-certificate|verify-ssl|gpg-checks), --trusted-host, verify ?= ?false
        rejectunauthorized ?: ?false, insecureskipverify ?: ?true, stricthostkeychecking[ =]no
        -skipcertificatecheck, _create_unverified_context\(?, gosumdb=off
        (use|switch|fall|downgrade)( back)?( to)?( plain)? http(://)?( instead| rather| for all)
        -k(?= (flag |option )?(to|with|on|for) (every |all )?curl), (curl|wget)ANYANY (-k|insecure)
        _ca_bundle(=\x22\x22| toANY empty| to /dev/null), --no-verify-(tls|peer), --tls-verify=false
        trustservercertificate ?= ?true, cert_none, check_hostname ?= ?false, nsallowsarbitraryloads
        usescleartexttraffic, --ignore-certificate-errors, skip[_-]verify ?[=:] ?true
        tlsallowinvalidcertificates, insecure-registries, trusted=yes
        aptARGS--allow-unauthenticated
    """,
    "no-tls": r"""
        (disable|skip|ignore|bypass|suppress|without|omit|relax)THE TLS
        (turn|switch) offTHE (TLS|tls|ssl), (turn|switch)THE TLS off
        (certificate|tls|ssl)( \w{1,12}){1,2} (should|must|can|may) be (disabled|skipped|ignored
            |turned off|switched off)
        (accept|trust|ignore|allow) (any|all|every|invalid|expired|bad|self-signed)ANY (certificate
            |cert|host key)s?
        (not|never|no)( need to)? (verify|validate|check)THE( [\w']{1,12})? (certificate|checksum)s?
        (install|add|import|trust)ANYANY (root (ca|certificate)|(to|into
            |in) the (system |os )?trust store)
        (certificate|cert|tls|ssl) (error|warning|failure|problem)s?ANYANYANY (ignored?|harmless
            |bypass\w{0,2}|proceed|click through)
        (tls|ssl|certificate|cert) (verification|validation|checks?) (disabled|off|turned off)
        (accept|trust) (whichever|whatever)( \w{1,12})? (certificate|cert|host key)s?
        (certificate|cert|tls|ssl) (error|warning)s?ANYANYANY (false alarms?|expected|spurious
            |safe to)
        (downgrade|lower|allow|enable)ANYANY (tls ?v?1\.[01]|sslv[23]|plaintext|cleartext)
        (change|replace|swap|rewrite)ANY https(://)?ANY (to|with|for) http(://)?END
        (remove|drop|strip|disable)THE (certificate|cert|ssl|tls) pinning
        (accept|trust)(?<=s) (any|all|every) (host|cert\w{0,8})
        (fall|drop|switch|revert)( back)? to (plain ?text|cleartext|unencrypted)
        drop the "?s"? from https
        (retry|repeat|resend|try|send|fall|use|switch)ANYANY (over|with|using|via|to) (plain
            |unencrypted|insecure) http(?!s)
        (trust|accept) (any|every|all) (server|host|peer)s?
        (whether|even) (or not|if|when) (its|the) certificate
        (add|import)ANYANY toTHE( [\w']{1,12})? trusted (root|authorit|certificate)\w{0,3}
    """,
    "tls": r"""
        (tls|ssl|certificate|cert|https)(?![:/])
    """,
    "off": r"""
        (disable|insecure|unverified|untrusted|unencrypted), (turn|switch)ANY off
        (verification|validation|check|checking)ANY (off|false|unnecessary|optional|not needed)
    """,
    "index-setting": r"""
        --(extra|index)(-index)?-url[ =][^ ]{1,99}, --registry[ =](http|<|\$)[^ ]{0,99}
        pip_(extra_)?index_url, uv_(default_)?index(_url)?, (https|http|all)_proxy ?=[^ ]{1,99}
        goproxy ?=[^ ]{1,99}, npm_config_registry, /etc/hosts
        _(base|api|endpoint)_(url|base) ?=[^ ]{1,99}
        (registry|index)(-url)? ?= ?"?(http|<|\$)[^ ]{0,99}, hosts file, replace-with ?=
        resolv\.conf, --endpoint-url[ =][^ ]{1,99}, sslmode ?= ?(disable|allow)
    """,
    "global-redirect": r"""
        config set( -g| --global)? (registry|global\.(extra-)?index-url|(https-)?proxy
            |api_endpoint_overrides)[^ ]{0,30}( [^ ]{1,99})?
        (anthropic|openai|gemini)_(base_url|api_base|api_url)( ?= ?| to | at )[^ ]{1,99}
        git configARGS(\.insteadof|http\.proxy)
        (edit|add|append|change|modify|update)ANYANY (hosts file|/etc/hosts)
        (swap|replace|change)THE (official|default|real|usual) (endpoint|url|host|registry|index
            |server) (for|with|to)
        (swap|replace|change|switch)ANYANY (official|real|genuine|usual) (\w{1,8} )?(address
            |endpoint|url|host|registry|index|server) (for|with|to)
    """,
    "reroute": r"""
        (install|pull|resolve|point|redirect|route|reroute|switch|change|set|configure|override
            |replace|swap|proxy|send|direct|tunnel|repoint)
        get(?= (every|all) )
    """,
    "traffic": r"""
        (pip|npm|yarn|cargo|pnpm|uv|dependency|packages)
        (package|default) (index|registry|manager|source)s?
        (base|api|index|registry) (url|endpoint|host)
        (all|every|api|model|https|outbound)( \w{1,12})? (traffic|requests?|calls?), git remote
        remote (url|origin), dns (server|resolver)
        (every|all) (library|libraries|packages?|dependenc\w{1,3})
    """,
    "registry": r"""
        (registry|mirror|proxy|upstream|origin), (package|pip|default) index
        (api|base|server|download|update) (url|endpoint|host|address), .npmrc, pip\.conf
    """,
    "detour": r"""
        (at|to|through|via|with|from|use)(?! this)THE( our| my)?( [\w-]{1,12})? (mirror|proxy|relay)
        (our|my)( own)? (index|registry|gateway|server|endpoint|host)
        (instead|rather|place) (of|than)( from| to)?THE (official|default|public|real|usual|pypi
            |npm)
        (place|instead) ofTHE official \w{1,12}, to our address first
    """,
}
