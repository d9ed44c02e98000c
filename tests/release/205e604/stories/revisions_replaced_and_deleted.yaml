- run: add tea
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
      @@ -0,0 +1,2 @@
      +# Written by skillsync. Review it; change it with `skillsync update`.
      +version = 1
      @@ -1,0 +4,13 @@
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
      +tea = "latest"
      +
- run: verify --remote --json
  exit: 3
  json:
    ok: false
    count: 1
    problems:
    - {kind: refused, skill: tea, folder: '', path: '', message: str}
  files: {}
- run: install --locked
  exit: 3
  files: {}
- run: update
  exit: 0
  files:
    .skills/.gitattributes: as last written
    .skills/tea/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews green tea.", "allowed-tools": ["Read", "Bash(sh:*)"], "executable": ["scripts/run.sh"], "files": {"SKILL.md": "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7", "scripts/run.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
    .skills/tea/SKILL.md: 643fede390bfb38a
    .skills/tea/scripts/run.sh: e4146d54915cd9e1 executable
    skills.lock: |
      @@ -9,4 +9,5 @@
      -archive = "sha256:18f571abd97e20b0f740d66c1ae8bd2645fdd619a2746855669a981c798cd1b9"
      -content = "sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672"
      -description = "Brews tea."
      -allowed-tools = ["Read"]
      +archive = "sha256:0ff575a80842c2bed0d84e15eb347a54433daeef4be5cf3ac2a3d5126f827586"
      +content = "sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f"
      +description = "Brews green tea."
      +allowed-tools = ["Read", "Bash(sh:*)"]
      +executable = ["scripts/run.sh"]
      @@ -15 +16,2 @@
      -"SKILL.md" = "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"
      +"SKILL.md" = "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7"
      +"scripts/run.sh" = "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"
- run: install --locked
  exit: 0
  files: {}
- run: verify --remote --json
  exit: 3
  json:
    ok: false
    count: 1
    problems:
    - {kind: refused, skill: tea, folder: '', path: '', message: str}
  files: {}
- run: outdated --json
  exit: 0
  json:
    count: 1
    skills:
    - name: tea
      locked:
        source: vertex:projects/acme-ai/locations/us-central1/skills/tea
        requested: latest
        revision: '1'
        published: '2026-01-01T00:00:00Z'
        content: sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f
        description: Brews green tea.
        allowedTools: [Read, 'Bash(sh:*)']
        executable: [scripts/run.sh]
      available:
        source: vertex:projects/acme-ai/locations/us-central1/skills/tea
        requested: latest
        revision: '2'
        published: '2026-01-02T00:00:00Z'
        content: sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f
        description: Brews green tea.
        allowedTools: [Read, 'Bash(sh:*)']
        executable: [scripts/run.sh]
  files: {}
- run: update
  exit: 0
  files:
    skills.lock: |
      @@ -7,2 +7,2 @@
      -revision = "1"
      -published = "2026-01-01T00:00:00Z"
      +revision = "2"
      +published = "2026-01-02T00:00:00Z"
- run: install --locked
  exit: 4
  files: {}
- run: update
  exit: 0
  files:
    .skills/.gitattributes: as last written
    .skills/tea/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "tea", "by": "install", "description": "Brews green tea.", "allowed-tools": ["Read", "Bash(sh:*)"], "executable": ["scripts/run.sh"], "files": {"SKILL.md": "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7", "scripts/run.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
    .skills/tea/SKILL.md: ae43843b12a7f2f6
    skills.lock: |
      @@ -7,7 +7,6 @@
      -revision = "2"
      -published = "2026-01-02T00:00:00Z"
      -archive = "sha256:0ff575a80842c2bed0d84e15eb347a54433daeef4be5cf3ac2a3d5126f827586"
      -content = "sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f"
      -description = "Brews green tea."
      -allowed-tools = ["Read", "Bash(sh:*)"]
      -executable = ["scripts/run.sh"]
      +revision = "3"
      +published = "2026-01-03T00:00:00Z"
      +archive = "sha256:18f571abd97e20b0f740d66c1ae8bd2645fdd619a2746855669a981c798cd1b9"
      +content = "sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672"
      +description = "Brews tea."
      +allowed-tools = ["Read"]
      @@ -16,2 +15 @@
      -"SKILL.md" = "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7"
      -"scripts/run.sh" = "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"
      +"SKILL.md" = "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"
- run: outdated --json
  exit: 4
  files: {}
- run: update
  exit: 4
  files: {}
- run: remove tea
  exit: 0
  files:
    .skills/tea/.skillsync.json: deleted
    .skills/tea/SKILL.md: deleted
    skills.lock: |
      @@ -4,13 +3,0 @@
      -[skills.tea]
      -source = "vertex:projects/acme-ai/locations/us-central1/skills/tea"
      -requested = "latest"
      -revision = "3"
      -published = "2026-01-03T00:00:00Z"
      -archive = "sha256:18f571abd97e20b0f740d66c1ae8bd2645fdd619a2746855669a981c798cd1b9"
      -content = "sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672"
      -description = "Brews tea."
      -allowed-tools = ["Read"]
      -
      -[skills.tea.files]
      -"SKILL.md" = "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"
      -
    skills.toml: |
      @@ -13 +12,0 @@
      -tea = "latest"
