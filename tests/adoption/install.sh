#!/usr/bin/env bash
# Every way to install, each run outside the checkout. Needs maturin, Python and readelf.
# shellcheck source=tests/adoption/common.sh
source "$(dirname "$0")/common.sh"
publish
cp "$here"/*.sbatch .

# works ROUTE PREFIX
works() {
    local sbatchlint=(env "PATH=$2/bin" sbatchlint)
    expect 0 "# space-after-backslash" "${sbatchlint[@]}" explain space-after-backslash
    expect 0 "" "${sbatchlint[@]}" check sound.sbatch
    expect 1 space-after-backslash "${sbatchlint[@]}" check faulty.sbatch
    echo "ok: $1"
}

cargo install --quiet --locked --path published --root from-path
cargo install --quiet --locked --git "$url" sbatchlint --root from-git
(cd published && cargo package --quiet --locked --no-verify)
version=$(from-path/bin/sbatchlint --version)
tar -xzf "$CARGO_TARGET_DIR/package/${version/ /-}.crate"
cargo install --quiet --locked --path "${version/ /-}" --root from-crate
published/.github/scripts/release.sh dist
# Nothing may lean on the source.
rm -rf published "${version/ /-}"

works "cargo install --path" "$scratch/from-path"
works "cargo install --git" "$scratch/from-git"
works "cargo package" "$scratch/from-crate"

(cd dist && sha256sum --check --quiet ./*.sha256)
mkdir from-archive
tar -xzf dist/sbatchlint-*-linux.tar.gz -C from-archive --strip-components=1
expect 0 "Program Headers" readelf --program-headers --dynamic from-archive/bin/sbatchlint
expect 1 "" grep -E 'INTERP|NEEDED' <<<"$output"
test -s from-archive/share/man/man1/sbatchlint.1
works "static archive" "$scratch/from-archive"

python3 -m venv from-wheel
from-wheel/bin/pip install --quiet --disable-pip-version-check --no-index dist/*.whl
cmp from-wheel/bin/sbatchlint from-archive/bin/sbatchlint
works "$(basename dist/*.whl)" "$scratch/from-wheel"
