// Hints that change only the cost of what follows: memory answers twenty requests in the time of one.
#pragma once

#include <span>
#include <string_view>

#include "reckon/value.h"

namespace reckon {

// Without the asm, GCC takes a function that only prefetches for one without effects, and drops the calls to it.
inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

// Most nodes lie within two cache lines.
inline void prefetch(const Value& value) {
  if (!heap::is_node(value.identity())) return;
  const char* start = reinterpret_cast<const char*>(&heap::node(value.identity()));
  prefetch(start);
  prefetch(start + 44);
}

inline void prefetch_children(const Value& value) {
  for (const Value& child : value.children()) prefetch(child);
}

// For a text that is about to be made a value.
void prefetch_lookup(std::string_view text);

// The top `levels` of these trees, a whole level at a time.
void prefetch_trees(std::span<const Value> roots, int levels);

}  // namespace reckon
