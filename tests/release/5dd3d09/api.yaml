names: [BrokenSkill, ContentError, NotFoundError, RegistrySkillFilter, SkillDocument, SkillIndex, SkillInfo,
  SkillMatch, SkillRegistryClient, SkillRegistryConfig, SkillRevision, SkillSearchTool, SkillsyncError,
  SourceError, UsageError, adk_skill_registry, load_locked_skills, load_skill_index, load_skill_index_from_registry,
  merge_skill_indexes]
classes:
  BrokenSkill:
    bases: []
    fields: [path, message]
    members: []
    exit_code: null
  ContentError:
    bases: [SkillsyncError, Exception]
    fields: []
    members: [about, add_hint, code, exit_code, headline]
    exit_code: 3
  NotFoundError:
    bases: [SourceError, SkillsyncError, Exception]
    fields: []
    members: [about, add_hint, code, exit_code, headline]
    exit_code: 4
  RegistrySkillFilter:
    bases: []
    fields: [query, top_k, names, revision]
    members: [by_names, by_query, names, query, revision, top_k]
    exit_code: null
  SkillDocument:
    bases: []
    fields: [id, name, description, body, hash, path, last_modified, revision, version, tags, allowed_tools,
      front_matter]
    members: [files, prompt_block, read_file]
    exit_code: null
  SkillIndex:
    bases: []
    fields: []
    members: [__contains__, __iter__, __len__, for_adk, get, select]
    exit_code: null
  SkillInfo:
    bases: []
    fields: [name, skill_name, description, display_name, state, updated]
    members: [display_name, state, to_json, updated]
    exit_code: null
  SkillMatch:
    bases: []
    fields: [score, skill]
    members: [prompt_block]
    exit_code: null
  SkillRegistryClient:
    bases: []
    fields: []
    members: [__enter__, __exit__, close, fetch_skill, get_skill, list_revisions, list_skills, search_skills]
    exit_code: null
  SkillRegistryConfig:
    bases: []
    fields: [project, location, service, credentials, endpoint, emulator_host, timeout]
    members: [credentials, emulator_host, endpoint, from_env, service, timeout]
    exit_code: null
  SkillRevision:
    bases: []
    fields: [id, created, state]
    members: []
    exit_code: null
  SkillSearchTool:
    bases: []
    fields: []
    members: [__call__, concurrency_safe, description, for_adk, name, parameters_schema, read_only]
    exit_code: null
  SkillsyncError:
    bases: [Exception]
    fields: []
    members: [about, add_hint, code, exit_code, headline]
    exit_code: 1
  SourceError:
    bases: [SkillsyncError, Exception]
    fields: []
    members: [about, add_hint, code, exit_code, headline]
    exit_code: 4
  UsageError:
    bases: [SkillsyncError, Exception]
    fields: []
    members: [about, add_hint, code, exit_code, headline]
    exit_code: 2
signatures:
  BrokenSkill:
    path: {position: 0, keyword: true}
    message: {position: 1, keyword: true}
  ContentError:
    message: {position: 0, keyword: true}
    hint: {keyword: true, default: ''''''}
    details: {keyword: true, default: ()}
    code: {keyword: true, default: ''''''}
  ContentError.about:
    skills: {default: variadic positional}
  ContentError.add_hint:
    hint: {position: 1, keyword: true}
  NotFoundError:
    message: {position: 0, keyword: true}
    hint: {keyword: true, default: ''''''}
    details: {keyword: true, default: ()}
    code: {keyword: true, default: ''''''}
  NotFoundError.about:
    skills: {default: variadic positional}
  NotFoundError.add_hint:
    hint: {position: 1, keyword: true}
  RegistrySkillFilter:
    query: {position: 0, keyword: true, default: None}
    top_k: {position: 1, keyword: true, default: '10'}
    names: {position: 2, keyword: true, default: ()}
    revision: {position: 3, keyword: true, default: None}
  RegistrySkillFilter.by_names:
    names: {position: 0, keyword: true}
    revision: {position: 1, keyword: true, default: None}
  RegistrySkillFilter.by_query:
    query: {position: 0, keyword: true}
    top_k: {position: 1, keyword: true, default: '10'}
  SkillDocument:
    id: {position: 0, keyword: true}
    name: {position: 1, keyword: true}
    description: {position: 2, keyword: true}
    body: {position: 3, keyword: true}
    hash: {position: 4, keyword: true}
    path: {position: 5, keyword: true}
    last_modified: {position: 6, keyword: true}
    revision: {position: 7, keyword: true}
    version: {position: 8, keyword: true}
    tags: {position: 9, keyword: true}
    allowed_tools: {position: 10, keyword: true}
    front_matter: {position: 11, keyword: true}
  SkillDocument.files: {}
  SkillDocument.prompt_block:
    max_chars: {position: 1, keyword: true, default: '2000'}
  SkillDocument.read_file:
    path: {position: 1, keyword: true}
  SkillIndex:
    skills: {position: 0, keyword: true, default: ()}
    broken: {position: 1, keyword: true, default: ()}
  SkillIndex.__contains__:
    skill: {position: 1, keyword: true}
  SkillIndex.__iter__: {}
  SkillIndex.__len__: {}
  SkillIndex.for_adk: {}
  SkillIndex.get:
    name: {position: 1, keyword: true}
  SkillIndex.select:
    query: {position: 1, keyword: true}
    top_k: {keyword: true, default: '3'}
    min_score: {keyword: true, default: '0.0'}
    include_tags: {keyword: true, default: ()}
    exclude_tags: {keyword: true, default: ()}
    available_tools: {keyword: true, default: None}
  SkillInfo:
    name: {position: 0, keyword: true}
    skill_name: {position: 1, keyword: true}
    description: {position: 2, keyword: true}
    display_name: {position: 3, keyword: true, default: ''''''}
    state: {position: 4, keyword: true, default: ''''''}
    updated: {position: 5, keyword: true, default: None}
  SkillInfo.to_json: {}
  SkillMatch:
    score: {position: 0, keyword: true}
    skill: {position: 1, keyword: true}
  SkillMatch.prompt_block:
    max_chars: {position: 1, keyword: true, default: '2000'}
  SkillRegistryClient:
    config: {position: 0, keyword: true}
  SkillRegistryClient.__enter__: {}
  SkillRegistryClient.__exit__: {}
  SkillRegistryClient.close: {}
  SkillRegistryClient.fetch_skill:
    name: {position: 1, keyword: true}
    revision: {position: 2, keyword: true, default: None}
  SkillRegistryClient.get_skill:
    name: {position: 1, keyword: true}
  SkillRegistryClient.list_revisions:
    name: {position: 1, keyword: true}
  SkillRegistryClient.list_skills: {}
  SkillRegistryClient.search_skills:
    query: {position: 1, keyword: true}
    top_k: {position: 2, keyword: true, default: '10'}
  SkillRegistryConfig:
    project: {position: 0, keyword: true}
    location: {position: 1, keyword: true}
    service: {keyword: true, default: '''vertex'''}
    credentials: {keyword: true, default: None}
    endpoint: {keyword: true, default: None}
    emulator_host: {keyword: true, default: None}
    timeout: {keyword: true, default: '30.0'}
  SkillRegistryConfig.from_env:
    overrides: {default: variadic keyword}
  SkillRevision:
    id: {position: 0, keyword: true}
    created: {position: 1, keyword: true}
    state: {position: 2, keyword: true}
  SkillSearchTool:
    client: {position: 0, keyword: true}
  SkillSearchTool.__call__:
    query: {position: 1, keyword: true}
    top_k: {position: 2, keyword: true, default: '10'}
  SkillSearchTool.for_adk: {}
  SkillsyncError:
    message: {position: 0, keyword: true}
    hint: {keyword: true, default: ''''''}
    details: {keyword: true, default: ()}
    code: {keyword: true, default: ''''''}
  SkillsyncError.about:
    skills: {default: variadic positional}
  SkillsyncError.add_hint:
    hint: {position: 1, keyword: true}
  SourceError:
    message: {position: 0, keyword: true}
    hint: {keyword: true, default: ''''''}
    details: {keyword: true, default: ()}
    code: {keyword: true, default: ''''''}
  SourceError.about:
    skills: {default: variadic positional}
  SourceError.add_hint:
    hint: {position: 1, keyword: true}
  UsageError:
    message: {position: 0, keyword: true}
    hint: {keyword: true, default: ''''''}
    details: {keyword: true, default: ()}
    code: {keyword: true, default: ''''''}
  UsageError.about:
    skills: {default: variadic positional}
  UsageError.add_hint:
    hint: {position: 1, keyword: true}
  adk_skill_registry:
    client: {position: 0, keyword: true}
    lock: {keyword: true, default: None}
  load_locked_skills:
    root: {position: 0, keyword: true, default: '''.'''}
  load_skill_index:
    root: {position: 0, keyword: true, default: '''.'''}
    extra_dirs: {position: 1, keyword: true, default: ()}
  load_skill_index_from_registry:
    client: {position: 0, keyword: true}
    filter: {position: 1, keyword: true}
  merge_skill_indexes:
    indexes: {default: variadic positional}
