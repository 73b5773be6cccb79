#include "core/value/shape_cache.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "core/base/same_text.h"
#include "core/value/scratch.h"

namespace reckon {
namespace {

constexpr size_t kMostCachedKeys = 64;
constexpr int kCacheBits = 10;

struct Shape {
  Value keys;                   // Sorted and distinct.
  std::vector<uint32_t> taken;  // For each of those, the last of the given members with that key.
  std::string given;            // The given keys, each after its length.
};

size_t place_in_cache(std::span<const std::string_view> keys) {
  uint64_t hash = 0;
  for (const std::string_view key : keys) {
    const uint64_t sample =
        key.empty() ? 0 : (static_cast<uint8_t>(key[key.size() / 2]) << 8) | static_cast<uint8_t>(key.back());
    hash = (hash + key.size() + (sample << 12)) * 0x9E3779B97F4A7C15;
  }
  return hash >> (64 - kCacheBits);
}

bool fits(const Shape& shape, std::span<const std::string_view> keys) {
  std::string_view given = shape.given;
  for (const std::string_view key : keys) {
    if (given.empty() || static_cast<uint8_t>(given[0]) != key.size() || !same_text(given.substr(1, key.size()), key))
      return false;
    given.remove_prefix(key.size() + 1);
  }
  return shape.keys && given.empty();
}

void learn(Shape& shape, std::span<const std::string_view> keys) {
  shape.keys = {};
  shape.given.clear();
  shape.taken.resize(keys.size());
  std::iota(shape.taken.begin(), shape.taken.end(), 0);
  std::ranges::sort(shape.taken, [&](uint32_t a, uint32_t b) { return std::pair(keys[a], b) < std::pair(keys[b], a); });
  const auto repeats = std::ranges::unique(shape.taken, {}, [&](uint32_t i) { return keys[i]; });
  shape.taken.erase(repeats.begin(), repeats.end());
  std::vector<Value> sorted;
  sorted.reserve(keys.size());
  for (const uint32_t i : shape.taken) sorted.emplace_back(keys[i]);
  for (const std::string_view key : keys) shape.given.append(1, static_cast<char>(key.size())).append(key);
  shape.keys = Value::array(sorted);
}

Value fill(const Shape& shape, std::span<const Value> values) {
  const std::span<const Value> all_keys = shape.keys.children();
  Scratch<heap::Handle> keys(all_keys.size());
  Scratch<heap::Handle> slots(all_keys.size() + 1);
  size_t count = 0;
  for (size_t i = 0; i < all_keys.size(); ++i) {
    keys[count] = all_keys[i].identity();
    slots[count + 1] = values[shape.taken[i]].identity();
    count += values[shape.taken[i]] ? 1 : 0;
  }
  const Value present = count == all_keys.size()
                            ? shape.keys
                            : Value::array(std::span(reinterpret_cast<const Value*>(keys.data()), count));
  slots[0] = present.identity();
  return Value::object_from_shape({reinterpret_cast<const Value*>(slots.data()), count + 1});
}

}  // namespace

Value object_of(std::span<const std::string_view> keys, std::span<const Value> values) {
  if (keys.size() > kMostCachedKeys ||
      std::ranges::any_of(keys, [](std::string_view key) { return key.size() > UINT8_MAX; })) {
    Shape shape;
    learn(shape, keys);
    return fill(shape, values);
  }
  static thread_local std::vector<Shape> cache(size_t{1} << kCacheBits);
  Shape& shape = cache[place_in_cache(keys)];
  if (!fits(shape, keys)) learn(shape, keys);
  return fill(shape, values);
}

}  // namespace reckon
