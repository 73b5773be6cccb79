#include "core/value/heap.h"

#define XXH_INLINE_ALL
#include <pthread.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <new>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "core/value/intern_table.h"

#ifdef RECKON_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

namespace reckon::heap {

uint32_t* chunks[kMaxChunks];

namespace {

constexpr size_t kHeaderWords = sizeof(Node) / 4;
constexpr uint32_t kChunkWords = 1U << kChunkBits;
constexpr size_t kChunkBytes = kChunkWords * sizeof(uint32_t);
constexpr size_t kLargestPayload = (size_t{1} << 28) - 1;

// AddressSanitizer cannot see into a chunk by itself. For it, only headers and live payloads are unpoisoned, nodes
// start on its 8-byte granules with a gap between them, and a freed node waits a while before it is used again.
#ifdef RECKON_ADDRESS_SANITIZER
void poison(const void* start, size_t bytes) { __asan_poison_memory_region(start, bytes); }
void unpoison(const void* start, size_t bytes) { __asan_unpoison_memory_region(start, bytes); }
constexpr size_t padded(size_t words) { return (words + 2) & ~size_t{1}; }
constexpr size_t kQuarantinedNodes = 4096;
#else
void poison(const void* /*start*/, size_t /*bytes*/) {}
void unpoison(const void* /*start*/, size_t /*bytes*/) {}
constexpr size_t padded(size_t words) { return words; }
constexpr size_t kQuarantinedNodes = 0;
#endif

// A free node keeps its size, so that a chunk can be walked, and holds the next free one in its payload.
constexpr size_t words_for(size_t bytes) {
  return padded(kHeaderWords + (bytes > Node::kLargestInline ? 2 : std::max<size_t>((bytes + 3) / 4, 1)));
}
void poison_payload(const Node& unused) { poison(&unused + 1, (words_for(unused.bytes) - kHeaderWords) * 4); }
Handle& next_free(Node& unused) {
  unpoison(&unused + 1, sizeof(Handle));
  return *reinterpret_cast<Handle*>(&unused + 1);
}

Handle handle_of(uint32_t chunk, uint32_t word) { return (((chunk << kChunkBits) | word) << 1) | 1; }

std::span<const Handle> children(const Node& parent) {
  if (parent.type < static_cast<uint32_t>(NodeType::kArray)) return {};
  return {reinterpret_cast<const Handle*>(parent.payload()), static_cast<size_t>(parent.bytes) / sizeof(Handle)};
}

uint64_t hash_of(uint32_t type, const void* payload, size_t bytes) { return XXH3_64bits(payload, bytes) + type; }
uint64_t hash_of(const Node& stored) { return hash_of(stored.type, stored.payload(), stored.bytes); }

// One for each thread, so that nothing here needs a lock.
class Heap {
 public:
  Handle intern(uint32_t type, const void* payload, size_t bytes) {
    const uint64_t hash = hash_of(type, payload, bytes);
    const Handle known = table_.find(hash, [&](Handle handle) {
      const Node& candidate = node(handle);
      return candidate.bytes == bytes && candidate.type == type &&
             std::memcmp(candidate.payload(), payload, bytes) == 0;
    });
    if (known != kAbsent) {
      ++node(known).references;
      return known;
    }
    if (live_ >= table_.capacity()) grow();
    const Handle handle = create(type, payload, bytes);
    table_.insert(hash, handle);
    ++made_;
    ++live_;
    return handle;
  }

  void destroy(Handle handle) {
    Node& dead = node(handle);
    const uint64_t hash = hash_of(dead);
    table_.prefetch(hash);
    for (const Handle child : children(dead)) release(child);
    table_.erase(hash, handle);
    if (dead.bytes > Node::kLargestInline) delete[] dead.payload();
    --live_;
    if constexpr (kQuarantinedNodes > 0) {
      poison_payload(dead);
      quarantine_.push_back(handle);
      if (quarantine_.size() <= kQuarantinedNodes) return;
      handle = quarantine_.front();
      quarantine_.pop_front();
    }
    Node& unused = node(handle);
    next_free(unused) = std::exchange(free_lists_[words_for(unused.bytes)], handle);
    poison_payload(unused);
  }

  size_t live() const { return live_; }
  size_t made() const { return made_; }

 private:
  struct Chunk {
    uint32_t number;
    uint32_t used_words;
  };

  Handle create(uint32_t type, const void* payload, size_t bytes) {
    if (bytes > kLargestPayload) throw std::length_error("a single value is larger than 256 MiB");
    std::unique_ptr<char[]> outside(bytes > Node::kLargestInline ? new char[bytes] : nullptr);
    const Handle handle = allocate(words_for(bytes));
    Node& fresh = node(handle);
    unpoison(&fresh, sizeof fresh + (outside ? sizeof(char*) : bytes));
    fresh.references = 1;
    fresh.bytes = bytes;
    fresh.type = type;
    char* place = reinterpret_cast<char*>(&fresh + 1);
    if (char* far = outside.release()) {
      std::memcpy(place, static_cast<const void*>(&far), sizeof far);
      place = far;
    }
    std::memcpy(place, payload, bytes);
    for (const Handle child : children(fresh)) retain(child);
    return handle;
  }

  Handle allocate(size_t words) {
    if (Handle& free_list = free_lists_[words]; free_list != kAbsent)
      return std::exchange(free_list, next_free(node(free_list)));
    if (chunks_.empty() || chunks_.back().used_words + words > kChunkWords) add_chunk();
    Chunk& chunk = chunks_.back();
    return handle_of(chunk.number, std::exchange(chunk.used_words, chunk.used_words + words));
  }

  // The first few chunks come singly, so that a small process stays small.
  void add_chunk() {
    static std::atomic<uint32_t> next_number = 0;
    if (spare_.empty()) {
      const size_t bytes = chunks_.size() < kHugePageBytes / kChunkBytes ? kChunkBytes : kHugePageBytes;
      spare_ = {
          static_cast<uint32_t*>(on_huge_pages(slabs_.emplace_back(new char[bytes + slack_for(bytes)]).get(), bytes)),
          bytes / sizeof(uint32_t)};
    }
    const uint32_t number = next_number++;
    if (number >= kMaxChunks) throw std::bad_alloc();
    chunks[number] = spare_.data();
    poison(chunks[number], kChunkBytes);
    spare_ = spare_.subspan(kChunkWords);
    chunks_.push_back({number, 0});
  }

  // Walking the chunks in order is faster than following the old table, and the two tables are never both in memory.
  void grow() {
    table_ = InternTable(live_ + (live_ / 2));
    std::array<std::pair<uint64_t, Handle>, 16> fetching{};
    size_t count = 0;
    const auto insert = [&](std::pair<uint64_t, Handle> next) {
      const auto [hash, handle] = std::exchange(fetching[count++ % fetching.size()], next);
      if (handle != kAbsent) table_.insert(hash, handle);
      table_.prefetch(next.first);
    };
    for (const Chunk& chunk : chunks_) {
      for (uint32_t word = 0; word < chunk.used_words;) {
        const Handle handle = handle_of(chunk.number, word);
        if (node(handle).references != 0) insert({hash_of(node(handle)), handle});
        word += words_for(node(handle).bytes);
      }
    }
    for (size_t i = 0; i < fetching.size(); ++i) insert({});
  }

  InternTable table_{4096};
  std::array<Handle, words_for(Node::kLargestInline) + 1> free_lists_{};
  std::deque<Handle> quarantine_;
  std::vector<Chunk> chunks_;
  std::vector<std::unique_ptr<char[]>> slabs_;
  std::span<uint32_t> spare_;
  size_t live_ = 0;
  size_t made_ = 0;
};

thread_local Heap* current = nullptr;

// Heaps are never freed, since values with static or thread storage may be destroyed in any order. A thread that ends
// leaves its heap to the next, so a server may start any number of them.
class Heaps {
 public:
  Heaps() {
    pthread_key_create(&at_thread_end_, [](void* heap) { all().give_back(static_cast<Heap*>(heap)); });
  }

  static Heaps& all() {
    static auto* const heaps = new Heaps;
    return *heaps;
  }

  Heap* take() {
    const std::scoped_lock lock(mutex_);
    if (unused_.empty()) unused_.push_back(&heaps_.emplace_back());
    Heap* heap = unused_.back();
    unused_.pop_back();
    pthread_setspecific(at_thread_end_, heap);
    return heap;
  }

 private:
  // A key's destructor runs after those of every thread_local, which may hold values.
  void give_back(Heap* heap) {
    const std::scoped_lock lock(mutex_);
    if (heap->live() == 0) unused_.push_back(std::exchange(current, nullptr));
  }

  pthread_key_t at_thread_end_{};
  std::mutex mutex_;
  std::deque<Heap> heaps_;
  std::vector<Heap*> unused_;
};

Heap& this_thread() {
  if (current == nullptr) [[unlikely]] {
    current = Heaps::all().take();
  }
  return *current;
}

}  // namespace

Handle intern(NodeType type, const void* payload, size_t bytes) {
  return this_thread().intern(static_cast<uint32_t>(type), bytes == 0 ? "" : payload, bytes);
}

void destroy(Handle handle) noexcept { this_thread().destroy(handle); }
size_t live_nodes() { return this_thread().live(); }
size_t nodes_made() { return this_thread().made(); }

}  // namespace reckon::heap
