#!/usr/bin/env bash
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

unit_tests() { ctest --test-dir "$build_dir" --output-on-failure --no-tests=error -j "$(nproc)"; }

driver_tests() {
  have go || { skip "the benchmark driver's tests need Go"; return; }
  go test -C bench/fleet ./...
}

# They mostly wait, so more of them run at once than there are cores.
end_to_end_tests() { "$venv/bin/pytest" -q -n "${RECKON_TEST_JOBS:-4}" --dist worksteal --durations 5 "$@"; }

# install_manager VARIABLE PROJECT VERSION, for one of CloudNativePG's projects. It is compiled without optimisation,
# which takes less time than that would save.
install_manager() {
  local folder=$cache/$2-$3
  export "$1=$folder/manager"
  [[ ! -x $folder/manager ]] || return 0
  have go || { skip "$2 needs Go 1.26.4 or later"; return; }
  say "Installing $2 $3 with go install into $cache"
  GOBIN=$folder GOGC=400 go install -gcflags='all=-N -l -dwarf=false' \
    -ldflags='-s -w' "github.com/cloudnative-pg/$2/cmd/manager@$3"
}

# install_from_conda_forge VARIABLE PACKAGE VERSION PROGRAM
install_from_conda_forge() {
  local prefix=$cache/$2-$3 conda
  export "$1=$prefix/bin/$4"
  [[ ! -x $prefix/bin/$4 ]] || return 0
  conda=$(command -v micromamba || command -v conda) || { skip "$2 needs micromamba or conda"; return; }
  say "Installing $2 $3 from conda-forge into $prefix"
  "$conda" create -q -y -p "$prefix" --override-channels -c conda-forge "$2=$3" >&2
}

# With the Python in /usr, since the containers have no other.
install_barman() {
  local version=3.19.1
  local prefix=$cache/barman-$version
  export RECKON_BARMAN=$prefix/bin/barman
  [[ ! -f $prefix/complete ]] || return 0
  say "Installing Barman $version with pip into $prefix"
  /usr/bin/python3 -m venv --clear "$prefix" &&
    "$prefix/bin/pip" install -q --disable-pip-version-check "barman[cloud]==$version" && touch "$prefix/complete"
}

postgres_tests() { "$venv/bin/pytest" -q -m postgres "$@" tests/e2e/postgres; }

# Installs what the fixtures of the tests that these arguments select will need.
install_for_postgres_tests() {
  local plan
  plan=$(postgres_tests --setup-plan "$@") || true
  uses() { grep -qE "SETUP +[A-Z] $1\b" <<<"$plan"; }
  step "instance manager" install_manager RECKON_INSTANCE_MANAGER cloudnative-pg v1.30.0
  if uses object_store; then
    step SeaweedFS install_from_conda_forge RECKON_SEAWEEDFS seaweedfs 4.18 weed
    step Barman install_barman
  fi
  ! uses barman_plugin || step "Barman Cloud plugin" install_manager RECKON_BARMAN_PLUGIN plugin-barman-cloud v0.15.0
  ! uses newer_image || step "a newer PostgreSQL" install_from_conda_forge RECKON_NEWER_POSTGRES postgresql 18 postgres
}

# Reports go to files, since a test may kill a process, or expect it to fail.
collect_reports() {
  reports=$(realpath -m "$build_dir/reports")
  rm -rf "$reports" && mkdir -p "$reports"
  export ASAN_OPTIONS=log_path=$reports/address UBSAN_OPTIONS=$UBSAN_OPTIONS:log_path=$reports/undefined
  # A large value's node points to its payload from an unaligned place.
  export LSAN_OPTIONS=use_unaligned=1:suppressions=$PWD/tests/lsan.supp:print_suppressions=0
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
  install_for_postgres_tests "${@:2}"
  step build build reckon
  finish
  step "PostgreSQL tests" postgres_tests --durations 0 "${@:2}"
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
