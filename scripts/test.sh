#!/usr/bin/env bash
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

unit_tests() { ctest --test-dir "$build_dir" --output-on-failure --no-tests=error -j "$(nproc)"; }

driver_tests() {
  have go || { skip "the benchmark driver's tests need Go"; return; }
  go test -C bench/fleet ./...
}

# They mostly wait, so more of them run at once than there are cores.
end_to_end_tests() { "$venv/bin/pytest" -q -n "${RECKON_TEST_JOBS:-4}" --dist worksteal --durations 5 "$@"; }

install_packages build python test
install_python_tools
find_servers || skip "$no_servers"
find_promtool || skip "promtool was not found. Put it on PATH, or run apt-get update, and run this again."

step build build all
finish
if (($# == 0)); then
  step "unit tests" unit_tests
  step "benchmark driver's tests" driver_tests
fi
step "end-to-end tests" end_to_end_tests "$@"
finish
