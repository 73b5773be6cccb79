#!/usr/bin/env bash
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

install_packages build python
install_python_tools
say "Building reckon. The first build takes several minutes."
build reckon

if ! find_servers; then
  say "$no_servers"
  set -- --offline "$@"
fi
PYTHONPATH=tests/e2e exec "$venv/bin/python" scripts/demo.py "$@"
