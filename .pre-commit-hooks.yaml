# All always run. pre-commit matches no pattern against a deleted file, and only the manifest
# knows where the targets and the folder sources are.
- id: skillsync-lock
  name: skillsync lock --check
  description: Fail when skills.lock is missing or behind skills.toml.
  entry: skillsync lock --check
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: skillsync-verify
  name: skillsync verify
  description: Fail when the manifest, the lock and the installed skills disagree.
  entry: skillsync verify
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

# -P keeps the branch's files off the import path. It never fails, so `verbose` shows its errors.
- id: skillsync-install
  name: skillsync install
  description: Make the targets that git ignores follow the branch.
  entry: python -P -X utf8 -m skillsync.cli.hook
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [post-checkout, post-merge, post-rewrite]
  minimum_pre_commit_version: "3.2.0"
