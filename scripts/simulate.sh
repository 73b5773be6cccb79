#!/usr/bin/env bash
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

install_packages build
build reckon_simulator
exec "$build_dir/reckon_simulator" "$@"
