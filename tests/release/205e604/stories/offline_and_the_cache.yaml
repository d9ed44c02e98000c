- run: add tea acme/skills
  exit: 0
  files:
    .skills/.gitattributes: |
      @@ -0,0 +1 @@
      +* -text -filter -ident
    .skills/pie/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "pie", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
    .skills/pie/SKILL.md: 69e3192e6c899f7d
    .skills/tea/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
    .skills/tea/SKILL.md: ae43843b12a7f2f6
    skills.lock: |
      @@ -0,0 +1,2 @@
      +# Written by skillsync. Review it; change it with `skillsync update`.
      +version = 1
      @@ -1,0 +4,24 @@
      +[skills.pie]
      +source = "git:https://github.com/acme/skills#pie"
      +requested = "HEAD"
      +revision = "8eea6b0efd0ce36d11836d20ac09af884ca97051"
      +published = "2026-01-01T00:00:00Z"
      +content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      +description = "Bakes a pie."
      +
      +[skills.pie.files]
      +"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
      +
      +[skills.tea]
      +source = "vertex:projects/acme-ai/locations/us-central1/skills/tea"
      +requested = "latest"
      +revision = "1"
      +published = "2026-01-01T00:00:00Z"
      +archive = "sha256:18f571abd97e20b0f740d66c1ae8bd2645fdd619a2746855669a981c798cd1b9"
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
      @@ -1,0 +4,12 @@
      +# The folders that skills go into. Claude Code reads .claude/skills;
      +# Codex, Gemini CLI, Cursor and Copilot read .agents/skills.
      +targets = [".skills"]
      +
      +[registries.default]
      +project = "acme-ai"
      +location = "us-central1"
      +
      +[skills]
      +pie = { git = "https://github.com/acme/skills", path = "pie" }
      +tea = "latest"
      +
- run: cache dir
  exit: 0
  files: {}
- observe: the cache's folder
  json: |
    ROOT/cache
- run: verify --json
  exit: 1
  json:
    ok: false
    count: 2
    problems:
    - {kind: absent, skill: pie, folder: .skills/pie, path: '', message: str}
    - {kind: absent, skill: tea, folder: .skills/tea, path: '', message: str}
  files: {}
- run: install --offline
  exit: 0
  files: {.skills/.gitattributes: as last written, .skills/pie/.skillsync.json: as last written, .skills/pie/SKILL.md: 69e3192e6c899f7d,
    .skills/tea/.skillsync.json: as last written, .skills/tea/SKILL.md: ae43843b12a7f2f6}
- run: cache clean
  exit: 0
  files: {}
- run: install --offline --locked
  exit: 0
  files: {}
- run: install --offline
  exit: 0
  files:
    second/.gitattributes: |
      @@ -0,0 +1 @@
      +* -text -filter -ident
    second/pie/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "pie", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
    second/pie/SKILL.md: 69e3192e6c899f7d
    second/tea/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
    second/tea/SKILL.md: ae43843b12a7f2f6
- run: cache clean
  exit: 0
  files: {}
- run: install --offline
  exit: 4
  files: {}
- run: install -q
  exit: 0
  files: {.skills/.gitattributes: as last written, .skills/pie/.skillsync.json: as last written, .skills/pie/SKILL.md: 69e3192e6c899f7d,
    .skills/tea/.skillsync.json: as last written, .skills/tea/SKILL.md: ae43843b12a7f2f6, second/.gitattributes: as
      last written, second/pie/.skillsync.json: as last written, second/pie/SKILL.md: 69e3192e6c899f7d,
    second/tea/.skillsync.json: as last written, second/tea/SKILL.md: ae43843b12a7f2f6}
- run: install --offline
  exit: 4
  files: {}
