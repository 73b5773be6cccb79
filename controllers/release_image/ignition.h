// What the nodes get. Any change to these bytes reboots every user's control plane, so a golden test pins them.
#pragma once

#include <string>
#include <string_view>

#include "reckon/value.h"

namespace reckon::release_image {

struct NodeInputs {
  std::string_view image;  // It must pass is_safe_image().
  std::string_view root_ca;
  std::string_view certificate;
  std::string_view key;
  std::string_view htpasswd;
};

// Whether the reference means nothing but itself to systemd, a shell and podman's options. It ends up run as root.
bool is_safe_image(std::string_view image);

Value master_config(const NodeInputs& inputs);
Value worker_config(const NodeInputs& inputs);

std::string registry_unit(std::string_view image);
std::string image_loader(std::string_view image);

}  // namespace reckon::release_image
