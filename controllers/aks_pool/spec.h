#pragma once

#include <string_view>
#include <vector>

#include "reckon/result.h"
#include "reckon/value.h"

namespace reckon::aks_pool {

// All that an agent pool's spec depends on, with defaults filled in.
struct SpecInputs {
  Value pool_spec;
  Value pool_name;
  Value control_plane_name;
  Value subnet_id;
  Value count;
  std::string_view machine_pool_version;
  std::string_view auto_upgrade_version;
  Value stored_spec;  // Absent for a new agent pool.
  bool preview = false;
};

// The agent pool's whole spec, before the user's patches. Pure.
Result<Value> build_spec(const SpecInputs& inputs);

// The pool's merge patches for the whole agent pool, in order.
Result<std::vector<Value>> parse_user_patches(const Value& pool_spec);

}  // namespace reckon::aks_pool
