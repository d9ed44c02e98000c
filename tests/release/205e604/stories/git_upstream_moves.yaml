- run: add acme/skills --skill tea --skill pie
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
- run: outdated --check --json
  exit: 0
  json:
    count: 0
    skills: []
  files: {}
- run: update
  exit: 0
  files: {}
- run: add acme/skills --skill tea
  exit: 0
  files: {}
- run: install
  exit: 0
  files: {}
- run: outdated pie --check --json
  exit: 0
  json:
    count: 0
    skills: []
  files: {}
- run: outdated --check --json
  exit: 1
  json:
    count: 1
    skills:
    - name: tea
      locked:
        source: git:https://github.com/acme/skills#skills/tea
        requested: HEAD
        revision: 5a2e5b98936fe538a5c2566b88baaa0b7d1ee786
        published: '2026-01-01T00:00:00Z'
        content: sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672
        description: Brews tea.
        allowedTools: [Read]
        executable: []
      available:
        source: git:https://github.com/acme/skills#skills/tea
        requested: HEAD
        revision: 542a821b05da4dea75fc827371ec0274245041e8
        published: '2026-01-03T00:00:00Z'
        content: sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f
        description: Brews green tea.
        allowedTools: [Read, 'Bash(sh:*)']
        executable: [scripts/run.sh]
  files: {}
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
      @@ -18,5 +18,6 @@
      -revision = "5a2e5b98936fe538a5c2566b88baaa0b7d1ee786"
      -published = "2026-01-01T00:00:00Z"
      -content = "sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672"
      -description = "Brews tea."
      -allowed-tools = ["Read"]
      +revision = "542a821b05da4dea75fc827371ec0274245041e8"
      +published = "2026-01-03T00:00:00Z"
      +content = "sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f"
      +description = "Brews green tea."
      +allowed-tools = ["Read", "Bash(sh:*)"]
      +executable = ["scripts/run.sh"]
      @@ -25 +26,2 @@
      -"SKILL.md" = "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"
      +"SKILL.md" = "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7"
      +"scripts/run.sh" = "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"
- run: verify --remote --json
  exit: 3
  json:
    ok: false
    count: 2
    problems:
    - {kind: refused, skill: pie, folder: '', path: '', message: str}
    - {kind: refused, skill: tea, folder: '', path: '', message: str}
  files: {}
- run: outdated --json
  exit: 0
  json:
    count: 2
    skills:
    - name: pie
      locked:
        source: git:https://github.com/acme/skills#skills/pie
        requested: HEAD
        revision: 5a2e5b98936fe538a5c2566b88baaa0b7d1ee786
        published: '2026-01-01T00:00:00Z'
        content: sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704
        description: Bakes a pie.
        allowedTools: []
        executable: []
      available:
        source: git:https://github.com/acme/skills#skills/pie
        requested: HEAD
        revision: 8fd944da9f947db5493c543b7ae150cc9060d7d6
        published: '2026-01-04T00:00:00Z'
        content: sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704
        description: Bakes a pie.
        allowedTools: []
        executable: []
    - name: tea
      locked:
        source: git:https://github.com/acme/skills#skills/tea
        requested: HEAD
        revision: 542a821b05da4dea75fc827371ec0274245041e8
        published: '2026-01-03T00:00:00Z'
        content: sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f
        description: Brews green tea.
        allowedTools: [Read, 'Bash(sh:*)']
        executable: [scripts/run.sh]
      available:
        source: git:https://github.com/acme/skills#skills/tea
        requested: HEAD
        revision: 8fd944da9f947db5493c543b7ae150cc9060d7d6
        published: '2026-01-04T00:00:00Z'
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
      -revision = "5a2e5b98936fe538a5c2566b88baaa0b7d1ee786"
      -published = "2026-01-01T00:00:00Z"
      +revision = "8fd944da9f947db5493c543b7ae150cc9060d7d6"
      +published = "2026-01-04T00:00:00Z"
      @@ -18,2 +18,2 @@
      -revision = "542a821b05da4dea75fc827371ec0274245041e8"
      -published = "2026-01-03T00:00:00Z"
      +revision = "8fd944da9f947db5493c543b7ae150cc9060d7d6"
      +published = "2026-01-04T00:00:00Z"
- run: outdated --json
  exit: 4
  files: {}
- run: update
  exit: 4
  files: {}
- run: update pie
  exit: 0
  files:
    .skills/pie/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "pie", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
      +{"version": 1, "name": "pie", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "09bc7529cbc136dd7acbe220b564ec57c8d4e2dcc60e4510d231085f6bcf9de8"}}
    .skills/pie/SKILL.md: 09bc7529cbc136dd
    skills.lock: |
      @@ -7,3 +7,3 @@
      -revision = "8fd944da9f947db5493c543b7ae150cc9060d7d6"
      -published = "2026-01-04T00:00:00Z"
      -content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      +revision = "56116a35047c533ce6786b2863199c64bbae4598"
      +published = "2026-01-05T00:00:00Z"
      +content = "sha256:4de02b1d12350afaa9a058e20e97a00eb12cb42b233c5b208084e65284365510"
      @@ -13 +13 @@
      -"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
      +"SKILL.md" = "09bc7529cbc136dd7acbe220b564ec57c8d4e2dcc60e4510d231085f6bcf9de8"
- run: add acme/skills --skill drinks/tea
  exit: 2
  files: {}
- run: install
  exit: 0
  files:
    skills.lock: |
      @@ -16 +16 @@
      -source = "git:https://github.com/acme/skills#skills/tea"
      +source = "git:https://github.com/acme/skills#drinks/tea"
      @@ -18,2 +18,2 @@
      -revision = "8fd944da9f947db5493c543b7ae150cc9060d7d6"
      -published = "2026-01-04T00:00:00Z"
      +revision = "56116a35047c533ce6786b2863199c64bbae4598"
      +published = "2026-01-05T00:00:00Z"
