#include "core/state/field_set.h"

#include <algorithm>

#include "reckon/pointer.h"

namespace reckon {

FieldSet::FieldSet(Value pointers) : pointers_(std::move(pointers)) {
  for (const Value& field : pointers_.items()) {
    Node* node = &root_;
    std::string_view pointer = field.str();
    for (int depth = 0; !pointer.empty() && depth < kMaxDepth; ++depth) {
      const std::string_view step = pop_step(pointer);
      const auto found = std::ranges::find(node->children, step, [](const Node& child) { return child.step.text(); });
      node = found != node->children.end() ? &*found : &node->children.emplace_back(Node{ParsedStep(step), false, {}});
    }
    node->whole = true;
  }
}

bool FieldSet::differs(const Node& node, const Value& before, const Value& after) {
  if (before == after) return false;
  return node.whole || std::ranges::any_of(node.children, [&](const Node& child) {
           return differs(child, child.step.into(before), child.step.into(after));
         });
}

}  // namespace reckon
