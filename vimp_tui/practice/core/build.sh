#!/bin/sh
# Rebuilds core.wasm. Needs Rust with the wasm32-unknown-unknown target, and the wasm-bindgen
# command at the version that Cargo.toml names.
set -eu
cd "$(dirname "$0")"
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$(mktemp -d)}"

# Panic messages hold source paths. Keep the builder's own out of the binary.
cargo fetch --locked
RUSTFLAGS=
for registry in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*; do
    RUSTFLAGS="$RUSTFLAGS --remap-path-prefix=$registry=crates"
done
export RUSTFLAGS="$RUSTFLAGS --remap-path-prefix=$PWD=."

cargo build --locked --release --target wasm32-unknown-unknown
wasm-bindgen --target web --remove-name-section --remove-producers-section \
    --out-dir "$CARGO_TARGET_DIR/bound" \
    "$CARGO_TARGET_DIR/wasm32-unknown-unknown/release/practice_core.wasm"
cp "$CARGO_TARGET_DIR/bound/practice_core_bg.wasm" core.wasm
