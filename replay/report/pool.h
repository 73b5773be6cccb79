// The form in which a page holds its data. page/data.js reads it.
#pragma once

#include <cstddef>
#include <string>
#include <unordered_map>
#include <utility>

#include "reckon/value.h"

namespace reckon {

// Writes each distinct value once, as an item of one JSON array, so that versions share what they have in common.
//   an array:          [item, ...], as indexes
//   an object:         [-1 - keys, value, ...]
//   a long text:       {"text": [piece, ...]}
//   a number past 2^53: {"integer": "digits"}
// The JSON has no "<", so it cannot end a script element.
class Pool {
 public:
  size_t add(const Value& value);

  size_t bytes() const { return json_.size(); }
  std::string json() && { return std::move(json_) + "]"; }

 private:
  std::string item_for(const Value& value);
  size_t append(const Value& value, const std::string& item);

  std::unordered_map<Value, size_t, ValueHash> indexes_;
  std::string json_ = "[";
};

}  // namespace reckon
