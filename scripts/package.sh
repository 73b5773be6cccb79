#!/usr/bin/env bash
# Builds reckon with profile-guided optimisation, and makes its Debian package.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
build_dir=$build_dir-package
RECKON_BUILD_TYPE=Release

# No benchmark uses these seeds, and none of this is the workload of bench/compare.
train() {
  local work=$build_dir/training
  find "$build_dir" -name '*.gcda' -delete
  rm -rf "$work" && mkdir "$work"
  "$build_dir/reckon" bench --seed 7001
  "$build_dir/reckon_simulator" --seed 700001 --count 200
  "$build_dir/generate_history" "$work/data" "$work/key" 5000 300000
  "$build_dir/reckon" verify "$work/data" --key-file "$work/key"
  rm -r "$work"
}

install_packages build
# A profile fits only the code and the compiler that made it.
code=$({ c++ --version && project_files '*.cc' '*.h' '*.capnp' | grep -v '^tests/' | xargs -d '\n' cat; } | sha256sum)
if [[ $(cat "$build_dir/trained" 2>/dev/null) != "$code" ]]; then
  rm -f "$build_dir/trained"
  cmake_options=(-DRECKON_PROFILE=generate)
  build reckon reckon_simulator generate_history
  say "Training"
  train >/dev/null
  echo "$code" >"$build_dir/trained"
fi
cmake_options=(-DRECKON_PROFILE=use)
build reckon manual
cpack --config "$build_dir/CPackConfig.cmake" -B "$build_dir/packages" >&2
