- run: search tea --json --service vertex
  exit: 0
  json:
  - {name: tea, skillName: projects/100730466239/locations/us-central1/skills/tea, description: Brews
      green tea.}
  - {name: iced-tea, skillName: projects/100730466239/locations/us-central1/skills/iced-tea, description: Chills
      tea.}
  files: {}
- run: search 'green tea' --top-k 1 --json --service vertex
  exit: 0
  json:
  - {name: tea, skillName: projects/100730466239/locations/us-central1/skills/tea, description: Brews
      green tea.}
  files: {}
- run: search zebra --json --service vertex
  exit: 0
  json: []
  files: {}
- run: info tea --json --service vertex
  exit: 0
  json:
    name: tea
    skillName: projects/100730466239/locations/us-central1/skills/tea
    description: Brews green tea.
    displayName: tea
    state: ACTIVE
    updateTime: '2026-01-02T00:00:00Z'
    revisions:
    - {id: '2', createTime: '2026-01-02T00:00:00Z', state: ACTIVE}
    - {id: '1', createTime: '2026-01-01T00:00:00Z', state: ACTIVE}
  files: {}
- run: info absent --json --service vertex
  exit: 4
  files: {}
- run: search tea --json --service agent-registry
  exit: 0
  json:
  - {name: tea, skillName: projects/100730466239/locations/us-central1/skills/tea, description: Brews
      green tea.}
  - {name: iced-tea, skillName: projects/100730466239/locations/us-central1/skills/iced-tea, description: Chills
      tea.}
  files: {}
- run: search 'green tea' --top-k 1 --json --service agent-registry
  exit: 0
  json:
  - {name: tea, skillName: projects/100730466239/locations/us-central1/skills/tea, description: Brews
      green tea.}
  files: {}
- run: search zebra --json --service agent-registry
  exit: 0
  json: []
  files: {}
- run: info tea --json --service agent-registry
  exit: 0
  json:
    name: tea
    skillName: projects/100730466239/locations/us-central1/skills/tea
    description: Brews green tea.
    displayName: tea
    state: ACTIVE
    updateTime: '2026-01-02T00:00:00Z'
    revisions:
    - {id: '2', createTime: '2026-01-02T00:00:00Z', state: ACTIVE}
    - {id: '1', createTime: '2026-01-01T00:00:00Z', state: ACTIVE}
  files: {}
- run: info absent --json --service agent-registry
  exit: 4
  files: {}
- run: info projects/other-ai/locations/us-east5/skills/iced-tea --json
  exit: 0
  json:
    name: iced-tea
    skillName: projects/102022757106/locations/us-east5/skills/iced-tea
    description: Chills tea.
    displayName: iced-tea
    state: ACTIVE
    updateTime: '2026-01-01T00:00:00Z'
    revisions:
    - {id: '1', createTime: '2026-01-01T00:00:00Z', state: ACTIVE}
  files: {}
- run: search tea --top-k 101
  exit: 2
  files: {}
- run: search ''
  exit: 2
  files: {}
- run: search tea --registry absent
  exit: 2
  files: {}
- run: search green --registry eu --json
  exit: 0
  json:
  - {name: tea, skillName: projects/103003910439/locations/eu/skills/tea, description: Brews green tea.}
  files: {}
