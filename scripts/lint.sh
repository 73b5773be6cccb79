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

lint_javascript() {
  local packages=(eslint@9.39.1 @eslint/js@9.39.1 globals@16.5.0 typescript@5.9.3 prettier@3.6.2) prefix
  prefix=$cache/eslint-$(sha256sum <<<"${packages[*]}" | cut -c1-12)
  have npm || { skip "ESLint, TypeScript and Prettier need npm"; return; }
  if [[ ! -f $prefix/complete ]]; then
    say "Installing ${packages[*]} with npm into $prefix"
    npm install --loglevel=error --no-audit --no-fund --ignore-scripts --prefix "$prefix" "${packages[@]}" >&2 &&
      touch "$prefix/complete" || return
  fi
  project_files '*.js' | NODE_PATH=$prefix/node_modules xargs -d '\n' \
    "$prefix/node_modules/.bin/eslint" --config scripts/eslint.config.cjs --max-warnings 0 &&
    "$prefix/node_modules/.bin/tsc" --project replay/report/page &&
    project_files '*.js' | xargs -d '\n' "$prefix/node_modules/.bin/prettier" --print-width 120 --log-level warn --check
}

# for_each MANIFEST TOOL CHECK runs CHECK in each folder that has a MANIFEST.
for_each() {
  local manifest status=0
  have "$2" || { skip "the folders with a $1 need $2"; return; }
  for manifest in $(project_files "$1"); do (cd "$(dirname "$manifest")" && "$3") || status=1; done
  return $status
}

check_go() { diff /dev/null <(gofmt -d .) && go vet ./...; }
check_rust() { cargo fmt --check && cargo clippy -q --locked --target-dir "$cache/cargo" -- -D warnings; }
lint_go() { for_each go.mod go check_go; }
lint_rust() { for_each Cargo.toml cargo check_rust; }

all=(format shell python javascript layers go rust tidy)
(($# > 0)) || set -- "${all[@]}"
for linter in "$@"; do
  [[ " ${all[*]} " == *" $linter "* ]] || { say "There is no linter '$linter'. Choose from: ${all[*]}" && exit 2; }
done

install_packages build python lint
install_python_tools
for linter in "$@"; do step "lint $linter" "lint_$linter"; done
finish
