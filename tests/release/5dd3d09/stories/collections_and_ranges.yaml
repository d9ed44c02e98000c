- run: add acme/kit --follow --range ^3
  exit: 4
  files: {}
- run: add acme/kit --follow --range ^1 --exclude draft
  exit: 0
  files:
    .skills/.gitattributes: |
      @@ -0,0 +1 @@
      +* -text -filter -ident
    .skills/soup/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "soup", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "46ff3c34b3ff1c9046a06c84083f7f3d7fba9e22502d693f8555719b39223487"}}
    .skills/soup/SKILL.md: 46ff3c34b3ff1c90
    .skills/stew/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "stew", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "0b7e1498d7d8d4cd1a559a7af3d04b9d0fa80be7c6e77977c1e85651b731245a"}}
    .skills/stew/SKILL.md: 0b7e1498d7d8d4cd
    skills.lock: |
      @@ -0,0 +1,2 @@
      +# Written by skillsync. Review it; change it with `skillsync update`.
      +version = 2
      @@ -1,0 +4,35 @@
      +[collections.kit]
      +source = "git:https://github.com/acme/kit#."
      +requested = "semver:^1"
      +tag = "v1.0.0"
      +revision = "9bbd3dce8697de31774180a97e16a4a42d8ba134"
      +exclude = ["draft"]
      +
      +[skills.soup]
      +collection = "kit"
      +source = "git:https://github.com/acme/kit#skills/soup"
      +requested = "semver:^1"
      +tag = "v1.0.0"
      +revision = "9bbd3dce8697de31774180a97e16a4a42d8ba134"
      +published = "2026-01-01T00:00:00Z"
      +content = "sha256:457e4bd0796f96581b5768057aa9b3e4083462aa075b8b443c00c3ae4c64279d"
      +description = "Brews tea."
      +license = "MIT"
      +
      +[skills.soup.files]
      +"SKILL.md" = "46ff3c34b3ff1c9046a06c84083f7f3d7fba9e22502d693f8555719b39223487"
      +
      +[skills.stew]
      +collection = "kit"
      +source = "git:https://github.com/acme/kit#skills/stew"
      +requested = "semver:^1"
      +tag = "v1.0.0"
      +revision = "9bbd3dce8697de31774180a97e16a4a42d8ba134"
      +published = "2026-01-01T00:00:00Z"
      +content = "sha256:8dde6c16c00aa10901f588d5ebe57e9b3675e7ba9e1e9f4459f1f0dc30e21e3d"
      +description = "Brews tea."
      +license = "MIT"
      +
      +[skills.stew.files]
      +"SKILL.md" = "0b7e1498d7d8d4cd1a559a7af3d04b9d0fa80be7c6e77977c1e85651b731245a"
      +
    skills.toml: |
      @@ -0,0 +1,2 @@
      +# Agent skills for this project. Commit this file and skills.lock.
      +# `skillsync add` declares a skill; `skillsync install` restores them all.
      @@ -1,0 +4,9 @@
      +# The folders that skills go into. Claude Code reads .claude/skills;
      +# Codex, Gemini CLI, Cursor and Copilot read .agents/skills.
      +targets = [".skills"]
      +
      +[collections]
      +kit = { git = "https://github.com/acme/kit", version = "^1", exclude = ["draft"] }
      +
      +[skills]
      +
- run: add acme/kit --skill soup --range ~1.0 --name old-soup
  exit: 0
  files:
    .skills/old-soup/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "old-soup", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "46ff3c34b3ff1c9046a06c84083f7f3d7fba9e22502d693f8555719b39223487"}}
    .skills/old-soup/SKILL.md: 46ff3c34b3ff1c90
    skills.lock: |
      @@ -9,0 +10,13 @@
      +
      +[skills.old-soup]
      +source = "git:https://github.com/acme/kit#skills/soup"
      +requested = "semver:~1.0"
      +tag = "v1.0.0"
      +revision = "9bbd3dce8697de31774180a97e16a4a42d8ba134"
      +published = "2026-01-01T00:00:00Z"
      +content = "sha256:457e4bd0796f96581b5768057aa9b3e4083462aa075b8b443c00c3ae4c64279d"
      +description = "Brews tea."
      +license = "MIT"
      +
      +[skills.old-soup.files]
      +"SKILL.md" = "46ff3c34b3ff1c9046a06c84083f7f3d7fba9e22502d693f8555719b39223487"
    skills.toml: |
      @@ -11,0 +12 @@
      +old-soup = { git = "https://github.com/acme/kit", path = "skills/soup", version = "~1.0" }
- run: outdated --check --json
  exit: 1
  json:
    count: 3
    skills:
    - name: salad
      status: added
      locked: null
      available:
        source: git:https://github.com/acme/kit#skills/salad
        requested: semver:^1
        revision: 92b284c2c3bfd58476773926ec87c98291ab4865
        published: '2026-01-02T00:00:00Z'
        content: sha256:14bc72bc194e3b798f461b05084f63cdf5c2df88e769d39887c2834be0ce5ef3
        description: Brews tea.
        allowedTools: []
        executable: []
        tag: v1.1.0
        collection: kit
        upstream: sha256:14bc72bc194e3b798f461b05084f63cdf5c2df88e769d39887c2834be0ce5ef3
        patch: null
        keep: []
        targets: null
        license: MIT
    - name: soup
      status: changed
      locked:
        source: git:https://github.com/acme/kit#skills/soup
        requested: semver:^1
        revision: 9bbd3dce8697de31774180a97e16a4a42d8ba134
        published: '2026-01-01T00:00:00Z'
        content: sha256:457e4bd0796f96581b5768057aa9b3e4083462aa075b8b443c00c3ae4c64279d
        description: Brews tea.
        allowedTools: []
        executable: []
        tag: v1.0.0
        collection: kit
        upstream: sha256:457e4bd0796f96581b5768057aa9b3e4083462aa075b8b443c00c3ae4c64279d
        patch: null
        keep: []
        targets: null
        license: MIT
      available:
        source: git:https://github.com/acme/kit#skills/soup
        requested: semver:^1
        revision: 92b284c2c3bfd58476773926ec87c98291ab4865
        published: '2026-01-02T00:00:00Z'
        content: sha256:01275e6f01dd123cbd6cc0a9fea2a55b92a3f8cc9af17e8993639c0348214879
        description: Brews tea.
        allowedTools: []
        executable: []
        tag: v1.1.0
        collection: kit
        upstream: sha256:01275e6f01dd123cbd6cc0a9fea2a55b92a3f8cc9af17e8993639c0348214879
        patch: null
        keep: []
        targets: null
        license: MIT
    - name: stew
      status: changed
      locked:
        source: git:https://github.com/acme/kit#skills/stew
        requested: semver:^1
        revision: 9bbd3dce8697de31774180a97e16a4a42d8ba134
        published: '2026-01-01T00:00:00Z'
        content: sha256:8dde6c16c00aa10901f588d5ebe57e9b3675e7ba9e1e9f4459f1f0dc30e21e3d
        description: Brews tea.
        allowedTools: []
        executable: []
        tag: v1.0.0
        collection: kit
        upstream: sha256:8dde6c16c00aa10901f588d5ebe57e9b3675e7ba9e1e9f4459f1f0dc30e21e3d
        patch: null
        keep: []
        targets: null
        license: MIT
      available:
        source: git:https://github.com/acme/kit#skills/stew
        requested: semver:^1
        revision: 92b284c2c3bfd58476773926ec87c98291ab4865
        published: '2026-01-02T00:00:00Z'
        content: sha256:5fa14e79679cd2216318019adffb01924656b415fb033a998acdaf6d56643460
        description: Brews tea.
        allowedTools: []
        executable: []
        tag: v1.1.0
        collection: kit
        upstream: sha256:5fa14e79679cd2216318019adffb01924656b415fb033a998acdaf6d56643460
        patch: null
        keep: []
        targets: null
        license: MIT
    collections:
    - name: kit
      old:
        source: git:https://github.com/acme/kit#.
        plugin: null
        lock: null
        requested: semver:^1
        revision: 9bbd3dce8697de31774180a97e16a4a42d8ba134
        tag: v1.0.0
        include: []
        exclude: [draft]
      new:
        source: git:https://github.com/acme/kit#.
        plugin: null
        lock: null
        requested: semver:^1
        revision: 92b284c2c3bfd58476773926ec87c98291ab4865
        tag: v1.1.0
        include: []
        exclude: [draft]
    gone: []
    waiting: []
    failed: []
    notices:
    - kind: newer-tag
      source: https://github.com/acme/kit
      names: [kit, old-soup]
      tag: v2.0.0
      message: str
  files: {}
- run: update soup
  exit: 0
  files:
    .skills/soup/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "soup", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "46ff3c34b3ff1c9046a06c84083f7f3d7fba9e22502d693f8555719b39223487"}}
      +{"version": 1, "name": "soup", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "4d8720fec664a4672f491bc2cb9f8ff863eda21623981460e72bfae19c8fb726"}}
    .skills/soup/SKILL.md: 4d8720fec664a467
    skills.lock: |
      @@ -28,4 +28,4 @@
      -tag = "v1.0.0"
      -revision = "9bbd3dce8697de31774180a97e16a4a42d8ba134"
      -published = "2026-01-01T00:00:00Z"
      -content = "sha256:457e4bd0796f96581b5768057aa9b3e4083462aa075b8b443c00c3ae4c64279d"
      +tag = "v1.1.0"
      +revision = "92b284c2c3bfd58476773926ec87c98291ab4865"
      +published = "2026-01-02T00:00:00Z"
      +content = "sha256:01275e6f01dd123cbd6cc0a9fea2a55b92a3f8cc9af17e8993639c0348214879"
      @@ -36 +36 @@
      -"SKILL.md" = "46ff3c34b3ff1c9046a06c84083f7f3d7fba9e22502d693f8555719b39223487"
      +"SKILL.md" = "4d8720fec664a4672f491bc2cb9f8ff863eda21623981460e72bfae19c8fb726"
- run: update
  exit: 0
  files:
    .skills/salad/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "salad", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "6f3dafc960ba1b17ea82688f5ce8c5fac01a123ecf84af99a721a3e8131af58d"}}
    .skills/salad/SKILL.md: 6f3dafc960ba1b17
    .skills/stew/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "stew", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "0b7e1498d7d8d4cd1a559a7af3d04b9d0fa80be7c6e77977c1e85651b731245a"}}
      +{"version": 1, "name": "stew", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "eb4443287fec99ba7b9652febf3dcbaddc4f804c709450310c360c45df715bbc"}}
    .skills/stew/SKILL.md: eb4443287fec99ba
    skills.lock: |
      @@ -7,2 +7,2 @@
      -tag = "v1.0.0"
      -revision = "9bbd3dce8697de31774180a97e16a4a42d8ba134"
      +tag = "v1.1.0"
      +revision = "92b284c2c3bfd58476773926ec87c98291ab4865"
      @@ -22,0 +23,14 @@
      +
      +[skills.salad]
      +collection = "kit"
      +source = "git:https://github.com/acme/kit#skills/salad"
      +requested = "semver:^1"
      +tag = "v1.1.0"
      +revision = "92b284c2c3bfd58476773926ec87c98291ab4865"
      +published = "2026-01-02T00:00:00Z"
      +content = "sha256:14bc72bc194e3b798f461b05084f63cdf5c2df88e769d39887c2834be0ce5ef3"
      +description = "Brews tea."
      +license = "MIT"
      +
      +[skills.salad.files]
      +"SKILL.md" = "6f3dafc960ba1b17ea82688f5ce8c5fac01a123ecf84af99a721a3e8131af58d"
      @@ -42,4 +56,4 @@
      -tag = "v1.0.0"
      -revision = "9bbd3dce8697de31774180a97e16a4a42d8ba134"
      -published = "2026-01-01T00:00:00Z"
      -content = "sha256:8dde6c16c00aa10901f588d5ebe57e9b3675e7ba9e1e9f4459f1f0dc30e21e3d"
      +tag = "v1.1.0"
      +revision = "92b284c2c3bfd58476773926ec87c98291ab4865"
      +published = "2026-01-02T00:00:00Z"
      +content = "sha256:5fa14e79679cd2216318019adffb01924656b415fb033a998acdaf6d56643460"
      @@ -50 +64 @@
      -"SKILL.md" = "0b7e1498d7d8d4cd1a559a7af3d04b9d0fa80be7c6e77977c1e85651b731245a"
      +"SKILL.md" = "eb4443287fec99ba7b9652febf3dcbaddc4f804c709450310c360c45df715bbc"
- run: remove stew
  exit: 0
  files:
    .skills/stew/.skillsync.json: deleted
    .skills/stew/SKILL.md: deleted
    skills.lock: |
      @@ -9 +9 @@
      -exclude = ["draft"]
      +exclude = ["draft", "stew"]
      @@ -52,14 +51,0 @@
      -[skills.stew]
      -collection = "kit"
      -source = "git:https://github.com/acme/kit#skills/stew"
      -requested = "semver:^1"
      -tag = "v1.1.0"
      -revision = "92b284c2c3bfd58476773926ec87c98291ab4865"
      -published = "2026-01-02T00:00:00Z"
      -content = "sha256:5fa14e79679cd2216318019adffb01924656b415fb033a998acdaf6d56643460"
      -description = "Brews tea."
      -license = "MIT"
      -
      -[skills.stew.files]
      -"SKILL.md" = "eb4443287fec99ba7b9652febf3dcbaddc4f804c709450310c360c45df715bbc"
      -
    skills.toml: |
      @@ -9 +9 @@
      -kit = { git = "https://github.com/acme/kit", version = "^1", exclude = ["draft"] }
      +kit = { git = "https://github.com/acme/kit", version = "^1", exclude = ["draft", "stew"] }
- run: remove kit
  exit: 0
  files:
    .skills/salad/.skillsync.json: deleted
    .skills/salad/SKILL.md: deleted
    .skills/soup/.skillsync.json: deleted
    .skills/soup/SKILL.md: deleted
    skills.lock: |
      @@ -3,7 +2,0 @@
      -
      -[collections.kit]
      -source = "git:https://github.com/acme/kit#."
      -requested = "semver:^1"
      -tag = "v1.1.0"
      -revision = "92b284c2c3bfd58476773926ec87c98291ab4865"
      -exclude = ["draft", "stew"]
      @@ -24,28 +16,0 @@
      -[skills.salad]
      -collection = "kit"
      -source = "git:https://github.com/acme/kit#skills/salad"
      -requested = "semver:^1"
      -tag = "v1.1.0"
      -revision = "92b284c2c3bfd58476773926ec87c98291ab4865"
      -published = "2026-01-02T00:00:00Z"
      -content = "sha256:14bc72bc194e3b798f461b05084f63cdf5c2df88e769d39887c2834be0ce5ef3"
      -description = "Brews tea."
      -license = "MIT"
      -
      -[skills.salad.files]
      -"SKILL.md" = "6f3dafc960ba1b17ea82688f5ce8c5fac01a123ecf84af99a721a3e8131af58d"
      -
      -[skills.soup]
      -collection = "kit"
      -source = "git:https://github.com/acme/kit#skills/soup"
      -requested = "semver:^1"
      -tag = "v1.1.0"
      -revision = "92b284c2c3bfd58476773926ec87c98291ab4865"
      -published = "2026-01-02T00:00:00Z"
      -content = "sha256:01275e6f01dd123cbd6cc0a9fea2a55b92a3f8cc9af17e8993639c0348214879"
      -description = "Brews tea."
      -license = "MIT"
      -
      -[skills.soup.files]
      -"SKILL.md" = "4d8720fec664a4672f491bc2cb9f8ff863eda21623981460e72bfae19c8fb726"
      -
    skills.toml: |
      @@ -8,3 +7,0 @@
      -[collections]
      -kit = { git = "https://github.com/acme/kit", version = "^1", exclude = ["draft", "stew"] }
      -
