#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "reckon/detail/heap.h"

namespace reckon {

// The deepest nesting that parsers and decoders accept, which bounds every recursion over a value.
constexpr int kMaxDepth = 256;

// An immutable JSON value, or *absent*. Copying and comparing take constant time; equal subtrees are shared.
//
// Reading never fails: asking for what is not there, or for the wrong type, gives absent, "" or 0.
// Object keys are kept in byte order. A whole number is an integer however it was spelled.
//
// Lifetime: views and spans last as long as the value, or any value that contains it.
// Threads: a value belongs to the thread that made it, so never make one `static`. Pass text between threads.
//
// A *pointer* is an RFC 6901 JSON pointer in which a step `[type=Ready]` picks a list item by a string field.
class Value {
 public:
  enum class Type : uint8_t { kAbsent, kNull, kBool, kInt, kDouble, kString, kArray, kObject };
  struct Member;
  class Items;
  class Members;

  Value() = default;
  Value(std::nullptr_t) : handle_(heap::kNull) {}
  template <std::same_as<bool> B>
  Value(B flag) : handle_(flag ? heap::kTrue : heap::kFalse) {}
  template <std::integral I>
    requires(!std::same_as<I, bool>)
  Value(I number) : handle_(from_integer(static_cast<int64_t>(number))) {}
  Value(double number);
  Value(std::string_view text) : handle_(heap::intern(heap::NodeType::kString, text.data(), text.size())) {}
  Value(const char* text) : Value(std::string_view(text)) {}
  Value(const std::string& text) : Value(std::string_view(text)) {}

  // Absent items and members are left out. Of members with one key, the last wins.
  static Value array(std::initializer_list<Value> items = {});
  static Value array(std::span<const Value> items);
  static Value object(std::initializer_list<Member> members = {});
  static Value object(std::span<const Member> members);

  // For parsers. `slots` is an array of distinct strings in byte order, and then a present value for each.
  static Value object_from_shape(std::span<const Value> slots);

  Value(const Value& other) : handle_(other.handle_) { heap::retain(handle_); }
  Value(Value&& other) noexcept : handle_(std::exchange(other.handle_, heap::kAbsent)) {}
  Value& operator=(Value other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Value() { heap::release(handle_); }

  Type type() const {
    if (heap::is_node(handle_)) return static_cast<Type>(heap::node(handle_).type);
    if ((handle_ & heap::kSmallIntTag) != 0) return Type::kInt;
    return handle_ >= heap::kFalse ? Type::kBool : static_cast<Type>(handle_ / heap::kNull);
  }
  explicit operator bool() const { return handle_ != heap::kAbsent; }  // Present, even as `false` or null.
  bool is_null() const { return handle_ == heap::kNull; }
  bool is_true() const { return handle_ == heap::kTrue; }
  bool is_number() const { return type() == Type::kInt || type() == Type::kDouble; }
  bool is_string() const { return type() == Type::kString; }
  bool is_array() const { return type() == Type::kArray; }
  bool is_object() const { return type() == Type::kObject; }

  // Absent, null, "", [] or {}. Neither `false` nor 0 is empty.
  bool empty() const;
  Value or_else(const Value& fallback) const { return empty() ? fallback : *this; }
  Value unless_empty() const { return or_else({}); }

  int64_t integer(int64_t fallback = 0) const;
  double number(double fallback = 0) const;
  std::string_view str() const {
    if (!is_string()) return {};
    const heap::Node& text = heap::node(handle_);
    return {text.scalar(), text.bytes};
  }

  // The number of items or members.
  size_t size() const { return children().size(); }
  Value item(size_t index) const { return is_array() && index < size() ? children()[index] : Value(); }
  Value operator[](std::string_view key) const { return member(key); }
  Value at(std::string_view pointer) const;
  bool contains(const Value& item) const;

  // For range-for. Both keep the value alive, and are empty for any other type.
  Items items() const;
  Members members() const;

  // Borrowed, for hot paths: an array's items or an object's values; an object's keys, as an array; one member.
  std::span<const Value> children() const {
    if (is_array()) return slots();
    return is_object() ? slots().subspan(1) : std::span<const Value>();
  }
  const Value& shape() const { return is_object() ? slots()[0] : kNothing; }
  const Value& member(std::string_view key) const;

  // Copies with one part changed. Missing parents are made; an absent `value` removes the part, and makes none.
  Value with(std::string_view pointer, const Value& value) const;
  Value without(std::string_view pointer) const { return with(pointer, {}); }
  Value with_member(std::string_view key, const Value& value) const;
  Value with_item(size_t index, const Value& value) const;
  Value appended(const Value& item) const { return with_item(is_array() ? size() : 0, item); }

  bool operator==(const Value& other) const { return handle_ == other.handle_; }

  // For hash tables only: it differs from run to run, so it must never decide an order or reach the log.
  uint32_t identity() const { return handle_; }

 private:
  static const Value kNothing;  // Absent holds no node, so every thread can share it.

  static heap::Handle from_integer(int64_t number);
  static Value container(heap::NodeType type, std::span<const Value> slots);

  // This container with `removed` slots from `index` replaced by `inserted`, and then its first by `shape`, if given.
  Value spliced(size_t index, size_t removed, const Value& inserted, const Value& shape = kNothing) const;
  std::span<const Value> slots() const {
    const heap::Node& parent = heap::node(handle_);
    return {reinterpret_cast<const Value*>(parent.slots()), parent.bytes / sizeof(Value)};
  }

  heap::Handle handle_ = heap::kAbsent;
};

struct Value::Member {
  std::string_view key;
  Value value;
};

class Value::Items {
 public:
  explicit Items(Value array) : array_(std::move(array)) {}
  const Value* begin() const { return array_.children().data(); }
  const Value* end() const { return begin() + array_.size(); }

 private:
  Value array_;
};

class Value::Members {
 public:
  struct Iterator {
    const Value* key;
    const Value* value;

    Member operator*() const { return {key->str(), *value}; }
    Iterator& operator++() { return *this = {key + 1, value + 1}; }
    bool operator==(const Iterator&) const = default;
  };

  explicit Members(Value object) : object_(std::move(object)) {}
  Iterator begin() const { return {object_.shape().children().data(), object_.children().data()}; }
  Iterator end() const { return {begin().key + object_.size(), begin().value + object_.size()}; }

 private:
  Value object_;
};

inline Value::Items Value::items() const { return Items(is_array() ? *this : Value()); }
inline Value::Members Value::members() const { return Members(is_object() ? *this : Value()); }

// A total order by content, the same in every run: negative, zero or positive.
int compare(const Value& a, const Value& b);

// An array's items in that order.
Value sorted(const Value& array);

struct ValueHash {
  size_t operator()(const Value& value) const noexcept { return value.identity(); }
};

}  // namespace reckon
