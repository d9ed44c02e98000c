- run: import bad.json
  exit: 2
  files: {}
- run: import gone.json
  exit: 4
  files: {}
- run: import --dry-run
  exit: 0
  files: {}
- run: import
  exit: 0
  files:
    .agents/skills/.gitattributes: |
      @@ -0,0 +1 @@
      +* -text -filter -ident
    .agents/skills/jam/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "jam", "by": "install", "description": "Cooks jam.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "84eb6ce71a74c7d9925db35eb040c62f47f21378167edd550ca5508980a5aa89"}}
    .agents/skills/jam/SKILL.md: 84eb6ce71a74c7d9
    .agents/skills/own/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "own", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "fc2f0244201cefc52fcae8c3eb6939f8235added0bf3230d8049557921bbf604"}}
    .agents/skills/own/SKILL.md: fc2f0244201cefc5
    .agents/skills/tea/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
    skills.lock: |
      @@ -0,0 +1,2 @@
      +# Written by skillsync. Review it; change it with `skillsync update`.
      +version = 1
      @@ -1,0 +4,42 @@
      +[skills.jam]
      +source = "git:https://github.com/acme/skills#skills/jam"
      +requested = "HEAD"
      +revision = "87687136419fab7cd21b43862d8b2e25224a7fd7"
      +published = "2026-01-01T00:00:00Z"
      +content = "sha256:6f27cd74d8e5c3d436444d5a25198482a773966cf83d1034db0022252b08c8dc"
      +description = "Cooks jam."
      +
      +[skills.jam.files]
      +"SKILL.md" = "84eb6ce71a74c7d9925db35eb040c62f47f21378167edd550ca5508980a5aa89"
      +
      +[skills.own]
      +source = "path:own"
      +content = "sha256:213eea20b385d4c66ea4945222afba027a6481cd8c4899493a66cf7df70f657c"
      +description = "Brews tea."
      +
      +[skills.own.files]
      +"SKILL.md" = "fc2f0244201cefc52fcae8c3eb6939f8235added0bf3230d8049557921bbf604"
      +
      +[skills.pie]
      +source = "git:https://github.com/acme/skills#skills/pie"
      +requested = "main"
      +revision = "87687136419fab7cd21b43862d8b2e25224a7fd7"
      +published = "2026-01-01T00:00:00Z"
      +content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      +description = "Bakes a pie."
      +
      +[skills.pie.files]
      +"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
      +
      +[skills.tea]
      +source = "git:https://github.com/acme/skills#skills/tea"
      +requested = "HEAD"
      +revision = "87687136419fab7cd21b43862d8b2e25224a7fd7"
      +published = "2026-01-01T00:00:00Z"
      +content = "sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672"
      +description = "Brews tea."
      +allowed-tools = ["Read"]
      +
      +[skills.tea.files]
      +"SKILL.md" = "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"
      +
    skills.toml: |
      @@ -0,0 +1,2 @@
      +# Agent skills for this project. Commit this file and skills.lock.
      +# `skillsync add` declares a skill; `skillsync install` restores them all.
      @@ -1,0 +4,10 @@
      +# The folders that skills go into. Claude Code reads .claude/skills;
      +# Codex, Gemini CLI, Cursor and Copilot read .agents/skills.
      +targets = [".agents/skills"]
      +
      +[skills]
      +jam = { git = "https://github.com/acme/skills", path = "skills/jam" }
      +own = { path = "own" }
      +pie = { git = "https://github.com/acme/skills", path = "skills/pie", ref = "main" }
      +tea = { git = "https://github.com/acme/skills", path = "skills/tea" }
      +
- run: verify --json
  exit: 1
  json:
    ok: false
    count: 4
    problems:
    - {kind: modified, skill: pie, folder: .agents/skills/pie, path: SKILL.md, message: str}
  files: {}
- run: install --locked
  exit: 0
  files:
    .agents/skills/pie/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "pie", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
    .agents/skills/pie/SKILL.md: 69e3192e6c899f7d
- run: import
  exit: 0
  files: {}
