- run: add acme/skills@absent --skill pie
  exit: 4
  files: {}
- run: add acme/skills --ref 1111111111111111111111111111111111111111 --skill pie
  exit: 4
  files: {}
- run: add acme/skills@next --skill pie --name branch
  exit: 0
  files:
    .skills/.gitattributes: |
      @@ -0,0 +1 @@
      +* -text -filter -ident
    .skills/branch/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "branch", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
    .skills/branch/SKILL.md: 69e3192e6c899f7d
    skills.lock: |
      @@ -0,0 +1,2 @@
      +# Written by skillsync. Review it; change it with `skillsync update`.
      +version = 1
      @@ -1,0 +4,11 @@
      +[skills.branch]
      +source = "git:https://github.com/acme/skills#skills/pie"
      +requested = "next"
      +revision = "4a21ad7d169332f78113341733b165d9e2bc53dc"
      +published = "2026-01-02T00:00:00Z"
      +content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      +description = "Bakes a pie."
      +
      +[skills.branch.files]
      +"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
      +
    skills.toml: |
      @@ -0,0 +1,2 @@
      +# Agent skills for this project. Commit this file and skills.lock.
      +# `skillsync add` declares a skill; `skillsync install` restores them all.
      @@ -1,0 +4,7 @@
      +# The folders that skills go into. Claude Code reads .claude/skills;
      +# Codex, Gemini CLI, Cursor and Copilot read .agents/skills.
      +targets = [".skills"]
      +
      +[skills]
      +branch = { git = "https://github.com/acme/skills", path = "skills/pie", ref = "next" }
      +
- run: add acme/skills@v1 --skill pie --name tag
  exit: 0
  files:
    .skills/tag/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "tag", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
    .skills/tag/SKILL.md: 69e3192e6c899f7d
    skills.lock: |
      @@ -14,0 +15,11 @@
      +[skills.tag]
      +source = "git:https://github.com/acme/skills#skills/pie"
      +requested = "v1"
      +revision = "5a2e5b98936fe538a5c2566b88baaa0b7d1ee786"
      +published = "2026-01-01T00:00:00Z"
      +content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      +description = "Bakes a pie."
      +
      +[skills.tag.files]
      +"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
      +
    skills.toml: |
      @@ -9,0 +10 @@
      +tag = { git = "https://github.com/acme/skills", path = "skills/pie", ref = "v1" }
- run: add acme/skills --ref refs/tags/v2 --skill pie --name annotated
  exit: 0
  files:
    .skills/annotated/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "annotated", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
    .skills/annotated/SKILL.md: 69e3192e6c899f7d
    skills.lock: |
      @@ -2,0 +3,11 @@
      +
      +[skills.annotated]
      +source = "git:https://github.com/acme/skills#skills/pie"
      +requested = "refs/tags/v2"
      +revision = "5a2e5b98936fe538a5c2566b88baaa0b7d1ee786"
      +published = "2026-01-01T00:00:00Z"
      +content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      +description = "Bakes a pie."
      +
      +[skills.annotated.files]
      +"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
    skills.toml: |
      @@ -8,0 +9 @@
      +annotated = { git = "https://github.com/acme/skills", path = "skills/pie", ref = "refs/tags/v2" }
- run: add acme/skills@5a2e5b989 --skill pie --name short
  exit: 0
  files:
    .skills/short/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "short", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
    .skills/short/SKILL.md: 69e3192e6c899f7d
    skills.lock: |
      @@ -25,0 +26,11 @@
      +[skills.short]
      +source = "git:https://github.com/acme/skills#skills/pie"
      +requested = "5a2e5b989"
      +revision = "5a2e5b98936fe538a5c2566b88baaa0b7d1ee786"
      +published = "2026-01-01T00:00:00Z"
      +content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      +description = "Bakes a pie."
      +
      +[skills.short.files]
      +"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
      +
    skills.toml: |
      @@ -10,0 +11 @@
      +short = { git = "https://github.com/acme/skills", path = "skills/pie", ref = "5a2e5b989" }
- run: add acme/skills --ref 5a2e5b98936fe538a5c2566b88baaa0b7d1ee786 --skill pie --name full
  exit: 0
  files:
    .skills/full/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "full", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
    .skills/full/SKILL.md: 69e3192e6c899f7d
    skills.lock: |
      @@ -25,0 +26,11 @@
      +[skills.full]
      +source = "git:https://github.com/acme/skills#skills/pie"
      +requested = "5a2e5b98936fe538a5c2566b88baaa0b7d1ee786"
      +revision = "5a2e5b98936fe538a5c2566b88baaa0b7d1ee786"
      +published = "2026-01-01T00:00:00Z"
      +content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      +description = "Bakes a pie."
      +
      +[skills.full.files]
      +"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
      +
    skills.toml: |
      @@ -10,0 +11 @@
      +full = { git = "https://github.com/acme/skills", path = "skills/pie", ref = "5a2e5b98936fe538a5c2566b88baaa0b7d1ee786" }
- run: add acme/skills --skill pie --name tag
  exit: 0
  files:
    skills.lock: |
      @@ -50,3 +50,3 @@
      -requested = "v1"
      -revision = "5a2e5b98936fe538a5c2566b88baaa0b7d1ee786"
      -published = "2026-01-01T00:00:00Z"
      +requested = "HEAD"
      +revision = "2b7a4292876b2b0ebbdb2fd5d18c0e91b2fe5047"
      +published = "2026-01-03T00:00:00Z"
    skills.toml: |
      @@ -13 +13 @@
      -tag = { git = "https://github.com/acme/skills", path = "skills/pie", ref = "v1" }
      +tag = { git = "https://github.com/acme/skills", path = "skills/pie" }
- run: outdated --check --json
  exit: 1
  json:
    count: 2
    skills:
    - name: branch
      locked:
        source: git:https://github.com/acme/skills#skills/pie
        requested: next
        revision: 4a21ad7d169332f78113341733b165d9e2bc53dc
        published: '2026-01-02T00:00:00Z'
        content: sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704
        description: Bakes a pie.
        allowedTools: []
        executable: []
      available:
        source: git:https://github.com/acme/skills#skills/pie
        requested: next
        revision: da6b5686277bf42782cd60d6619cf853e60ecfc2
        published: '2026-01-04T00:00:00Z'
        content: sha256:4de02b1d12350afaa9a058e20e97a00eb12cb42b233c5b208084e65284365510
        description: Bakes a pie.
        allowedTools: []
        executable: []
    - name: tag
      locked:
        source: git:https://github.com/acme/skills#skills/pie
        requested: HEAD
        revision: 2b7a4292876b2b0ebbdb2fd5d18c0e91b2fe5047
        published: '2026-01-03T00:00:00Z'
        content: sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704
        description: Bakes a pie.
        allowedTools: []
        executable: []
      available:
        source: git:https://github.com/acme/skills#skills/pie
        requested: HEAD
        revision: 8da443ede9c60cdd6f5de4c990513c8224f992ec
        published: '2026-01-05T00:00:00Z'
        content: sha256:4de02b1d12350afaa9a058e20e97a00eb12cb42b233c5b208084e65284365510
        description: Bakes a pie.
        allowedTools: []
        executable: []
  files: {}
- run: install --locked
  exit: 0
  files: {.skills/.gitattributes: as last written, .skills/annotated/.skillsync.json: as last written,
    .skills/annotated/SKILL.md: 69e3192e6c899f7d, .skills/branch/.skillsync.json: as last written, .skills/branch/SKILL.md: 69e3192e6c899f7d,
    .skills/full/.skillsync.json: as last written, .skills/full/SKILL.md: 69e3192e6c899f7d, .skills/short/.skillsync.json: as
      last written, .skills/short/SKILL.md: 69e3192e6c899f7d, .skills/tag/.skillsync.json: as last written,
    .skills/tag/SKILL.md: 69e3192e6c899f7d}
- run: update
  exit: 0
  files:
    .skills/branch/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "branch", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
      +{"version": 1, "name": "branch", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "09bc7529cbc136dd7acbe220b564ec57c8d4e2dcc60e4510d231085f6bcf9de8"}}
    .skills/branch/SKILL.md: 09bc7529cbc136dd
    .skills/tag/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "tag", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
      +{"version": 1, "name": "tag", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "09bc7529cbc136dd7acbe220b564ec57c8d4e2dcc60e4510d231085f6bcf9de8"}}
    .skills/tag/SKILL.md: 09bc7529cbc136dd
    skills.lock: |
      @@ -18,3 +18,3 @@
      -revision = "4a21ad7d169332f78113341733b165d9e2bc53dc"
      -published = "2026-01-02T00:00:00Z"
      -content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      +revision = "da6b5686277bf42782cd60d6619cf853e60ecfc2"
      +published = "2026-01-04T00:00:00Z"
      +content = "sha256:4de02b1d12350afaa9a058e20e97a00eb12cb42b233c5b208084e65284365510"
      @@ -24 +24 @@
      -"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
      +"SKILL.md" = "09bc7529cbc136dd7acbe220b564ec57c8d4e2dcc60e4510d231085f6bcf9de8"
      @@ -51,3 +51,3 @@
      -revision = "2b7a4292876b2b0ebbdb2fd5d18c0e91b2fe5047"
      -published = "2026-01-03T00:00:00Z"
      -content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      +revision = "8da443ede9c60cdd6f5de4c990513c8224f992ec"
      +published = "2026-01-05T00:00:00Z"
      +content = "sha256:4de02b1d12350afaa9a058e20e97a00eb12cb42b233c5b208084e65284365510"
      @@ -57 +57 @@
      -"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
      +"SKILL.md" = "09bc7529cbc136dd7acbe220b564ec57c8d4e2dcc60e4510d231085f6bcf9de8"
- run: install --locked
  exit: 1
  files: {}
- run: install
  exit: 0
  files:
    skills.lock: |
      @@ -6 +6 @@
      -requested = "refs/tags/v2"
      +requested = "v2"
- run: verify --remote --json
  exit: 0
  json:
    ok: true
    count: 5
    problems: []
  files: {}
