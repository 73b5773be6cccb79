#!/usr/bin/env bash
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

declare -A longest_input=([yaml]=2048 [framing]=2048 [records]=8192 [importers]=4096 [versions]=128 [quantities]=400
  [cron]=128)
all=$(printf '%s\n' "${!longest_input[@]}" | sort | xargs)

usage() {
  say "Usage: ./dev fuzz [--minutes M] [TARGET...]"
  say "Fuzzes each target for M whole minutes of CPU time (default 1). The targets: $all"
  exit "$1"
}

minutes=1
targets=()
while (($# > 0)); do
  case $1 in
    -h | --help) usage 0 ;;
    --minutes) if [[ ${2:-} =~ ^[1-9][0-9]*$ ]]; then minutes=$2 && shift; else usage 2; fi ;;
    *) if [[ -n $1 && -n ${longest_input[$1]:-} ]]; then targets+=("$1"); else usage 2; fi ;;
  esac
  shift
done
((${#targets[@]} > 0)) || read -ra targets <<<"$all"

# The corpus grows from run to run.
fuzz() {
  local folder=$build_dir/fuzz/$1
  mkdir -p "$folder/corpus"
  if RECKON_FUZZ_SECONDS=$((minutes * 60)) "$build_dir/fuzz_$1" -timeout=0 -report_slow_units=86400 \
    -print_final_stats=1 -print_funcs=0 \
    -max_len="${longest_input[$1]}" -dict="tests/fuzz/dictionaries/$1.dict" -artifact_prefix="$folder/" \
    "$folder/corpus" "tests/fuzz/inputs/$1" &>"$folder/log"; then
    awk '/ cov: / { edges = $4 } /executed_units/ { print $2, "executions,", edges, "edges, no finding" }' "$folder/log"
  else
    grep -v '^#[0-9]' "$folder/log" | tail -n 80 >&2
    say "To repeat it: $build_dir/fuzz_$1 FILE. Once it is fixed, keep the file in tests/fuzz/inputs/$1."
    return 1
  fi
}

install_packages build
use_sanitizer address
step build build "${targets[@]/#/fuzz_}"
finish
for target in "${targets[@]}"; do step "fuzz $target" fuzz "$target"; done
finish
