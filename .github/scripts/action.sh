#!/usr/bin/env bash
# The steps of action.yml, kept here so that they can be tested away from GitHub.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)

# Adds each line of $1 that is not empty to the arguments.
add_lines() {
    local line
    while IFS= read -r line; do
        if [[ -n $line ]]; then arguments+=("$line"); fi
    done <<<"$1"
}

case $1 in
key)
    # A branch's name stays while its source moves, and a binary may not run on an older image.
    sum=$(cd "$source" && find Cargo.toml Cargo.lock src rules -type f | sort | git hash-object --stdin-paths)
    echo "key=sbatchlint-${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-$(git hash-object --stdin <<<"$sum")"
    ;;
build)
    # In our own folder, the checked repository's toolchain and Cargo settings do not apply.
    cd "$source"
    cargo install --locked --path . --root "$RUNNER_TEMP/sbatchlint"
    ;;
check)
    arguments=(check "--format=$INPUT_FORMAT")
    add_lines "$INPUT_ARGS"
    arguments+=(--)
    add_lines "$INPUT_PATHS"
    if [[ -n $INPUT_OUTPUT ]]; then exec >"$INPUT_OUTPUT"; fi
    exec "${INPUT_BINARY:-$RUNNER_TEMP/sbatchlint/bin/sbatchlint}" "${arguments[@]}"
    ;;
esac
