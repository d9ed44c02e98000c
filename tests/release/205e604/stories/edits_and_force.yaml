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
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews green tea.", "allowed-tools": ["Read", "Bash(sh:*)"], "executable": ["scripts/run.sh"], "files": {"SKILL.md": "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7", "a.md": "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb", "scripts/run.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
    .skills/tea/SKILL.md: 643fede390bfb38a
    .skills/tea/a.md: ca978112ca1bbdca
    .skills/tea/scripts/run.sh: e4146d54915cd9e1 executable
    skills.lock: |
      @@ -0,0 +1,2 @@
      +# Written by skillsync. Review it; change it with `skillsync update`.
      +version = 1
      @@ -1,0 +4,28 @@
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
      +archive = "sha256:16546ebe8fe765de6d3bec4b176523f997b5f31e0c2494477e2828d1d81f6f45"
      +content = "sha256:d96c3ec7764972cf97f7ba8ab5d647af10230a1cf43f18db19b4eff8a936a358"
      +description = "Brews green tea."
      +allowed-tools = ["Read", "Bash(sh:*)"]
      +executable = ["scripts/run.sh"]
      +
      +[skills.tea.files]
      +"SKILL.md" = "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7"
      +"a.md" = "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"
      +"scripts/run.sh" = "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"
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
- run: verify --json
  exit: 1
  json:
    ok: false
    count: 2
    problems:
    - {kind: missing, skill: tea, folder: .skills/tea, path: a.md, message: str}
    - {kind: mode, skill: tea, folder: .skills/tea, path: scripts/run.sh, message: str}
  files: {}
- run: install
  exit: 0
  files: {.skills/tea/a.md: ca978112ca1bbdca, .skills/tea/scripts/run.sh: e4146d54915cd9e1 executable}
- run: verify --json
  exit: 1
  json:
    ok: false
    count: 2
    problems:
    - {kind: modified, skill: tea, folder: .skills/tea, path: a.md, message: str}
    - {kind: added, skill: tea, folder: .skills/tea, path: b.md, message: str}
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
    - id: tea-643fede390bf
      name: tea
      description: Brews green tea.
      path: ROOT/project/.skills/tea/SKILL.md
      hash: 643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7
      version: null
      tags: []
      allowedTools: [Read, 'Bash(sh:*)']
      state: edited
      origin: vertex:projects/acme-ai/locations/us-central1/skills/tea
  files: {}
- run: install
  exit: 1
  files: {}
- run: install --dry-run
  exit: 1
  files: {}
- run: add tea
  exit: 1
  files: {}
- run: remove tea
  exit: 1
  files: {}
- run: update
  exit: 1
  files: {}
- run: add jam
  exit: 0
  files:
    .skills/jam/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "jam", "by": "install", "description": "Cooks jam.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "84eb6ce71a74c7d9925db35eb040c62f47f21378167edd550ca5508980a5aa89"}}
    .skills/jam/SKILL.md: 84eb6ce71a74c7d9
    skills.lock: |
      @@ -2,0 +3,12 @@
      +
      +[skills.jam]
      +source = "vertex:projects/acme-ai/locations/us-central1/skills/jam"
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
      @@ -12,0 +13 @@
      +jam = "latest"
- run: update pie
  exit: 0
  files: {}
- run: install --force --dry-run
  exit: 0
  files: {}
- run: install --force
  exit: 0
  files: {.skills/tea/b.md: deleted, .skills/tea/a.md: ca978112ca1bbdca}
- run: update tea
  exit: 1
  files: {}
- run: update tea --force
  exit: 0
  files:
    .skills/tea/a.md: deleted
    .skills/tea/b.md: deleted
    .skills/tea/scripts/run.sh: deleted
    .skills/tea/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "tea", "by": "install", "description": "Brews green tea.", "allowed-tools": ["Read", "Bash(sh:*)"], "executable": ["scripts/run.sh"], "files": {"SKILL.md": "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7", "a.md": "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb", "scripts/run.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
    .skills/tea/SKILL.md: ae43843b12a7f2f6
    skills.lock: |
      @@ -31,7 +31,6 @@
      -revision = "1"
      -published = "2026-01-01T00:00:00Z"
      -archive = "sha256:16546ebe8fe765de6d3bec4b176523f997b5f31e0c2494477e2828d1d81f6f45"
      -content = "sha256:d96c3ec7764972cf97f7ba8ab5d647af10230a1cf43f18db19b4eff8a936a358"
      -description = "Brews green tea."
      -allowed-tools = ["Read", "Bash(sh:*)"]
      -executable = ["scripts/run.sh"]
      +revision = "2"
      +published = "2026-01-02T00:00:00Z"
      +archive = "sha256:18f571abd97e20b0f740d66c1ae8bd2645fdd619a2746855669a981c798cd1b9"
      +content = "sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672"
      +description = "Brews tea."
      +allowed-tools = ["Read"]
      @@ -40,3 +39 @@
      -"SKILL.md" = "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7"
      -"a.md" = "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"
      -"scripts/run.sh" = "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"
      +"SKILL.md" = "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"
- run: remove pie --force
  exit: 0
  files:
    .skills/pie/.skillsync.json: deleted
    .skills/pie/SKILL.md: deleted
    .skills/pie/b.md: deleted
    skills.lock: |
      @@ -16,12 +15,0 @@
      -[skills.pie]
      -source = "vertex:projects/acme-ai/locations/us-central1/skills/pie"
      -requested = "latest"
      -revision = "1"
      -published = "2026-01-01T00:00:00Z"
      -archive = "sha256:ef54bac2d97e7d296c6a8624f45ce56d85392893b7f6ec644197fd72c5d729ec"
      -content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      -description = "Bakes a pie."
      -
      -[skills.pie.files]
      -"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
      -
    skills.toml: |
      @@ -14 +13,0 @@
      -pie = "latest"
