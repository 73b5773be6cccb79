// Differences between values, and the patches of RFC 7386 and RFC 6902.
#pragma once

#include <string>
#include <vector>

#include "reckon/function_ref.h"
#include "reckon/result.h"
#include "reckon/value.h"

namespace reckon {

Value apply_merge_patch(const Value& target, const Value& patch);

// With the operations that a difference needs: add, remove and replace. An error never quotes the patch.
Result<Value> apply_json_patch(Value target, const Value& operations);

// The smallest merge patch that turns `from` into `to`, or absent if none is needed.
// A merge patch cannot write null, so a null member counts as an absent one.
Value merge_patch_between(const Value& from, const Value& to);

struct Difference {
  std::string pointer;
  Value before;  // Absent if the part was added.
  Value after;   // Absent if it was removed.

  bool operator==(const Difference&) const = default;
};

// The deepest parts that differ, in pointer order, for people to read. Lists whose items have a distinct `name` or
// `type` are compared by it, others of one length by index, and the rest whole.
std::vector<Difference> diff(const Value& before, const Value& after);

// Visits, in key order, each key of two objects whose values differ. Anything but an object counts as an empty one.
void for_each_differing_member(const Value& a, const Value& b,
                               FunctionRef<void(std::string_view key, const Value& in_a, const Value& in_b)> visit);

}  // namespace reckon
