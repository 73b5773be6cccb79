#!/usr/bin/env bash
# Plants each bug in this folder, or those named, in a scratch copy, and reports how many seeds it survives.
# The same seeds must pass without a patch: check that first.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../../.."

most_seeds=${RECKON_PLANTED_SEEDS:-2000}
planted=$PWD/tests/simulator/planted
scratch=$PWD/build-planted

mkdir -p "$scratch"
git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents --preserve=timestamps -t "$scratch"
cd "$scratch"
# An earlier run leaves objects with a bug in them, newer than the sources just copied.
sed -n "s,^+++ b/,,p" "$planted"/*.patch | xargs touch
cmake -S . -B build -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release >/dev/null

names=("$@")
((${#names[@]} > 0)) || for file in "$planted"/*.patch; do names+=("$(basename "$file" .patch)"); done

status=0
echo "| Planted bug | Seeds survived | Promise that broke |"
echo "|---|---|---|"
for name in "${names[@]}"; do
  patch -s -p1 --no-backup-if-mismatch <"$planted/$name.patch"
  ninja -C build -j "$(nproc)" --quiet reckon_simulator >&2
  patch -s -p1 --no-backup-if-mismatch -R <"$planted/$name.patch"
  output=$(build/reckon_simulator --seed 1 --count "$most_seeds" 2>&1 || true)
  if [[ $output =~ seed\ ([0-9]+)\ violates:\ ([^$'\n']*) ]]; then
    echo "| \`$name\` | $((BASH_REMATCH[1] - 1)) | ${BASH_REMATCH[2]} |"
  else
    echo "| \`$name\` | all $most_seeds | none |"
    status=1
  fi
done
exit $status
