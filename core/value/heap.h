// Where values live. Not for use outside core/value.
//
// Every node is interned: equal content has one node, so handles compare as the values do, and a new version of an
// object costs only the path to what changed. Handles have 32 bits, which halves the size of a tree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace reckon::heap {

// Odd handles name nodes. Even ones hold a constant, or a small integer above two tag bits.
using Handle = uint32_t;

constexpr Handle kAbsent = 0;
constexpr Handle kNull = 4;
constexpr Handle kFalse = 8;
constexpr Handle kTrue = 12;
constexpr Handle kSmallIntTag = 2;

enum class NodeType : uint8_t { kInt = 3, kDouble, kString, kArray, kObject };

// An array's payload is its items' handles. An object's is the handle of the array of its sorted keys, which objects
// of one shape share, and then its values'.
struct Node {
  static constexpr uint32_t kLargestInline = 256;

  uint32_t references;
  uint32_t bytes : 28;
  uint32_t type : 4;

  const char* payload() const {
    const char* after = reinterpret_cast<const char*>(this + 1);
    if (bytes <= kLargestInline) return after;
    const char* outside = nullptr;
    std::memcpy(static_cast<void*>(&outside), after, sizeof outside);
    return outside;
  }
};

constexpr int kChunkBits = 16;
constexpr size_t kMaxChunks = size_t{1} << (31 - kChunkBits);
extern uint32_t* chunks[kMaxChunks];

inline bool is_node(Handle handle) { return (handle & 1) != 0; }

inline Node& node(Handle handle) {
  return *reinterpret_cast<Node*>(chunks[handle >> (kChunkBits + 1)] + ((handle >> 1) & ((1U << kChunkBits) - 1)));
}

// Returns a new reference to the node with this content. A new container takes its own references to its children.
Handle intern(NodeType type, const void* payload, size_t bytes);

void destroy(Handle handle) noexcept;

inline void retain(Handle handle) {
  if (is_node(handle)) ++node(handle).references;
}

inline void release(Handle handle) {
  if (is_node(handle) && --node(handle).references == 0) destroy(handle);
}

// How many nodes this thread holds, and has made so far.
size_t live_nodes();
size_t nodes_made();

}  // namespace reckon::heap
