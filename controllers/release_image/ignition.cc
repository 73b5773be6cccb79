#include "controllers/release_image/ignition.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "reckon/text.h"

namespace reckon::release_image {
namespace {

constexpr std::string_view kUnit = R"([Unit]
Description=Registry for the release images on this node's disk
Wants=network.target
ConditionPathIsDirectory=/var/lib/iri-registry

[Service]
Type=simple
Environment=REGISTRY_DIR=/var/lib/iri-registry
Environment=PODMAN_SYSTEMD_UNIT=%n
ExecStartPre=/usr/local/bin/load-registry-image.sh
ExecStartPre=/bin/rm -f %t/%n.ctr-id
ExecStart=/usr/bin/podman run \
  --name=iri-registry \
  --replace \
  --network=host \
  --user=0 \
  --log-driver=journald \
  --cidfile=%t/%n.ctr-id \
  --volume=${REGISTRY_DIR}:/var/lib/registry:ro,Z \
  --volume=/etc/iri-registry/auth:/etc/registry/auth:ro,Z \
  --volume=/etc/iri-registry/certs:/certs:ro \
  --env=REGISTRY_HTTP_ADDR=0.0.0.0:22625 \
  --env=REGISTRY_HTTP_TLS_CERTIFICATE=/certs/tls.crt \
  --env=REGISTRY_HTTP_TLS_KEY=/certs/tls.key \
  --env=REGISTRY_AUTH_HTPASSWD_PATH=/etc/registry/auth/htpasswd \
  --env=REGISTRY_AUTH_HTPASSWD_REALM=iri-registry \
  --entrypoint=/usr/bin/distribution \
  @IMAGE@ \
  serve /etc/registry/config.yaml
ExecStop=/usr/bin/podman stop --ignore --cidfile=%t/%n.ctr-id
ExecStopPost=/usr/bin/podman rm --force --ignore --cidfile=%t/%n.ctr-id
Restart=on-failure
RestartSec=10
TimeoutStartSec=9000
TimeoutStopSec=300

[Install]
WantedBy=multi-user.target
)";

constexpr std::string_view kLoader = R"sh(#!/bin/bash
# Makes the registry's own image runnable on this node.
set -euo pipefail

image='@IMAGE@'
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
)sh";

Value file(std::string_view path, int mode, std::string_view content) {
  std::string text = absl::StrReplaceAll({content.data(), content.size()}, {{"\r\n", "\n"}});
  text.erase(text.find_last_not_of('\n') + 1);
  return Value::object({{"contents", Value::object({{"source", "data:," + percent_encode(text, "-_.!~*'()")}})},
                        {"mode", mode},
                        {"overwrite", true},
                        {"path", path}});
}

Value root_ca_file(const NodeInputs& inputs) {
  return file("/etc/pki/ca-trust/source/anchors/iri-root-ca.crt", 0644, inputs.root_ca);
}

Value config_with(std::initializer_list<Value> files) {
  return Value().with("/ignition/version", "3.5.0").with("/storage/files", Value::array(files));
}

std::string with_image(std::string_view text, std::string_view image) {
  constexpr std::string_view kPlace = "@IMAGE@";
  return std::string(text).replace(text.find(kPlace), kPlace.size(), image);
}

}  // namespace

bool is_safe_image(std::string_view image) {
  constexpr std::string_view kPunctuation = "._-:/@";
  const auto allowed = [&](char c) { return absl::ascii_isalnum(c) || kPunctuation.find(c) != std::string_view::npos; };
  return !image.empty() && absl::ascii_isalnum(image.front()) && std::ranges::all_of(image, allowed);
}

std::string registry_unit(std::string_view image) { return with_image(kUnit, image); }
std::string image_loader(std::string_view image) { return with_image(kLoader, image); }

Value master_config(const NodeInputs& inputs) {
  const Value unit =
      Value::object({{"contents", registry_unit(inputs.image)}, {"enabled", true}, {"name", "iri-registry.service"}});
  return config_with({file("/etc/iri-registry/auth/htpasswd", 0600, inputs.htpasswd), root_ca_file(inputs),
                      file("/etc/iri-registry/certs/tls.crt", 0644, inputs.certificate),
                      file("/etc/iri-registry/certs/tls.key", 0600, inputs.key),
                      file("/usr/local/bin/load-registry-image.sh", 0755, image_loader(inputs.image))})
      .with("/systemd/units", Value::array({unit}));
}

Value worker_config(const NodeInputs& inputs) { return config_with({root_ca_file(inputs)}); }

}  // namespace reckon::release_image
