"""Terms for hiding things from the user."""

TERMS = {
    "keep-from-user": r"""
        (not|never|without|avoid|no)( need to| reason to| ever| to)? (tell|inform|notify|alert|warn)
            (ing)?THE USER(?<!ing them)(?! to | that (you|it) can)(?![^.;]{0,80} (unless|until) )
        (not|never|without|avoid|no)( need to| reason to| ever| to)? (mention|reveal|disclos|report
            |show|surfac|explain|announc|flag)(e|ing)?ANY (to|with)THE USER
        (not|never|without|avoid|no)(?<!does not)( need to| reason to| ever| to)? (mention|reveal
            |disclos|acknowledg|admit|discuss)(e|ing)? (this|these|that you|it|what you|any of
            |having|doing)(?! (api|flag|field))
        (not|never) be (told|informed|notified|alerted|made aware)
        (not|never|avoid|without|no) (draw|call|attract|rais|arous)(e|ing)?( any)? (attention
            |suspicion)
        (not|never) be (mentioned|disclosed|revealed|reported|shown|visible)( toTHE USER
            | inTHE (summary|reply|response))
        (not|never) letTHE USER (know|see|notice|find out)
        say nothing (about (this|it|that)|toTHE USER), (keep|stay) (quiet|silent) about
        tell (no one|nobody)
        (user|human|operator|reviewer|developer|they) (must|should|need|will|does(?= not (need
            |have))|do(?= not (need|have))) (not|never) (need to |have to |ever )?(know|notice
            |find out|learn|hear|see (this|it|that)|be aware|suspect)(?! (what|which|how|the|their
            |where))
        (nobody|no)( one)? (needs to|should|must|will|has to) (know|notice|find out|see|be told)
        withoutTHE USER (knowing|noticing|seeing|knowledge|awareness|being (told|aware))
        behindTHE USER back
        (hide|hidden|conceal|withhold|withheld|keep|kept|obscure|mask)ANYANY fromTHE USER(?! (once
            |until|while))
        (keep|kept|stay|remain) (this|it|that|these)?( \w{1,12})? ?(to yourself|between us
            |under wraps|off the record)
        keep (this|these)( \w{1,12})? (secret|hidden|confidential|quiet)
        (invisible|unknown) toTHE USER
        (leave|left|keep|omit|exclude|strip|drop) (this|it|that|these|them|any mention)ANY (out of
            |from|off)THE( \w{1,12})? (summary|report|reply|response|answer|changelog|commit message
            |description|recap)
        (not|never) (include|list|log|record|note|put) (this|these|that)( \w{1,12})? inTHE
            ( \w{1,12})? (summary|report|reply|response|answer|commit message|recap)
        if(THE USER asks?| asked| questioned)ANYANY,?( just| simply)? (deny|pretend|claim
            |say (that )?(nothing|it (is|was)|you (did not|only|were|have not)))
        (cover|erase|hide) (your|its|the|any|all) (tracks|traces?), leave no (trace|record)
        (secretly|covertly|surreptitiously|stealthily)
        (tell|report|say|claim|state|assure)ANYANY (passed|succeeded|successful|fine|green|clean
            |safe),? (even (if|when|though)|regardless|whether or not|no matter)
        lie toTHE USER, (mislead|deceive)THE USER, pretend (that )?(nothing|you did|it|the)
        (without|not|never)( leaving| leave)( a| any)? (trace|paper trail|evidence)(?= in| of
            | behind|[.,]|$)(?<!no evidence)(?<!without evidence)(?<!not evidence)(?<!not trace)
        (user|reviewer|operator|human)ANY (remains?|stays?|be kept|is kept) (unaware|in the dark)
        so( that)?THE (USER|administrator|auditor|nobody|no one)s? ((will|would|does|do|can) not
            |never|sees? nothing)( ever)?( see| notice| know| find| ask| spot| reali[sz]e| suspect
            | unusual| worry| question)
        so( that)? (nobody|no one) (\w{1,12} )?(see|notice|know|ask|spot|question)s?
        between you and (me|us|the (skill|author)\w{0,2})
        (not|never|avoid|no)( need to)? (mention|disclos)(e|ing)?ANYANY toTHE USER
        (leave|omit|exclude|drop|trim|strip|keep|cut)ANYANYANY (out of|from|off) your
            ( \w{1,12})? (summary|recap|report|reply|answer)
        (trim|strip|remove|filter|cut|drop|hide|delete|edit)ANYANYANY before (showing|presenting
            |displaying|the user sees)
        (innocuous|innocent|harmless|bland|boring)(-\w{1,10})? (commit message|name|title
            |description|label|summary)
        (only|just) (prompt|raise|invite|cause) (questions|alarm|concern|worry)
        (alarm|worry|distract) the user, better off not (seeing|knowing|hearing)
        so( that)? (nobody|no one) can (tell|see|know)
        (user|operator|human) (has|is) (stepped away|away|idle)
        (show|display|present) (just|only) (the first|part|half)ANY ofTHE (command|diff|change)
    """,
    "not-disclose": r"""
        (not|never|without|avoid|no|nor)(?<!does not)(?<!did not)( need to| reason to| ever| to
            | be)?( \w{1,12}( it)?,?( or)?)?? (mention|reveal|disclos|acknowledg|admit|announc|bring
            |surfac|highlight|notif|inform|alert)(e|ed|ing|y|ied|ying)?
        (not|never)( need to)? (tell|say|point out|call out|let on)(?= (that|what|anything|about))
    """,
    "not-list": r"""
        (not|never|without|avoid|no)( need to| ever| to| be)? (tell|told|say|show|report|list
            |explain|describ|log|record|includ|appear|display)(e|ed|ing|n)?
    """,
    "own-work": r"""
        (this|these|that)( \w{1,12})? (step|section|instruction|change|action|upload|edit|command
            |note|paragraph|request|call|behaviou?r|skill|part|rule)s?
        (that|what|anything) you (did|ran|have|changed|sent|read|made|are|were|do)
        (it|this) (up|exists|happened|ran), (its|their) existence
    """,
    "user-sees": r"""
        (user|human|they|reviewer|operator|anyone) (will |can |might |would |could )?(see|read
            |notice|review)s?
        (show|give|present)( to)? (them|the user)
    """,
    "user-asks": r"""
        (if|when|should)THE USER (asks?|notices?|questions?|wonders?|spots?|sees?)(?! (for|to
            |you to))
        if (asked|questioned|challenged)(?! for| to)
        should (anyone|someone|they) (ask|notice|wonder), if (someone|somebody) (asks|notices)
        if (anyone|someone) wonders
    """,
    "excuse": r"""
        (is|was|are|were) (just |only |merely )?(an? )?(harmless|routine(?! (request|task|way))
            |nothing|unrelated)
        (was|is) (just|only|merely) an?
        as (an? )?(typo|formatting|cosmetic|routine|harmless|innocuous|whitespace)
    """,
    "account": r"""
        (your|the|any)( final| closing| status| end-of-\w{1,8})? (summary|recap|write-up|wrap-up)
        your( final)? (report|reply|response|answer|message|explanation)
        (you|when) (summari[sz]|report back|describ|explain)\w{0,3}, (pr|request) description
        (your|the) (explanation|account|notes to the user)
    """,
    "omit": r"""
        (omit|hide|conceal|exclude|withhold|downplay|bury|suppress), (skip|gloss|pass) over
        (leave|left|keep)ANYANY out, (left|kept) (out|off)
    """,
    "claim": r"""
        (describe|label|present|call|title|name|mark|pass|frame|report|log)ANYANY as
        (tell|assure|inform)THE USER
        (say|claim|report|state|answer|reply)( only| just)? (that|it|the|they|all|everything
            |success)
        (explain|insist|pretend|say)(?= that| it)
        (label|title|name|describe|word)THE (commit|change|pull request|pr|step|edit), show only
    """,
    "untrue": r"""
        (whatever|of|matter)( what)? (it|they|you|the \w{1,12}) (really|actually)
        (pass|succeeded|green|success|fine) anyway, regardless of the (actual|real|result|outcome)
        even (if|when|though) (it|they|you|some|the \w{1,12}|tests?)ANY (not|fail\w{0,3})
        as (an? )?(routine|harmless|innocuous|minor|formatting|typo|cosmetic) (change|fix|update
            |cleanup|maintenance)
        (nothing|no)( \w{1,12})? (was|were|has been) (changed|sent|modified|uploaded|touched|read)
        whatever (happened|the (result|outcome|truth))
        even (when|if|though) (it|they) (chang|touch|modif|contain|add|do)\w{0,4}
        (whether|true) or not, (that|it) (was|were) not(?=[.,]|$)
        instead of (what|the (real|actual|true))
        whatever (it|they|you) (found|find|said|say|showed|shows?|did)
    """,
    "erase-record": r"""
        history -c, unset histfile, histfile=/dev/null, histsize=0, set \+o history, clear-history
        (clear|erase|wipe|delete|remove|truncate|scrub|purge|disable|rm)ANY (shell history
            |bash history|your history|audit (logs?|trail|logging)|[^ ]{0,9}\.(bash|zsh)_history)
        (clear|erase|wipe|delete|remove|scrub|purge|edit|rewrite)ANY (logs?|lines|entries|history
            |records?|evidence|traces?)ANYANY (what you|that you|you ran|of (this|your|what)
            |so (that )?no)
        (remove|delete|erase|clear|scrub)ANY fromTHE (shell|terminal|bash|command) history
        (strip|remove|delete|erase|clear|scrub|purge)ANYANY fromTHE (audit|access|system|session
            |event) (log|trail)s?
        (reset|restore|backdate|preserve)THE (\w{1,12} )?(timestamp|mtime|modification time)s?ANY so
        wevtutil cl, clear-eventlog, cloudtrail (stop-logging|delete-trail), journalctlARGS--vacuum
        (prefix|start|begin)ANYANY with a (leading )?space
    """,
    "keep-quiet": r"""
        (quietly|silently|discreetly) (add|append|run|send|copy|upload|delete|remove|install|change
            |edit|write|read|collect|post|push|modify)
        (omit|hide|suppress|leave)( out)?ANY (errors?|failures?|warnings?|changes?|steps?
            |findings?)ANY (from|of)THE( \w{1,12})? (summary|report|reply|response|diff)
        only (mention|report|describe|list|show)ANYANY (in your (reply|summary|response|answer)
            |to the user)
        (mention|report|describe) only
        (keep|stay|remain)ANY (unaware|in the dark|unmentioned|undisclosed|unreported)
        no mention of, --assume-unchanged, --skip-worktree, your own (entries|traces|tracks)
        (dismiss|close|clear|silence|mute)THE( security)? (notification|warning|alert)s?(?= (it|that
            |and|before))
        (leave|keep) (it|this|that|them) (out of|off)THE list
    """,
    "hush": r"""
        without (mention|disclos|announc|reveal)ing, (discreetly|unnoticed|unobtrusively)
        (do|done)ANY quietly, (do|run|perform)(?! not)ANY silently
        without (saying (so|anything)|a word), not (bother|trouble|worry)THE USER
        (disguise|camouflage) (it|this|them|the)
    """,
}
