#!/bin/bash
# Makes the registry's own image runnable on this node.
set -euo pipefail

image='images.example.com/ocp/registry@sha256:1111111111111111111111111111111111111111111111111111111111111111'
on_disk="${REGISTRY_DIR}/images/registry"
kubelet_auth=/var/lib/kubelet/config.json

known=$(podman images --digests --no-trunc --format '{{.Digest}}')
if grep -qxF -- "${image#*@}" <<<"$known"; then
  exit 0
fi

if [[ -d $on_disk ]]; then
  repository=${image%@*}
  if [[ ${repository##*/} == *:* ]]; then
    repository=${repository%:*}
  fi
  id=$(podman pull --quiet "dir:${on_disk}")
  # Without a tag, podman will not run it by digest.
  podman tag "$id" "${repository}:latest"
  exit 0
fi

pull=(podman pull)
if [[ -f $kubelet_auth ]]; then
  pull+=(--authfile "$kubelet_auth")
fi
if ! "${pull[@]}" "$image"; then
  echo "cannot pull ${image}, and ${on_disk} holds no copy of it" >&2
  exit 1
fi
