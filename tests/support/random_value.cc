#include "tests/support/random_value.h"

namespace reckon {

uint64_t RandomValues::below(uint64_t limit) {
  state_ = (state_ * 6364136223846793005U) + 1442695040888963407U;
  return (state_ >> 33) % limit;
}

Value RandomValues::text() {
  constexpr std::string_view kTexts[] = {"a",
                                         "b",
                                         "name",
                                         "type",
                                         "",
                                         "yes",
                                         "012",
                                         "1e3",
                                         "a/b~c",
                                         "null",
                                         " x",
                                         "é\u2028\x1b\x7f",
                                         "l1\n\n---\n  l2\n",
                                         "no\nend",
                                         "a: b #c",
                                         "<<",
                                         "\"\\",
                                         "2026-01-01",
                                         "- x",
                                         "😀"};
  return below(30) == 0 ? Value(std::string(300, static_cast<char>('a' + below(3))))
                        : Value(kTexts[below(std::size(kTexts))]);
}

Value RandomValues::object(int depth) {
  Value made = Value::object();
  for (uint64_t count = below(6); count > 0; --count) {
    const Value key = text();
    made = made.with_member(key.str(), any(depth - 1));
  }
  return made;
}

Value RandomValues::any(int depth) {
  switch (below(depth > 0 ? 9 : 6)) {
    case 0:
      return nulls_ && below(2) == 0 ? Value(nullptr) : Value(below(2) == 0);
    case 1:
      return static_cast<int64_t>(below(9)) - 4;
    case 2:
      return below(2) == 0 ? Value(static_cast<int64_t>(state_)) : Value(static_cast<double>(below(1000)) / -7e7);
    case 6: {
      Value list = Value::array();
      for (uint64_t count = below(4); count > 0; --count) list = list.appended(any(depth - 1));
      return list;
    }
    case 7:
    case 8:
      return object(depth);
    default:
      return text();
  }
}

Value RandomValues::mutated(const Value& value) {
  if (!value.is_object() && !value.is_array()) return any(2);
  const size_t index = below(value.size() + 1);
  const bool adds = index == value.size();
  Value child = adds ? any(2) : mutated(value.children()[index]);
  if (below(5) == 0) child = {};
  if (value.is_array()) return value.with_item(index, child);
  const Value key = adds ? text() : value.shape().item(index);
  return value.with_member(key.str(), child);
}

}  // namespace reckon
