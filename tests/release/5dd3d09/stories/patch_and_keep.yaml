- run: add acme/kit
  exit: 0
  files:
    .skills/.gitattributes: |
      @@ -0,0 +1 @@
      +* -text -filter -ident
    .skills/soup/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "soup", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "46ff3c34b3ff1c9046a06c84083f7f3d7fba9e22502d693f8555719b39223487"}}
    .skills/soup/SKILL.md: 46ff3c34b3ff1c90
    skills.lock: |
      @@ -0,0 +1,2 @@
      +# Written by skillsync. Review it; change it with `skillsync update`.
      +version = 1
      @@ -1,0 +4,11 @@
      +[skills.soup]
      +source = "git:https://github.com/acme/kit#skills/soup"
      +requested = "HEAD"
      +revision = "f16fc521300ac6e1efbf3dfce1bea078544bad2e"
      +published = "2026-01-01T00:00:00Z"
      +content = "sha256:457e4bd0796f96581b5768057aa9b3e4083462aa075b8b443c00c3ae4c64279d"
      +description = "Brews tea."
      +
      +[skills.soup.files]
      +"SKILL.md" = "46ff3c34b3ff1c9046a06c84083f7f3d7fba9e22502d693f8555719b39223487"
      +
    skills.toml: |
      @@ -0,0 +1,2 @@
      +# Agent skills for this project. Commit this file and skills.lock.
      +# `skillsync add` declares a skill; `skillsync install` restores them all.
      @@ -1,0 +4,7 @@
      +# The folders that skills go into. Claude Code reads .claude/skills;
      +# Codex, Gemini CLI, Cursor and Copilot read .agents/skills.
      +targets = [".skills"]
      +
      +[skills]
      +soup = { git = "https://github.com/acme/kit", path = "skills/soup" }
      +
- run: patch soup
  exit: 0
  files:
    .skills/soup/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "soup", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "46ff3c34b3ff1c9046a06c84083f7f3d7fba9e22502d693f8555719b39223487"}}
      +{"version": 1, "name": "soup", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "2ff70fa05ee6d6778907490e93c057ae1f6773068dffe06c803e3753653eb6bd"}}
    patches/soup.patch: 4a0e81a37808e963
    skills.lock: |
      @@ -2 +2 @@
      -version = 1
      +version = 2
      @@ -9 +9,3 @@
      -content = "sha256:457e4bd0796f96581b5768057aa9b3e4083462aa075b8b443c00c3ae4c64279d"
      +upstream = "sha256:457e4bd0796f96581b5768057aa9b3e4083462aa075b8b443c00c3ae4c64279d"
      +patch = "sha256:4a0e81a37808e963f8e85b74f63caa8f53c3cbb1fa3e79c8167aedf7b98d1970"
      +content = "sha256:86661046f2ae39ebdb19a7e76d384eba81ff6f903458504c5ebc51a921d64028"
      @@ -10,0 +13 @@
      +license = "MIT"
      @@ -13 +16 @@
      -"SKILL.md" = "46ff3c34b3ff1c9046a06c84083f7f3d7fba9e22502d693f8555719b39223487"
      +"SKILL.md" = "2ff70fa05ee6d6778907490e93c057ae1f6773068dffe06c803e3753653eb6bd"
    skills.toml: |
      @@ -9 +9 @@
      -soup = { git = "https://github.com/acme/kit", path = "skills/soup" }
      +soup = { git = "https://github.com/acme/kit", path = "skills/soup", patch = "patches/soup.patch" }
- run: install
  exit: 0
  files:
    .skills/soup/.gitignore: 87c2ea889c15c89f
    .skills/soup/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "soup", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "2ff70fa05ee6d6778907490e93c057ae1f6773068dffe06c803e3753653eb6bd"}}
      +{"version": 1, "name": "soup", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "keep": [".env"], "files": {".gitignore": "87c2ea889c15c89f9f3eb0836ff2ddc5b67ac4a17321856d7d1f99f0852ef8e2", "SKILL.md": "2ff70fa05ee6d6778907490e93c057ae1f6773068dffe06c803e3753653eb6bd"}}
    skills.lock: |
      @@ -13,0 +14 @@
      +keep = [".env"]
- run: update
  exit: 0
  files:
    .skills/soup/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "soup", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "keep": [".env"], "files": {".gitignore": "87c2ea889c15c89f9f3eb0836ff2ddc5b67ac4a17321856d7d1f99f0852ef8e2", "SKILL.md": "2ff70fa05ee6d6778907490e93c057ae1f6773068dffe06c803e3753653eb6bd"}}
      +{"version": 1, "name": "soup", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "keep": [".env"], "files": {".gitignore": "87c2ea889c15c89f9f3eb0836ff2ddc5b67ac4a17321856d7d1f99f0852ef8e2", "SKILL.md": "d4dfdeb4bd0fcc9ac049916966f88945eecaa1f1c101109a84f6f721803e7fa5"}}
    .skills/soup/SKILL.md: d4dfdeb4bd0fcc9a
    skills.lock: |
      @@ -7,3 +7,3 @@
      -revision = "f16fc521300ac6e1efbf3dfce1bea078544bad2e"
      -published = "2026-01-01T00:00:00Z"
      -upstream = "sha256:457e4bd0796f96581b5768057aa9b3e4083462aa075b8b443c00c3ae4c64279d"
      +revision = "0120d875e6f05c9753077060ffc1b5a4fecede8c"
      +published = "2026-01-02T00:00:00Z"
      +upstream = "sha256:01275e6f01dd123cbd6cc0a9fea2a55b92a3f8cc9af17e8993639c0348214879"
      @@ -11 +11 @@
      -content = "sha256:86661046f2ae39ebdb19a7e76d384eba81ff6f903458504c5ebc51a921d64028"
      +content = "sha256:4871d425cb74eedccb662847e9eeea10f19a98d2280445710edef19b70aa2bd3"
      @@ -17 +17 @@
      -"SKILL.md" = "2ff70fa05ee6d6778907490e93c057ae1f6773068dffe06c803e3753653eb6bd"
      +"SKILL.md" = "d4dfdeb4bd0fcc9ac049916966f88945eecaa1f1c101109a84f6f721803e7fa5"
- run: list --json
  exit: 0
  json:
    count: 1
    descriptionChars: 10
    skills:
    - id: soup-d4dfdeb4bd0f
      name: soup
      description: Brews tea.
      path: ROOT/project/.skills/soup/SKILL.md
      hash: d4dfdeb4bd0fcc9ac049916966f88945eecaa1f1c101109a84f6f721803e7fa5
      version: null
      tags: []
      allowedTools: []
      key: soup
      state: locked
      origin: git:https://github.com/acme/kit#skills/soup
      patched: true
      license: MIT
  files: {}
- run: update
  exit: 1
  files: {}
- run: patch soup --remove
  exit: 0
  files:
    patches/soup.patch: deleted
    .skills/soup/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "soup", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "keep": [".env"], "files": {".gitignore": "87c2ea889c15c89f9f3eb0836ff2ddc5b67ac4a17321856d7d1f99f0852ef8e2", "SKILL.md": "d4dfdeb4bd0fcc9ac049916966f88945eecaa1f1c101109a84f6f721803e7fa5"}}
      +{"version": 1, "name": "soup", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "keep": [".env"], "files": {".gitignore": "87c2ea889c15c89f9f3eb0836ff2ddc5b67ac4a17321856d7d1f99f0852ef8e2", "SKILL.md": "4d8720fec664a4672f491bc2cb9f8ff863eda21623981460e72bfae19c8fb726"}}
    .skills/soup/SKILL.md: 4d8720fec664a467
    skills.lock: |
      @@ -9,3 +9 @@
      -upstream = "sha256:01275e6f01dd123cbd6cc0a9fea2a55b92a3f8cc9af17e8993639c0348214879"
      -patch = "sha256:4a0e81a37808e963f8e85b74f63caa8f53c3cbb1fa3e79c8167aedf7b98d1970"
      -content = "sha256:4871d425cb74eedccb662847e9eeea10f19a98d2280445710edef19b70aa2bd3"
      +content = "sha256:01275e6f01dd123cbd6cc0a9fea2a55b92a3f8cc9af17e8993639c0348214879"
      @@ -17 +15 @@
      -"SKILL.md" = "d4dfdeb4bd0fcc9ac049916966f88945eecaa1f1c101109a84f6f721803e7fa5"
      +"SKILL.md" = "4d8720fec664a4672f491bc2cb9f8ff863eda21623981460e72bfae19c8fb726"
    skills.toml: |
      @@ -9 +9 @@
      -soup = { git = "https://github.com/acme/kit", path = "skills/soup", patch = "patches/soup.patch" }
      +soup = { git = "https://github.com/acme/kit", path = "skills/soup", keep = [".env"] }
- run: remove soup
  exit: 1
  files: {}
