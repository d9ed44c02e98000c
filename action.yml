name: skillsync
description: Check vendored agent skills against skills.lock, review what a pull request changes, or propose updates.
branding:
  icon: lock
  color: blue

inputs:
  command:
    description: "`verify` for committed skills, `install` for `install --locked`, or `update` to open a pull request."
    default: verify
  policy:
    description: The path of an outer policy, which must pass beside the manifest's own.
    default: ""
  trust:
    description: Paths that the manifest may use as unusual targets or outside sources, one on each line.
    default: ""
  remote:
    description: Prove pins at their sources; on a pull request, only those that it changes.
    default: "true"
  strict:
    description: Fail on what could reach an agent unhashed, and on what the review cannot read.
    default: "true"
  fail-on:
    description: Fail on a finding of this level or above that nobody has approved (high, medium, low, never).
    default: high
  comment:
    description: Also keep the review in one comment on the pull request.
    default: "false"
  token:
    description: For the comment, or for the branch and the pull request of an update.
    default: ${{ github.token }}
  working-directory:
    description: The folder of skills.toml.
    default: .
  cache:
    description: Keep downloaded skills in the Actions cache, which a fork's pull request can read.
    default: "false"

outputs:
  skillsync:
    description: The path of the installed command, for later steps.
    value: ${{ steps.install.outputs.skillsync }}

# Python always gets -I, which keeps the checked-out repository and PYTHONPATH off its import path.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.13"
        update-environment: false

    - id: install
      name: Install skillsync
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # Outside the folder that it was built in, this Python finds libpython only if told where.
        if [ "$RUNNER_OS" = Linux ]; then
          export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        fi
        "$PYTHON" -I "$GITHUB_ACTION_PATH/action/install.py"

    - id: prepare
      name: Read the inputs and hash the lock
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        INPUTS_CACHE: ${{ inputs.cache }}
        INPUTS_COMMAND: ${{ inputs.command }}
        INPUTS_COMMENT: ${{ inputs.comment }}
        INPUTS_FAIL_ON: ${{ inputs.fail-on }}
        INPUTS_REMOTE: ${{ inputs.remote }}
        INPUTS_STRICT: ${{ inputs.strict }}
        INPUTS_TRUST: ${{ inputs.trust }}
        INPUTS_WORKING_DIRECTORY: ${{ inputs.working-directory }}
      run: |
        "$PYTHON" -I -X utf8 "$GITHUB_ACTION_PATH/action" prepare

    - id: restore
      if: inputs.cache == 'true'
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.prepare.outputs.cache }}
        key: ${{ steps.prepare.outputs.key }}
        restore-keys: skillsync-${{ runner.os }}-

    - id: check
      name: Check and review the skills
      if: inputs.command != 'update'
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        JOB_TOKEN: ${{ github.token }}
        SKILLSYNC_CACHE_DIR: ${{ steps.prepare.outputs.cache }}
        INPUTS_COMMAND: ${{ inputs.command }}
        INPUTS_FAIL_ON: ${{ inputs.fail-on }}
        INPUTS_POLICY: ${{ inputs.policy }}
        INPUTS_REMOTE: ${{ inputs.remote }}
        INPUTS_STRICT: ${{ inputs.strict }}
        INPUTS_TRUST: ${{ inputs.trust }}
        INPUTS_WORKING_DIRECTORY: ${{ inputs.working-directory }}
      run: |
        "$PYTHON" -I -X utf8 "$GITHUB_ACTION_PATH/action" check

    - id: update
      name: Update the skills
      if: inputs.command == 'update'
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        JOB_TOKEN: ${{ github.token }}
        SKILLSYNC_CACHE_DIR: ${{ steps.prepare.outputs.cache }}
        INPUTS_POLICY: ${{ inputs.policy }}
        INPUTS_TRUST: ${{ inputs.trust }}
        INPUTS_WORKING_DIRECTORY: ${{ inputs.working-directory }}
      run: |
        "$PYTHON" -I -X utf8 "$GITHUB_ACTION_PATH/action" update

    # It fails on GitHub Enterprise Server, or when storage is full. Nothing links to the page then.
    - id: upload
      name: Upload the review page
      if: ${{ !cancelled() && (steps.check.outputs.page != '' || steps.update.outputs.page != '') }}
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        path: ${{ steps.check.outputs.page || steps.update.outputs.page }}
        archive: false
        if-no-files-found: error

    - id: comment
      name: Comment on the pull request
      if: ${{ !cancelled() && inputs.comment == 'true' && steps.check.outputs.review != '' }}
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        REVIEW: ${{ steps.check.outputs.review }}
        LINKED_REVIEW: ${{ steps.check.outputs.linked-review }}
        PAGE_URL: ${{ steps.upload.outputs.artifact-url }}
        HAS_CHANGES: ${{ steps.check.outputs.has-changes }}
        INPUTS_TOKEN: ${{ inputs.token }}
        INPUTS_WORKING_DIRECTORY: ${{ inputs.working-directory }}
      run: |
        "$PYTHON" -I -X utf8 "$GITHUB_ACTION_PATH/action" comment

    - id: propose
      name: Open or refresh the pull request
      if: ${{ !cancelled() && steps.update.outputs.proposal != '' }}
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        PROPOSAL: ${{ steps.update.outputs.proposal }}
        LINKED_REVIEW: ${{ steps.update.outputs.linked-review }}
        PAGE_URL: ${{ steps.upload.outputs.artifact-url }}
        INPUTS_TOKEN: ${{ inputs.token }}
        INPUTS_WORKING_DIRECTORY: ${{ inputs.working-directory }}
      run: |
        "$PYTHON" -I -X utf8 "$GITHUB_ACTION_PATH/action" propose

    - id: save
      if: inputs.cache == 'true' && steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.prepare.outputs.cache }}
        key: ${{ steps.prepare.outputs.key }}
