name: sbatchlint
description: Find the faults in Slurm job scripts, and show them on the pull request.
branding:
  icon: check-circle
  color: blue

inputs:
  paths:
    description: Files and folders to check, one to a line.
    default: .
  args:
    description: More arguments for `sbatchlint check`, one to a line.
    default: ""
  format:
    description: How to report findings, such as `github` for annotations or `sarif` for code scanning.
    default: github
  output:
    description: A file to write the report to, in place of the log.
    default: ""
  binary:
    description: An sbatchlint that is already on the runner. Without it, one is built from source and cached.
    default: ""

# Inputs reach the shell only as variables, so that no input can be run as code.
runs:
  using: composite
  steps:
    - id: source
      if: inputs.binary == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/.github/scripts/action.sh" key >> "$GITHUB_OUTPUT"'
    - id: cache
      if: inputs.binary == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/sbatchlint
        key: ${{ steps.source.outputs.key }}
    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/.github/scripts/action.sh" build'
    # Saved before the check, since a job that fails saves no cache at its end.
    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/sbatchlint
        key: ${{ steps.source.outputs.key }}
    - shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_FORMAT: ${{ inputs.format }}
        INPUT_OUTPUT: ${{ inputs.output }}
        INPUT_BINARY: ${{ inputs.binary }}
      run: '"$GITHUB_ACTION_PATH/.github/scripts/action.sh" check'
