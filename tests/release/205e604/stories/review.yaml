- run: add tea acme/skills ./vendor/bun.zip
  exit: 0
  files:
    .skills/.gitattributes: |
      @@ -0,0 +1 @@
      +* -text -filter -ident
    .skills/bun/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "bun", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "36d44d25ce700fd42b82b3493061b4077a3d5ebac3a7e6702b8bfc771d2c8540"}}
    .skills/bun/SKILL.md: 36d44d25ce700fd4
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
      @@ -1,0 +4,32 @@
      +[skills.bun]
      +source = "path:vendor/bun.zip"
      +content = "sha256:1f136fb2a9c29c55bbfab384ccc66dd773e5e1c47044e7376f1fa1ef71d6261f"
      +description = "Brews tea."
      +
      +[skills.bun.files]
      +"SKILL.md" = "36d44d25ce700fd42b82b3493061b4077a3d5ebac3a7e6702b8bfc771d2c8540"
      +
      +[skills.pie]
      +source = "git:https://github.com/acme/skills#skills/pie"
      +requested = "HEAD"
      +revision = "00a69d1d1460e82fbd305ab24bc6ed742fb618a8"
      +published = "2026-01-01T00:00:00Z"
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
      @@ -1,0 +4,13 @@
      +# The folders that skills go into. Claude Code reads .claude/skills;
      +# Codex, Gemini CLI, Cursor and Copilot read .agents/skills.
      +targets = [".skills"]
      +
      +[registries.default]
      +project = "acme-ai"
      +location = "us-central1"
      +
      +[skills]
      +bun = { path = "vendor/bun.zip" }
      +pie = { git = "https://github.com/acme/skills", path = "skills/pie" }
      +tea = "latest"
      +
- run: diff --json --fail-on low
  exit: 0
  json:
    base: HEAD
    note: str
    findings: []
    skills: []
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
      @@ -15,3 +15,3 @@
      -revision = "00a69d1d1460e82fbd305ab24bc6ed742fb618a8"
      -published = "2026-01-01T00:00:00Z"
      -content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      +revision = "ee77736d0e6a242bb2d46d3760eadbac476e8c6f"
      +published = "2026-01-02T00:00:00Z"
      +content = "sha256:4de02b1d12350afaa9a058e20e97a00eb12cb42b233c5b208084e65284365510"
      @@ -21 +21 @@
      -"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
      +"SKILL.md" = "09bc7529cbc136dd7acbe220b564ec57c8d4e2dcc60e4510d231085f6bcf9de8"
- run: diff --fail-on high
  exit: 0
  files: {}
- run: diff --fail-on low
  exit: 1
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
      @@ -26,6 +26,7 @@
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
      @@ -34 +35,2 @@
      -"SKILL.md" = "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"
      +"SKILL.md" = "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7"
      +"scripts/run.sh" = "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"
- run: add example.com-jam --service agent-registry --location global
  exit: 0
  files:
    .skills/jam/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "jam", "by": "install", "description": "Cooks jam.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "84eb6ce71a74c7d9925db35eb040c62f47f21378167edd550ca5508980a5aa89"}}
    .skills/jam/SKILL.md: 84eb6ce71a74c7d9
    skills.lock: |
      @@ -10,0 +11,12 @@
      +
      +[skills.jam]
      +source = "agent-registry:projects/acme-ai/locations/global/skills/example.com-jam"
      +requested = "latest"
      +revision = "1"
      +published = "2026-01-01T00:00:00Z"
      +archive = "sha256:d322a01d3f29af7e12f5f5571268e629f084d60424ec1926aff88b75aec0fbe2"
      +content = "sha256:6f27cd74d8e5c3d436444d5a25198482a773966cf83d1034db0022252b08c8dc"
      +description = "Cooks jam."
      +
      +[skills.jam.files]
      +"SKILL.md" = "84eb6ce71a74c7d9925db35eb040c62f47f21378167edd550ca5508980a5aa89"
    skills.toml: |
      @@ -11,0 +12,5 @@
      +[registries.acme-ai-global]
      +service = "agent-registry"
      +project = "acme-ai"
      +location = "global"
      +
      @@ -13,0 +19 @@
      +jam = { registry = "acme-ai-global", id = "example.com-jam" }
- run: remove bun
  exit: 0
  files:
    .skills/bun/.skillsync.json: deleted
    .skills/bun/SKILL.md: deleted
    skills.lock: |
      @@ -3,8 +2,0 @@
      -
      -[skills.bun]
      -source = "path:vendor/bun.zip"
      -content = "sha256:1f136fb2a9c29c55bbfab384ccc66dd773e5e1c47044e7376f1fa1ef71d6261f"
      -description = "Brews tea."
      -
      -[skills.bun.files]
      -"SKILL.md" = "36d44d25ce700fd42b82b3493061b4077a3d5ebac3a7e6702b8bfc771d2c8540"
    skills.toml: |
      @@ -18 +17,0 @@
      -bun = { path = "vendor/bun.zip" }
- run: diff --json
  exit: 0
  json:
    base: HEAD
    note: str
    findings:
    - {level: high, kind: wider-tools, skill: tea, message: str, subject: 'Bash(sh:*)'}
    - {level: high, kind: script, skill: tea, message: str, subject: scripts/run.sh}
    - {level: medium, kind: new-skill, skill: jam, message: str, subject: 'agent-registry:projects/acme-ai/locations/global/skills/example.com-jam'}
    - {level: medium, kind: changed-description, skill: tea, message: str, subject: ''}
    - {level: low, kind: removed, skill: bun, message: str, subject: ''}
    - {level: low, kind: files, skill: pie, message: str, subject: SKILL.md}
    - {level: low, kind: files, skill: tea, message: str, subject: SKILL.md}
    skills:
    - name: bun
      status: removed
      old:
        source: path:vendor/bun.zip
        requested: null
        revision: null
        published: null
        content: sha256:1f136fb2a9c29c55bbfab384ccc66dd773e5e1c47044e7376f1fa1ef71d6261f
        description: Brews tea.
        allowedTools: []
        executable: []
      new: null
      files:
      - path: SKILL.md
        status: removed
        note: str
        diff: |-
          @@ -1,5 +0,0 @@
          ----
          -name: bun
          -description: Brews tea.
          ----
          -Boil water.
      unread: []
    - name: jam
      status: added
      old: null
      new:
        source: agent-registry:projects/acme-ai/locations/global/skills/example.com-jam
        requested: latest
        revision: '1'
        published: '2026-01-01T00:00:00Z'
        content: sha256:6f27cd74d8e5c3d436444d5a25198482a773966cf83d1034db0022252b08c8dc
        description: Cooks jam.
        allowedTools: []
        executable: []
      files:
      - path: SKILL.md
        status: added
        note: str
        diff: |-
          @@ -0,0 +1,5 @@
          +---
          +name: jam
          +description: Cooks jam.
          +---
          +Stir the fruit.
      unread: []
    - name: pie
      status: changed
      old:
        source: git:https://github.com/acme/skills#skills/pie
        requested: HEAD
        revision: 00a69d1d1460e82fbd305ab24bc6ed742fb618a8
        published: '2026-01-01T00:00:00Z'
        content: sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704
        description: Bakes a pie.
        allowedTools: []
        executable: []
      new:
        source: git:https://github.com/acme/skills#skills/pie
        requested: HEAD
        revision: ee77736d0e6a242bb2d46d3760eadbac476e8c6f
        published: '2026-01-02T00:00:00Z'
        content: sha256:4de02b1d12350afaa9a058e20e97a00eb12cb42b233c5b208084e65284365510
        description: Bakes a pie.
        allowedTools: []
        executable: []
      files:
      - path: SKILL.md
        status: modified
        note: str
        diff: |-
          @@ -2,4 +2,4 @@
           name: pie
           description: Bakes a pie.
           ---
          -Heat the oven.
          +Heat the oven well.
      unread: []
    - name: tea
      status: changed
      old:
        source: vertex:projects/acme-ai/locations/us-central1/skills/tea
        requested: latest
        revision: '1'
        published: '2026-01-01T00:00:00Z'
        content: sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672
        description: Brews tea.
        allowedTools: [Read]
        executable: []
      new:
        source: vertex:projects/acme-ai/locations/us-central1/skills/tea
        requested: latest
        revision: '2'
        published: '2026-01-02T00:00:00Z'
        content: sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f
        description: Brews green tea.
        allowedTools: [Read, 'Bash(sh:*)']
        executable: [scripts/run.sh]
      files:
      - path: SKILL.md
        status: modified
        note: str
        diff: |-
          @@ -1,9 +1,7 @@
           ---
           name: tea
          -description: Brews tea.
          -allowed-tools: Read
          -metadata:
          -  version: 1.10
          -  tags: [drink, hot]
          +description: Brews green tea.
          +allowed-tools: Read Bash(sh:*)
           ---
           Boil water.
          +Run scripts/run.sh.
      - path: scripts/run.sh
        status: added
        note: str
        diff: |-
          @@ -0,0 +1,2 @@
          +#!/bin/sh
          +echo steeping
      unread: []
  files: {}
- run: diff --format markdown --fail-on high
  exit: 1
  files: {}
- run: diff absent
  exit: 2
  files: {}
- run: verify --remote --since HEAD --json
  exit: 0
  json:
    ok: true
    count: 3
    problems: []
  files: {}
- run: diff HEAD~1... --fail-on high
  exit: 1
  files: {}
- run: diff ../old.lock --offline --format json
  exit: 0
  json:
    base: ../old.lock
    note: str
    findings:
    - {level: high, kind: wider-tools, skill: tea, message: str, subject: 'Bash(sh:*)'}
    - {level: high, kind: script, skill: tea, message: str, subject: scripts/run.sh}
    - {level: medium, kind: new-skill, skill: jam, message: str, subject: 'agent-registry:projects/acme-ai/locations/global/skills/example.com-jam'}
    - {level: medium, kind: changed-description, skill: tea, message: str, subject: ''}
    - {level: low, kind: removed, skill: bun, message: str, subject: ''}
    - {level: low, kind: files, skill: pie, message: str, subject: SKILL.md}
    - {level: low, kind: files, skill: tea, message: str, subject: SKILL.md}
    skills:
    - name: bun
      status: removed
      old:
        source: path:vendor/bun.zip
        requested: null
        revision: null
        published: null
        content: sha256:1f136fb2a9c29c55bbfab384ccc66dd773e5e1c47044e7376f1fa1ef71d6261f
        description: Brews tea.
        allowedTools: []
        executable: []
      new: null
      files:
      - path: SKILL.md
        status: removed
        note: str
        diff: |-
          @@ -1,5 +0,0 @@
          ----
          -name: bun
          -description: Brews tea.
          ----
          -Boil water.
      unread: []
    - name: jam
      status: added
      old: null
      new:
        source: agent-registry:projects/acme-ai/locations/global/skills/example.com-jam
        requested: latest
        revision: '1'
        published: '2026-01-01T00:00:00Z'
        content: sha256:6f27cd74d8e5c3d436444d5a25198482a773966cf83d1034db0022252b08c8dc
        description: Cooks jam.
        allowedTools: []
        executable: []
      files:
      - path: SKILL.md
        status: added
        note: str
        diff: |-
          @@ -0,0 +1,5 @@
          +---
          +name: jam
          +description: Cooks jam.
          +---
          +Stir the fruit.
      unread: []
    - name: pie
      status: changed
      old:
        source: git:https://github.com/acme/skills#skills/pie
        requested: HEAD
        revision: 00a69d1d1460e82fbd305ab24bc6ed742fb618a8
        published: '2026-01-01T00:00:00Z'
        content: sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704
        description: Bakes a pie.
        allowedTools: []
        executable: []
      new:
        source: git:https://github.com/acme/skills#skills/pie
        requested: HEAD
        revision: ee77736d0e6a242bb2d46d3760eadbac476e8c6f
        published: '2026-01-02T00:00:00Z'
        content: sha256:4de02b1d12350afaa9a058e20e97a00eb12cb42b233c5b208084e65284365510
        description: Bakes a pie.
        allowedTools: []
        executable: []
      files:
      - path: SKILL.md
        status: modified
        note: str
        diff: |-
          @@ -0,0 +1,5 @@
          +---
          +name: pie
          +description: Bakes a pie.
          +---
          +Heat the oven well.
      unread: some reasons
    - name: tea
      status: changed
      old:
        source: vertex:projects/acme-ai/locations/us-central1/skills/tea
        requested: latest
        revision: '1'
        published: '2026-01-01T00:00:00Z'
        content: sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672
        description: Brews tea.
        allowedTools: [Read]
        executable: []
      new:
        source: vertex:projects/acme-ai/locations/us-central1/skills/tea
        requested: latest
        revision: '2'
        published: '2026-01-02T00:00:00Z'
        content: sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f
        description: Brews green tea.
        allowedTools: [Read, 'Bash(sh:*)']
        executable: [scripts/run.sh]
      files:
      - path: SKILL.md
        status: modified
        note: str
        diff: |-
          @@ -0,0 +1,7 @@
          +---
          +name: tea
          +description: Brews green tea.
          +allowed-tools: Read Bash(sh:*)
          +---
          +Boil water.
          +Run scripts/run.sh.
      - path: scripts/run.sh
        status: added
        note: str
        diff: |-
          @@ -0,0 +1,2 @@
          +#!/bin/sh
          +echo steeping
      unread: some reasons
  files: {}
