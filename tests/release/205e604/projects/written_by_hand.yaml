files:
  .agents/skills/.gitattributes: |
    * -text -filter -ident
  .agents/skills/example.com-jam/.skillsync.json: |
    {"version": 1, "name": "example.com-jam", "by": "pull", "source": "vertex:projects/acme-ai/locations/us-central1/skills/example.com-jam", "revision": "1", "description": "Cooks jam.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "84eb6ce71a74c7d9925db35eb040c62f47f21378167edd550ca5508980a5aa89"}}
  .agents/skills/example.com-jam/SKILL.md: |
    ---
    name: jam
    description: Cooks jam.
    ---
    Stir the fruit.
  .agents/skills/own/SKILL.md: |
    ---
    name: own
    description: Brews tea.
    ---
    Boil water.
  .agents/skills/pie/.skillsync.json: |
    {"version": 1, "name": "pie", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
  .agents/skills/pie/SKILL.md: |
    ---
    name: pie
    description: Bakes a pie.
    ---
    Heat the oven.
  .agents/skills/tea/.skillsync.json: |
    {"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
  .agents/skills/tea/SKILL.md: |
    ---
    name: tea
    description: Brews tea.
    allowed-tools: Read
    metadata:
      version: 1.10
      tags: [drink, hot]
    ---
    Boil water.
  skills.lock: |
    # Written by skillsync. Review it; change it with `skillsync update`.
    version = 1

    [skills.pie]
    source = "git:https://github.com/acme/skills#skills/pie"
    requested = "main"
    revision = "00a69d1d1460e82fbd305ab24bc6ed742fb618a8"
    published = "2026-01-01T00:00:00Z"
    content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
    description = "Bakes a pie."

    [skills.pie.files]
    "SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"

    [skills.tea]
    source = "vertex:projects/acme-ai/locations/us-central1/skills/tea"
    requested = "latest"
    revision = "1"
    published = "2026-01-01T00:00:00Z"
    archive = "sha256:18f571abd97e20b0f740d66c1ae8bd2645fdd619a2746855669a981c798cd1b9"
    content = "sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672"
    description = "Brews tea."
    allowed-tools = ["Read"]

    [skills.tea.files]
    "SKILL.md" = "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"
  skills.toml: "\uFEFF# Ours.\r\ntargets = [\".agents/skills\"]\r\n\r\n[skills]\r\ntea = \"latest\"\r\n\
    \r\n[skills.pie]\r\ngit = \"https://github.com/acme/skills\"\r\npath = \"skills/pie\"\r\nref = \"\
    main\"\r\n"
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
executable: [vendor/awkward/x.sh]
updated lock: |
  # Written by skillsync. Review it; change it with `skillsync update`.
  version = 1

  [skills.pie]
  source = "git:https://github.com/acme/skills#skills/pie"
  requested = "main"
  revision = "ee77736d0e6a242bb2d46d3760eadbac476e8c6f"
  published = "2026-01-02T00:00:00Z"
  content = "sha256:4de02b1d12350afaa9a058e20e97a00eb12cb42b233c5b208084e65284365510"
  description = "Bakes a pie."

  [skills.pie.files]
  "SKILL.md" = "09bc7529cbc136dd7acbe220b564ec57c8d4e2dcc60e4510d231085f6bcf9de8"

  [skills.tea]
  source = "vertex:projects/acme-ai/locations/us-central1/skills/tea"
  requested = "latest"
  revision = "2"
  published = "2026-01-02T00:00:00Z"
  archive = "sha256:0ff575a80842c2bed0d84e15eb347a54433daeef4be5cf3ac2a3d5126f827586"
  content = "sha256:3d2c589b321e8405ee3cb47da70a5cbf0487732286cbc4fa3c462655c120da4f"
  description = "Brews green tea."
  allowed-tools = ["Read", "Bash(sh:*)"]
  executable = ["scripts/run.sh"]

  [skills.tea.files]
  "SKILL.md" = "643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7"
  "scripts/run.sh" = "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"
