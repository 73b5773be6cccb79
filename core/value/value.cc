#include "reckon/value.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/value/scratch.h"
#include "core/value/shape_cache.h"
#include "reckon/check.h"
#include "reckon/pointer.h"

namespace reckon {
namespace {

static_assert(sizeof(Value) == sizeof(heap::Handle));

constexpr int64_t kSmallIntLimit = int64_t{1} << 29;
constexpr double kIntegerLimit = 9223372036854775808.0;

template <typename T>
T load(heap::Handle handle) {
  T number;
  std::memcpy(&number, heap::node(handle).scalar(), sizeof number);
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
  Scratch<std::string_view> keys(members.size());
  Scratch<heap::Handle> values(members.size());
  for (size_t i = 0; i < members.size(); ++i) {
    keys[i] = members[i].key;
    values[i] = members[i].value.handle_;
  }
  return object_of({keys.data(), members.size()}, {reinterpret_cast<const Value*>(values.data()), members.size()});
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
  // Comparing handles touches no key's node, which makes a scan faster than a search until objects get large.
  constexpr size_t kLongestScan = 128;
  if (keys.size() > kLongestScan) {
    const size_t index = lower_bound(keys, key);
    return index < keys.size() && keys[index].str() == key ? all[index + 1] : kNothing;
  }
  const heap::Handle name = heap::find_text(key);
  for (size_t i = 0; i < keys.size(); ++i) {
    if (keys[i].handle_ == name) return all[i + 1];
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
  if (!child || !changed) return with_member(unescape_step(step), changed);
  return spliced(&child - slots().data(), 1, changed);
}

Value Value::with_member(std::string_view key, const Value& value) const {
  if (!is_object()) return value ? object({{key, value}}) : *this;
  const std::span<const Value> keys = shape().slots();
  const size_t index = lower_bound(keys, key);
  const bool exists = index < keys.size() && keys[index].str() == key;
  if (exists ? slots()[index + 1] == value : !value) return *this;

  if (exists && value) return spliced(index + 1, 1, value);
  return spliced(index + 1, exists ? 1 : 0, value,
                 exists ? shape().spliced(index, 1, {}) : shape().spliced(index, 0, key));
}

Value Value::with_item(size_t index, const Value& value) const {
  if (!is_array()) return array({value});
  return index < size() ? spliced(index, 1, value) : spliced(size(), 0, value);
}

Value Value::spliced(size_t index, size_t removed, const Value& inserted, const Value& shape) const {
  const std::span<const Value> old = slots();
  Scratch<heap::Handle> changed(old.size() + 1);
  heap::Handle* end = changed.data();
  for (const Value& slot : old.first(index)) *end++ = slot.handle_;
  if (inserted) *end++ = inserted.handle_;
  for (const Value& slot : old.subspan(index + removed)) *end++ = slot.handle_;
  if (shape) changed[0] = shape.handle_;
  return container(static_cast<heap::NodeType>(type()),
                   {reinterpret_cast<const Value*>(changed.data()), reinterpret_cast<const Value*>(end)});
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
