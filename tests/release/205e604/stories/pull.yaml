- run: pull absent
  exit: 4
  files: {}
- run: pull tea --revision 1
  exit: 0
  files:
    .skills/.gitattributes: |
      @@ -0,0 +1 @@
      +* -text -filter -ident
    .skills/tea/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "tea", "by": "pull", "source": "vertex:projects/acme-ai/locations/us-central1/skills/tea", "revision": "1", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
    .skills/tea/SKILL.md: ae43843b12a7f2f6
- run: pull tea
  exit: 0
  files:
    .skills/tea/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "tea", "by": "pull", "source": "vertex:projects/acme-ai/locations/us-central1/skills/tea", "revision": "1", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
      +{"version": 1, "name": "tea", "by": "pull", "source": "vertex:projects/acme-ai/locations/us-central1/skills/tea", "revision": "2", "description": "Brews green tea.", "allowed-tools": ["Read", "Bash(sh:*)"], "executable": ["scripts/run.sh"], "files": {"SKILL.md": "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7", "scripts/run.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
    .skills/tea/SKILL.md: 643fede390bfb38a
    .skills/tea/scripts/run.sh: e4146d54915cd9e1 executable
- run: pull tea --revision 1 --dir other --service agent-registry
  exit: 0
  files:
    other/.gitattributes: |
      @@ -0,0 +1 @@
      +* -text -filter -ident
    other/tea/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "tea", "by": "pull", "source": "agent-registry:projects/acme-ai/locations/us-central1/skills/tea", "revision": "1", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
    other/tea/SKILL.md: ae43843b12a7f2f6
- run: pull tea --revision 1
  exit: 1
  files: {}
- run: pull tea --revision 1 --force
  exit: 0
  files:
    .skills/tea/mine.md: deleted
    .skills/tea/scripts/run.sh: deleted
    .skills/tea/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "tea", "by": "pull", "source": "vertex:projects/acme-ai/locations/us-central1/skills/tea", "revision": "2", "description": "Brews green tea.", "allowed-tools": ["Read", "Bash(sh:*)"], "executable": ["scripts/run.sh"], "files": {"SKILL.md": "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7", "scripts/run.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
      +{"version": 1, "name": "tea", "by": "pull", "source": "vertex:projects/acme-ai/locations/us-central1/skills/tea", "revision": "1", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
    .skills/tea/SKILL.md: ae43843b12a7f2f6
- run: add pie
  exit: 0
  files:
    .skills/pie/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "pie", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
    .skills/pie/SKILL.md: 69e3192e6c899f7d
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
- run: pull pie
  exit: 1
  files: {}
- run: install
  exit: 0
  files: {}
- run: list --json
  exit: 0
  json:
    count: 2
    skills:
    - id: pie-69e3192e6c89
      name: pie
      description: Bakes a pie.
      path: ROOT/project/.skills/pie/SKILL.md
      hash: 69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915
      version: null
      tags: []
      allowedTools: []
      state: locked
      origin: vertex:projects/acme-ai/locations/us-central1/skills/pie
    - id: tea-ae43843b12a7
      name: tea
      description: Brews tea.
      path: ROOT/project/.skills/tea/SKILL.md
      hash: ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686
      version: '1.10'
      tags: [drink, hot]
      allowedTools: [Read]
      state: pulled
      origin: vertex:projects/acme-ai/locations/us-central1/skills/tea
  files: {}
- run: add tea
  exit: 0
  files:
    .skills/tea/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "tea", "by": "pull", "source": "vertex:projects/acme-ai/locations/us-central1/skills/tea", "revision": "1", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews green tea.", "allowed-tools": ["Read", "Bash(sh:*)"], "executable": ["scripts/run.sh"], "files": {"SKILL.md": "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7", "scripts/run.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
    .skills/tea/SKILL.md: 643fede390bfb38a
    .skills/tea/scripts/run.sh: e4146d54915cd9e1 executable
    skills.lock: |
      @@ -15,0 +16,15 @@
      +[skills.tea]
      +source = "vertex:projects/acme-ai/locations/us-central1/skills/tea"
      +requested = "latest"
      +revision = "2"
      +published = "2026-01-02T00:00:00Z"
      +archive = "sha256:0ff575a80842c2bed0d84e15eb347a54433daeef4be5cf3ac2a3d5126f827586"
      +content = "sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f"
      +description = "Brews green tea."
      +allowed-tools = ["Read", "Bash(sh:*)"]
      +executable = ["scripts/run.sh"]
      +
      +[skills.tea.files]
      +"SKILL.md" = "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7"
      +"scripts/run.sh" = "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"
      +
    skills.toml: |
      @@ -13,0 +14 @@
      +tea = "latest"
