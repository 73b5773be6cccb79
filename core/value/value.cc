#include "core/value/value.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/base/check.h"
#include "core/value/pointer.h"

namespace reckon {
namespace {

static_assert(sizeof(Value) == sizeof(heap::Handle));

constexpr int64_t kSmallIntLimit = int64_t{1} << 29;
constexpr double kIntegerLimit = 9223372036854775808.0;

template <typename T>
T load(heap::Handle handle) {
  T number;
  std::memcpy(&number, heap::node(handle).payload(), sizeof number);
  return number;
}

template <typename T>
int order(const T& a, const T& b) {
  return static_cast<int>(b < a) - static_cast<int>(a < b);
}

size_t lower_bound(std::span<const Value> keys, std::string_view key) {
  return static_cast<size_t>(std::ranges::lower_bound(keys, key, {}, &Value::str) - keys.begin());
}

}  // namespace

constinit const Value Value::kNothing;

heap::Handle Value::from_integer(int64_t number) {
  if (number >= -kSmallIntLimit && number < kSmallIntLimit) {
    return (static_cast<heap::Handle>(number) << 2) | heap::kSmallIntTag;
  }
  return heap::intern(heap::NodeType::kInt, &number, sizeof number);
}

Value::Value(double number) {
  if (!std::isfinite(number)) {
    handle_ = heap::kNull;  // JSON has no way to write it.
  } else if (number == std::trunc(number) && number >= -kIntegerLimit && number < kIntegerLimit) {
    handle_ = from_integer(static_cast<int64_t>(number));
  } else {
    handle_ = heap::intern(heap::NodeType::kDouble, &number, sizeof number);
  }
}

Value Value::container(heap::NodeType type, std::span<const Value> slots) {
  Value made;
  made.handle_ = heap::intern(type, slots.data(), slots.size_bytes());
  return made;
}

Value Value::array(std::initializer_list<Value> items) { return array(std::span(items)); }

Value Value::array(std::span<const Value> items) {
  if (std::ranges::find(items, kNothing) == items.end()) return container(heap::NodeType::kArray, items);
  std::vector<Value> present(items.begin(), items.end());
  std::erase(present, kNothing);
  return container(heap::NodeType::kArray, present);
}

Value Value::object(std::initializer_list<Member> members) { return object(std::span(members)); }

Value Value::object(std::span<const Member> members) {
  std::vector<const Member*> by_key;
  by_key.reserve(members.size());
  for (const Member& member : members) by_key.push_back(&member);
  std::ranges::sort(by_key, [](const Member* a, const Member* b) {
    if (!a->key.empty() && !b->key.empty() && a->key[0] != b->key[0])
      return static_cast<uint8_t>(a->key[0]) < static_cast<uint8_t>(b->key[0]);
    const int difference = a->key.compare(b->key);
    return difference != 0 ? difference < 0 : a < b;
  });
  std::vector<Value> keys;
  std::vector<Value> slots;
  keys.reserve(members.size());
  slots.reserve(members.size() + 1);
  slots.emplace_back();
  for (size_t i = 0; i < by_key.size(); ++i) {
    if (!by_key[i]->value || (i + 1 < by_key.size() && by_key[i + 1]->key == by_key[i]->key)) continue;
    keys.emplace_back(by_key[i]->key);
    slots.push_back(by_key[i]->value);
  }
  slots[0] = container(heap::NodeType::kArray, keys);
  return container(heap::NodeType::kObject, slots);
}

Value Value::object_from_shape(std::span<const Value> slots) {
  RECKON_CHECK(!slots.empty() && slots[0].size() + 1 == slots.size());
  return container(heap::NodeType::kObject, slots);
}

bool Value::empty() const {
  switch (type()) {
    case Type::kBool:
    case Type::kInt:
    case Type::kDouble:
      return false;
    case Type::kString:
      return str().empty();
    default:
      return children().empty();
  }
}

int64_t Value::integer(int64_t fallback) const {
  if (type() != Type::kInt) return fallback;
  return heap::is_node(handle_) ? load<int64_t>(handle_) : static_cast<int32_t>(handle_) >> 2;
}

double Value::number(double fallback) const {
  if (type() == Type::kInt) return static_cast<double>(integer());
  return type() == Type::kDouble ? load<double>(handle_) : fallback;
}

const Value& Value::member(std::string_view key) const {
  if (!is_object()) return kNothing;
  const std::span<const Value> all = slots();
  const std::span<const Value> keys = all[0].slots();
  // Most keys differ in length, which makes a scan faster than a search until objects get large.
  constexpr size_t kLongestScan = 32;
  const size_t first = keys.size() > kLongestScan ? lower_bound(keys, key) : 0;
  const size_t last = keys.size() > kLongestScan ? std::min(first + 1, keys.size()) : keys.size();
  for (size_t i = first; i < last; ++i) {
    const heap::Node& name = heap::node(keys[i].handle_);
    if (name.bytes != key.size() || (!key.empty() && name.payload()[0] != key[0])) continue;
    if (std::string_view(name.payload(), key.size()) == key) return all[i + 1];
  }
  return kNothing;
}

Value Value::at(std::string_view pointer) const {
  const Value* value = this;
  while (!pointer.empty() && *value) value = &step_into(*value, pop_step(pointer));
  return *value;
}

bool Value::contains(const Value& item) const {
  return is_array() && std::ranges::find(slots(), item) != slots().end();
}

Value Value::with(std::string_view pointer, const Value& value) const {
  if (pointer.empty()) return value;
  const std::string_view step = pop_step(pointer);
  const Value& child = step_into(*this, step);
  const Value changed = child.with(pointer, value);
  if (changed == child) return *this;
  if (is_array() || (!is_object() && picks_item(step))) return with_item(item_index(*this, step), changed);
  return with_member(unescape_step(step), changed);
}

Value Value::with_member(std::string_view key, const Value& value) const {
  if (!is_object()) return value ? object({{key, value}}) : *this;
  const std::span<const Value> keys = shape().slots();
  const size_t index = lower_bound(keys, key);
  const bool exists = index < keys.size() && keys[index].str() == key;
  if (exists ? slots()[index + 1] == value : !value) return *this;

  std::vector<Value> changed;
  changed.reserve(slots().size() + 1);
  changed.assign(slots().begin(), slots().end());
  const auto offset = static_cast<ptrdiff_t>(index);
  if (exists && value) {
    changed[index + 1] = value;
  } else if (exists) {
    changed[0] = shape().with_item(index, {});
    changed.erase(changed.begin() + offset + 1);
  } else {
    std::vector<Value> more_keys(keys.begin(), keys.end());
    more_keys.insert(more_keys.begin() + offset, Value(key));
    changed[0] = container(heap::NodeType::kArray, more_keys);
    changed.insert(changed.begin() + offset + 1, value);
  }
  return container(heap::NodeType::kObject, changed);
}

Value Value::with_item(size_t index, const Value& value) const {
  std::vector<Value> changed;
  if (is_array()) changed.assign(slots().begin(), slots().end());
  if (index < changed.size()) {
    changed[index] = value;
  } else {
    changed.push_back(value);
  }
  return array(changed);
}

int compare(const Value& a, const Value& b) {
  if (a == b) return 0;
  if (a.type() != b.type()) return order(a.type(), b.type());
  switch (a.type()) {
    case Value::Type::kBool:
      return order(a.is_true(), b.is_true());
    case Value::Type::kInt:
      return order(a.integer(), b.integer());
    case Value::Type::kDouble:
      return order(a.number(), b.number());
    case Value::Type::kString:
      return a.str().compare(b.str());
    default:
      if (a.shape() != b.shape()) return compare(a.shape(), b.shape());
      const auto [x, y] = std::ranges::mismatch(a.children(), b.children());
      return x == a.children().end() || y == b.children().end() ? order(a.size(), b.size()) : compare(*x, *y);
  }
}

Value sorted(const Value& array) {
  std::vector<Value> items(array.children().begin(), array.children().end());
  std::ranges::sort(items, [](const Value& a, const Value& b) { return compare(a, b) < 0; });
  return Value::array(items);
}

}  // namespace reckon
