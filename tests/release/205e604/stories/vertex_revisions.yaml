- run: add tea@9
  exit: 4
  files: {}
- run: add tea@1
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
      +requested = "1"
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
      +tea = "1"
      +
- run: add tea
  exit: 0
  files: {}
- run: outdated --check --json
  exit: 0
  json:
    count: 0
    skills: []
  files: {}
- run: update
  exit: 0
  files: {}
- run: add tea --revision 2
  exit: 0
  files:
    .skills/tea/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews green tea.", "allowed-tools": ["Read", "Bash(sh:*)"], "executable": ["scripts/run.sh"], "files": {"SKILL.md": "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7", "scripts/run.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
    .skills/tea/SKILL.md: 643fede390bfb38a
    .skills/tea/scripts/run.sh: e4146d54915cd9e1 executable
    skills.lock: |
      @@ -6,7 +6,8 @@
      -requested = "1"
      -revision = "1"
      -published = "2026-01-01T00:00:00Z"
      -archive = "sha256:18f571abd97e20b0f740d66c1ae8bd2645fdd619a2746855669a981c798cd1b9"
      -content = "sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672"
      -description = "Brews tea."
      -allowed-tools = ["Read"]
      +requested = "2"
      +revision = "2"
      +published = "2026-01-02T00:00:00Z"
      +archive = "sha256:0ff575a80842c2bed0d84e15eb347a54433daeef4be5cf3ac2a3d5126f827586"
      +content = "sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f"
      +description = "Brews green tea."
      +allowed-tools = ["Read", "Bash(sh:*)"]
      +executable = ["scripts/run.sh"]
      @@ -15 +16,2 @@
      -"SKILL.md" = "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"
      +"SKILL.md" = "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7"
      +"scripts/run.sh" = "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"
    skills.toml: |
      @@ -13 +13 @@
      -tea = "1"
      +tea = "2"
- run: add tea@latest
  exit: 0
  files:
    skills.lock: |
      @@ -6 +6 @@
      -requested = "2"
      +requested = "latest"
    skills.toml: |
      @@ -13 +13 @@
      -tea = "2"
      +tea = "latest"
- run: add tea@1 --name old-tea
  exit: 0
  files:
    .skills/old-tea/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "old-tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
    .skills/old-tea/SKILL.md: ae43843b12a7f2f6
    skills.lock: |
      @@ -2,0 +3,13 @@
      +
      +[skills.old-tea]
      +source = "vertex:projects/acme-ai/locations/us-central1/skills/tea"
      +requested = "1"
      +revision = "1"
      +published = "2026-01-01T00:00:00Z"
      +archive = "sha256:18f571abd97e20b0f740d66c1ae8bd2645fdd619a2746855669a981c798cd1b9"
      +content = "sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672"
      +description = "Brews tea."
      +allowed-tools = ["Read"]
      +
      +[skills.old-tea.files]
      +"SKILL.md" = "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"
    skills.toml: |
      @@ -12,0 +13 @@
      +old-tea = { id = "tea", revision = "1" }
- run: add tea --name .hidden
  exit: 2
  files: {}
- run: add tea --name OLD-TEA
  exit: 2
  files: {}
- run: outdated --check --json
  exit: 0
  json:
    count: 0
    skills: []
  files: {}
- run: update
  exit: 0
  files: {}
- run: update
  exit: 0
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
        revision: '2'
        published: '2026-01-02T00:00:00Z'
        content: sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f
        description: Brews green tea.
        allowedTools: [Read, 'Bash(sh:*)']
        executable: [scripts/run.sh]
      available:
        source: vertex:projects/acme-ai/locations/us-central1/skills/tea
        requested: latest
        revision: '5'
        published: '2026-01-05T00:00:00Z'
        content: sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f
        description: Brews green tea.
        allowedTools: [Read, 'Bash(sh:*)']
        executable: []
  files: {}
- run: update
  exit: 0
  files:
    .skills/tea/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "tea", "by": "install", "description": "Brews green tea.", "allowed-tools": ["Read", "Bash(sh:*)"], "executable": ["scripts/run.sh"], "files": {"SKILL.md": "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7", "scripts/run.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews green tea.", "allowed-tools": ["Read", "Bash(sh:*)"], "executable": [], "files": {"SKILL.md": "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7", "scripts/run.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
    .skills/tea/scripts/run.sh: e4146d54915cd9e1
    skills.lock: |
      @@ -20,3 +20,3 @@
      -revision = "2"
      -published = "2026-01-02T00:00:00Z"
      -archive = "sha256:0ff575a80842c2bed0d84e15eb347a54433daeef4be5cf3ac2a3d5126f827586"
      +revision = "5"
      +published = "2026-01-05T00:00:00Z"
      +archive = "sha256:997cbe825c2033c4cca6433188514381e2679a6cbfde67b98ef843524b709702"
      @@ -26 +25,0 @@
      -executable = ["scripts/run.sh"]
