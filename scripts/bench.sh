#!/usr/bin/env bash
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

if ! have go; then
  say "The comparison needs Go 1.26 or later, and Rust 1.95 or later for its kube-rs peer. Debian 12's are too old:"
  say "install them from go.dev and rustup.rs. './dev build reckon_benchmarks' builds the microbenchmarks without them."
  exit 2
fi
[[ ${1:-} != -h && ${1:-} != --help ]] || exec bench/compare --help

install_packages build
find_servers || say "The live workload cannot run: $no_servers"
RECKON_BUILD_TYPE=${RECKON_BUILD_TYPE:-Release} build reckon reckon_benchmarks
briefly=()
[[ " $* " != *" --quick "* ]] || briefly=(--benchmark_min_time=0.05)
"$build_dir/reckon_benchmarks" "${briefly[@]}" >&2
exec bench/compare "$@"
