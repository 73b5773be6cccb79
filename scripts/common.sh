# shellcheck shell=bash
# Sourced by every script here: set-up, building, and timed steps. It changes to the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cache=${XDG_CACHE_HOME:-$HOME/.cache}/reckon
venv=$cache/venv-$(sha256sum <scripts/requirements.txt | cut -c1-12)
build_dir=${RECKON_BUILD_DIR:-build}
kubernetes_version=1.34
failed_steps=()
cmake_options=()
mkdir -p "$cache"
# Go compiles its standard library anew for each set of options, so tests, linters and tools share one.
export CGO_ENABLED=0

say() { printf '%s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null; }

# For what cannot be done without a missing tool. In CI that is a failure.
skip() {
  [[ ${CI:-} != true ]] || { say "error: $*" && return 1; }
  say "Skipped: $*"
}

# step NAME COMMAND... goes on after a failure; finish reports them all.
step() {
  local name=$1 began=$SECONDS verdict=ok
  say "==> $name"
  "${@:2}" || { verdict=FAILED && failed_steps+=("$name"); }
  say "<== $name: $verdict in $((SECONDS - began)) s"
}

finish() {
  ((${#failed_steps[@]} == 0)) || { say "Failed:$(printf ' [%s]' "${failed_steps[@]}")" && exit 1; }
}

# Installs the missing Debian packages of these groups in scripts/packages.txt.
install_packages() {
  local package packages missing=() sudo=()
  packages=$(sed -nE "s/^($(IFS='|' && echo "$*")): //p" scripts/packages.txt | xargs)
  have dpkg-query || { say "This is not Debian: you need the equivalents of $packages" && return; }
  for package in $packages; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || sudo=(sudo)
  say "Installing with ${sudo[*]:+sudo }apt-get: ${missing[*]}"
  "${sudo[@]}" apt-get update -qq &&
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

install_python_tools() {
  [[ ! -f $venv/complete ]] || return 0
  say "Installing scripts/requirements.txt with pip into $venv"
  python3 -m venv --clear "$venv" &&
    "$venv/bin/pip" install -q --disable-pip-version-check -r scripts/requirements.txt && touch "$venv/complete"
}

use_servers_in() { [[ -x $1/etcd && -x $1/kube-apiserver ]] && export KUBEBUILDER_ASSETS=$1; }

# Finds or installs etcd and kube-apiserver. Afterwards they are in KUBEBUILDER_ASSETS or on PATH.
find_servers() {
  local prefix=$cache/kubernetes-$kubernetes_version conda
  if [[ -n ${KUBEBUILDER_ASSETS:-} ]]; then
    use_servers_in "$KUBEBUILDER_ASSETS" && return
    say "KUBEBUILDER_ASSETS ($KUBEBUILDER_ASSETS) lacks etcd or kube-apiserver; looking elsewhere."
  fi
  have etcd && have kube-apiserver && return
  use_servers_in "$prefix/bin" && return
  if conda=$(command -v micromamba || command -v conda); then
    say "Installing etcd and Kubernetes $kubernetes_version from conda-forge into $prefix"
    "$conda" create -q -y -p "$prefix" --override-channels -c conda-forge etcd \
      "kubernetes-server=$kubernetes_version" "kubernetes-client=$kubernetes_version" >&2 &&
      use_servers_in "$prefix/bin" && return
  fi
  have setup-envtest || return
  say "Installing etcd and Kubernetes $kubernetes_version with setup-envtest"
  use_servers_in "$(setup-envtest use "$kubernetes_version.x" -p path)"
}

# shellcheck disable=SC2034  # For the scripts that source this one.
no_servers="etcd and kube-apiserver were not found. Put them in KUBEBUILDER_ASSETS or on PATH, or install micromamba, \
conda or setup-envtest, and run this again."

# Unpacks promtool alone: installing Debian's prometheus would also start a server.
find_promtool() {
  local prefix=$cache/promtool
  PATH=$PATH:$prefix/usr/bin
  have promtool && return
  have apt-get && mkdir -p "$prefix" || return
  say "Unpacking promtool from Debian's prometheus into $prefix"
  apt-cache show prometheus &>/dev/null || apt-get update -qq
  (cd "$prefix" && apt-get download -qq prometheus &&
    dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x ./usr/bin/promtool && rm prometheus_*.deb)
}

find_helm() {
  local prefix=$cache/helm conda
  PATH=$PATH:$prefix/bin
  have helm && return
  conda=$(command -v micromamba || command -v conda) || return
  say "Installing helm from conda-forge into $prefix"
  "$conda" create -q -y -p "$prefix" --override-channels -c conda-forge kubernetes-helm=4 >&2
}

# From here on, builds use clang and a sanitizer, address or thread, in a folder of their own.
use_sanitizer() {
  [[ $1 == address || $1 == thread ]] || { say "--sanitize takes address or thread" && exit 2; }
  install_packages sanitize
  export RECKON_BUILD_DIR=$build_dir-$1 UBSAN_OPTIONS=print_stacktrace=1
  build_dir=$RECKON_BUILD_DIR
  RECKON_BUILD_TYPE=Debug
  cmake_options=(-DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 -DRECKON_SANITIZE="$1")
}

# Builds these targets. The build type is RECKON_BUILD_TYPE, else the one that the folder has, else Release.
build() {
  mkdir -p "$build_dir"
  (
    flock 9
    if [[ ! -f $build_dir/build.ninja || -n ${RECKON_BUILD_TYPE:-} ]]; then
      cmake -S . -B "$build_dir" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE="${RECKON_BUILD_TYPE:-Release}" \
        "${cmake_options[@]}" >&2 || exit
    fi
    local quiet=()
    [[ -t 2 ]] || quiet=(--quiet)
    ninja -C "$build_dir" -j "$(nproc)" "${quiet[@]}" "$@" >&2
  ) 9>"$build_dir/.lock"
}

# The project's files whose names match one of these patterns, one a line. It needs no git.
project_files() {
  local pattern names=()
  for pattern in "$@"; do names+=(-o -name "$pattern"); done
  find . \( -path './build*' -o -name .git -o -name target -o -name '.*_cache' \) -prune -o \
    -type f \( "${names[@]:1}" \) -printf '%P\n' | LC_ALL=C sort
}
