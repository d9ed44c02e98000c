- run: add tea pie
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
      @@ -1,0 +4,25 @@
      +[skills.pie]
      +source = "vertex:projects/acme-ai/locations/us-central1/skills/pie"
      +requested = "latest"
      +revision = "1"
      +published = "2026-01-01T00:00:00Z"
      +archive = "sha256:ef54bac2d97e7d296c6a8624f45ce56d85392893b7f6ec644197fd72c5d729ec"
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
      +pie = "latest"
      +tea = "latest"
      +
- run: update
  exit: 3
  files: {}
- run: update --keep-going
  exit: 3
  files:
    .skills/pie/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "pie", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
      +{"version": 1, "name": "pie", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "09bc7529cbc136dd7acbe220b564ec57c8d4e2dcc60e4510d231085f6bcf9de8"}}
    .skills/pie/SKILL.md: 09bc7529cbc136dd
    skills.lock: |
      @@ -7,4 +7,4 @@
      -revision = "1"
      -published = "2026-01-01T00:00:00Z"
      -archive = "sha256:ef54bac2d97e7d296c6a8624f45ce56d85392893b7f6ec644197fd72c5d729ec"
      -content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      +revision = "2"
      +published = "2026-01-02T00:00:00Z"
      +archive = "sha256:82d4337ca9e5b5efa5594ba6a44725f1c8bf6cd73baf11760b20c1b8f7309758"
      +content = "sha256:4de02b1d12350afaa9a058e20e97a00eb12cb42b233c5b208084e65284365510"
      @@ -14 +14 @@
      -"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
      +"SKILL.md" = "09bc7529cbc136dd7acbe220b564ec57c8d4e2dcc60e4510d231085f6bcf9de8"
- run: verify --json
  exit: 0
  json:
    ok: true
    count: 2
    problems: []
  files: {}
