#include "core/value/children.h"

#include <vector>

namespace reckon {

Value with_children(const Value& parent, FunctionRef<Value(const Value& key, const Value& child)> change) {
  const std::span<const Value> keys = parent.shape().children();
  const std::span<const Value> children = parent.children();
  const Value no_key;
  std::vector<Value> changed;
  for (size_t i = 0; i < children.size(); ++i) {
    Value child = change(keys.empty() ? no_key : keys[i], children[i]);
    if (child == children[i]) continue;
    if (changed.empty()) changed.assign(children.begin(), children.end());
    changed[i] = std::move(child);
  }
  if (changed.empty()) return parent;
  if (parent.is_array()) return Value::array(changed);
  std::vector<Value::Member> members;
  members.reserve(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) members.push_back({keys[i].str(), changed[i]});
  return Value::object(members);
}

}  // namespace reckon
