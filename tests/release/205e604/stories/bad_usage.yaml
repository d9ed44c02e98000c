- run: install
  exit: 2
  files: {}
- run: lock
  exit: 2
  files: {}
- run: update
  exit: 2
  files: {}
- run: outdated
  exit: 2
  files: {}
- run: verify
  exit: 2
  files: {}
- run: diff
  exit: 2
  files: {}
- run: remove tea
  exit: 2
  files: {}
- run: brew
  exit: 2
  files: {}
- run: add
  exit: 2
  files: {}
- run: install --brew
  exit: 2
  files: {}
- run: lock --keep both
  exit: 2
  files: {}
- run: cache brew
  exit: 2
  files: {}
- run: import
  exit: 2
  files: {}
- run: -C absent install
  exit: 2
  files: {}
- run: emulator absent
  exit: 2
  files: {}
- run: --version
  exit: 0
  files: {}
- run: install
  exit: 2
  files: {}
- run: install
  exit: 2
  files: {}
- run: install
  exit: 2
  files: {}
- run: install
  exit: 2
  files: {}
- run: install
  exit: 2
  files: {}
- run: install
  exit: 2
  files: {}
- run: install
  exit: 2
  files: {}
- run: install
  exit: 2
  files: {}
- run: install
  exit: 2
  files: {}
- run: install
  exit: 2
  files: {}
- run: install
  exit: 2
  files: {}
- run: install
  exit: 2
  files: {}
