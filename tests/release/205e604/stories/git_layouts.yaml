- run: add acme/skills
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
    skills.lock: "@@ -0,0 +1,2 @@\n+# Written by skillsync. Review it; change it with `skillsync update`.\n\
      +version = 1\n@@ -1,0 +4,18 @@\n+[skills.awkward]\n+source = \"git:https://github.com/acme/skills#.\"\
      \n+requested = \"HEAD\"\n+revision = \"34cafd84db8f379c0a69f7d523d2d39ffce6baf2\"\n+published =\
      \ \"2026-01-01T00:00:00Z\"\n+content = \"sha256:1249e68366b5c62517013768408e597887bd70b994270333a9831fbf7f001a75\"\
      \n+description = \"Says \\\"th\xE9\\\" \\\\ \u7DD1\u8336\\non\ttwo lines.\"\n+allowed-tools = [\"\
      Read\", \"Bash(git log:*)\"]\n+executable = [\"x.sh\"]\n+\n+[skills.awkward.files]\n+\"SKILL.md\"\
      \ = \"df7706f17a15e59257bb84ff0a999dff2bcc4743c4f36d7e4d5d710188bde300\"\n+\"Z.md\" = \"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\"\
      \n+\"a.md\" = \"2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881\"\n+\"a/b.md\"\
      \ = \"b413f47d13ee2fe6c845b2ee141af81de858df4ec549a58b7970bb96645bc8d2\"\n+\"caf\xE9 menu.md\" =\
      \ \"58055bdcc73787eb88c78d36f0b4939e9c5dc1c3ad17e25cc85a6833cf1a0cab\"\n+\"x.sh\" = \"e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe\"\
      \n+\n"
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
      +awkward = { git = "https://github.com/acme/skills", path = "." }
      +
- run: add acme/skills@equal --all
  exit: 0
  files:
    .skills/tea/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "tea", "by": "install", "description": "Brews tea.", "allowed-tools": ["Read"], "executable": [], "files": {"SKILL.md": "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"}}
    .skills/tea/SKILL.md: ae43843b12a7f2f6
    skills.lock: |
      @@ -21,0 +22,12 @@
      +[skills.tea]
      +source = "git:https://github.com/acme/skills#a/tea"
      +requested = "equal"
      +revision = "800ad59fbc36354b55b51c401644f44737a47d0f"
      +published = "2026-01-02T00:00:00Z"
      +content = "sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672"
      +description = "Brews tea."
      +allowed-tools = ["Read"]
      +
      +[skills.tea.files]
      +"SKILL.md" = "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"
      +
    skills.toml: |
      @@ -9,0 +10 @@
      +tea = { git = "https://github.com/acme/skills", path = "a/tea", ref = "equal" }
- run: add acme/skills@different --skill pie
  exit: 3
  files: {}
- run: add acme/skills@different --skill b/pie
  exit: 0
  files:
    .skills/pie/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "pie", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "09bc7529cbc136dd7acbe220b564ec57c8d4e2dcc60e4510d231085f6bcf9de8"}}
    .skills/pie/SKILL.md: 09bc7529cbc136dd
    skills.lock: |
      @@ -21,0 +22,11 @@
      +[skills.pie]
      +source = "git:https://github.com/acme/skills#b/pie"
      +requested = "different"
      +revision = "8d7f0aef5ca049077e1f4f77832d643dd6bcbf55"
      +published = "2026-01-03T00:00:00Z"
      +content = "sha256:4de02b1d12350afaa9a058e20e97a00eb12cb42b233c5b208084e65284365510"
      +description = "Bakes a pie."
      +
      +[skills.pie.files]
      +"SKILL.md" = "09bc7529cbc136dd7acbe220b564ec57c8d4e2dcc60e4510d231085f6bcf9de8"
      +
    skills.toml: |
      @@ -9,0 +10 @@
      +pie = { git = "https://github.com/acme/skills", path = "b/pie", ref = "different" }
- run: add acme/skills@broken --all
  exit: 3
  files: {}
- run: add acme/skills@broken --skill jam
  exit: 0
  files:
    .skills/jam/.skillsync.json: |
      @@ -0,0 +1 @@
      +{"version": 1, "name": "jam", "by": "install", "description": "Cooks jam.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "84eb6ce71a74c7d9925db35eb040c62f47f21378167edd550ca5508980a5aa89"}}
    .skills/jam/SKILL.md: 84eb6ce71a74c7d9
    skills.lock: |
      @@ -20,0 +21,11 @@
      +
      +[skills.jam]
      +source = "git:https://github.com/acme/skills#jam"
      +requested = "broken"
      +revision = "bb71c787718d044ec776007f63ddd396943c801c"
      +published = "2026-01-04T00:00:00Z"
      +content = "sha256:6f27cd74d8e5c3d436444d5a25198482a773966cf83d1034db0022252b08c8dc"
      +description = "Cooks jam."
      +
      +[skills.jam.files]
      +"SKILL.md" = "84eb6ce71a74c7d9925db35eb040c62f47f21378167edd550ca5508980a5aa89"
    skills.toml: |
      @@ -9,0 +10 @@
      +jam = { git = "https://github.com/acme/skills", path = "jam", ref = "broken" }
