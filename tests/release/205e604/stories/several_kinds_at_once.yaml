- run: add tea acme/skills ./vendor/awkward ./vendor/bun.zip --dry-run
  exit: 0
  files: {}
- run: add tea absent acme/skills
  exit: 4
  files: {}
- run: add tea acme/skills --name both
  exit: 2
  files: {}
- run: add tea acme/skills ./vendor/awkward ./vendor/bun.zip
  exit: 0
  files:
    .skills/.gitattributes: |
      @@ -0,0 +1 @@
      +* -text -filter -ident
    .skills/awkward/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "awkward", "by": "install", "description": "Says \"th\u00e9\" \\ \u7dd1\u8336\non\ttwo lines.", "allowed-tools": ["Read", "Bash(git log:*)"], "executable": ["x.sh"], "files": {"SKILL.md": "df7706f17a15e59257bb84ff0a999dff2bcc4743c4f36d7e4d5d710188bde300", "Z.md": "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855", "a.md": "2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881", "a/b.md": "b413f47d13ee2fe6c845b2ee141af81de858df4ec549a58b7970bb96645bc8d2", "caf\u00e9 menu.md": "58055bdcc73787eb88c78d36f0b4939e9c5dc1c3ad17e25cc85a6833cf1a0cab", "x.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
    .skills/awkward/SKILL.md: df7706f17a15e592
    .skills/awkward/Z.md: e3b0c44298fc1c14
    .skills/awkward/a.md: 2d711642b726b044
    .skills/awkward/a/b.md: b413f47d13ee2fe6
    ".skills/awkward/caf\xE9 menu.md": 58055bdcc73787eb
    .skills/awkward/x.sh: e4146d54915cd9e1 executable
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
    skills.lock: "@@ -0,0 +1,2 @@\n+# Written by skillsync. Review it; change it with `skillsync update`.\n\
      +version = 1\n@@ -1,0 +4,47 @@\n+[skills.awkward]\n+source = \"path:vendor/awkward\"\n+content =\
      \ \"sha256:1249e68366b5c62517013768408e597887bd70b994270333a9831fbf7f001a75\"\n+description = \"\
      Says \\\"th\xE9\\\" \\\\ \u7DD1\u8336\\non\ttwo lines.\"\n+allowed-tools = [\"Read\", \"Bash(git\
      \ log:*)\"]\n+executable = [\"x.sh\"]\n+\n+[skills.awkward.files]\n+\"SKILL.md\" = \"df7706f17a15e59257bb84ff0a999dff2bcc4743c4f36d7e4d5d710188bde300\"\
      \n+\"Z.md\" = \"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\"\n+\"a.md\" =\
      \ \"2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881\"\n+\"a/b.md\" = \"b413f47d13ee2fe6c845b2ee141af81de858df4ec549a58b7970bb96645bc8d2\"\
      \n+\"caf\xE9 menu.md\" = \"58055bdcc73787eb88c78d36f0b4939e9c5dc1c3ad17e25cc85a6833cf1a0cab\"\n\
      +\"x.sh\" = \"e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe\"\n+\n+[skills.bun]\n\
      +source = \"path:vendor/bun.zip\"\n+content = \"sha256:1f136fb2a9c29c55bbfab384ccc66dd773e5e1c47044e7376f1fa1ef71d6261f\"\
      \n+description = \"Brews tea.\"\n+\n+[skills.bun.files]\n+\"SKILL.md\" = \"36d44d25ce700fd42b82b3493061b4077a3d5ebac3a7e6702b8bfc771d2c8540\"\
      \n+\n+[skills.pie]\n+source = \"git:https://github.com/acme/skills#skills/pie\"\n+requested = \"\
      HEAD\"\n+revision = \"00a69d1d1460e82fbd305ab24bc6ed742fb618a8\"\n+published = \"2026-01-01T00:00:00Z\"\
      \n+content = \"sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704\"\n+description\
      \ = \"Bakes a pie.\"\n+\n+[skills.pie.files]\n+\"SKILL.md\" = \"69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915\"\
      \n+\n+[skills.tea]\n+source = \"vertex:projects/acme-ai/locations/us-central1/skills/tea\"\n+requested\
      \ = \"latest\"\n+revision = \"1\"\n+published = \"2026-01-01T00:00:00Z\"\n+archive = \"sha256:18f571abd97e20b0f740d66c1ae8bd2645fdd619a2746855669a981c798cd1b9\"\
      \n+content = \"sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672\"\n+description\
      \ = \"Brews tea.\"\n+allowed-tools = [\"Read\"]\n+\n+[skills.tea.files]\n+\"SKILL.md\" = \"ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686\"\
      \n+\n"
    skills.toml: |
      @@ -0,0 +1,2 @@
      +# Agent skills for this project. Commit this file and skills.lock.
      +# `skillsync add` declares a skill; `skillsync install` restores them all.
      @@ -1,0 +4,14 @@
      +# The folders that skills go into. Claude Code reads .claude/skills;
      +# Codex, Gemini CLI, Cursor and Copilot read .agents/skills.
      +targets = [".skills"]
      +
      +[registries.default]
      +project = "acme-ai"
      +location = "us-central1"
      +
      +[skills]
      +awkward = { path = "vendor/awkward" }
      +bun = { path = "vendor/bun.zip" }
      +pie = { git = "https://github.com/acme/skills", path = "skills/pie" }
      +tea = "latest"
      +
- run: add example.com-jam --service agent-registry --location global
  exit: 0
  files:
    .skills/jam/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "jam", "by": "install", "description": "Cooks jam.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "84eb6ce71a74c7d9925db35eb040c62f47f21378167edd550ca5508980a5aa89"}}
    .skills/jam/SKILL.md: 84eb6ce71a74c7d9
    skills.lock: |
      @@ -26,0 +27,12 @@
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
      +
    skills.toml: |
      @@ -11,0 +12,5 @@
      +[registries.acme-ai-global]
      +service = "agent-registry"
      +project = "acme-ai"
      +location = "global"
      +
      @@ -14,0 +20 @@
      +jam = { registry = "acme-ai-global", id = "example.com-jam" }
- run: verify --remote --json
  exit: 0
  json:
    ok: true
    count: 5
    problems: []
  files: {}
- run: outdated --check --json
  exit: 0
  json:
    count: 0
    skills: []
  files: {}
- run: update
  exit: 0
  files: {}
- run: lock --check
  exit: 1
  files: {}
- run: install --locked
  exit: 1
  files: {}
- run: verify --json
  exit: 1
  json:
    ok: false
    count: 5
    problems:
    - {kind: stale, skill: awkward, folder: '', path: '', message: str}
    - {kind: stale, skill: bun, folder: '', path: '', message: str}
  files: {}
- run: outdated --check --json
  exit: 1
  json:
    count: 5
    skills:
    - name: awkward
      locked:
        source: path:vendor/awkward
        requested: null
        revision: null
        published: null
        content: sha256:1249e68366b5c62517013768408e597887bd70b994270333a9831fbf7f001a75
        description: "Says \"th\xE9\" \\ \u7DD1\u8336\non\ttwo lines."
        allowedTools: [Read, 'Bash(git log:*)']
        executable: [x.sh]
      available:
        source: path:vendor/awkward
        requested: null
        revision: null
        published: null
        content: sha256:dfd21f2587272092d3175dd6100707ed1c6915770ab6cff62e22d2a1c335ebe4
        description: "Says \"th\xE9\" \\ \u7DD1\u8336\non\ttwo lines."
        allowedTools: [Read, 'Bash(git log:*)']
        executable: [x.sh]
    - name: bun
      locked:
        source: path:vendor/bun.zip
        requested: null
        revision: null
        published: null
        content: sha256:1f136fb2a9c29c55bbfab384ccc66dd773e5e1c47044e7376f1fa1ef71d6261f
        description: Brews tea.
        allowedTools: []
        executable: []
      available:
        source: path:vendor/bun.zip
        requested: null
        revision: null
        published: null
        content: sha256:139c0b7a53f903c9a2c7d23cfa5e47ee7af3f7caa7f2efc3db9261d52c75529d
        description: Brews tea.
        allowedTools: []
        executable: []
    - name: jam
      locked:
        source: agent-registry:projects/acme-ai/locations/global/skills/example.com-jam
        requested: latest
        revision: '1'
        published: '2026-01-01T00:00:00Z'
        content: sha256:6f27cd74d8e5c3d436444d5a25198482a773966cf83d1034db0022252b08c8dc
        description: Cooks jam.
        allowedTools: []
        executable: []
      available:
        source: agent-registry:projects/acme-ai/locations/global/skills/example.com-jam
        requested: latest
        revision: '2'
        published: '2026-01-02T00:00:00Z'
        content: sha256:946adc76aba0b11a6f6b45852d827cc18ddcac54d4bd77e34ed3826d59b81112
        description: Cooks jam.
        allowedTools: []
        executable: []
    - name: pie
      locked:
        source: git:https://github.com/acme/skills#skills/pie
        requested: HEAD
        revision: 00a69d1d1460e82fbd305ab24bc6ed742fb618a8
        published: '2026-01-01T00:00:00Z'
        content: sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704
        description: Bakes a pie.
        allowedTools: []
        executable: []
      available:
        source: git:https://github.com/acme/skills#skills/pie
        requested: HEAD
        revision: ee77736d0e6a242bb2d46d3760eadbac476e8c6f
        published: '2026-01-02T00:00:00Z'
        content: sha256:4de02b1d12350afaa9a058e20e97a00eb12cb42b233c5b208084e65284365510
        description: Bakes a pie.
        allowedTools: []
        executable: []
    - name: tea
      locked:
        source: vertex:projects/acme-ai/locations/us-central1/skills/tea
        requested: latest
        revision: '1'
        published: '2026-01-01T00:00:00Z'
        content: sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672
        description: Brews tea.
        allowedTools: [Read]
        executable: []
      available:
        source: vertex:projects/acme-ai/locations/us-central1/skills/tea
        requested: latest
        revision: '2'
        published: '2026-01-02T00:00:00Z'
        content: sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f
        description: Brews green tea.
        allowedTools: [Read, 'Bash(sh:*)']
        executable: [scripts/run.sh]
  files: {}
- run: outdated tea --json
  exit: 0
  json:
    count: 3
    skills:
    - name: awkward
      locked:
        source: path:vendor/awkward
        requested: null
        revision: null
        published: null
        content: sha256:1249e68366b5c62517013768408e597887bd70b994270333a9831fbf7f001a75
        description: "Says \"th\xE9\" \\ \u7DD1\u8336\non\ttwo lines."
        allowedTools: [Read, 'Bash(git log:*)']
        executable: [x.sh]
      available:
        source: path:vendor/awkward
        requested: null
        revision: null
        published: null
        content: sha256:dfd21f2587272092d3175dd6100707ed1c6915770ab6cff62e22d2a1c335ebe4
        description: "Says \"th\xE9\" \\ \u7DD1\u8336\non\ttwo lines."
        allowedTools: [Read, 'Bash(git log:*)']
        executable: [x.sh]
    - name: bun
      locked:
        source: path:vendor/bun.zip
        requested: null
        revision: null
        published: null
        content: sha256:1f136fb2a9c29c55bbfab384ccc66dd773e5e1c47044e7376f1fa1ef71d6261f
        description: Brews tea.
        allowedTools: []
        executable: []
      available:
        source: path:vendor/bun.zip
        requested: null
        revision: null
        published: null
        content: sha256:139c0b7a53f903c9a2c7d23cfa5e47ee7af3f7caa7f2efc3db9261d52c75529d
        description: Brews tea.
        allowedTools: []
        executable: []
    - name: tea
      locked:
        source: vertex:projects/acme-ai/locations/us-central1/skills/tea
        requested: latest
        revision: '1'
        published: '2026-01-01T00:00:00Z'
        content: sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672
        description: Brews tea.
        allowedTools: [Read]
        executable: []
      available:
        source: vertex:projects/acme-ai/locations/us-central1/skills/tea
        requested: latest
        revision: '2'
        published: '2026-01-02T00:00:00Z'
        content: sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f
        description: Brews green tea.
        allowedTools: [Read, 'Bash(sh:*)']
        executable: [scripts/run.sh]
  files: {}
- run: outdated absent
  exit: 2
  files: {}
- run: update absent
  exit: 2
  files: {}
- run: update --dry-run
  exit: 0
  files: {}
- run: install
  exit: 0
  files:
    .skills/awkward/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "awkward", "by": "install", "description": "Says \"th\u00e9\" \\ \u7dd1\u8336\non\ttwo lines.", "allowed-tools": ["Read", "Bash(git log:*)"], "executable": ["x.sh"], "files": {"SKILL.md": "df7706f17a15e59257bb84ff0a999dff2bcc4743c4f36d7e4d5d710188bde300", "Z.md": "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855", "a.md": "2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881", "a/b.md": "b413f47d13ee2fe6c845b2ee141af81de858df4ec549a58b7970bb96645bc8d2", "caf\u00e9 menu.md": "58055bdcc73787eb88c78d36f0b4939e9c5dc1c3ad17e25cc85a6833cf1a0cab", "x.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
      +{"version": 1, "name": "awkward", "by": "install", "description": "Says \"th\u00e9\" \\ \u7dd1\u8336\non\ttwo lines.", "allowed-tools": ["Read", "Bash(git log:*)"], "executable": ["x.sh"], "files": {"SKILL.md": "df7706f17a15e59257bb84ff0a999dff2bcc4743c4f36d7e4d5d710188bde300", "Z.md": "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855", "a.md": "a1fce4363854ff888cff4b8e7875d600c2682390412a8cf79b37d0b11148b0fa", "a/b.md": "b413f47d13ee2fe6c845b2ee141af81de858df4ec549a58b7970bb96645bc8d2", "caf\u00e9 menu.md": "58055bdcc73787eb88c78d36f0b4939e9c5dc1c3ad17e25cc85a6833cf1a0cab", "x.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
    .skills/awkward/a.md: a1fce4363854ff88
    .skills/bun/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "bun", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "36d44d25ce700fd42b82b3493061b4077a3d5ebac3a7e6702b8bfc771d2c8540"}}
      +{"version": 1, "name": "bun", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "35ceba2ea7d65f3cf9145735886ed16450fd196a0f466112ac7f77e7104b9562"}}
    .skills/bun/SKILL.md: 35ceba2ea7d65f3c
    skills.lock: |
      @@ -6 +6 @@
      -content = "sha256:1249e68366b5c62517013768408e597887bd70b994270333a9831fbf7f001a75"
      +content = "sha256:dfd21f2587272092d3175dd6100707ed1c6915770ab6cff62e22d2a1c335ebe4"
      @@ -14 +14 @@
      -"a.md" = "2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881"
      +"a.md" = "a1fce4363854ff888cff4b8e7875d600c2682390412a8cf79b37d0b11148b0fa"
      @@ -21 +21 @@
      -content = "sha256:1f136fb2a9c29c55bbfab384ccc66dd773e5e1c47044e7376f1fa1ef71d6261f"
      +content = "sha256:139c0b7a53f903c9a2c7d23cfa5e47ee7af3f7caa7f2efc3db9261d52c75529d"
      @@ -25 +25 @@
      -"SKILL.md" = "36d44d25ce700fd42b82b3493061b4077a3d5ebac3a7e6702b8bfc771d2c8540"
      +"SKILL.md" = "35ceba2ea7d65f3cf9145735886ed16450fd196a0f466112ac7f77e7104b9562"
- run: update pie
  exit: 0
  files:
    .skills/pie/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "pie", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
      +{"version": 1, "name": "pie", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "09bc7529cbc136dd7acbe220b564ec57c8d4e2dcc60e4510d231085f6bcf9de8"}}
    .skills/pie/SKILL.md: 09bc7529cbc136dd
    skills.lock: |
      @@ -42,3 +42,3 @@
      -revision = "00a69d1d1460e82fbd305ab24bc6ed742fb618a8"
      -published = "2026-01-01T00:00:00Z"
      -content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
      +revision = "ee77736d0e6a242bb2d46d3760eadbac476e8c6f"
      +published = "2026-01-02T00:00:00Z"
      +content = "sha256:4de02b1d12350afaa9a058e20e97a00eb12cb42b233c5b208084e65284365510"
      @@ -48 +48 @@
      -"SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"
      +"SKILL.md" = "09bc7529cbc136dd7acbe220b564ec57c8d4e2dcc60e4510d231085f6bcf9de8"
- run: update
  exit: 0
  files:
    .skills/jam/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "jam", "by": "install", "description": "Cooks jam.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "84eb6ce71a74c7d9925db35eb040c62f47f21378167edd550ca5508980a5aa89"}}
      +{"version": 1, "name": "jam", "by": "install", "description": "Cooks jam.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "84eb6ce71a74c7d9925db35eb040c62f47f21378167edd550ca5508980a5aa89", "notes.md": "244671b3ab548b7405f44ba85716776747e04d9922b7b1246e95a3f0dff56808"}}
    .skills/jam/notes.md: 244671b3ab548b74
    .skills/tea/.skillsync.json: |
      @@ -1 +1 @@
      -{"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews green tea.", "allowed-tools": ["Read", "Bash(sh:*)"], "executable": ["scripts/run.sh"], "files": {"SKILL.md": "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7", "scripts/run.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
    .skills/tea/SKILL.md: 643fede390bfb38a
    .skills/tea/scripts/run.sh: e4146d54915cd9e1 executable
    skills.lock: |
      @@ -30,4 +30,4 @@
      -revision = "1"
      -published = "2026-01-01T00:00:00Z"
      -archive = "sha256:d322a01d3f29af7e12f5f5571268e629f084d60424ec1926aff88b75aec0fbe2"
      -content = "sha256:6f27cd74d8e5c3d436444d5a25198482a773966cf83d1034db0022252b08c8dc"
      +revision = "2"
      +published = "2026-01-02T00:00:00Z"
      +archive = "sha256:71095142222ae39b5fb3239072c096256ae2864e6aed9bb51672c462cbe279d2"
      +content = "sha256:946adc76aba0b11a6f6b45852d827cc18ddcac54d4bd77e34ed3826d59b81112"
      @@ -37,0 +38 @@
      +"notes.md" = "244671b3ab548b7405f44ba85716776747e04d9922b7b1246e95a3f0dff56808"
      @@ -53,6 +54,7 @@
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
      @@ -61 +63,2 @@
      -"SKILL.md" = "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"
      +"SKILL.md" = "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7"
      +"scripts/run.sh" = "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"
- run: list --json
  exit: 0
  json:
    count: 5
    skills:
    - id: awkward-df7706f17a15
      name: awkward
      description: "Says \"th\xE9\" \\ \u7DD1\u8336\non\ttwo lines."
      path: ROOT/project/.skills/awkward/SKILL.md
      hash: df7706f17a15e59257bb84ff0a999dff2bcc4743c4f36d7e4d5d710188bde300
      version: null
      tags: []
      allowedTools: [Read, 'Bash(git log:*)']
      state: locked
      origin: path:vendor/awkward
    - id: bun-35ceba2ea7d6
      name: bun
      description: Brews tea.
      path: ROOT/project/.skills/bun/SKILL.md
      hash: 35ceba2ea7d65f3cf9145735886ed16450fd196a0f466112ac7f77e7104b9562
      version: null
      tags: []
      allowedTools: []
      state: locked
      origin: path:vendor/bun.zip
    - id: jam-84eb6ce71a74
      name: jam
      description: Cooks jam.
      path: ROOT/project/.skills/jam/SKILL.md
      hash: 84eb6ce71a74c7d9925db35eb040c62f47f21378167edd550ca5508980a5aa89
      version: null
      tags: []
      allowedTools: []
      state: locked
      origin: agent-registry:projects/acme-ai/locations/global/skills/example.com-jam
    - id: pie-09bc7529cbc1
      name: pie
      description: Bakes a pie.
      path: ROOT/project/.skills/pie/SKILL.md
      hash: 09bc7529cbc136dd7acbe220b564ec57c8d4e2dcc60e4510d231085f6bcf9de8
      version: null
      tags: []
      allowedTools: []
      state: locked
      origin: git:https://github.com/acme/skills#skills/pie
    - id: tea-643fede390bf
      name: tea
      description: Brews green tea.
      path: ROOT/project/.skills/tea/SKILL.md
      hash: 643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7
      version: null
      tags: []
      allowedTools: [Read, 'Bash(sh:*)']
      state: locked
      origin: vertex:projects/acme-ai/locations/us-central1/skills/tea
  files: {}
- run: remove tea absent
  exit: 2
  files: {}
- run: remove tea pie --dry-run
  exit: 0
  files: {}
- run: remove tea pie
  exit: 0
  files:
    .skills/pie/.skillsync.json: deleted
    .skills/pie/SKILL.md: deleted
    .skills/tea/.skillsync.json: deleted
    .skills/tea/SKILL.md: deleted
    .skills/tea/scripts/run.sh: deleted
    skills.lock: |
      @@ -40,26 +39,0 @@
      -[skills.pie]
      -source = "git:https://github.com/acme/skills#skills/pie"
      -requested = "HEAD"
      -revision = "ee77736d0e6a242bb2d46d3760eadbac476e8c6f"
      -published = "2026-01-02T00:00:00Z"
      -content = "sha256:4de02b1d12350afaa9a058e20e97a00eb12cb42b233c5b208084e65284365510"
      -description = "Bakes a pie."
      -
      -[skills.pie.files]
      -"SKILL.md" = "09bc7529cbc136dd7acbe220b564ec57c8d4e2dcc60e4510d231085f6bcf9de8"
      -
      -[skills.tea]
      -source = "vertex:projects/acme-ai/locations/us-central1/skills/tea"
      -requested = "latest"
      -revision = "2"
      -published = "2026-01-02T00:00:00Z"
      -archive = "sha256:0ff575a80842c2bed0d84e15eb347a54433daeef4be5cf3ac2a3d5126f827586"
      -content = "sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f"
      -description = "Brews green tea."
      -allowed-tools = ["Read", "Bash(sh:*)"]
      -executable = ["scripts/run.sh"]
      -
      -[skills.tea.files]
      -"SKILL.md" = "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7"
      -"scripts/run.sh" = "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"
      -
    skills.toml: |
      @@ -21,2 +20,0 @@
      -pie = { git = "https://github.com/acme/skills", path = "skills/pie" }
      -tea = "latest"
- run: remove jam awkward bun
  exit: 0
  files:
    .skills/awkward/.skillsync.json: deleted
    .skills/awkward/SKILL.md: deleted
    .skills/awkward/Z.md: deleted
    .skills/awkward/a.md: deleted
    .skills/awkward/a/b.md: deleted
    ".skills/awkward/caf\xE9 menu.md": deleted
    .skills/awkward/x.sh: deleted
    .skills/bun/.skillsync.json: deleted
    .skills/bun/SKILL.md: deleted
    .skills/jam/.skillsync.json: deleted
    .skills/jam/SKILL.md: deleted
    .skills/jam/notes.md: deleted
    skills.lock: "@@ -4,36 +3,0 @@\n-[skills.awkward]\n-source = \"path:vendor/awkward\"\n-content = \"\
      sha256:dfd21f2587272092d3175dd6100707ed1c6915770ab6cff62e22d2a1c335ebe4\"\n-description = \"Says\
      \ \\\"th\xE9\\\" \\\\ \u7DD1\u8336\\non\ttwo lines.\"\n-allowed-tools = [\"Read\", \"Bash(git log:*)\"\
      ]\n-executable = [\"x.sh\"]\n-\n-[skills.awkward.files]\n-\"SKILL.md\" = \"df7706f17a15e59257bb84ff0a999dff2bcc4743c4f36d7e4d5d710188bde300\"\
      \n-\"Z.md\" = \"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\"\n-\"a.md\" =\
      \ \"a1fce4363854ff888cff4b8e7875d600c2682390412a8cf79b37d0b11148b0fa\"\n-\"a/b.md\" = \"b413f47d13ee2fe6c845b2ee141af81de858df4ec549a58b7970bb96645bc8d2\"\
      \n-\"caf\xE9 menu.md\" = \"58055bdcc73787eb88c78d36f0b4939e9c5dc1c3ad17e25cc85a6833cf1a0cab\"\n\
      -\"x.sh\" = \"e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe\"\n-\n-[skills.bun]\n\
      -source = \"path:vendor/bun.zip\"\n-content = \"sha256:139c0b7a53f903c9a2c7d23cfa5e47ee7af3f7caa7f2efc3db9261d52c75529d\"\
      \n-description = \"Brews tea.\"\n-\n-[skills.bun.files]\n-\"SKILL.md\" = \"35ceba2ea7d65f3cf9145735886ed16450fd196a0f466112ac7f77e7104b9562\"\
      \n-\n-[skills.jam]\n-source = \"agent-registry:projects/acme-ai/locations/global/skills/example.com-jam\"\
      \n-requested = \"latest\"\n-revision = \"2\"\n-published = \"2026-01-02T00:00:00Z\"\n-archive =\
      \ \"sha256:71095142222ae39b5fb3239072c096256ae2864e6aed9bb51672c462cbe279d2\"\n-content = \"sha256:946adc76aba0b11a6f6b45852d827cc18ddcac54d4bd77e34ed3826d59b81112\"\
      \n-description = \"Cooks jam.\"\n-\n-[skills.jam.files]\n-\"SKILL.md\" = \"84eb6ce71a74c7d9925db35eb040c62f47f21378167edd550ca5508980a5aa89\"\
      \n-\"notes.md\" = \"244671b3ab548b7405f44ba85716776747e04d9922b7b1246e95a3f0dff56808\"\n-\n"
    skills.toml: |
      @@ -18,3 +17,0 @@
      -awkward = { path = "vendor/awkward" }
      -bun = { path = "vendor/bun.zip" }
      -jam = { registry = "acme-ai-global", id = "example.com-jam" }
