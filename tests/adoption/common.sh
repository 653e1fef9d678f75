# shellcheck shell=bash
# Shared by the scripts here. It leaves them in an empty folder outside the checkout.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
project=$(cd "$here/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# These scripts test the routes and not the optimiser, so they share cheap builds.
export CARGO_TARGET_DIR=$project/target/adoption
export CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16
export GIT_AUTHOR_NAME=test GIT_AUTHOR_EMAIL=test@example.com GIT_COMMITTER_NAME=test GIT_COMMITTER_EMAIL=test@example.com
# Under a git hook these would point every command at the checkout.
unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE
cd "$scratch"

# expect STATUS TEXT COMMAND...: the command exits with STATUS and prints TEXT. Its output stays in $output.
expect() {
    local wanted=$1 text=$2 status=0
    shift 2
    output=$("$@" 2>&1) || status=$?
    if [[ $status != "$wanted" || $output != *"$text"* ]]; then
        printf 'FAILED: %s\nwanted status %s and "%s", got status %s and:\n%s\n' "$*" "$wanted" "$text" "$status" "$output" >&2
        exit 1
    fi
}

# Commits the project as it stands, with what is not yet committed, to a repository at $url.
publish() {
    git init -q "$scratch/published"
    (cd "$project" && git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T -) |
        tar -x -C "$scratch/published"
    git -C "$scratch/published" add -A
    git -C "$scratch/published" commit -qm Publish
    # shellcheck disable=SC2034
    url=file://$scratch/published
}
