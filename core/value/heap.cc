#include "reckon/detail/heap.h"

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

#include "core/base/same_text.h"
#include "core/value/intern_table.h"

#ifdef RECKON_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

namespace reckon::heap {

uint32_t* chunks[kMaxChunks];

namespace {

constexpr auto kText = static_cast<uint32_t>(NodeType::kString);
constexpr auto kFirstContainer = static_cast<uint32_t>(NodeType::kArray);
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

constexpr size_t payload_offset(uint32_t type) {
  return sizeof(Node) + (type >= kFirstContainer ? sizeof(Spelling) : 0);
}
std::string_view payload_of(const Node& stored) {
  return {stored.payload_at(payload_offset(stored.type)), stored.bytes};
}

// A free node keeps its type and size, so that a chunk can be walked, and holds the next free one after its header.
constexpr size_t words_for(uint32_t type, size_t bytes) {
  return padded((payload_offset(type) / 4) + (bytes > Node::kLargestInline ? 2 : std::max<size_t>((bytes + 3) / 4, 1)));
}
size_t words_of(const Node& stored) { return words_for(stored.type, stored.bytes); }
void poison_payload(const Node& unused) { poison(&unused + 1, (words_of(unused) * 4) - sizeof unused); }
Handle& next_free(Node& unused) {
  unpoison(&unused + 1, sizeof(Handle));
  return *reinterpret_cast<Handle*>(&unused + 1);
}

Handle handle_of(uint32_t chunk, uint32_t word) { return (((chunk << kChunkBits) | word) << 1) | 1; }

std::span<const Handle> children(const Node& parent) {
  if (parent.type < kFirstContainer) return {};
  return {reinterpret_cast<const Handle*>(parent.slots()), static_cast<size_t>(parent.bytes) / sizeof(Handle)};
}

uint64_t hash_of(uint32_t type, const void* payload, size_t bytes) { return XXH3_64bits(payload, bytes) + type; }
uint64_t hash_of(const Node& stored) { return hash_of(stored.type, payload_of(stored).data(), stored.bytes); }

// A cheap hash of a text's length and ends.
uint32_t sketch_of(std::string_view text) {
  uint64_t first = 0;
  uint64_t last = 0;
  if (text.size() >= 8) {
    std::memcpy(&first, text.data(), 8);
    std::memcpy(&last, text.data() + text.size() - 8, 8);
  } else if (!text.empty()) {
    for (const char c : {text[0], text[text.size() / 2], text.back()}) first = (first << 8) | static_cast<uint8_t>(c);
  }
  const uint64_t mixed = (first * 0x9E3779B97F4A7C15) + ((last ^ (last >> 32) ^ text.size()) * 0xC2B2AE3D27D4EB4F);
  return mixed >> 32;
}

// One for each thread, so that nothing here needs a lock.
class Heap {
 public:
  Handle intern(uint32_t type, const void* payload, size_t bytes) {
    const std::string_view content(static_cast<const char*>(payload), bytes);
    Handle handle = type == kText ? recent_text(content) : kAbsent;
    if (handle == kAbsent) {
      const uint64_t hash = hash_of(type, payload, bytes);
      if (type < kFirstContainer || !holds_newest(content)) handle = find(hash, type, content);
      if (handle == kAbsent) return add(hash, type, content);
    }
    ++node(handle).references;
    return handle;
  }

  Handle find_text(std::string_view text) {
    const Handle recent = recent_text(text);
    return recent != kAbsent ? recent : find(hash_of(kText, text.data(), text.size()), kText, text);
  }

  void prefetch_text(std::string_view text) const { table_.prefetch(hash_of(kText, text.data(), text.size())); }

  void destroy(Handle handle) {
    const Node& dead = node(handle);
    const uint64_t hash = hash_of(dead);
    for (const Handle child : children(dead)) release(child);
    defer(hash, handle, false);
    --live_;
  }

  size_t live() const { return live_; }
  size_t made() const { return made_; }

 private:
  struct Chunk {
    uint32_t number;
    uint32_t used_words;
  };

  // A change to the table waits until its cache line has had time to arrive.
  struct Deferred {
    uint64_t hash = 0;
    Handle handle = kAbsent;
    bool insert = false;
  };

  struct RecentText {
    uint32_t sketch = 0;
    Handle handle = kAbsent;  // It holds no reference, so the node may be free, or another by now.
  };

  static bool holds(Handle handle, uint32_t type, std::string_view content) {
    const Node& candidate = node(handle);
    return candidate.references != 0 && candidate.type == type && same_text(payload_of(candidate), content);
  }

  // No container was made after the newest node, so none that has it as a child exists.
  bool holds_newest(std::string_view slots) const {
    const std::span handles(reinterpret_cast<const Handle*>(slots.data()), slots.size() / sizeof(Handle));
    return std::ranges::find(handles, newest_) != handles.end();
  }

  Handle recent_text(std::string_view text) const {
    const uint32_t sketch = sketch_of(text);
    const RecentText& recent = recent_texts_[sketch % recent_texts_.size()];
    return recent.sketch == sketch && recent.handle != kAbsent && holds(recent.handle, kText, text) ? recent.handle
                                                                                                    : kAbsent;
  }

  Handle find(uint64_t hash, uint32_t type, std::string_view content) {
    Handle found = table_.find(hash, [&](Handle handle) { return holds(handle, type, content); });
    for (size_t i = 0; found == kAbsent && i < deferred_.size(); ++i) {
      const Deferred& change = deferred_[i];
      if (change.hash == hash && change.insert && holds(change.handle, type, content)) found = change.handle;
    }
    if (found != kAbsent && type == kText) {
      const uint32_t sketch = sketch_of(content);
      recent_texts_[sketch % recent_texts_.size()] = {sketch, found};
    }
    return found;
  }

  Handle add(uint64_t hash, uint32_t type, std::string_view content) {
    if (live_ >= table_.capacity()) grow();
    newest_ = create(type, content.data(), content.size());
    defer(hash, newest_, true);
    ++made_;
    ++live_;
    return newest_;
  }

  void defer(uint64_t hash, Handle handle, bool insert) {
    table_.prefetch(hash);
    const Deferred due = std::exchange(deferred_[deferrals_++ % deferred_.size()], {hash, handle, insert});
    if (due.insert) {
      table_.insert(due.hash, due.handle);
    } else if (due.handle != kAbsent) {
      table_.erase(due.hash, due.handle);
      free(due.handle);
    }
  }

  void free(Handle handle) {
    const Node& dead = node(handle);
    if (dead.bytes > Node::kLargestInline) delete[] payload_of(dead).data();
    if constexpr (kQuarantinedNodes > 0) {
      poison_payload(dead);
      quarantine_.push_back(handle);
      if (quarantine_.size() <= kQuarantinedNodes) return;
      handle = quarantine_.front();
      quarantine_.pop_front();
    }
    Node& unused = node(handle);
    next_free(unused) = std::exchange(free_lists_[words_of(unused)], handle);
    poison_payload(unused);
  }

  Handle create(uint32_t type, const void* payload, size_t bytes) {
    if (bytes > kLargestPayload) throw std::length_error("a single value is larger than 256 MiB");
    std::unique_ptr<char[]> outside(bytes > Node::kLargestInline ? new char[bytes] : nullptr);
    const Handle handle = allocate(words_for(type, bytes));
    Node& fresh = node(handle);
    unpoison(&fresh, payload_offset(type) + (outside ? sizeof(char*) : bytes));
    fresh.references = 1;
    fresh.bytes = bytes;
    fresh.type = type;
    if (type >= kFirstContainer) fresh.spelling() = {};
    char* place = reinterpret_cast<char*>(&fresh) + payload_offset(type);
    if (char* far = outside.release()) {
      std::memcpy(place, static_cast<const void*>(&far), sizeof far);
      place = far;
    }
    std::memcpy(place, payload, bytes);
    for (const Handle child : children(fresh)) retain(child);
    return handle;
  }

  Handle allocate(size_t words) {
    if (Handle& free_list = free_lists_[words]; free_list != kAbsent) {
      const Handle handle = std::exchange(free_list, next_free(node(free_list)));
      if (free_list != kAbsent) prefetch(&node(free_list));
      return handle;
    }
    if (chunks_.empty() || chunks_.back().used_words + words > kChunkWords) add_chunk();
    Chunk& chunk = chunks_.back();
    return handle_of(chunk.number, std::exchange(chunk.used_words, chunk.used_words + words));
  }

  // The first few chunks come singly, so that a small process stays small.
  [[gnu::noinline]] void add_chunk() {
    static std::atomic<uint32_t> next_number = 0;
    if (spare_.empty()) {
      const size_t bytes = chunks_.size() < 4 * kHugePageBytes / kChunkBytes ? kChunkBytes : kHugePageBytes;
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
  [[gnu::noinline]] void grow() {
    for (size_t i = 0; i < deferred_.size(); ++i) defer(0, kAbsent, false);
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
        word += words_of(node(handle));
      }
    }
    for (size_t i = 0; i < fetching.size(); ++i) insert({});
  }

  InternTable table_{4096};
  std::array<Handle, words_for(kFirstContainer, Node::kLargestInline) + 1> free_lists_{};
  std::array<Deferred, 16> deferred_{};
  size_t deferrals_ = 0;
  std::array<RecentText, 2048> recent_texts_{};  // Keys and other literals, found without the table.
  Handle newest_ = kAbsent;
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

  [[gnu::noinline]] static Heaps& all() {
    static auto* const heaps = new Heaps;
    return *heaps;
  }

  [[gnu::noinline]] Heap* take() {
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

[[gnu::flatten]] Handle intern(NodeType type, const void* payload, size_t bytes) {
  return this_thread().intern(static_cast<uint32_t>(type), bytes == 0 ? "" : payload, bytes);
}

[[gnu::flatten]] Handle find_text(std::string_view text) { return this_thread().find_text(text.empty() ? "" : text); }
void destroy(Handle handle) noexcept { this_thread().destroy(handle); }
size_t live_nodes() { return this_thread().live(); }
size_t nodes_made() { return this_thread().made(); }

}  // namespace reckon::heap

void reckon::prefetch_lookup(std::string_view text) { heap::this_thread().prefetch_text(text); }
