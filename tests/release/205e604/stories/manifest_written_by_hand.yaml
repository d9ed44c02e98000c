- run: install --locked
  exit: 1
  files: {}
- run: lock --check
  exit: 1
  files: {}
- run: lock --offline
  exit: 4
  files: {}
- run: lock
  exit: 0
  files:
    skills.lock: |
      @@ -0,0 +1,2 @@
      +# Written by skillsync. Review it; change it with `skillsync update`.
      +version = 1
      @@ -1,0 +4,24 @@
      +[skills.tart]
      +source = "vertex:projects/acme-ai/locations/us-central1/skills/pie"
      +requested = "latest"
      +revision = "1"
      +published = "2026-01-01T00:00:00Z"
      +archive = "sha256:db40d83918090435748c1135a18fd33b68a183414bac6736d0bcfb5dd9ea8970"
      +content = "sha256:e9c74699a8ade4208c69bd2afb6cb56d368df511d17f1dcc38309ced4d7ff708"
      +description = "Brews tea."
      +
      +[skills.tart.files]
      +"SKILL.md" = "635f0df61bb3ab61b8da9077a404dbbf94dc0133db196e5635c9bd77cae6f507"
      +
      +[skills.tea]
      +source = "vertex:projects/acme-ai/locations/us-central1/skills/tea"
      +requested = "1"
      +revision = "1"
      +published = "2026-01-01T00:00:00Z"
      +archive = "sha256:55f4f41e22e1467bd59bac578b21528000191bc7e4cdb620db1f187b21b28308"
      +content = "sha256:523404cb39ca2949bb820be4f04985c55049e0caab00b93c7f299afd8c25d9b6"
      +description = "Brews tea."
      +
      +[skills.tea.files]
      +"SKILL.md" = "2b59b4b15b78aeeb9b6b14016867e5f5cb178979f47570810c5ea66a5d309099"
      +
- run: lock --check
  exit: 0
  files: {}
- run: -C deep/er install --locked
  exit: 0
  files:
    .skills/.gitattributes: |
      @@ -0,0 +1 @@
      +* -text -filter -ident
    .skills/tart/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "tart", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "635f0df61bb3ab61b8da9077a404dbbf94dc0133db196e5635c9bd77cae6f507"}}
    .skills/tart/SKILL.md: 635f0df61bb3ab61
    .skills/tea/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "2b59b4b15b78aeeb9b6b14016867e5f5cb178979f47570810c5ea66a5d309099"}}
    .skills/tea/SKILL.md: 2b59b4b15b78aeeb
- run: update
  exit: 0
  files: {}
- run: add jam bun
  exit: 0
  files:
    .skills/bun/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "bun", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "36d44d25ce700fd42b82b3493061b4077a3d5ebac3a7e6702b8bfc771d2c8540"}}
    .skills/bun/SKILL.md: 36d44d25ce700fd4
    .skills/jam/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "jam", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "90744d591f33701d18a711c4dead531ff13ab994df35fb1c193d356786c0ffed"}}
    .skills/jam/SKILL.md: 90744d591f33701d
    skills.lock: |
      @@ -2,0 +3,24 @@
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
    skills.toml: "@@ -1 +1,14 @@\n-\n+\uFEFF[registries.default]\r\n+project = \"acme-ai\"\r\n+location\
      \ = \"us-central1\"\r\n+\r\n+# Ours.\r\n+[skills]\r\n+bun = \"latest\"\r\n+jam = \"latest\"\r\n\
      +# Hot.\r\n+\"tea\" = 1  # pinned\r\n+\r\n+[skills.tart]\r\n+id = \"pie\"\r\n+# The end.\n"
- run: add tea@latest
  exit: 0
  files:
    skills.lock: |
      @@ -42 +42 @@
      -requested = "1"
      +requested = "latest"
    skills.toml: "@@ -10 +10 @@\n-\"tea\" = 1  # pinned\r\n+tea = \"latest\"  # pinned\r\n"
- run: remove tart
  exit: 0
  files:
    .skills/tart/.skillsync.json: deleted
    .skills/tart/SKILL.md: deleted
    skills.lock: |
      @@ -28,12 +27,0 @@
      -[skills.tart]
      -source = "vertex:projects/acme-ai/locations/us-central1/skills/pie"
      -requested = "latest"
      -revision = "1"
      -published = "2026-01-01T00:00:00Z"
      -archive = "sha256:db40d83918090435748c1135a18fd33b68a183414bac6736d0bcfb5dd9ea8970"
      -content = "sha256:e9c74699a8ade4208c69bd2afb6cb56d368df511d17f1dcc38309ced4d7ff708"
      -description = "Brews tea."
      -
      -[skills.tart.files]
      -"SKILL.md" = "635f0df61bb3ab61b8da9077a404dbbf94dc0133db196e5635c9bd77cae6f507"
      -
    skills.toml: "@@ -12,2 +11,0 @@\n-[skills.tart]\r\n-id = \"pie\"\r\n"
- run: verify --json
  exit: 1
  json:
    ok: false
    count: 3
    problems:
    - {kind: stale, skill: jam, folder: '', path: '', message: str}
    - {kind: stale, skill: pie, folder: '', path: '', message: str}
  files: {}
- run: install --dry-run
  exit: 0
  files: {}
- run: install
  exit: 0
  files:
    .skills/jam/.skillsync.json: deleted
    .skills/jam/SKILL.md: deleted
    .skills/pie/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "pie", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "635f0df61bb3ab61b8da9077a404dbbf94dc0133db196e5635c9bd77cae6f507"}}
    .skills/pie/SKILL.md: 635f0df61bb3ab61
    skills.lock: |
      @@ -16,3 +16,3 @@
      -[skills.jam]
      -source = "vertex:projects/acme-ai/locations/us-central1/skills/jam"
      -requested = "latest"
      +[skills.pie]
      +source = "vertex:projects/acme-ai/locations/us-central1/skills/pie"
      +requested = "1"
      @@ -21,2 +21,2 @@
      -archive = "sha256:c4948f4d64279be2e61bc6577edf37d5506d8125798f94de098dad0c31ab340e"
      -content = "sha256:e647c4b44c524b0f924edf5c55fdadfcbe1595b56d36405a2c7ea79e7267da31"
      +archive = "sha256:db40d83918090435748c1135a18fd33b68a183414bac6736d0bcfb5dd9ea8970"
      +content = "sha256:e9c74699a8ade4208c69bd2afb6cb56d368df511d17f1dcc38309ced4d7ff708"
      @@ -25,2 +25,2 @@
      -[skills.jam.files]
      -"SKILL.md" = "90744d591f33701d18a711c4dead531ff13ab994df35fb1c193d356786c0ffed"
      +[skills.pie.files]
      +"SKILL.md" = "635f0df61bb3ab61b8da9077a404dbbf94dc0133db196e5635c9bd77cae6f507"
