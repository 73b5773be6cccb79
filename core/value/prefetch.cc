#include "core/value/prefetch.h"

#include <algorithm>
#include <array>

namespace reckon {

void prefetch_trees(std::span<const Value> roots, int levels) {
  constexpr size_t kMostNodes = 1024;
  std::array<const Value*, kMostNodes> queue;
  size_t end = 0;
  const auto enqueue = [&](std::span<const Value> values) {
    for (const Value& value : values.first(std::min(values.size(), kMostNodes - end))) {
      if (heap::is_node(value.identity())) prefetch(*(queue[end++] = &value));
    }
  };
  enqueue(roots);
  for (size_t next = 0; levels > 1; --levels) {
    for (const size_t level_end = end; next < level_end; ++next) {
      if (queue[next]->type() < Value::Type::kArray) continue;
      prefetch(queue[next]->shape());
      enqueue(queue[next]->children());
    }
  }
}

}  // namespace reckon
