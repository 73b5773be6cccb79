#pragma once

#include <algorithm>
#include <vector>

#include "core/state/settings.h"

namespace reckon {

// The types without which a controller cannot work at all. With only namespaced rights, one that reconciles namespaced
// kinds too goes on without the cluster-scoped ones that it reconciles.
inline std::vector<Value> vital_types(const EngineSettings& settings, const EngineSettings::ControllerInfo& controller,
                                      bool active) {
  std::vector<Value> types = controller.primaries;
  const auto has = [](const std::vector<Value>& list, const Value& type) {
    return std::ranges::find(list, type) != list.end();
  };
  for (const Value& type : controller.eager) {
    if (active && !has(types, type)) types.push_back(type);
  }
  const auto namespaced = [&](const Value& type) { return settings.find_kind(type)->namespaced; };
  if (!settings.namespaces.empty() && std::ranges::any_of(controller.primaries, namespaced)) {
    std::erase_if(types, [&](const Value& type) { return has(controller.primaries, type) && !namespaced(type); });
  }
  return types;
}

}  // namespace reckon
