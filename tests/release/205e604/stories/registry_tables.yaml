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
- run: add pie --location us-east5
  exit: 0
  files:
    .skills/pie/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "pie", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "635f0df61bb3ab61b8da9077a404dbbf94dc0133db196e5635c9bd77cae6f507"}}
    .skills/pie/SKILL.md: 635f0df61bb3ab61
    skills.lock: |
      @@ -2,0 +3,12 @@
      +
      +[skills.pie]
      +source = "vertex:projects/acme-ai/locations/us-east5/skills/pie"
      +requested = "latest"
      +revision = "1"
      +published = "2026-01-01T00:00:00Z"
      +archive = "sha256:db40d83918090435748c1135a18fd33b68a183414bac6736d0bcfb5dd9ea8970"
      +content = "sha256:e9c74699a8ade4208c69bd2afb6cb56d368df511d17f1dcc38309ced4d7ff708"
      +description = "Brews tea."
      +
      +[skills.pie.files]
      +"SKILL.md" = "635f0df61bb3ab61b8da9077a404dbbf94dc0133db196e5635c9bd77cae6f507"
    skills.toml: |
      @@ -11,0 +12,4 @@
      +[registries.acme-ai-us-east5]
      +project = "acme-ai"
      +location = "us-east5"
      +
      @@ -12,0 +17 @@
      +pie = { registry = "acme-ai-us-east5" }
- run: add projects/other-ai/locations/europe-west4/skills/jam/revisions/1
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
      +source = "vertex:projects/other-ai/locations/europe-west4/skills/jam"
      +requested = "1"
      +revision = "1"
      +published = "2026-01-01T00:00:00Z"
      +archive = "sha256:c4948f4d64279be2e61bc6577edf37d5506d8125798f94de098dad0c31ab340e"
      +content = "sha256:e647c4b44c524b0f924edf5c55fdadfcbe1595b56d36405a2c7ea79e7267da31"
      +description = "Brews tea."
      +
      +[skills.jam.files]
      +"SKILL.md" = "90744d591f33701d18a711c4dead531ff13ab994df35fb1c193d356786c0ffed"
    skills.toml: |
      @@ -15,0 +16,4 @@
      +[registries.other-ai]
      +project = "other-ai"
      +location = "europe-west4"
      +
      @@ -16,0 +21 @@
      +jam = { registry = "other-ai", revision = "1" }
- run: add bun id-7 --service agent-registry --location global
  exit: 0
  files:
    .skills/bun/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "bun", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "36d44d25ce700fd42b82b3493061b4077a3d5ebac3a7e6702b8bfc771d2c8540"}}
    .skills/bun/SKILL.md: 36d44d25ce700fd4
    .skills/id-7/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "id-7", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "e5b2a222267a4ffdc8afa1a49490619d4a80143b3cd07ae4c2b8622fc7347a6a"}}
    .skills/id-7/SKILL.md: e5b2a222267a4ffd
    skills.lock: |
      @@ -2,0 +3,24 @@
      +
      +[skills.bun]
      +source = "agent-registry:projects/acme-ai/locations/global/skills/bun"
      +requested = "latest"
      +revision = "1"
      +published = "2026-01-01T00:00:00Z"
      +archive = "sha256:840173c43cf0a4e4c1fe33bab557e2a55c1eb4c3c1ead105c21f2b0ddcf7cb9b"
      +content = "sha256:1f136fb2a9c29c55bbfab384ccc66dd773e5e1c47044e7376f1fa1ef71d6261f"
      +description = "Brews tea."
      +
      +[skills.bun.files]
      +"SKILL.md" = "36d44d25ce700fd42b82b3493061b4077a3d5ebac3a7e6702b8bfc771d2c8540"
      +
      +[skills.id-7]
      +source = "agent-registry:projects/acme-ai/locations/global/skills/id-7"
      +requested = "latest"
      +revision = "1"
      +published = "2026-01-01T00:00:00Z"
      +archive = "sha256:f0dffff2945ed212307f9ed132fb665584e082eb7cf3f6b4924282a05a2dbb25"
      +content = "sha256:5657dfe44b60807577eaacb08adaacca80c43e841af1202a2e0aa66fcea58543"
      +description = "Brews tea."
      +
      +[skills.id-7.files]
      +"SKILL.md" = "e5b2a222267a4ffdc8afa1a49490619d4a80143b3cd07ae4c2b8622fc7347a6a"
    skills.toml: |
      @@ -19,0 +20,5 @@
      +[registries.acme-ai-global]
      +service = "agent-registry"
      +project = "acme-ai"
      +location = "global"
      +
      @@ -20,0 +26,2 @@
      +bun = { registry = "acme-ai-global" }
      +id-7 = { registry = "acme-ai-global" }
- run: add projects/acme-ai/locations/us-east5/skills/nut
  exit: 0
  files:
    .skills/nut/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "nut", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "443ce7eb057c7ba23b7311a3358b3743d93441f12bab2aad142f457b3364c1e1"}}
    .skills/nut/SKILL.md: 443ce7eb057c7ba2
    skills.lock: |
      @@ -39,0 +40,12 @@
      +[skills.nut]
      +source = "vertex:projects/acme-ai/locations/us-east5/skills/nut"
      +requested = "latest"
      +revision = "1"
      +published = "2026-01-01T00:00:00Z"
      +archive = "sha256:ef2d1de3a2bf3a2c08b9a9dfe11885aaec67384e56cc6fe09613cd8b953d8b6e"
      +content = "sha256:9f7ec4229aaf0be8c8badf283153ff70473a98d233ca51bb7f4e49c664387468"
      +description = "Brews tea."
      +
      +[skills.nut.files]
      +"SKILL.md" = "443ce7eb057c7ba23b7311a3358b3743d93441f12bab2aad142f457b3364c1e1"
      +
    skills.toml: |
      @@ -28,0 +29 @@
      +nut = { registry = "acme-ai-us-east5" }
- run: add fig --registry absent
  exit: 2
  files: {}
- run: add fig --registry default
  exit: 0
  files:
    .skills/fig/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "fig", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "c7aa041aff87d3a3dc4269a5da2ccc72d8b8584a5db22563f9d3ef613659590f"}}
    .skills/fig/SKILL.md: c7aa041aff87d3a3
    skills.lock: |
      @@ -14,0 +15,12 @@
      +
      +[skills.fig]
      +source = "vertex:projects/acme-ai/locations/us-central1/skills/fig"
      +requested = "latest"
      +revision = "1"
      +published = "2026-01-01T00:00:00Z"
      +archive = "sha256:4c40aef1f82f04fc84c7aa0867a4a9d1545729e68b7f351ba329eb557ec22d5d"
      +content = "sha256:90325ddc83f5198bfbd6bd49c5f8096ebf1b59b79d0af93893fcb64a4afc0a2f"
      +description = "Brews tea."
      +
      +[skills.fig.files]
      +"SKILL.md" = "c7aa041aff87d3a3dc4269a5da2ccc72d8b8584a5db22563f9d3ef613659590f"
    skills.toml: |
      @@ -26,0 +27 @@
      +fig = "latest"
- run: add pie
  exit: 2
  files: {}
- run: add pie --location us-east5
  exit: 0
  files: {}
- run: update
  exit: 0
  files: {}
- run: lock --check
  exit: 1
  files: {}
- run: install
  exit: 0
  files:
    skills.lock: |
      @@ -41 +41 @@
      -source = "vertex:projects/other-ai/locations/europe-west4/skills/jam"
      +source = "vertex:projects/other-ai/locations/us-central1/skills/jam"
- run: lock --project flagged-ai
  exit: 0
  files:
    skills.lock: |
      @@ -17 +17 @@
      -source = "vertex:projects/acme-ai/locations/us-central1/skills/fig"
      +source = "vertex:projects/flagged-ai/locations/us-central1/skills/fig"
      @@ -77 +77 @@
      -source = "vertex:projects/acme-ai/locations/us-central1/skills/tea"
      +source = "vertex:projects/flagged-ai/locations/us-central1/skills/tea"
- run: remove jam
  exit: 0
  files:
    .skills/jam/.skillsync.json: deleted
    .skills/jam/SKILL.md: deleted
    skills.lock: |
      @@ -40,12 +39,0 @@
      -[skills.jam]
      -source = "vertex:projects/other-ai/locations/us-central1/skills/jam"
      -requested = "1"
      -revision = "1"
      -published = "2026-01-01T00:00:00Z"
      -archive = "sha256:c4948f4d64279be2e61bc6577edf37d5506d8125798f94de098dad0c31ab340e"
      -content = "sha256:e647c4b44c524b0f924edf5c55fdadfcbe1595b56d36405a2c7ea79e7267da31"
      -description = "Brews tea."
      -
      -[skills.jam.files]
      -"SKILL.md" = "90744d591f33701d18a711c4dead531ff13ab994df35fb1c193d356786c0ffed"
      -
    skills.toml: |
      @@ -18 +18 @@
      -location = "europe-west4"
      +location = "us-central1"
      @@ -29 +28,0 @@
      -jam = { registry = "other-ai", revision = "1" }
