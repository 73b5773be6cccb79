#!/usr/bin/env bash
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

lint_format() { project_files '*.cc' '*.h' | xargs -d '\n' clang-format-19 --dry-run --Werror; }

lint_shell() {
  { project_files '*.sh' && printf '%s\n' dev .ci/run bench/compare; } |
    xargs -d '\n' shellcheck --external-sources --source-path=SCRIPTDIR
}

lint_python() {
  "$venv/bin/ruff" check -q . && "$venv/bin/ruff" format -q --diff . &&
    project_files '*.py' | grep -vE '(^|/)(test_[^/]*|conftest)\.py$' | xargs -d '\n' "$venv/bin/mypy"
}

lint_layers() { build reckon_controllers && "$venv/bin/python" scripts/layers.py . "$build_dir"; }
lint_tidy() { build reckon_schemas && "$venv/bin/python" scripts/tidy.py "$build_dir" "$cache/tidy"; }

# for_changed MANIFEST TOOL CHECK runs CHECK in each folder that has a MANIFEST, unless it has passed with that content.
# A peer's stamp is committed: checking one compiles its whole framework, which would be a sixth of a cold CI run.
for_changed() {
  local manifest folder content stamp status=0
  for manifest in $(project_files "$1"); do
    folder=$(dirname "$manifest")
    content=$(cd "$folder" && project_files '*' | xargs -d '\n' sha256sum | sha256sum | cut -c1-32)
    stamp=$cache/passed/$content
    [[ $folder != bench/peers/* ]] || stamp=$folder.linted
    [[ ! -f $stamp || $(<"$stamp") != "$content" ]] || { say "$folder has passed as it is" && continue; }
    have "$2" || { skip "$folder needs $2"; return; }
    if (cd "$folder" && "$3"); then mkdir -p "${stamp%/*}" && echo "$content" >"$stamp"; else status=1; fi
  done
  return $status
}

check_go() { diff /dev/null <(gofmt -d .) && go vet ./...; }
check_rust() { cargo fmt --check && cargo clippy -q --locked --target-dir "$cache/cargo" -- -D warnings; }
lint_go() { for_changed go.mod go check_go; }
lint_rust() { for_changed Cargo.toml cargo check_rust; }

all=(format shell python layers go rust tidy)
(($# > 0)) || set -- "${all[@]}"
for linter in "$@"; do
  [[ " ${all[*]} " == *" $linter "* ]] || { say "There is no linter '$linter'. Choose from: ${all[*]}" && exit 2; }
done

install_packages build python lint
install_python_tools
for linter in "$@"; do step "lint $linter" "lint_$linter"; done
finish
