#pragma once

#include <string>
#include <string_view>

#include "reckon/question.h"

namespace reckon {

inline bool is_action(const Key& key) { return key.is_question() && question_mode(key) == QuestionType::Mode::kAction; }

// What one list and watch covers: a type, in one namespace or all, narrowed by a name or a ListSelector.
// A question is a source too, with itself as the only object.
class Source {
 public:
  Source() = default;
  explicit Source(Value value) : value_(std::move(value)) {}

  // An empty namespace or name in `scope` means all.
  explicit Source(const Key& scope, std::string_view selector = {})
      : value_(Value::array({scope.type(), scope.ns_value(), scope.name_value(), selector})) {}

  explicit operator bool() const { return static_cast<bool>(value_); }
  Key scope() const { return {value_.item(0), value_.item(1), value_.item(2)}; }
  std::string_view selector() const { return value_.item(3).str(); }
  bool is_question() const { return value_.item(2).is_object(); }
  bool is_action() const { return is_question() && reckon::is_action(scope()); }
  const Value& value() const { return value_; }
  bool covers(const Key& key, const Value& object) const;
  std::string to_string() const;

  bool operator==(const Source&) const = default;
  bool operator<(const Source& other) const { return compare(value_, other.value_) < 0; }

 private:
  Value value_;
};

struct SourceHash {
  size_t operator()(const Source& source) const noexcept { return source.value().identity(); }
};

}  // namespace reckon
