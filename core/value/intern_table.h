// The heap's index from content to node. Only heap.cc uses it.
#pragma once

#include <sys/mman.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <new>
#include <utility>

#include "core/value/prefetch.h"
#include "reckon/detail/heap.h"

namespace reckon::heap {

constexpr size_t kHugePageBytes = size_t{2} << 20;

// A large heap is read at random, so it asks for huge pages. The memory needs slack_for() more bytes than are used.
constexpr size_t slack_for(size_t bytes) { return bytes >= kHugePageBytes ? kHugePageBytes : 0; }

inline void* on_huge_pages(void* memory, size_t bytes) {
  if (slack_for(bytes) == 0) return memory;
  void* start = static_cast<char*>(memory) + ((0 - reinterpret_cast<uintptr_t>(memory)) % kHugePageBytes);
  madvise(start, bytes, MADV_HUGEPAGE);
  return start;
}

// Zeroed memory that is resident only once it is touched, and goes back to the system when it is freed.
class Pages {
 public:
  explicit Pages(size_t bytes) : bytes_(bytes + slack_for(bytes)) {
    mapping_ = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping_ == MAP_FAILED) throw std::bad_alloc();
  }
  Pages(Pages&& other) noexcept : bytes_(other.bytes_), mapping_(std::exchange(other.mapping_, nullptr)) {}
  Pages& operator=(Pages&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    std::swap(mapping_, other.mapping_);
    return *this;
  }
  ~Pages() {
    if (mapping_ != nullptr) munmap(mapping_, bytes_);
  }

  void* data() const { return mapping_; }

 private:
  size_t bytes_;
  void* mapping_;
};

// Open addressing by groups of one cache line. A byte of each hash is kept, so a look-up reads one line and, nearly
// always, no node but the one that it finds.
class InternTable {
 public:
  explicit InternTable(size_t capacity)
      : size_((capacity / kUsualLoad) + 1),
        pages_(size_ * sizeof(Group)),
        groups_(static_cast<Group*>(on_huge_pages(pages_.data(), size_ * sizeof(Group)))) {}

  size_t capacity() const { return size_ * kUsualLoad; }
  void prefetch(uint64_t hash) const { reckon::prefetch(&groups_[home(hash)]); }

  template <typename Equal>
  Handle find(uint64_t hash, const Equal& equal) const {
    size_t at = home(hash);
    for (size_t probes = 0; probes < size_; ++probes, at = after(at)) {
      const Group& group = groups_[at];
      for (uint32_t slots = group.slots_with(tag(hash)); slots != 0; slots &= slots - 1) {
        if (const Handle handle = group.handles[std::countr_zero(slots)]; equal(handle)) return handle;
      }
      if (group.passed_over == 0) break;
    }
    return kAbsent;
  }

  void insert(uint64_t hash, Handle handle) {
    for (size_t at = home(hash);; at = after(at)) {
      Group& group = groups_[at];
      if (const uint32_t vacant = group.slots_with(0)) {
        group.tags[std::countr_zero(vacant)] = tag(hash);
        group.handles[std::countr_zero(vacant)] = handle;
        return;
      }
      ++group.passed_over;
    }
  }

  void erase(uint64_t hash, Handle handle) {
    for (size_t at = home(hash);; at = after(at)) {
      Group& group = groups_[at];
      for (uint32_t slots = group.slots_with(tag(hash)); slots != 0; slots &= slots - 1) {
        if (group.handles[std::countr_zero(slots)] != handle) continue;
        group.tags[std::countr_zero(slots)] = 0;
        return;
      }
      --group.passed_over;
    }
  }

 private:
  static constexpr size_t kSlots = 12;
  static constexpr size_t kUsualLoad = 9;

  struct Group {
    uint8_t tags[kSlots];  // 0 is vacant.
    uint32_t passed_over;  // How many entries lie beyond this group because it was full.
    Handle handles[kSlots];

    // A bit for each slot with this tag.
    uint32_t slots_with(uint8_t wanted) const {
      static_assert(std::endian::native == std::endian::little);
      uint64_t words[2];
      std::memcpy(words, this, sizeof words);
      const auto equal_bytes = [&](uint64_t word) {
        constexpr uint64_t kLow = 0x7F7F7F7F7F7F7F7F;
        word ^= 0x0101010101010101 * uint64_t{wanted};
        return static_cast<uint32_t>((~(((word & kLow) + kLow) | word | kLow) * 0x0002040810204081) >> 56);
      };
      return (equal_bytes(words[0]) | (equal_bytes(words[1]) << 8)) & ((1U << kSlots) - 1);
    }
  };
  static_assert(sizeof(Group) == 64);

  static uint8_t tag(uint64_t hash) {
    return static_cast<uint8_t>(hash) | static_cast<uint8_t>(static_cast<uint8_t>(hash) == 0);
  }
  size_t home(uint64_t hash) const { return ((hash >> 32) * size_) >> 32; }
  size_t after(size_t at) const { return at + 1 == size_ ? 0 : at + 1; }

  size_t size_;
  Pages pages_;
  Group* groups_;
};

}  // namespace reckon::heap
