#include "core/engine/input.h"

namespace reckon {

Value WriteRequest::body() const {
  if (write.verb != Verb::kDelete) return write.body.with("/metadata/resourceVersion", write.resource_version);
  return Value::object({{"apiVersion", "v1"},
                        {"kind", "DeleteOptions"},
                        {"preconditions", Value::object({{"uid", write.uid}})},
                        {"propagationPolicy", "Background"}});
}

}  // namespace reckon
