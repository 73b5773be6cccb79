// Where values live. Not for use outside core/value.
//
// Every node is interned: equal content has one node, so handles compare as the values do, and a new version of an
// object costs only the path to what changed. Handles have 32 bits, which halves the size of a tree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace reckon::heap {

// Odd handles name nodes. Even ones hold a constant, or a small integer above two tag bits.
using Handle = uint32_t;

constexpr Handle kAbsent = 0;
constexpr Handle kNull = 4;
constexpr Handle kFalse = 8;
constexpr Handle kTrue = 12;
constexpr Handle kSmallIntTag = 2;

enum class NodeType : uint8_t { kInt = 3, kDouble, kString, kArray, kObject };

// Some JSON text that a container was read from: see object_json.cc. It is a cache, and no part of the content.
struct Spelling {
  uint32_t length = 0;  // 0 if there is none.
  uint32_t hash_low = 0;
  uint32_t hash_high = 0;
  bool operator==(const Spelling&) const = default;
};

// A scalar's payload follows the header. A container has its spelling first. An array's payload is its items' handles.
// An object's is the handle of the array of its sorted keys, which objects of one shape share, and then its values'.
struct Node {
  static constexpr uint32_t kLargestInline = 256;

  uint32_t references;
  uint32_t bytes : 28;
  uint32_t type : 4;

  const char* scalar() const { return payload_at(sizeof(Node)); }
  const char* slots() const { return payload_at(sizeof(Node) + sizeof(Spelling)); }
  Spelling& spelling() { return *reinterpret_cast<Spelling*>(this + 1); }

  const char* payload_at(size_t offset) const {
    const char* place = reinterpret_cast<const char*>(this) + offset;
    if (bytes > kLargestInline) std::memcpy(static_cast<void*>(&place), place, sizeof(void*));
    return place;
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

// The string node with this text, or kAbsent. It takes no reference.
Handle find_text(std::string_view text);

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
