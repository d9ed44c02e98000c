files:
  .claude/skills/.gitattributes: |
    * -text -filter -ident
  .claude/skills/awkward/.skillsync.json: |
    {"version": 1, "name": "awkward", "by": "install", "description": "Says \"th\u00e9\" \\ \u7dd1\u8336\non\ttwo lines.", "allowed-tools": ["Read", "Bash(git log:*)"], "executable": ["x.sh"], "files": {"SKILL.md": "df7706f17a15e59257bb84ff0a999dff2bcc4743c4f36d7e4d5d710188bde300", "Z.md": "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855", "a.md": "2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881", "a/b.md": "b413f47d13ee2fe6c845b2ee141af81de858df4ec549a58b7970bb96645bc8d2", "caf\u00e9 menu.md": "58055bdcc73787eb88c78d36f0b4939e9c5dc1c3ad17e25cc85a6833cf1a0cab", "x.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
  .claude/skills/awkward/SKILL.md: "---\nname: awkward\ndescription: |\n  Says \"th\xE9\" \\ \u7DD1\u8336\
    \n  on\ttwo lines.\nallowed-tools: Read, Bash(git log:*)\n---\nBoil water.\n"
  .claude/skills/awkward/Z.md: ''
  .claude/skills/awkward/a.md: x
  .claude/skills/awkward/a/b.md: !!binary |
    AAE=
  ".claude/skills/awkward/caf\xE9 menu.md": "a\r\nb\r\n"
  .claude/skills/awkward/x.sh: |
    #!/bin/sh
    echo steeping
  .claude/skills/bun/.skillsync.json: |
    {"version": 1, "name": "bun", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "36d44d25ce700fd42b82b3493061b4077a3d5ebac3a7e6702b8bfc771d2c8540"}}
  .claude/skills/bun/SKILL.md: |
    ---
    name: bun
    description: Brews tea.
    ---
    Boil water.
  .claude/skills/jam/.skillsync.json: |
    {"version": 1, "name": "jam", "by": "install", "description": "Cooks jam.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "84eb6ce71a74c7d9925db35eb040c62f47f21378167edd550ca5508980a5aa89"}}
  .claude/skills/jam/SKILL.md: |
    ---
    name: jam
    description: Cooks jam.
    ---
    Stir the fruit.
  .claude/skills/pie/.skillsync.json: |
    {"version": 1, "name": "pie", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
  .claude/skills/pie/SKILL.md: |
    ---
    name: pie
    description: Bakes a pie.
    ---
    Heat the oven.
  .claude/skills/tea/.skillsync.json: |
    {"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
  .claude/skills/tea/SKILL.md: |
    ---
    name: tea
    description: Brews tea.
    allowed-tools: Read
    metadata:
      version: 1.10
      tags: [drink, hot]
    ---
    Boil water.
  .skills/.gitattributes: |
    * -text -filter -ident
  .skills/awkward/.skillsync.json: |
    {"version": 1, "name": "awkward", "by": "install", "description": "Says \"th\u00e9\" \\ \u7dd1\u8336\non\ttwo lines.", "allowed-tools": ["Read", "Bash(git log:*)"], "executable": ["x.sh"], "files": {"SKILL.md": "df7706f17a15e59257bb84ff0a999dff2bcc4743c4f36d7e4d5d710188bde300", "Z.md": "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855", "a.md": "2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881", "a/b.md": "b413f47d13ee2fe6c845b2ee141af81de858df4ec549a58b7970bb96645bc8d2", "caf\u00e9 menu.md": "58055bdcc73787eb88c78d36f0b4939e9c5dc1c3ad17e25cc85a6833cf1a0cab", "x.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
  .skills/awkward/SKILL.md: "---\nname: awkward\ndescription: |\n  Says \"th\xE9\" \\ \u7DD1\u8336\n \
    \ on\ttwo lines.\nallowed-tools: Read, Bash(git log:*)\n---\nBoil water.\n"
  .skills/awkward/Z.md: ''
  .skills/awkward/a.md: x
  .skills/awkward/a/b.md: !!binary |
    AAE=
  ".skills/awkward/caf\xE9 menu.md": "a\r\nb\r\n"
  .skills/awkward/x.sh: |
    #!/bin/sh
    echo steeping
  .skills/bun/.skillsync.json: |
    {"version": 1, "name": "bun", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "36d44d25ce700fd42b82b3493061b4077a3d5ebac3a7e6702b8bfc771d2c8540"}}
  .skills/bun/SKILL.md: |
    ---
    name: bun
    description: Brews tea.
    ---
    Boil water.
  .skills/jam/.skillsync.json: |
    {"version": 1, "name": "jam", "by": "install", "description": "Cooks jam.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "84eb6ce71a74c7d9925db35eb040c62f47f21378167edd550ca5508980a5aa89"}}
  .skills/jam/SKILL.md: |
    ---
    name: jam
    description: Cooks jam.
    ---
    Stir the fruit.
  .skills/pie/.skillsync.json: |
    {"version": 1, "name": "pie", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
  .skills/pie/SKILL.md: |
    ---
    name: pie
    description: Bakes a pie.
    ---
    Heat the oven.
  .skills/tea/.skillsync.json: |
    {"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
  .skills/tea/SKILL.md: |
    ---
    name: tea
    description: Brews tea.
    allowed-tools: Read
    metadata:
      version: 1.10
      tags: [drink, hot]
    ---
    Boil water.
  skills.lock: "# Written by skillsync. Review it; change it with `skillsync update`.\nversion = 1\n\n\
    [skills.awkward]\nsource = \"path:vendor/awkward\"\ncontent = \"sha256:1249e68366b5c62517013768408e597887bd70b994270333a9831fbf7f001a75\"\
    \ndescription = \"Says \\\"th\xE9\\\" \\\\ \u7DD1\u8336\\non\ttwo lines.\"\nallowed-tools = [\"Read\"\
    , \"Bash(git log:*)\"]\nexecutable = [\"x.sh\"]\n\n[skills.awkward.files]\n\"SKILL.md\" = \"df7706f17a15e59257bb84ff0a999dff2bcc4743c4f36d7e4d5d710188bde300\"\
    \n\"Z.md\" = \"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\"\n\"a.md\" = \"2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881\"\
    \n\"a/b.md\" = \"b413f47d13ee2fe6c845b2ee141af81de858df4ec549a58b7970bb96645bc8d2\"\n\"caf\xE9 menu.md\"\
    \ = \"58055bdcc73787eb88c78d36f0b4939e9c5dc1c3ad17e25cc85a6833cf1a0cab\"\n\"x.sh\" = \"e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe\"\
    \n\n[skills.bun]\nsource = \"path:vendor/bun.zip\"\ncontent = \"sha256:1f136fb2a9c29c55bbfab384ccc66dd773e5e1c47044e7376f1fa1ef71d6261f\"\
    \ndescription = \"Brews tea.\"\n\n[skills.bun.files]\n\"SKILL.md\" = \"36d44d25ce700fd42b82b3493061b4077a3d5ebac3a7e6702b8bfc771d2c8540\"\
    \n\n[skills.jam]\nsource = \"agent-registry:projects/acme-ai/locations/global/skills/example.com-jam\"\
    \nrequested = \"latest\"\nrevision = \"1\"\npublished = \"2026-01-01T00:00:00Z\"\narchive = \"sha256:d322a01d3f29af7e12f5f5571268e629f084d60424ec1926aff88b75aec0fbe2\"\
    \ncontent = \"sha256:6f27cd74d8e5c3d436444d5a25198482a773966cf83d1034db0022252b08c8dc\"\ndescription\
    \ = \"Cooks jam.\"\n\n[skills.jam.files]\n\"SKILL.md\" = \"84eb6ce71a74c7d9925db35eb040c62f47f21378167edd550ca5508980a5aa89\"\
    \n\n[skills.pie]\nsource = \"git:https://github.com/acme/skills#skills/pie\"\nrequested = \"HEAD\"\
    \nrevision = \"00a69d1d1460e82fbd305ab24bc6ed742fb618a8\"\npublished = \"2026-01-01T00:00:00Z\"\n\
    content = \"sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704\"\ndescription\
    \ = \"Bakes a pie.\"\n\n[skills.pie.files]\n\"SKILL.md\" = \"69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915\"\
    \n\n[skills.tea]\nsource = \"vertex:projects/acme-ai/locations/us-central1/skills/tea\"\nrequested\
    \ = \"latest\"\nrevision = \"1\"\npublished = \"2026-01-01T00:00:00Z\"\narchive = \"sha256:18f571abd97e20b0f740d66c1ae8bd2645fdd619a2746855669a981c798cd1b9\"\
    \ncontent = \"sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672\"\ndescription\
    \ = \"Brews tea.\"\nallowed-tools = [\"Read\"]\n\n[skills.tea.files]\n\"SKILL.md\" = \"ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686\"\
    \n"
  skills.toml: |
    # Agent skills for this project. Commit this file and skills.lock.
    # `skillsync add` declares a skill; `skillsync install` restores them all.

    # The folders that skills go into. Claude Code reads .claude/skills;
    # Codex, Gemini CLI, Cursor and Copilot read .agents/skills.
    targets = [".skills", ".claude/skills"]

    [registries.default]
    project = "acme-ai"
    location = "us-central1"

    [registries.acme-ai-global]
    service = "agent-registry"
    project = "acme-ai"
    location = "global"

    [skills]
    awkward = { path = "vendor/awkward" }
    bun = { path = "vendor/bun.zip" }
    jam = { registry = "acme-ai-global", id = "example.com-jam" }
    pie = { git = "https://github.com/acme/skills", path = "skills/pie" }
    tea = "latest"
  vendor/awkward/SKILL.md: "---\nname: awkward\ndescription: |\n  Says \"th\xE9\" \\ \u7DD1\u8336\n  on\t\
    two lines.\nallowed-tools: Read, Bash(git log:*)\n---\nBoil water.\n"
  vendor/awkward/Z.md: ''
  vendor/awkward/a.md: x
  vendor/awkward/a/b.md: !!binary |
    AAE=
  "vendor/awkward/caf\xE9 menu.md": "a\r\nb\r\n"
  vendor/awkward/x.sh: |
    #!/bin/sh
    echo steeping
  vendor/bun.zip: !!binary |
    UEsDBBQAAAAAAAAAIQCLmFlBNgAAADYAAAAMAAAAYnVuL1NLSUxMLm1kLS0tCm5hbWU6IGJ1bgpk
    ZXNjcmlwdGlvbjogQnJld3MgdGVhLgotLS0KQm9pbCB3YXRlci4KUEsBAhQDFAAAAAAAAAAhAIuY
    WUE2AAAANgAAAAwAAAAAAAAAAAAAAKSBAAAAAGJ1bi9TS0lMTC5tZFBLBQYAAAAAAQABADoAAABg
    AAAAAAA=
executable: [.claude/skills/awkward/x.sh, .skills/awkward/x.sh, vendor/awkward/x.sh]
updated lock: "# Written by skillsync. Review it; change it with `skillsync update`.\nversion = 1\n\n\
  [skills.awkward]\nsource = \"path:vendor/awkward\"\ncontent = \"sha256:dfd21f2587272092d3175dd6100707ed1c6915770ab6cff62e22d2a1c335ebe4\"\
  \ndescription = \"Says \\\"th\xE9\\\" \\\\ \u7DD1\u8336\\non\ttwo lines.\"\nallowed-tools = [\"Read\"\
  , \"Bash(git log:*)\"]\nexecutable = [\"x.sh\"]\n\n[skills.awkward.files]\n\"SKILL.md\" = \"df7706f17a15e59257bb84ff0a999dff2bcc4743c4f36d7e4d5d710188bde300\"\
  \n\"Z.md\" = \"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\"\n\"a.md\" = \"a1fce4363854ff888cff4b8e7875d600c2682390412a8cf79b37d0b11148b0fa\"\
  \n\"a/b.md\" = \"b413f47d13ee2fe6c845b2ee141af81de858df4ec549a58b7970bb96645bc8d2\"\n\"caf\xE9 menu.md\"\
  \ = \"58055bdcc73787eb88c78d36f0b4939e9c5dc1c3ad17e25cc85a6833cf1a0cab\"\n\"x.sh\" = \"e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe\"\
  \n\n[skills.bun]\nsource = \"path:vendor/bun.zip\"\ncontent = \"sha256:139c0b7a53f903c9a2c7d23cfa5e47ee7af3f7caa7f2efc3db9261d52c75529d\"\
  \ndescription = \"Brews tea.\"\n\n[skills.bun.files]\n\"SKILL.md\" = \"35ceba2ea7d65f3cf9145735886ed16450fd196a0f466112ac7f77e7104b9562\"\
  \n\n[skills.jam]\nsource = \"agent-registry:projects/acme-ai/locations/global/skills/example.com-jam\"\
  \nrequested = \"latest\"\nrevision = \"2\"\npublished = \"2026-01-02T00:00:00Z\"\narchive = \"sha256:71095142222ae39b5fb3239072c096256ae2864e6aed9bb51672c462cbe279d2\"\
  \ncontent = \"sha256:946adc76aba0b11a6f6b45852d827cc18ddcac54d4bd77e34ed3826d59b81112\"\ndescription\
  \ = \"Cooks jam.\"\n\n[skills.jam.files]\n\"SKILL.md\" = \"84eb6ce71a74c7d9925db35eb040c62f47f21378167edd550ca5508980a5aa89\"\
  \n\"notes.md\" = \"244671b3ab548b7405f44ba85716776747e04d9922b7b1246e95a3f0dff56808\"\n\n[skills.pie]\n\
  source = \"git:https://github.com/acme/skills#skills/pie\"\nrequested = \"HEAD\"\nrevision = \"ee77736d0e6a242bb2d46d3760eadbac476e8c6f\"\
  \npublished = \"2026-01-02T00:00:00Z\"\ncontent = \"sha256:4de02b1d12350afaa9a058e20e97a00eb12cb42b233c5b208084e65284365510\"\
  \ndescription = \"Bakes a pie.\"\n\n[skills.pie.files]\n\"SKILL.md\" = \"09bc7529cbc136dd7acbe220b564ec57c8d4e2dcc60e4510d231085f6bcf9de8\"\
  \n\n[skills.tea]\nsource = \"vertex:projects/acme-ai/locations/us-central1/skills/tea\"\nrequested =\
  \ \"latest\"\nrevision = \"2\"\npublished = \"2026-01-02T00:00:00Z\"\narchive = \"sha256:0ff575a80842c2bed0d84e15eb347a54433daeef4be5cf3ac2a3d5126f827586\"\
  \ncontent = \"sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f\"\ndescription\
  \ = \"Brews green tea.\"\nallowed-tools = [\"Read\", \"Bash(sh:*)\"]\nexecutable = [\"scripts/run.sh\"\
  ]\n\n[skills.tea.files]\n\"SKILL.md\" = \"643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7\"\
  \n\"scripts/run.sh\" = \"e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe\"\n"
