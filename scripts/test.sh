#!/usr/bin/env bash
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

unit_tests() { ctest --test-dir "$build_dir" --output-on-failure --no-tests=error -j "$(nproc)"; }

driver_tests() {
  have go || { skip "the benchmark driver's tests need Go"; return; }
  go test -C bench/fleet ./...
}

# They mostly wait, so more of them run at once than there are cores.
end_to_end_tests() { "$venv/bin/pytest" -q -n "${RECKON_TEST_JOBS:-4}" --dist worksteal --durations 5 "$@"; }

# CloudNativePG's instance manager. It is compiled without optimisation, which takes less time than that would save.
install_instance_manager() {
  local version=v1.30.0
  export RECKON_INSTANCE_MANAGER=$cache/cloudnative-pg-$version/manager
  [[ ! -x $RECKON_INSTANCE_MANAGER ]] || return 0
  have go || { skip "the instance manager needs Go 1.26.4 or later"; return; }
  say "Installing CloudNativePG $version with go install into $cache"
  GOBIN=${RECKON_INSTANCE_MANAGER%/*} GOGC=400 go install -gcflags='all=-N -l -dwarf=false' \
    -ldflags='-s -w' "github.com/cloudnative-pg/cloudnative-pg/cmd/manager@$version"
}

# Reports go to files, since a test may kill a process, or expect it to fail.
collect_reports() {
  reports=$(realpath -m "$build_dir/reports")
  rm -rf "$reports" && mkdir -p "$reports"
  export ASAN_OPTIONS=log_path=$reports/address UBSAN_OPTIONS=$UBSAN_OPTIONS:log_path=$reports/undefined
  export LSAN_OPTIONS=suppressions=$PWD/tests/lsan.supp:print_suppressions=0
  export TSAN_OPTIONS=log_path=$reports/thread
}

no_reports() { ! find "$reports" -type f -exec tail -v -n +1 {} + | grep ''; }

conclude() {
  [[ -z ${reports:-} ]] || step "sanitizer reports" no_reports
  finish
}

if [[ ${1:-} == --sanitize ]]; then
  use_sanitizer "${2:-}"
  collect_reports
  shift 2
fi

install_packages build python test
install_python_tools
find_servers || skip "$no_servers"
find_promtool || skip "promtool was not found. Put it on PATH, or run apt-get update, and run this again."
find_helm || skip "helm was not found. Put it on PATH, or install micromamba or conda, and run this again."

if [[ ${1:-} == --postgres ]]; then
  install_packages postgres
  step "instance manager" install_instance_manager
  step build build reckon
  finish
  step "PostgreSQL tests" "$venv/bin/pytest" -q -m postgres --durations 0 "${@:2}" tests/e2e/postgres
  conclude
  exit
fi

[[ ${1:-} != --long ]] || set -- -m long "${@:2}"
step build build all
finish
if (($# == 0)); then
  step "unit tests" unit_tests
  step "benchmark driver's tests" driver_tests
fi
step "end-to-end tests" end_to_end_tests "$@"
conclude
