- observe: v1beta1/projects/acme-ai/locations/eu/skills
  json:
    status: 200
    body:
      skills:
      - {name: projects/100730466239/locations/eu/skills/pie, displayName: pie, description: Bakes a pie.,
        createTime: '2026-01-01T00:00:00Z', updateTime: '2026-01-01T00:00:00Z', state: ACTIVE, skillSource: USER}
      - {name: projects/100730466239/locations/eu/skills/tea, displayName: tea, description: Brews tea.,
        createTime: '2026-01-01T00:00:00Z', updateTime: '2026-01-01T00:00:00Z', state: ACTIVE, skillSource: USER}
- observe: v1beta1/projects/acme-ai/locations/eu/skills:retrieve?query=tea
  json:
    status: 200
    body:
      retrievedSkills:
      - {skillName: projects/100730466239/locations/eu/skills/tea, description: Brews tea.}
- observe: v1beta1/projects/acme-ai/locations/eu/skills/pie/revisions
  json:
    status: 200
    body:
      skillRevisions:
      - {name: projects/100730466239/locations/eu/skills/pie/revisions/8990208778003229164, createTime: '2026-01-01T00:00:00Z',
        state: ACTIVE}
- observe: v1beta1/projects/acme-ai/locations/eu/skills/tea/revisions/1
  json:
    status: 200
    body:
      name: projects/100730466239/locations/eu/skills/tea/revisions/1
      createTime: '2026-01-01T00:00:00Z'
      state: ACTIVE
      skill: {name: projects/100730466239/locations/eu/skills/tea, displayName: tea, description: Brews
          tea., createTime: '2026-01-01T00:00:00Z', updateTime: '2026-01-01T00:00:00Z', state: ACTIVE,
        skillSource: USER, sha256: 18f571abd97e20b0f740d66c1ae8bd2645fdd619a2746855669a981c798cd1b9, zippedFilesystem: UEsDBBQAAAAAAAAAIQDouIVoeQAAAHkAAAAIAAAAU0tJTEwubWQtLS0KbmFtZTogdGVhCmRlc2NyaXB0aW9uOiBCcmV3cyB0ZWEuCmFsbG93ZWQtdG9vbHM6IFJlYWQKbWV0YWRhdGE6CiAgdmVyc2lvbjogMS4xMAogIHRhZ3M6IFtkcmluaywgaG90XQotLS0KQm9pbCB3YXRlci4KUEsBAhQDFAAAAAAAAAAhAOi4hWh5AAAAeQAAAAgAAAAAAAAAAAAAAKSBAAAAAFNLSUxMLm1kUEsFBgAAAAABAAEANgAAAJ8AAAAAAA==}
- observe: v1beta1/projects/acme-ai/locations/eu/skills/absent
  json:
    status: 404
    body:
      error: {code: 404, message: str, status: NOT_FOUND}
- observe: v1/projects/acme-ai/locations/eu/skills/tea
  json:
    status: 200
    body: {name: projects/100730466239/locations/eu/skills/tea, displayName: tea, description: Brews tea.,
      createTime: '2026-01-01T00:00:00Z', updateTime: '2026-01-01T00:00:00Z', state: STATE_ACTIVE, type: SIMPLE,
      defaultRevision: projects/100730466239/locations/eu/skills/tea/revisions/1}
- observe: v1/projects/acme-ai/locations/eu/skills/tea/revisions/1
  json:
    status: 200
    body:
      name: projects/100730466239/locations/eu/skills/tea/revisions/1
      createTime: '2026-01-01T00:00:00Z'
      state: ACTIVE
      sha256Hash: 18f571abd97e20b0f740d66c1ae8bd2645fdd619a2746855669a981c798cd1b9
      sizeBytes: '235'
      frontmatter: {name: tea, description: Brews tea.}
- run: emulator . --port 65536
  exit: 2
  files: {}
- {observe: the exit code after SIGTERM, json: 0}
