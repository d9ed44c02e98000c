- run: add acme/hub --from-lock
  exit: 0
  files:
    .skills/.gitattributes: |
      @@ -0,0 +1 @@
      +* -text -filter -ident
    .skills/tart/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "tart", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
    .skills/tart/SKILL.md: 69e3192e6c899f7d
    skills.lock: |
      @@ -0,0 +1,2 @@
      +# Written by skillsync. Review it; change it with `skillsync update`.
      +version = 2
      @@ -1,0 +4,19 @@
      +[collections.hub]
      +source = "git:https://github.com/acme/hub#."
      +lock = "skills.lock"
      +requested = "HEAD"
      +revision = "ee7809b5201acc03100afa083b1bf12d681a0258"
      +
      +[skills.tart]
      +collection = "hub"
      +listed-at = "ee7809b5201acc03100afa083b1bf12d681a0258"
      +source = "git:https://github.com/acme/skills#skills/pie"
      +requested = "main"
      +revision = "00a69d1d1460e82fbd305ab24bc6ed742fb618a8"
      +published = "2026-01-01T00:00:00Z"
      +content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      +description = "Bakes a pie."
      +
      +[skills.tart.files]
      +"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
      +
    skills.toml: |
      @@ -0,0 +1,2 @@
      +# Agent skills for this project. Commit this file and skills.lock.
      +# `skillsync add` declares a skill; `skillsync install` restores them all.
      @@ -1,0 +4,9 @@
      +# The folders that skills go into. Claude Code reads .claude/skills;
      +# Codex, Gemini CLI, Cursor and Copilot read .agents/skills.
      +targets = [".skills"]
      +
      +[collections]
      +hub = { git = "https://github.com/acme/hub", lock = "skills.lock" }
      +
      +[skills]
      +
- run: add t?a --follow
  exit: 0
  files:
    .skills/tea/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
    .skills/tea/SKILL.md: ae43843b12a7f2f6
    skills.lock: |
      @@ -2,0 +3,4 @@
      +
      +[collections.acme-ai]
      +source = "vertex:projects/acme-ai/locations/us-central1"
      +include = ["t?a"]
      @@ -22,0 +27,14 @@
      +[skills.tea]
      +collection = "acme-ai"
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
      @@ -8,0 +9 @@
      +acme-ai = { registry = "default", include = ["t?a"] }
      @@ -9,0 +11,4 @@
      +
      +[registries.default]
      +project = "acme-ai"
      +location = "us-central1"
- run: update
  exit: 0
  files:
    .skills/tea/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews green tea.", "allowed-tools": ["Read", "Bash(sh:*)"], "executable": ["scripts/run.sh"], "files": {"SKILL.md": "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7", "scripts/run.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
    .skills/tea/SKILL.md: 643fede390bfb38a
    .skills/tea/scripts/run.sh: e4146d54915cd9e1 executable
    skills.lock: |
      @@ -31,6 +31,7 @@
      -revision = "1"
      -published = "2026-01-01T00:00:00Z"
      -archive = "sha256:18f571abd97e20b0f740d66c1ae8bd2645fdd619a2746855669a981c798cd1b9"
      -content = "sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672"
      -description = "Brews tea."
      -allowed-tools = ["Read"]
      +revision = "2"
      +published = "2026-01-02T00:00:00Z"
      +archive = "sha256:0ff575a80842c2bed0d84e15eb347a54433daeef4be5cf3ac2a3d5126f827586"
      +content = "sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f"
      +description = "Brews green tea."
      +allowed-tools = ["Read", "Bash(sh:*)"]
      +executable = ["scripts/run.sh"]
      @@ -39 +40,2 @@
      -"SKILL.md" = "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"
      +"SKILL.md" = "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7"
      +"scripts/run.sh" = "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"
- run: verify --remote --json
  exit: 0
  json:
    ok: true
    count: 2
    problems: []
  files: {}
- run: remove hub
  exit: 0
  files:
    .skills/tart/.skillsync.json: deleted
    .skills/tart/SKILL.md: deleted
    skills.lock: |
      @@ -7,19 +6,0 @@
      -
      -[collections.hub]
      -source = "git:https://github.com/acme/hub#."
      -lock = "skills.lock"
      -requested = "HEAD"
      -revision = "ee7809b5201acc03100afa083b1bf12d681a0258"
      -
      -[skills.tart]
      -collection = "hub"
      -listed-at = "ee7809b5201acc03100afa083b1bf12d681a0258"
      -source = "git:https://github.com/acme/skills#skills/pie"
      -requested = "main"
      -revision = "00a69d1d1460e82fbd305ab24bc6ed742fb618a8"
      -published = "2026-01-01T00:00:00Z"
      -content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      -description = "Bakes a pie."
      -
      -[skills.tart.files]
      -"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
    skills.toml: |
      @@ -10 +9,0 @@
      -hub = { git = "https://github.com/acme/hub", lock = "skills.lock" }
