- run: init --service other
  exit: 2
  files: {}
- run: init --target ../outside
  exit: 2
  files: {}
- run: init
  exit: 0
  files:
    skills.toml: |
      @@ -0,0 +1,2 @@
      +# Agent skills for this project. Commit this file and skills.lock.
      +# `skillsync add` declares a skill; `skillsync install` restores them all.
      @@ -1,0 +4,10 @@
      +# The folders that skills go into. Claude Code reads .claude/skills;
      +# Codex, Gemini CLI, Cursor and Copilot read .agents/skills.
      +targets = [".skills"]
      +
      +[registries.default]
      +project = "acme-ai"
      +location = "us-central1"
      +
      +[skills]
      +
- run: init
  exit: 1
  files: {}
- run: install
  exit: 0
  files:
    skills.lock: |
      @@ -0,0 +1,2 @@
      +# Written by skillsync. Review it; change it with `skillsync update`.
      +version = 1
- run: verify --json
  exit: 0
  json:
    ok: true
    count: 0
    problems: []
  files: {}
- run: init --project p-1 --location eu --service agent-registry --target a --target b/c
  exit: 0
  files:
    skills.toml: |
      @@ -6 +6 @@
      -targets = [".skills"]
      +targets = ["a", "b/c"]
      @@ -9,2 +9,3 @@
      -project = "acme-ai"
      -location = "us-central1"
      +service = "agent-registry"
      +project = "p-1"
      +location = "eu"
- run: init
  exit: 0
  files:
    skills.toml: |
      @@ -6,6 +6 @@
      -targets = ["a", "b/c"]
      -
      -[registries.default]
      -service = "agent-registry"
      -project = "p-1"
      -location = "eu"
      +targets = [".skills"]
- run: add tea
  exit: 2
  files: {}
- run: add tea --project p-2 --location us-east5
  exit: 0
  files:
    .skills/.gitattributes: |
      @@ -0,0 +1 @@
      +* -text -filter -ident
    .skills/tea/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
    .skills/tea/SKILL.md: ae43843b12a7f2f6
    skills.lock: |
      @@ -3,0 +4,13 @@
      +[skills.tea]
      +source = "vertex:projects/p-2/locations/us-east5/skills/tea"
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
      @@ -7,0 +8,4 @@
      +[registries.default]
      +project = "p-2"
      +location = "us-east5"
      +
      @@ -8,0 +13 @@
      +tea = "latest"
- run: update
  exit: 0
  files: {}
