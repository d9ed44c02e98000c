- run: add ./absent
  exit: 4
  files: {}
- run: add ./bad.zip
  exit: 3
  files: {}
- run: add ../team
  exit: 2
  files: {}
- run: add ../team/tea --ref v1
  exit: 2
  files: {}
- run: add ../team --all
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
      @@ -1,0 +4,17 @@
      +[skills.pie]
      +source = "path:../team/pie"
      +content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      +description = "Bakes a pie."
      +
      +[skills.pie.files]
      +"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
      +
      +[skills.tea]
      +source = "path:../team/tea"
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
      +pie = { path = "../team/pie" }
      +tea = { path = "../team/tea" }
      +
- run: -C deep add ../jam.skill --name spread
  exit: 0
  files:
    .skills/spread/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "spread", "by": "install", "description": "Cooks jam.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "84eb6ce71a74c7d9925db35eb040c62f47f21378167edd550ca5508980a5aa89"}}
    .skills/spread/SKILL.md: 84eb6ce71a74c7d9
    skills.lock: |
      @@ -11,0 +12,8 @@
      +[skills.spread]
      +source = "path:jam.skill"
      +content = "sha256:6f27cd74d8e5c3d436444d5a25198482a773966cf83d1034db0022252b08c8dc"
      +description = "Cooks jam."
      +
      +[skills.spread.files]
      +"SKILL.md" = "84eb6ce71a74c7d9925db35eb040c62f47f21378167edd550ca5508980a5aa89"
      +
    skills.toml: |
      @@ -9,0 +10 @@
      +spread = { path = "jam.skill" }
- run: install --locked
  exit: 1
  files: {}
- run: lock --offline
  exit: 0
  files:
    skills.lock: |
      @@ -22,3 +22,4 @@
      -content = "sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672"
      -description = "Brews tea."
      -allowed-tools = ["Read"]
      +content = "sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f"
      +description = "Brews green tea."
      +allowed-tools = ["Read", "Bash(sh:*)"]
      +executable = ["scripts/run.sh"]
      @@ -27 +28,2 @@
      -"SKILL.md" = "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"
      +"SKILL.md" = "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7"
      +"scripts/run.sh" = "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"
- run: verify --json
  exit: 1
  json:
    ok: false
    count: 3
    problems:
    - {kind: modified, skill: tea, folder: .skills/tea, path: SKILL.md, message: str}
    - {kind: missing, skill: tea, folder: .skills/tea, path: scripts/run.sh, message: str}
  files: {}
- run: install --locked
  exit: 0
  files:
    .skills/tea/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews green tea.", "allowed-tools": ["Read", "Bash(sh:*)"], "executable": ["scripts/run.sh"], "files": {"SKILL.md": "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7", "scripts/run.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
    .skills/tea/SKILL.md: 643fede390bfb38a
    .skills/tea/scripts/run.sh: e4146d54915cd9e1 executable
- run: verify --json
  exit: 0
  json:
    ok: true
    count: 3
    problems: []
  files: {}
- run: install --locked
  exit: 0
  files: {.skills/pie/.skillsync.json: as last written, .skills/pie/SKILL.md: 69e3192e6c899f7d}
- run: install --locked
  exit: 4
  files: {}
