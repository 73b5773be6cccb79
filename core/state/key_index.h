#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "core/value/prefetch.h"
#include "reckon/key.h"

namespace reckon {

// Keys to pointers by open addressing, so that a look-up reads one cache line. It cannot be iterated, and holds no
// reference: the caller keeps each key's values alive until it erases the key.
template <typename T>
class KeyIndex {
 public:
  T* find(const Key& key) const { return slots_[place_of(Identities(key))].target; }
  void prefetch(const Key& key) const { reckon::prefetch(&slots_[home_of(Identities(key))]); }

  // The key must be new.
  void insert(const Key& key, T* target) {
    if (++size_ * 4 > slots_.size() * 3) {
      for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(slots_.size() * 3 / 2))) {
        if (slot.target != nullptr) slots_[place_of(slot.key)] = slot;
      }
    }
    slots_[place_of(Identities(key))] = {Identities(key), target};
  }

  // The key must be there. Those that had to pass over it move up.
  void erase(const Key& key) {
    size_t at = place_of(Identities(key));
    slots_[at] = {};
    --size_;
    while (slots_[at = after(at)].target != nullptr) {
      const Slot moved = std::exchange(slots_[at], {});
      slots_[place_of(moved.key)] = moved;
    }
  }

 private:
  struct Identities {
    Identities() = default;
    explicit Identities(const Key& key)
        : type(key.type().identity()), ns(key.ns_value().identity()), name(key.name_value().identity()) {}
    bool operator==(const Identities&) const = default;

    uint32_t type = 0;
    uint32_t ns = 0;
    uint32_t name = 0;
  };

  struct Slot {
    Identities key;
    T* target = nullptr;
  };

  size_t home_of(const Identities& key) const {
    uint64_t hash = (((uint64_t{key.ns} << 32) | key.name) * 0x9E3779B97F4A7C15) + key.type;
    hash = (hash ^ (hash >> 32)) * 0xC2B2AE3D27D4EB4F;
    return ((hash >> 32) * slots_.size()) >> 32;
  }

  size_t after(size_t at) const { return at + 1 == slots_.size() ? 0 : at + 1; }

  size_t place_of(const Identities& key) const {
    size_t at = home_of(key);
    while (slots_[at].target != nullptr && slots_[at].key != key) at = after(at);
    return at;
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  size_t size_ = 0;
};

}  // namespace reckon
