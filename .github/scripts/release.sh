#!/usr/bin/env bash
# Builds a release for this machine's processor into the folder $1: an archive and a wheel.
# Both hold one statically linked program, which needs no particular glibc. Needs maturin.
set -euo pipefail
mkdir -p "$1"
dist=$(cd "$1" && pwd)
cd "$(dirname "$0")/../.."

# With a target named, the flag spares procedural macros, which cannot be linked statically.
target=$(rustc --print host-tuple)
export RUSTFLAGS="-C target-feature=+crt-static"
maturin build --release --target "$target" --out "$dist"

name=sbatchlint-$(uname -m)-linux
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
program=$stage/$name/bin/sbatchlint
share=$stage/$name/share
install -D "${CARGO_TARGET_DIR:-target}/$target/release/sbatchlint" "$program"
install -D -m 644 LICENSE "$share/doc/sbatchlint/LICENSE"
mkdir -p "$share"/{man/man1,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}
"$program" man >"$share/man/man1/sbatchlint.1"
"$program" completions bash >"$share/bash-completion/completions/sbatchlint"
"$program" completions zsh >"$share/zsh/site-functions/_sbatchlint"
"$program" completions fish >"$share/fish/vendor_completions.d/sbatchlint.fish"
tar -C "$stage" --owner=0 --group=0 -czf "$dist/$name.tar.gz" "$name"
(cd "$dist" && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
