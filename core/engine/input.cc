#include "core/engine/input.h"

namespace reckon {

Value WriteRequest::body() const {
  constexpr std::string_view kVersion = "/metadata/resourceVersion";
  if (write.verb == Verb::kScale)
    return Value()
        .with("/spec/replicas", write.body.at(write.owned.item(0).str()))
        .with(kVersion, write.resource_version);
  if (!removes(write.verb)) return write.body.with(kVersion, write.resource_version);
  Value options = Value::object({{"apiVersion", "v1"},
                                 {"kind", "DeleteOptions"},
                                 {"preconditions", Value::object({{"uid", write.uid}})},
                                 {"propagationPolicy", "Background"}});
  if (write.verb == Verb::kDelete) return options;
  return Value::object({{"apiVersion", "policy/v1"},
                        {"kind", "Eviction"},
                        {"metadata", Value::object({{"name", write.key.name()}, {"namespace", write.key.ns()}})},
                        {"deleteOptions", options}});
}

}  // namespace reckon
