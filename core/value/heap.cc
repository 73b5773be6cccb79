#include "core/value/heap.h"

#define XXH_INLINE_ALL
#include <pthread.h>
#include <xxhash.h>

#include <array>
#include <atomic>
#include <deque>
#include <mutex>
#include <new>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

namespace reckon::heap {

uint32_t* chunks[kMaxChunks];

namespace {

constexpr size_t kHeaderWords = sizeof(Node) / 4;
constexpr uint32_t kChunkWords = 1U << kChunkBits;
constexpr size_t kLargestPayload = (size_t{1} << 28) - 1;

size_t words_for(size_t bytes) { return kHeaderWords + (bytes > Node::kLargestInline ? 2 : (bytes + 3) / 4); }

std::span<const Handle> children(const Node& parent) {
  if (parent.type < static_cast<uint32_t>(NodeType::kArray)) return {};
  return {reinterpret_cast<const Handle*>(parent.payload()), static_cast<size_t>(parent.bytes) / sizeof(Handle)};
}

// One for each thread, so that nothing here needs a lock.
class Heap {
 public:
  Handle intern(uint32_t type, const void* payload, size_t bytes) {
    Handle& head = bucket(type, payload, bytes);
    for (Handle at = head; at != kAbsent;) {
      Node& candidate = node(at);
      if (candidate.bytes == bytes && candidate.type == type && std::memcmp(candidate.payload(), payload, bytes) == 0) {
        ++candidate.references;
        return at;
      }
      at = candidate.next;
    }
    const Handle handle = create(type, payload, bytes);
    node(handle).next = head;
    head = handle;
    ++made_;
    if (++live_ > buckets_.size()) grow();
    return handle;
  }

  void destroy(Handle handle) {
    Node& dead = node(handle);
    Handle* link = &bucket(dead.type, dead.payload(), dead.bytes);
    while (*link != handle) link = &node(*link).next;
    *link = dead.next;
    for (const Handle child : children(dead)) release(child);
    if (dead.bytes > Node::kLargestInline) delete[] dead.payload();
    Handle& free_list = free_lists_[words_for(dead.bytes)];
    dead.next = free_list;
    free_list = handle;
    --live_;
  }

  size_t live() const { return live_; }
  size_t made() const { return made_; }

 private:
  Handle& bucket(uint32_t type, const void* payload, size_t bytes) {
    return buckets_[(XXH3_64bits(payload, bytes) + type) & (buckets_.size() - 1)];
  }

  Handle create(uint32_t type, const void* payload, size_t bytes) {
    if (bytes > kLargestPayload) throw std::length_error("a single value is larger than 256 MiB");
    const Handle handle = allocate(words_for(bytes));
    Node& fresh = node(handle);
    fresh.references = 1;
    fresh.bytes = bytes;
    fresh.type = type;
    char* place = reinterpret_cast<char*>(&fresh + 1);
    if (bytes > Node::kLargestInline) {
      char* outside = new char[bytes];
      std::memcpy(place, static_cast<const void*>(&outside), sizeof outside);
      place = outside;
    }
    std::memcpy(place, payload, bytes);
    for (const Handle child : children(fresh)) retain(child);
    return handle;
  }

  Handle allocate(size_t words) {
    if (Handle& free_list = free_lists_[words]; free_list != kAbsent) {
      const Handle handle = free_list;
      free_list = node(handle).next;
      return handle;
    }
    if (used_words_ + words > kChunkWords) {
      static std::atomic<uint32_t> next_chunk = 0;
      chunk_ = next_chunk++;
      if (chunk_ >= kMaxChunks) throw std::bad_alloc();
      chunks[chunk_] = new uint32_t[kChunkWords];
      used_words_ = 0;
    }
    const Handle handle = (((chunk_ << kChunkBits) | used_words_) << 1) | 1;
    used_words_ += words;
    return handle;
  }

  void grow() {
    std::vector<Handle> old(buckets_.size() * 2, kAbsent);
    old.swap(buckets_);
    for (Handle at : old) {
      while (at != kAbsent) {
        Node& moved = node(at);
        Handle& head = bucket(moved.type, moved.payload(), moved.bytes);
        const Handle next = moved.next;
        moved.next = head;
        head = at;
        at = next;
      }
    }
  }

  std::vector<Handle> buckets_ = std::vector<Handle>(4096, kAbsent);
  std::array<Handle, kHeaderWords + (Node::kLargestInline / 4) + 1> free_lists_{};
  uint32_t chunk_ = 0;
  uint32_t used_words_ = kChunkWords;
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
