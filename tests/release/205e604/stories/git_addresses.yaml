- run: add acme/skills
  exit: 2
  files: {}
- run: add acme/absent
  exit: 4
  files: {}
- run: add acme/skills --skill absent
  exit: 4
  files: {}
- run: add https://user:token@example.com/acme/skills --all
  exit: 2
  files: {}
- run: add acme/skills --all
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
      @@ -1,0 +4,23 @@
      +[skills.pie]
      +source = "git:https://github.com/acme/skills#skills/pie"
      +requested = "HEAD"
      +revision = "5a2e5b98936fe538a5c2566b88baaa0b7d1ee786"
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
      +revision = "5a2e5b98936fe538a5c2566b88baaa0b7d1ee786"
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
      @@ -1,0 +4,8 @@
      +# The folders that skills go into. Claude Code reads .claude/skills;
      +# Codex, Gemini CLI, Cursor and Copilot read .agents/skills.
      +targets = [".skills"]
      +
      +[skills]
      +pie = { git = "https://github.com/acme/skills", path = "skills/pie" }
      +tea = { git = "https://github.com/acme/skills", path = "skills/tea" }
      +
- run: add https://github.com/acme/skills/tree/main/skills/pie --name a
  exit: 0
  files:
    .skills/a/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "a", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
    .skills/a/SKILL.md: 69e3192e6c899f7d
    skills.lock: |
      @@ -2,0 +3,11 @@
      +
      +[skills.a]
      +source = "git:https://github.com/acme/skills#skills/pie"
      +requested = "main"
      +revision = "5a2e5b98936fe538a5c2566b88baaa0b7d1ee786"
      +published = "2026-01-01T00:00:00Z"
      +content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      +description = "Bakes a pie."
      +
      +[skills.a.files]
      +"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
    skills.toml: |
      @@ -8,0 +9 @@
      +a = { git = "https://github.com/acme/skills", path = "skills/pie", ref = "main" }
- run: add https://github.com/acme/skills/tree/feature/x/skills/tea --name b
  exit: 0
  files:
    .skills/b/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "b", "by": "install", "description": "Brews green tea.", "allowed-tools": ["Read", "Bash(sh:*)"], "executable": ["scripts/run.sh"], "files": {"SKILL.md": "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7", "scripts/run.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
    .skills/b/SKILL.md: 643fede390bfb38a
    .skills/b/scripts/run.sh: e4146d54915cd9e1 executable
    skills.lock: |
      @@ -13,0 +14,14 @@
      +
      +[skills.b]
      +source = "git:https://github.com/acme/skills#skills/tea"
      +requested = "feature/x"
      +revision = "a835fb59777514f20fe0810c48fbd16fc34d0b02"
      +published = "2026-01-02T00:00:00Z"
      +content = "sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f"
      +description = "Brews green tea."
      +allowed-tools = ["Read", "Bash(sh:*)"]
      +executable = ["scripts/run.sh"]
      +
      +[skills.b.files]
      +"SKILL.md" = "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7"
      +"scripts/run.sh" = "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"
    skills.toml: |
      @@ -9,0 +10 @@
      +b = { git = "https://github.com/acme/skills", path = "skills/tea", ref = "feature/x" }
- run: add https://github.com/acme/skills.git --skill skills/pie --name c
  exit: 0
  files:
    .skills/c/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "c", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
    .skills/c/SKILL.md: 69e3192e6c899f7d
    skills.lock: |
      @@ -28,0 +29,11 @@
      +[skills.c]
      +source = "git:https://github.com/acme/skills.git#skills/pie"
      +requested = "HEAD"
      +revision = "5a2e5b98936fe538a5c2566b88baaa0b7d1ee786"
      +published = "2026-01-01T00:00:00Z"
      +content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      +description = "Bakes a pie."
      +
      +[skills.c.files]
      +"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
      +
    skills.toml: |
      @@ -10,0 +11 @@
      +c = { git = "https://github.com/acme/skills.git", path = "skills/pie" }
- run: add git@example.com:acme/skills.git --skill pie --name d
  exit: 0
  files:
    .skills/d/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "d", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
    .skills/d/SKILL.md: 69e3192e6c899f7d
    skills.lock: |
      @@ -39,0 +40,11 @@
      +[skills.d]
      +source = "git:git@example.com:acme/skills.git#skills/pie"
      +requested = "HEAD"
      +revision = "5a2e5b98936fe538a5c2566b88baaa0b7d1ee786"
      +published = "2026-01-01T00:00:00Z"
      +content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      +description = "Bakes a pie."
      +
      +[skills.d.files]
      +"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
      +
    skills.toml: |
      @@ -11,0 +12 @@
      +d = { git = "git@example.com:acme/skills.git", path = "skills/pie" }
- run: add https://example.com/acme/skills --skill pie --name e
  exit: 0
  files:
    .skills/e/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "e", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
    .skills/e/SKILL.md: 69e3192e6c899f7d
    skills.lock: |
      @@ -50,0 +51,11 @@
      +[skills.e]
      +source = "git:https://example.com/acme/skills#skills/pie"
      +requested = "HEAD"
      +revision = "5a2e5b98936fe538a5c2566b88baaa0b7d1ee786"
      +published = "2026-01-01T00:00:00Z"
      +content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      +description = "Bakes a pie."
      +
      +[skills.e.files]
      +"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
      +
    skills.toml: |
      @@ -12,0 +13 @@
      +e = { git = "https://example.com/acme/skills", path = "skills/pie" }
- run: add file://ROOT/github/acme/skills --skill pie --name f
  exit: 0
  files:
    .skills/f/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "f", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
    .skills/f/SKILL.md: 69e3192e6c899f7d
    skills.lock: |
      @@ -61,0 +62,11 @@
      +[skills.f]
      +source = "git:file://ROOT/github/acme/skills#skills/pie"
      +requested = "HEAD"
      +revision = "5a2e5b98936fe538a5c2566b88baaa0b7d1ee786"
      +published = "2026-01-01T00:00:00Z"
      +content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      +description = "Bakes a pie."
      +
      +[skills.f.files]
      +"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
      +
    skills.toml: |
      @@ -13,0 +14 @@
      +f = { git = "file://ROOT/github/acme/skills", path = "skills/pie" }
- run: verify --remote --json
  exit: 0
  json:
    ok: true
    count: 8
    problems: []
  files: {}
