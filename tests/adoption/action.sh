#!/usr/bin/env bash
# The GitHub Action's steps, with the variables that a runner gives them.
# shellcheck source=tests/adoption/common.sh
source "$(dirname "$0")/common.sh"
step=$project/.github/scripts/action.sh
export RUNNER_TEMP=$scratch/runner RUNNER_OS=Linux RUNNER_ARCH=X64
export INPUT_PATHS=. INPUT_ARGS="" INPUT_FORMAT=github INPUT_OUTPUT="" INPUT_BINARY=""
cp "$here/sound.sbatch" "a job.sh"
cp "$here/faulty.sbatch" faulty.sh

expect 0 "-X64-" "$step" key
expect 0 Installed "$step" build
expect 1 "::error file=faulty.sh," "$step" check
INPUT_PATHS=$'a job.sh\n' expect 0 "" "$step" check
INPUT_ARGS=$'--ignore\nshell\n' expect 0 "" "$step" check
INPUT_FORMAT=sarif INPUT_OUTPUT="the report" expect 1 "" "$step" check
expect 0 space-after-backslash cat "the report"
mv runner/sbatchlint/bin/sbatchlint own
INPUT_BINARY=./own expect 1 "::error" "$step" check

# An input is a name, and never code.
# shellcheck disable=SC2016
INPUT_BINARY=./own INPUT_PATHS='$(touch ran); touch ran' expect 2 "touch ran" "$step" check
test ! -e ran
echo "ok: action"
