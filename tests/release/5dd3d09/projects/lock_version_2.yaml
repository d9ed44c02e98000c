files:
  .claude/skills/.gitattributes: |
    * -text -filter -ident
  .claude/skills/soup/.skillsync.json: |
    {"version": 1, "name": "soup", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": ["run.sh"], "files": {"SKILL.md": "2ff70fa05ee6d6778907490e93c057ae1f6773068dffe06c803e3753653eb6bd", "run.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
  .claude/skills/soup/SKILL.md: |
    ---
    name: soup
    description: Brews tea.
    license: MIT
    ---
    Wash twice.
    Chop.
    Salt.
    Stir.
    Wait.
    Serve.
  .claude/skills/soup/run.sh: |
    #!/bin/sh
    echo steeping
  .claude/skills/stew/.gitignore: |
    # Written by skillsync, from `keep` in skills.toml.
    /.env
    /node_modules
  .claude/skills/stew/.skillsync.json: |
    {"version": 1, "name": "stew", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "keep": [".env", "node_modules/"], "files": {".gitignore": "e9c2814de53552cc4aefd92c0d648e7f5ab114c376f603c476edb04fd0b02f9d", "SKILL.md": "0b7e1498d7d8d4cd1a559a7af3d04b9d0fa80be7c6e77977c1e85651b731245a"}}
  .claude/skills/stew/SKILL.md: |
    ---
    name: stew
    description: Brews tea.
    license: MIT
    ---
    Wash.
    Chop.
    Salt.
    Stir.
    Wait.
    Serve.
  .claude/skills/tart/.skillsync.json: |
    {"version": 1, "name": "tart", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
  .claude/skills/tart/SKILL.md: |
    ---
    name: pie
    description: Bakes a pie.
    ---
    Heat the oven.
  .skills/.gitattributes: |
    * -text -filter -ident
  .skills/soup/.skillsync.json: |
    {"version": 1, "name": "soup", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": ["run.sh"], "files": {"SKILL.md": "2ff70fa05ee6d6778907490e93c057ae1f6773068dffe06c803e3753653eb6bd", "run.sh": "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"}}
  .skills/soup/SKILL.md: |
    ---
    name: soup
    description: Brews tea.
    license: MIT
    ---
    Wash twice.
    Chop.
    Salt.
    Stir.
    Wait.
    Serve.
  .skills/soup/run.sh: |
    #!/bin/sh
    echo steeping
  .skills/stew/.env: |
    KEY=1
  .skills/stew/.gitignore: |
    # Written by skillsync, from `keep` in skills.toml.
    /.env
    /node_modules
  .skills/stew/.skillsync.json: |
    {"version": 1, "name": "stew", "by": "install", "description": "Brews tea.", "allowed-tools": [], "executable": [], "keep": [".env", "node_modules/"], "files": {".gitignore": "e9c2814de53552cc4aefd92c0d648e7f5ab114c376f603c476edb04fd0b02f9d", "SKILL.md": "0b7e1498d7d8d4cd1a559a7af3d04b9d0fa80be7c6e77977c1e85651b731245a"}}
  .skills/stew/SKILL.md: |
    ---
    name: stew
    description: Brews tea.
    license: MIT
    ---
    Wash.
    Chop.
    Salt.
    Stir.
    Wait.
    Serve.
  .skills/tart/.skillsync.json: |
    {"version": 1, "name": "tart", "by": "install", "description": "Bakes a pie.", "allowed-tools": [], "executable": [], "files": {"SKILL.md": "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"}}
  .skills/tart/SKILL.md: |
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
  patches/soup.patch: |
    diff --git a/SKILL.md b/SKILL.md
    --- a/SKILL.md
    +++ b/SKILL.md
    @@ -3,7 +3,7 @@
     description: Brews tea.
     license: MIT
     ---
    -Wash.
    +Wash twice.
     Chop.
     Salt.
     Stir.
    diff --git a/run.sh b/run.sh
    new file mode 100755
    --- /dev/null
    +++ b/run.sh
    @@ -0,0 +1,2 @@
    +#!/bin/sh
    +echo steeping
  skills.lock: |
    # Written by skillsync. Review it; change it with `skillsync update`.
    version = 2

    [collections.hub]
    source = "git:https://github.com/acme/hub#."
    lock = "skills.lock"
    requested = "HEAD"
    revision = "ee7809b5201acc03100afa083b1bf12d681a0258"

    [collections.kit]
    source = "git:https://github.com/acme/kit#."
    requested = "semver:^1"
    tag = "v1.0.0"
    revision = "9bbd3dce8697de31774180a97e16a4a42d8ba134"
    exclude = ["draft"]

    [skills.soup]
    collection = "kit"
    source = "git:https://github.com/acme/kit#skills/soup"
    requested = "semver:^1"
    tag = "v1.0.0"
    revision = "9bbd3dce8697de31774180a97e16a4a42d8ba134"
    published = "2026-01-01T00:00:00Z"
    upstream = "sha256:457e4bd0796f96581b5768057aa9b3e4083462aa075b8b443c00c3ae4c64279d"
    patch = "sha256:0f0993c1dcaa3ee7f42c0dcfcfd0ca8f66f23f02c93445518f05627a70e75795"
    content = "sha256:42571a4b9b3af2d2eb4e95ff3673ab1921305aa67ddb1053fe2637bbfa5bc2f0"
    description = "Brews tea."
    license = "MIT"
    executable = ["run.sh"]

    [skills.soup.files]
    "SKILL.md" = "2ff70fa05ee6d6778907490e93c057ae1f6773068dffe06c803e3753653eb6bd"
    "run.sh" = "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"

    [skills.stew]
    collection = "kit"
    source = "git:https://github.com/acme/kit#skills/stew"
    requested = "semver:^1"
    tag = "v1.0.0"
    revision = "9bbd3dce8697de31774180a97e16a4a42d8ba134"
    published = "2026-01-01T00:00:00Z"
    content = "sha256:8dde6c16c00aa10901f588d5ebe57e9b3675e7ba9e1e9f4459f1f0dc30e21e3d"
    description = "Brews tea."
    license = "MIT"
    keep = [".env", "node_modules/"]

    [skills.stew.files]
    "SKILL.md" = "0b7e1498d7d8d4cd1a559a7af3d04b9d0fa80be7c6e77977c1e85651b731245a"

    [skills.tart]
    collection = "hub"
    listed-at = "ee7809b5201acc03100afa083b1bf12d681a0258"
    source = "git:https://github.com/acme/skills#skills/pie"
    requested = "main"
    revision = "00a69d1d1460e82fbd305ab24bc6ed742fb618a8"
    published = "2026-01-01T00:00:00Z"
    content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
    description = "Bakes a pie."

    [skills.tart.files]
    "SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"

    [skills.tea]
    source = "vertex:projects/acme-ai/locations/us-central1/skills/tea"
    requested = "1"
    revision = "1"
    published = "2026-01-01T00:00:00Z"
    archive = "sha256:18f571abd97e20b0f740d66c1ae8bd2645fdd619a2746855669a981c798cd1b9"
    content = "sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672"
    description = "Brews tea."
    allowed-tools = ["Read"]
    targets = [".skills"]

    [skills.tea.files]
    "SKILL.md" = "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"
  skills.toml: |
    targets = [".skills", ".claude/skills"]

    [policy]
    allow-sources = ["github.com/acme/*", "vertex:projects/acme-*"]
    allow-licenses = ["MIT"]
    except = { hub = ["allow-licenses"], tea = ["allow-licenses"] }

    [collections]
    hub = { git = "acme/hub", lock = "skills.lock" }
    kit = { git = "acme/kit", version = "^1", exclude = ["draft"] }

    [skills]
    soup = { collection = "kit", patch = "patches/soup.patch" }
    stew = { collection = "kit", keep = [".env", "node_modules/"] }
    tea = { revision = "1", targets = [".skills"] }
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
executable: [.claude/skills/soup/run.sh, .skills/soup/run.sh, vendor/awkward/x.sh]
served:
  soup:
    id: soup-2ff70fa05ee6
    revision: 9bbd3dce8697de31774180a97e16a4a42d8ba134
    files: {SKILL.md: 2ff70fa05ee6d6778907490e93c057ae1f6773068dffe06c803e3753653eb6bd, run.sh: e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe}
  stew:
    id: stew-0b7e1498d7d8
    revision: 9bbd3dce8697de31774180a97e16a4a42d8ba134
    files: {SKILL.md: 0b7e1498d7d8d4cd1a559a7af3d04b9d0fa80be7c6e77977c1e85651b731245a}
  tart:
    id: tart-69e3192e6c89
    revision: 00a69d1d1460e82fbd305ab24bc6ed742fb618a8
    files: {SKILL.md: 69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915}
  tea:
    id: tea-ae43843b12a7
    revision: '1'
    files: {SKILL.md: ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686}
updated lock: |
  # Written by skillsync. Review it; change it with `skillsync update`.
  version = 2

  [collections.hub]
  source = "git:https://github.com/acme/hub#."
  lock = "skills.lock"
  requested = "HEAD"
  revision = "ee7809b5201acc03100afa083b1bf12d681a0258"

  [collections.kit]
  source = "git:https://github.com/acme/kit#."
  requested = "semver:^1"
  tag = "v1.1.0"
  revision = "92b284c2c3bfd58476773926ec87c98291ab4865"
  exclude = ["draft"]

  [skills.salad]
  collection = "kit"
  source = "git:https://github.com/acme/kit#skills/salad"
  requested = "semver:^1"
  tag = "v1.1.0"
  revision = "92b284c2c3bfd58476773926ec87c98291ab4865"
  published = "2026-01-02T00:00:00Z"
  content = "sha256:14bc72bc194e3b798f461b05084f63cdf5c2df88e769d39887c2834be0ce5ef3"
  description = "Brews tea."
  license = "MIT"

  [skills.salad.files]
  "SKILL.md" = "6f3dafc960ba1b17ea82688f5ce8c5fac01a123ecf84af99a721a3e8131af58d"

  [skills.soup]
  collection = "kit"
  source = "git:https://github.com/acme/kit#skills/soup"
  requested = "semver:^1"
  tag = "v1.1.0"
  revision = "92b284c2c3bfd58476773926ec87c98291ab4865"
  published = "2026-01-02T00:00:00Z"
  upstream = "sha256:01275e6f01dd123cbd6cc0a9fea2a55b92a3f8cc9af17e8993639c0348214879"
  patch = "sha256:0f0993c1dcaa3ee7f42c0dcfcfd0ca8f66f23f02c93445518f05627a70e75795"
  content = "sha256:c60f2dc25ad163a5d11477a7a79219de5559b1835e64a9df9b1acc635e0e575c"
  description = "Brews tea."
  license = "MIT"
  executable = ["run.sh"]

  [skills.soup.files]
  "SKILL.md" = "d4dfdeb4bd0fcc9ac049916966f88945eecaa1f1c101109a84f6f721803e7fa5"
  "run.sh" = "e4146d54915cd9e1609d76d2accf208d55255f41afb51ed34711a1a1086d4dbe"

  [skills.stew]
  collection = "kit"
  source = "git:https://github.com/acme/kit#skills/stew"
  requested = "semver:^1"
  tag = "v1.1.0"
  revision = "92b284c2c3bfd58476773926ec87c98291ab4865"
  published = "2026-01-02T00:00:00Z"
  content = "sha256:5fa14e79679cd2216318019adffb01924656b415fb033a998acdaf6d56643460"
  description = "Brews tea."
  license = "MIT"
  keep = [".env", "node_modules/"]

  [skills.stew.files]
  "SKILL.md" = "eb4443287fec99ba7b9652febf3dcbaddc4f804c709450310c360c45df715bbc"

  [skills.tart]
  collection = "hub"
  listed-at = "ee7809b5201acc03100afa083b1bf12d681a0258"
  source = "git:https://github.com/acme/skills#skills/pie"
  requested = "main"
  revision = "00a69d1d1460e82fbd305ab24bc6ed742fb618a8"
  published = "2026-01-01T00:00:00Z"
  content = "sha256:3c52732641af3ce8f04537238188eedccd59660f8ab38f4141eaa0f3b7de5704"
  description = "Bakes a pie."

  [skills.tart.files]
  "SKILL.md" = "69e3192e6c899f7d36bbaa1ef73ffa390f27f6eb1b2bf2abbf0f62832fb5c915"

  [skills.tea]
  source = "vertex:projects/acme-ai/locations/us-central1/skills/tea"
  requested = "1"
  revision = "1"
  published = "2026-01-01T00:00:00Z"
  archive = "sha256:18f571abd97e20b0f740d66c1ae8bd2645fdd619a2746855669a981c798cd1b9"
  content = "sha256:5c34c5cb4d84b5a8afd2099890fa128824e7b25f6d3f77db16c9346d1b7ba672"
  description = "Brews tea."
  allowed-tools = ["Read"]
  targets = [".skills"]

  [skills.tea.files]
  "SKILL.md" = "ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686"
