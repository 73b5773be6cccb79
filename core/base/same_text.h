#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace reckon {

// a == b, for hot paths. Keys and names are so short that the call to memcmp would be most of the cost.
inline bool same_text(std::string_view a, std::string_view b) {
  const size_t size = a.size();
  if (size != b.size()) return false;
  const auto same_at = [&]<typename Word>(size_t at, Word x) {
    Word y = 0;
    std::memcpy(&x, a.data() + at, sizeof x);
    std::memcpy(&y, b.data() + at, sizeof y);
    return x == y;
  };
  if (size < 4) return size == 0 || (a[0] == b[0] && a[size / 2] == b[size / 2] && a[size - 1] == b[size - 1]);
  if (size <= 8) return same_at(0, uint32_t{}) && same_at(size - 4, uint32_t{});
  for (size_t at = 0; at + 8 < size; at += 8) {
    if (!same_at(at, uint64_t{})) return false;
  }
  return same_at(size - 8, uint64_t{});
}

}  // namespace reckon
