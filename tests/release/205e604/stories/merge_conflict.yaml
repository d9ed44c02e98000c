- run: add tea
  exit: 0
  files:
    .skills/.gitattributes: |
      @@ -0,0 +1 @@
      +* -text -filter -ident
    .skills/tea/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "2b59b4b15b78aeeb9b6b14016867e5f5cb178979f47570810c5ea66a5d309099"}}
    .skills/tea/SKILL.md: 2b59b4b15b78aeeb
    skills.lock: |
      @@ -0,0 +1,2 @@
      +# Written by skillsync. Review it; change it with `skillsync update`.
      +version = 1
      @@ -1,0 +4,12 @@
      +[skills.tea]
      +source = "vertex:projects/acme-ai/locations/us-central1/skills/tea"
      +requested = "latest"
      +revision = "1"
      +published = "2026-01-01T00:00:00Z"
      +archive = "sha256:55f4f41e22e1467bd59bac578b21528000191bc7e4cdb620db1f187b21b28308"
      +content = "sha256:523404cb39ca2949bb820be4f04985c55049e0caab00b93c7f299afd8c25d9b6"
      +description = "Brews tea."
      +
      +[skills.tea.files]
      +"SKILL.md" = "2b59b4b15b78aeeb9b6b14016867e5f5cb178979f47570810c5ea66a5d309099"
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
- run: update
  exit: 0
  files:
    .skills/tea/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "2b59b4b15b78aeeb9b6b14016867e5f5cb178979f47570810c5ea66a5d309099"}}
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
    .skills/tea/SKILL.md: ae43843b12a7f2f6
    skills.lock: |
      @@ -7,4 +7,4 @@
      -revision = "1"
      -published = "2026-01-01T00:00:00Z"
      -archive = "sha256:55f4f41e22e1467bd59bac578b21528000191bc7e4cdb620db1f187b21b28308"
      -content = "sha256:523404cb39ca2949bb820be4f04985c55049e0caab00b93c7f299afd8c25d9b6"
      +revision = "2"
      +published = "2026-01-02T00:00:00Z"
      +archive = "sha256:18f571abd97e20b0f740d66c1ae8bd2645fdd619a2746855669a981c798cd1b9"
      +content = "sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672"
      @@ -11,0 +12 @@
      +allowed-tools = ["Read"]
      @@ -14 +15 @@
      -"SKILL.md" = "2b59b4b15b78aeeb9b6b14016867e5f5cb178979f47570810c5ea66a5d309099"
      +"SKILL.md" = "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"
- run: add jam
  exit: 0
  files:
    .skills/jam/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "jam", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "90744d591f33701d18a711c4dead531ff13ab994df35fb1c193d356786c0ffed"}}
    .skills/jam/SKILL.md: 90744d591f33701d
    skills.lock: |
      @@ -2,0 +3,12 @@
      +
      +[skills.jam]
      +source = "vertex:projects/acme-ai/locations/us-central1/skills/jam"
      +requested = "latest"
      +revision = "1"
      +published = "2026-01-01T00:00:00Z"
      +archive = "sha256:c4948f4d64279be2e61bc6577edf37d5506d8125798f94de098dad0c31ab340e"
      +content = "sha256:e647c4b44c524b0f924edf5c55fdadfcbe1595b56d36405a2c7ea79e7267da31"
      +description = "Brews tea."
      +
      +[skills.jam.files]
      +"SKILL.md" = "90744d591f33701d18a711c4dead531ff13ab994df35fb1c193d356786c0ffed"
    skills.toml: |
      @@ -12,0 +13 @@
      +jam = "latest"
- run: update
  exit: 0
  files:
    .skills/jam/.skillsync.json: deleted
    .skills/jam/SKILL.md: deleted
    .skills/tea/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews green tea.", "allowed-tools": ["Read", "Bash(sh:*)"], "executable": ["scripts/run.sh"], "files": {"SKILL.md": "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7", "scripts/run.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
    .skills/tea/SKILL.md: 643fede390bfb38a
    .skills/tea/scripts/run.sh: e4146d54915cd9e1 executable
    skills.lock: |
      @@ -3,12 +2,0 @@
      -
      -[skills.jam]
      -source = "vertex:projects/acme-ai/locations/us-central1/skills/jam"
      -requested = "latest"
      -revision = "1"
      -published = "2026-01-01T00:00:00Z"
      -archive = "sha256:c4948f4d64279be2e61bc6577edf37d5506d8125798f94de098dad0c31ab340e"
      -content = "sha256:e647c4b44c524b0f924edf5c55fdadfcbe1595b56d36405a2c7ea79e7267da31"
      -description = "Brews tea."
      -
      -[skills.jam.files]
      -"SKILL.md" = "90744d591f33701d18a711c4dead531ff13ab994df35fb1c193d356786c0ffed"
      @@ -19,6 +7,7 @@
      -revision = "2"
      -published = "2026-01-02T00:00:00Z"
      -archive = "sha256:18f571abd97e20b0f740d66c1ae8bd2645fdd619a2746855669a981c798cd1b9"
      -content = "sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672"
      -description = "Brews tea."
      -allowed-tools = ["Read"]
      +revision = "3"
      +published = "2026-01-03T00:00:00Z"
      +archive = "sha256:0ff575a80842c2bed0d84e15eb347a54433daeef4be5cf3ac2a3d5126f827586"
      +content = "sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f"
      +description = "Brews green tea."
      +allowed-tools = ["Read", "Bash(sh:*)"]
      +executable = ["scripts/run.sh"]
      @@ -27 +16,2 @@
      -"SKILL.md" = "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"
      +"SKILL.md" = "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7"
      +"scripts/run.sh" = "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"
- run: add bun
  exit: 0
  files:
    .skills/bun/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "bun", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "36d44d25ce700fd42b82b3493061b4077a3d5ebac3a7e6702b8bfc771d2c8540"}}
    .skills/bun/SKILL.md: 36d44d25ce700fd4
    skills.lock: |
      @@ -2,0 +3,12 @@
      +
      +[skills.bun]
      +source = "vertex:projects/acme-ai/locations/us-central1/skills/bun"
      +requested = "latest"
      +revision = "1"
      +published = "2026-01-01T00:00:00Z"
      +archive = "sha256:840173c43cf0a4e4c1fe33bab557e2a55c1eb4c3c1ead105c21f2b0ddcf7cb9b"
      +content = "sha256:1f136fb2a9c29c55bbfab384ccc66dd773e5e1c47044e7376f1fa1ef71d6261f"
      +description = "Brews tea."
      +
      +[skills.bun.files]
      +"SKILL.md" = "36d44d25ce700fd42b82b3493061b4077a3d5ebac3a7e6702b8bfc771d2c8540"
    skills.toml: |
      @@ -13 +13 @@
      -jam = "latest"
      +bun = "latest"
- run: lock
  exit: 2
  files: {}
- run: install
  exit: 2
  files: {}
- run: verify
  exit: 2
  files: {}
- run: lock --check
  exit: 2
  files: {}
- run: lock
  exit: 2
  files: {}
- run: lock --offline --keep theirs
  exit: 0
  files:
    skills.lock: |
      @@ -15,0 +16,12 @@
      +[skills.jam]
      +source = "vertex:projects/acme-ai/locations/us-central1/skills/jam"
      +requested = "latest"
      +revision = "1"
      +published = "2026-01-01T00:00:00Z"
      +archive = "sha256:c4948f4d64279be2e61bc6577edf37d5506d8125798f94de098dad0c31ab340e"
      +content = "sha256:e647c4b44c524b0f924edf5c55fdadfcbe1595b56d36405a2c7ea79e7267da31"
      +description = "Brews tea."
      +
      +[skills.jam.files]
      +"SKILL.md" = "90744d591f33701d18a711c4dead531ff13ab994df35fb1c193d356786c0ffed"
      +
      @@ -19,7 +31,6 @@
      -revision = "3"
      -published = "2026-01-03T00:00:00Z"
      -archive = "sha256:0ff575a80842c2bed0d84e15eb347a54433daeef4be5cf3ac2a3d5126f827586"
      -content = "sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f"
      -description = "Brews green tea."
      -allowed-tools = ["Read", "Bash(sh:*)"]
      -executable = ["scripts/run.sh"]
      +revision = "2"
      +published = "2026-01-02T00:00:00Z"
      +archive = "sha256:18f571abd97e20b0f740d66c1ae8bd2645fdd619a2746855669a981c798cd1b9"
      +content = "sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672"
      +description = "Brews tea."
      +allowed-tools = ["Read"]
      @@ -28,2 +39 @@
      -"SKILL.md" = "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7"
      -"scripts/run.sh" = "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"
      +"SKILL.md" = "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"
- run: install --locked
  exit: 0
  files:
    .skills/tea/scripts/run.sh: deleted
    .skills/jam/.skillsync.json: as last written
    .skills/jam/SKILL.md: 90744d591f33701d
    .skills/tea/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "tea", "by": "install", "description": "Brews green tea.", "allowed-tools": ["Read", "Bash(sh:*)"], "executable": ["scripts/run.sh"], "files": {"SKILL.md": "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7", "scripts/run.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
    .skills/tea/SKILL.md: ae43843b12a7f2f6
- run: lock
  exit: 2
  files: {}
- run: install
  exit: 2
  files: {}
- run: verify
  exit: 2
  files: {}
- run: lock --check
  exit: 2
  files: {}
- run: lock
  exit: 2
  files: {}
- run: lock --offline --keep ours
  exit: 0
  files:
    skills.lock: |
      @@ -31,6 +31,7 @@
      -revision = "2"
      -published = "2026-01-02T00:00:00Z"
      -archive = "sha256:18f571abd97e20b0f740d66c1ae8bd2645fdd619a2746855669a981c798cd1b9"
      -content = "sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672"
      -description = "Brews tea."
      -allowed-tools = ["Read"]
      +revision = "3"
      +published = "2026-01-03T00:00:00Z"
      +archive = "sha256:0ff575a80842c2bed0d84e15eb347a54433daeef4be5cf3ac2a3d5126f827586"
      +content = "sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f"
      +description = "Brews green tea."
      +allowed-tools = ["Read", "Bash(sh:*)"]
      +executable = ["scripts/run.sh"]
      @@ -39 +40,2 @@
      -"SKILL.md" = "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"
      +"SKILL.md" = "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7"
      +"scripts/run.sh" = "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"
- run: install --locked
  exit: 0
  files:
    .skills/tea/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews green tea.", "allowed-tools": ["Read", "Bash(sh:*)"], "executable": ["scripts/run.sh"], "files": {"SKILL.md": "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7", "scripts/run.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
    .skills/tea/SKILL.md: 643fede390bfb38a
    .skills/tea/scripts/run.sh: e4146d54915cd9e1 executable
