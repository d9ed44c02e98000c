- run: add tea
  exit: 3
  files: {}
- run: add acme/skills
  exit: 3
  files: {}
- run: add acme/kit --skill soup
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
      +version = 2
      @@ -1,0 +4,12 @@
      +[skills.soup]
      +source = "git:https://github.com/acme/kit#skills/soup"
      +requested = "HEAD"
      +revision = "9bbd3dce8697de31774180a97e16a4a42d8ba134"
      +published = "2026-01-01T00:00:00Z"
      +content = "sha256:457e4bd0796f96581b5768057aa9b3e4083462aa075b8b443c00c3ae4c64279d"
      +description = "Brews tea."
      +license = "MIT"
      +
      +[skills.soup.files]
      +"SKILL.md" = "46ff3c34b3ff1c9046a06c84083f7f3d7fba9e22502d693f8555719b39223487"
      +
    skills.toml: |
      @@ -0,0 +1,2 @@
      +[skills]
      +soup = { git = "https://github.com/acme/kit", path = "skills/soup" }
      @@ -1,0 +4,4 @@
      +[policy]
      +allow-sources = ["github.com/acme/*"]
      +allow-licenses = ["MIT"]
      +
- observe: the bill's components
  json:
  - type: library
    bom-ref: skill:soup
    name: soup
    version: 9bbd3dce8697de31774180a97e16a4a42d8ba134
    description: Brews tea.
    scope: required
    hashes:
    - {alg: SHA-256, content: 457e4bd0796f96581b5768057aa9b3e4083462aa075b8b443c00c3ae4c64279d}
    licenses:
    - {expression: MIT}
    purl: pkg:github/acme/kit@9bbd3dce8697de31774180a97e16a4a42d8ba134#skills/soup
    properties:
    - {name: 'skillsync:source', value: 'git:https://github.com/acme/kit#skills/soup'}
    - {name: 'skillsync:revision', value: 9bbd3dce8697de31774180a97e16a4a42d8ba134}
    - {name: 'skillsync:published', value: '2026-01-01T00:00:00Z'}
- run: export --format notices
  exit: 0
  files: {}
- run: add acme/skills
  exit: 0
  files:
    .skills/pie/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "pie", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
    .skills/pie/SKILL.md: 69e3192e6c899f7d
    skills.lock: |
      @@ -2,0 +3,11 @@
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
    skills.toml: |
      @@ -1,0 +2 @@
      +pie = { git = "https://github.com/acme/skills", path = "skills/pie" }
      @@ -5 +5,0 @@
      -allow-sources = ["github.com/acme/*"]
      @@ -6,0 +7 @@
      +except = { pie = ["allow-licenses"] }
- run: verify --policy outer.toml --json
  exit: 3
  json:
    ok: false
    count: 2
    problems:
    - {kind: policy, skill: pie, folder: '', path: '', message: str}
  files: {}
- run: install --policy absent.toml
  exit: 2
  files: {}
- run: add acme/kit --skill stew
  exit: 3
  files: {}
- run: add acme/kit --skill stew --ignore-age
  exit: 0
  files:
    .skills/stew/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "stew", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "0b7e1498d7d8d4cd1a559a7af3d04b9d0fa80be7c6e77977c1e85651b731245a"}}
    .skills/stew/SKILL.md: 0b7e1498d7d8d4cd
    skills.lock: |
      @@ -26,0 +27,12 @@
      +[skills.stew]
      +source = "git:https://github.com/acme/kit#skills/stew"
      +requested = "HEAD"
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
      @@ -3,0 +4 @@
      +stew = { git = "https://github.com/acme/kit", path = "skills/stew" }
      @@ -6,2 +7 @@
      -allow-licenses = ["MIT"]
      -except = { pie = ["allow-licenses"] }
      +min-age = "5000w"
