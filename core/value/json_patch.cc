#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "reckon/patch.h"
#include "reckon/text.h"

namespace reckon {
namespace {

int depth_of(const Value& value) {
  int deepest = 0;
  for (const Value& child : value.children()) deepest = std::max(deepest, depth_of(child));
  return deepest + 1;
}

// Absent if the path leads nowhere. An absent `value` removes.
Value changed(const Value& target, std::span<const std::string_view> steps, const Value& value, bool adds) {
  if (steps.empty()) return value;
  const bool last = steps.size() == 1;
  const std::string step = absl::StrReplaceAll(std::string(steps.front()), {{"~1", "/"}, {"~0", "~"}});
  size_t index = target.size();
  const char* end = step.data() + step.size();
  if (target.is_array() && step != "-" && std::from_chars(step.data(), end, index).ptr != end) return {};
  const Value old = target.is_array() ? target.item(index) : target[step];
  const bool has_room = target.is_object() || (target.is_array() && index <= target.size());
  if (last && adds ? !has_room : !old) return {};
  const Value part = changed(old, steps.subspan(1), value, adds);
  if (!last && !part) return {};
  if (target.is_object()) return target.with_member(step, part);
  if (!last || !adds) return target.with_item(index, part);
  std::vector<Value> items(target.children().begin(), target.children().end());
  items.insert(items.begin() + static_cast<ptrdiff_t>(index), part);
  return Value::array(items);
}

}  // namespace

Result<Value> apply_json_patch(Value target, const Value& operations) {
  if (!operations.is_array()) return fail("it is not a list of operations");
  size_t number = 0;
  for (const Value& operation : operations.items()) {
    ++number;
    const Value op = operation["op"];
    const Value value = op == "remove" ? Value() : operation["value"];
    const std::vector<std::string_view> steps = split(operation.member("path").str(), '/');
    if (steps.size() < 2 || (op != "remove" && ((op != "add" && op != "replace") || !value)))
      return fail(fmt::format("operation {} is no add, remove or replace with a path", number));
    if (std::ssize(steps) + depth_of(value) > kMaxDepth)
      return fail(fmt::format("operation {} nests more than {} levels deep", number, kMaxDepth));
    target = changed(target, std::span(steps).subspan(1), value, op == "add");
    if (!target) return fail(fmt::format("the path of operation {} is not in the version before", number));
  }
  return target;
}

}  // namespace reckon
