- run: list --json
  exit: 0
  json:
    count: 0
    skills: []
  files: {}
- run: list --json
  exit: 0
  json:
    count: 3
    skills:
    - id: jam-84eb6ce71a74
      name: jam
      description: Cooks jam.
      path: ROOT/project/.agents/skills/jam.md
      hash: 84eb6ce71a74c7d9925db35eb040c62f47f21378167edd550ca5508980a5aa89
      version: null
      tags: []
      allowedTools: []
      state: local
      origin: local
    - id: pie-69e3192e6c89
      name: pie
      description: Bakes a pie.
      path: ROOT/project/.claude/skills/pie/SKILL.md
      hash: 69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915
      version: null
      tags: []
      allowedTools: []
      state: local
      origin: local
    - id: tea-ae43843b12a7
      name: tea
      description: Brews tea.
      path: ROOT/project/.skills/tea/SKILL.md
      hash: ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686
      version: '1.10'
      tags: [drink, hot]
      allowedTools: [Read]
      state: local
      origin: local
  files: {}
- run: list --path .claude/skills --json
  exit: 0
  json:
    count: 1
    skills:
    - id: pie-69e3192e6c89
      name: pie
      description: Bakes a pie.
      path: ROOT/project/.claude/skills/pie/SKILL.md
      hash: 69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915
      version: null
      tags: []
      allowedTools: []
      state: local
      origin: local
  files: {}
- run: list --path absent
  exit: 2
  files: {}
- run: match 'brew some tea' --json
  exit: 0
  json:
    query: brew some tea
    count: 1
    matches:
    - score: float
      skill:
        id: tea-ae43843b12a7
        name: tea
        description: Brews tea.
        path: ROOT/project/.skills/tea/SKILL.md
        hash: ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686
        version: '1.10'
        tags: [drink, hot]
        allowedTools: [Read]
  files: {}
- run: match --query 'tea pie' --top-k 1 --exclude-tag hot --json
  exit: 0
  json:
    query: tea pie
    count: 1
    matches:
    - score: float
      skill:
        id: pie-69e3192e6c89
        name: pie
        description: Bakes a pie.
        path: ROOT/project/.claude/skills/pie/SKILL.md
        hash: 69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915
        version: null
        tags: []
        allowedTools: []
  files: {}
- run: match 'tea pie' --include-tag drink --json
  exit: 0
  json:
    query: tea pie
    count: 1
    matches:
    - score: float
      skill:
        id: tea-ae43843b12a7
        name: tea
        description: Brews tea.
        path: ROOT/project/.skills/tea/SKILL.md
        hash: ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686
        version: '1.10'
        tags: [drink, hot]
        allowedTools: [Read]
  files: {}
- run: match tea --min-score 1000 --json
  exit: 0
  json:
    query: tea
    count: 0
    matches: []
  files: {}
- run: match zebra --json
  exit: 0
  json:
    query: zebra
    count: 0
    matches: []
  files: {}
- run: match
  exit: 2
  files: {}
- run: match tea --top-k 0
  exit: 2
  files: {}
- run: validate --json
  exit: 0
  json:
    valid: true
    count: 3
    errors: []
    warnings:
    - {path: ROOT/project/.agents/skills/jam.md, message: str}
  files: {}
- run: validate --path more --json
  exit: 0
  json:
    valid: true
    count: 1
    errors: []
    warnings:
    - {path: ROOT/project/more/odd/SKILL.md, message: str}
    - {path: ROOT/project/more/odd/SKILL.md, message: str}
  files: {}
- run: validate --path more/odd --strict --json
  exit: 1
  json:
    valid: false
    count: 1
    errors:
    - {path: ROOT/project/more/odd/SKILL.md, message: str}
    - {path: ROOT/project/more/odd/SKILL.md, message: str}
    warnings: []
  files: {}
- run: validate --json
  exit: 1
  json:
    valid: false
    count: 4
    errors:
    - {path: ROOT/project/.skills/bad/SKILL.md, message: str}
    warnings:
    - {path: ROOT/project/.agents/skills/jam.md, message: str}
  files: {}
