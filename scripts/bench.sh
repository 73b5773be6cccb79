#!/usr/bin/env bash
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ ${1:-} != -h && ${1:-} != --help ]] || exec bench/compare --help

install_packages build
find_servers || say "The live workload cannot run: $no_servers"
RECKON_BUILD_TYPE=${RECKON_BUILD_TYPE:-Release} build reckon reckon_benchmarks
"$build_dir/reckon_benchmarks" >&2
exec bench/compare "$@"
