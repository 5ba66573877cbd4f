name: Cairn run
description: Run a step, report it to Cairn, and on failure show what fixed the same error before.
branding:
  icon: layers
  color: gray-dark

inputs:
  run:
    description: The script to run, with bash -eo pipefail.
    required: true
  url:
    description: The Cairn server's address.
    required: true
  token:
    description: A writer's token. Without one, as in a pull request from a fork, the script just runs.
    default: ""
  project:
    description: The project. By default it is found from the checkout.
    default: ""
  name:
    description: What to call this step among the job's others. By default it is the script's first line.
    default: ""
  working-directory:
    description: Where to run the script.
    default: .
  version:
    description: The release of cairn to use, such as v1.2.0. By default it is the Action's own tag, or else the latest.
    default: ""
  matrix:
    description: Tells matrix jobs apart. Leave it alone.
    default: ${{ toJSON(matrix) }}

runs:
  using: composite
  steps:
    - if: inputs.token != ''
      continue-on-error: true
      shell: bash
      env:
        STEP_VERSION: ${{ inputs.version }}
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: bash "$GITHUB_ACTION_PATH/install.sh" download
    # With no release to take, a runner that has Go builds cairn.
    - id: locate
      if: inputs.token != ''
      continue-on-error: true
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/install.sh" key >> "$GITHUB_OUTPUT"
    - if: steps.locate.outputs.key != ''
      continue-on-error: true
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/cairn-bin
        key: ${{ steps.locate.outputs.key }}
    - id: build
      if: steps.locate.outputs.key != ''
      continue-on-error: true
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/install.sh" build >> "$GITHUB_OUTPUT"
    # Saved before the script runs, because a cache is otherwise saved only by a job that passes.
    - if: steps.build.outputs.built == 'true'
      continue-on-error: true
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/cairn-bin
        key: ${{ steps.locate.outputs.key }}
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        CAIRN_URL: ${{ inputs.url }}
        CAIRN_TOKEN: ${{ inputs.token }}
        STEP_PROJECT: ${{ inputs.project }}
        STEP_SCRIPT: ${{ inputs.run }}
        STEP_NAME: ${{ inputs.name }}
        STEP_MATRIX: ${{ inputs.matrix }}
      run: bash "$GITHUB_ACTION_PATH/run.sh"
