'vertex: get':
  returns: {name: tea, skill_name: projects/100730466239/locations/us-central1/skills/tea, description: Brews
      green tea., display_name: tea, state: ACTIVE, updated: '2026-01-02T00:00:00+00:00'}
'vertex: list':
  returns: [absolute, case-clash, climbs-out, colon, latin-1, no-front-matter, no-skill, not-a-zip, pie,
    tea, two-skills]
'vertex: search':
  returns:
  - {name: tea, skill_name: projects/100730466239/locations/us-central1/skills/tea, description: Brews
      green tea., display_name: '', state: '', updated: null}
'vertex: revisions':
  returns:
  - {id: '2', created: '2026-01-02T00:00:00+00:00', state: ACTIVE}
  - {id: '1', created: '2026-01-01T00:00:00+00:00', state: ACTIVE}
'vertex: fetch':
  returns:
    id: tea-643fede390bf
    name: tea
    description: Brews green tea.
    body: |
      Boil water.
      Run scripts/run.sh.
    hash: 643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7
    path: projects/acme-ai/locations/us-central1/skills/tea/SKILL.md
    last_modified: null
    revision: '2'
    version: null
    tags: []
    allowed_tools: [Read, 'Bash(sh:*)']
    front_matter: {name: tea, description: Brews green tea., allowed-tools: 'Read Bash(sh:*)'}
'vertex: fetch a revision':
  returns:
    id: tea-ae43843b12a7
    name: tea
    description: Brews tea.
    body: |
      Boil water.
    hash: ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686
    path: projects/acme-ai/locations/us-central1/skills/tea/SKILL.md
    last_modified: null
    revision: '1'
    version: '1.10'
    tags: [drink, hot]
    allowed_tools: [Read]
    front_matter:
      name: tea
      description: Brews tea.
      allowed-tools: Read
      metadata:
        version: '1.10'
        tags: [drink, hot]
'vertex: fetch a resource': {returns: projects/p/locations/eu/skills/pie/SKILL.md}
'vertex: get an absent skill':
  raises: {NotFoundError: true, SourceError: true, SkillsyncError: true}
  code: ''
  exit_code: 4
'vertex: fetch an absent skill':
  raises: {NotFoundError: true, SourceError: true, SkillsyncError: true}
  code: ''
  exit_code: 4
'vertex: fetch an absent revision':
  raises: {NotFoundError: true, SourceError: true, SkillsyncError: true}
  code: ''
  exit_code: 4
'vertex: fetch a bad name':
  raises: {UsageError: true, SkillsyncError: true}
  code: ''
  exit_code: 2
'vertex: search for too many':
  raises: {UsageError: true, SkillsyncError: true}
  code: ''
  exit_code: 2
'agent-registry: get':
  returns: {name: tea, skill_name: projects/100730466239/locations/us-central1/skills/tea, description: Brews
      green tea., display_name: tea, state: ACTIVE, updated: '2026-01-02T00:00:00+00:00'}
'agent-registry: list':
  returns: [absolute, case-clash, climbs-out, colon, latin-1, no-front-matter, no-skill, not-a-zip, pie,
    tea, two-skills]
'agent-registry: search':
  returns:
  - {name: tea, skill_name: projects/100730466239/locations/us-central1/skills/tea, description: Brews
      green tea., display_name: tea, state: ACTIVE, updated: '2026-01-02T00:00:00+00:00'}
'agent-registry: revisions':
  returns:
  - {id: '2', created: '2026-01-02T00:00:00+00:00', state: ACTIVE}
  - {id: '1', created: '2026-01-01T00:00:00+00:00', state: ACTIVE}
'agent-registry: fetch':
  returns:
    id: tea-643fede390bf
    name: tea
    description: Brews green tea.
    body: |
      Boil water.
      Run scripts/run.sh.
    hash: 643fede390bfb38abad6c7c499c94d4b73970c7193f2f2b4bf6cdcc1a86f9bd7
    path: projects/acme-ai/locations/us-central1/skills/tea/SKILL.md
    last_modified: null
    revision: '2'
    version: null
    tags: []
    allowed_tools: [Read, 'Bash(sh:*)']
    front_matter: {name: tea, description: Brews green tea., allowed-tools: 'Read Bash(sh:*)'}
'agent-registry: fetch a revision':
  returns:
    id: tea-ae43843b12a7
    name: tea
    description: Brews tea.
    body: |
      Boil water.
    hash: ae43843b12a7f2f611cb9d491c6b4099b44f628ce17ddfd1ee5e667d5042c686
    path: projects/acme-ai/locations/us-central1/skills/tea/SKILL.md
    last_modified: null
    revision: '1'
    version: '1.10'
    tags: [drink, hot]
    allowed_tools: [Read]
    front_matter:
      name: tea
      description: Brews tea.
      allowed-tools: Read
      metadata:
        version: '1.10'
        tags: [drink, hot]
'agent-registry: fetch a resource': {returns: projects/p/locations/eu/skills/pie/SKILL.md}
'agent-registry: get an absent skill':
  raises: {NotFoundError: true, SourceError: true, SkillsyncError: true}
  code: ''
  exit_code: 4
'agent-registry: fetch an absent skill':
  raises: {NotFoundError: true, SourceError: true, SkillsyncError: true}
  code: ''
  exit_code: 4
'agent-registry: fetch an absent revision':
  raises: {NotFoundError: true, SourceError: true, SkillsyncError: true}
  code: ''
  exit_code: 4
'agent-registry: fetch a bad name':
  raises: {UsageError: true, SkillsyncError: true}
  code: ''
  exit_code: 2
'agent-registry: search for too many':
  raises: {UsageError: true, SkillsyncError: true}
  code: ''
  exit_code: 2
files:
  returns: [SKILL.md, scripts/run.sh]
read a file:
  returns: |
    #!/bin/sh
    echo steeping
read an absent file:
  raises: {NotFoundError: true, SourceError: true, SkillsyncError: true}
  code: ''
  exit_code: 4
load by names:
  returns: [pie-69e3192e6c89, tea-ae43843b12a7]
load by query:
  returns: [pie-69e3192e6c89]
load a broken hit:
  returns: [colon]
load absent and broken:
  raises: {ContentError: true, SkillsyncError: true}
  code: unportable-path
  exit_code: 3
load no names:
  raises: {UsageError: true, SkillsyncError: true}
  code: ''
  exit_code: 2
load an absent folder:
  raises: {UsageError: true, SkillsyncError: true}
  code: ''
  exit_code: 2
load an absent lock:
  raises: {UsageError: true, SkillsyncError: true}
  code: ''
  exit_code: 2
local broken:
  returns: [bad]
merged:
  returns:
  - [pie-69e3192e6c89, '1']
  - [tea-ae43843b12a7, null]
lookups:
  returns: [2, true, false, null]
select:
  returns: [pie]
select by tag:
  returns: [tea]
select by tools:
  returns: [pie]
select nothing:
  raises: {UsageError: true, SkillsyncError: true}
  code: ''
  exit_code: 2
prompt block:
  returns: |-
    [skill:tea]
    Boil water.
    [/skill]
prompt block too small:
  raises: {UsageError: true, SkillsyncError: true}
  code: ''
  exit_code: 2
tool:
  returns:
  - search_skills
  - true
  - true
  - - {name: pie, skillName: projects/100730466239/locations/us-central1/skills/pie, description: Bakes
        a pie.}
tool schema:
  returns:
    type: object
    properties:
      query: {type: string}
      top_k: {type: integer, minimum: 1, maximum: 100, default: 10}
    required: [query]
parts of an error:
  returns:
  - message
  - hint
  - [detail]
  - code
config with no project:
  raises: {UsageError: true, SkillsyncError: true}
  code: ''
  exit_code: 2
config with a bad service:
  raises: {UsageError: true, SkillsyncError: true}
  code: ''
  exit_code: 2
config with a bad timeout:
  raises: {UsageError: true, SkillsyncError: true}
  code: ''
  exit_code: 2
fetch not-a-zip:
  raises: {ContentError: true, SkillsyncError: true}
  code: bad-archive
  exit_code: 3
fetch climbs-out:
  raises: {ContentError: true, SkillsyncError: true}
  code: parent-path
  exit_code: 3
fetch absolute:
  raises: {ContentError: true, SkillsyncError: true}
  code: absolute-path
  exit_code: 3
fetch case-clash:
  raises: {ContentError: true, SkillsyncError: true}
  code: path-collision
  exit_code: 3
fetch colon:
  raises: {ContentError: true, SkillsyncError: true}
  code: unportable-path
  exit_code: 3
fetch no-skill:
  raises: {ContentError: true, SkillsyncError: true}
  code: missing-skill-md
  exit_code: 3
fetch two-skills:
  raises: {ContentError: true, SkillsyncError: true}
  code: ambiguous-skill
  exit_code: 3
fetch no-front-matter:
  raises: {ContentError: true, SkillsyncError: true}
  code: missing-frontmatter
  exit_code: 3
fetch latin-1:
  raises: {ContentError: true, SkillsyncError: true}
  code: not-utf8
  exit_code: 3
