#!/usr/bin/env bash
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

if [[ ${1:-} == offline ]]; then
  install_packages build python offline
  tools=$cache/offline-$(sha256sum <bench/offline/requirements.txt | cut -c1-12)
  if [[ ! -f $tools/complete ]]; then
    say "Installing bench/offline/requirements.txt with pip into $tools"
    python3 -m venv --clear "$tools"
    "$tools/bin/pip" install -q --disable-pip-version-check -r bench/offline/requirements.txt
    touch "$tools/complete"
  fi
  RECKON_BUILD_TYPE=${RECKON_BUILD_TYPE:-Release} build reckon parse_lines
  PYTHONPATH=bench exec "$tools/bin/python" -m offline --build "$build_dir" "${@:2}"
fi

if [[ ${1:-} == history ]]; then
  install_packages build python
  RECKON_BUILD_TYPE=${RECKON_BUILD_TYPE:-Release} build reckon generate_history
  PYTHONPATH=bench exec python3 -m offline.history --build "$build_dir" "${@:2}"
fi

if [[ ${1:-} == page ]]; then
  install_packages build python test
  install_python_tools
  RECKON_BUILD_TYPE=${RECKON_BUILD_TYPE:-Release} build reckon
  PYTHONPATH=bench:tests/e2e exec "$venv/bin/python" -m page --build "$build_dir" "${@:2}"
fi

if ! have go; then
  say "The comparison needs Go 1.26 or later, and Rust 1.95 or later for its kube-rs peer. Debian 12's are too old:"
  say "install them from go.dev and rustup.rs. './dev build reckon_benchmarks' builds the microbenchmarks without them."
  exit 2
fi

if [[ ${1:-} == postgres ]]; then
  install_packages build python postgres
  install_python_tools
  find_servers || { say "$no_servers" && exit 2; }
  # The tests' copy is compiled without optimisation, which would be unfair here.
  peer=$cache/cloudnative-pg-v1.30.0-optimised
  if [[ ! -x $peer/manager ]]; then
    say "Installing CloudNativePG v1.30.0 with go install into $peer"
    GOBIN=$peer go install github.com/cloudnative-pg/cloudnative-pg/cmd/manager@v1.30.0
  fi
  RECKON_BUILD_TYPE=${RECKON_BUILD_TYPE:-Release} build reckon
  PYTHONPATH=tests/e2e exec "$venv/bin/python" bench/postgres/postgres_bench.py --manager "$peer/manager" "${@:2}"
fi

[[ ${1:-} != -h && ${1:-} != --help ]] || exec bench/compare --help

install_packages build
find_servers || say "The live workload cannot run: $no_servers"
RECKON_BUILD_TYPE=${RECKON_BUILD_TYPE:-Release} build reckon reckon_benchmarks
briefly=()
[[ " $* " != *" --quick "* ]] || briefly=(--benchmark_min_time=0.05)
"$build_dir/reckon_benchmarks" "${briefly[@]}" >&2
exec bench/compare "$@"
