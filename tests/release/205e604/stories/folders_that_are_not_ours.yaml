- run: add tea
  exit: 1
  files: {}
- run: add tea --force
  exit: 1
  files: {}
- run: add pie
  exit: 0
  files:
    .skills/pie/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "pie", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
    skills.lock: |
      @@ -0,0 +1,2 @@
      +# Written by skillsync. Review it; change it with `skillsync update`.
      +version = 1
      @@ -1,0 +4,12 @@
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
    skills.toml: |
      @@ -0,0 +1,2 @@
      +# Agent skills for this project. Commit this file and skills.lock.
      +# `skillsync add` declares a skill; `skillsync install` restores them all.
      @@ -1,0 +4,11 @@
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
      +
- run: verify --json
  exit: 0
  json:
    ok: true
    count: 1
    problems: []
  files: {}
- run: install
  exit: 0
  files: {.skills/pie/.skillsync.json: as last written}
- run: install
  exit: 2
  files: {}
