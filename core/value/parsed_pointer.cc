#include "core/value/parsed_pointer.h"

#include <algorithm>
#include <vector>

#include "reckon/pointer.h"

namespace reckon {
namespace {

constexpr size_t kLongestScan = 128;
constexpr int kCacheBits = 10;

struct ParsedPointer {
  Value text;
  std::vector<ParsedStep> steps;
};

}  // namespace

ParsedStep::ParsedStep(std::string_view step) : text_(step), key_(unescape_step(step)) {}

const Value& ParsedStep::into(const Value& parent) const {
  const std::span<const Value> keys = parent.shape().children();
  if (!parent.is_object() || keys.size() > kLongestScan) return step_into(parent, text_);
  const auto found = std::ranges::find(keys, key_);
  static constinit const Value kAbsent;
  return found == keys.end() ? kAbsent : parent.children()[found - keys.begin()];
}

const Value& follow(const Value& root, const Value& pointer) {
  static thread_local std::vector<ParsedPointer> cache(size_t{1} << kCacheBits);
  ParsedPointer& parsed = cache[(pointer.identity() * 0x9E3779B1U) >> (32 - kCacheBits)];
  if (parsed.text != pointer) {
    parsed = {pointer, {}};
    for (std::string_view rest = pointer.str(); !rest.empty();) parsed.steps.emplace_back(pop_step(rest));
  }
  const Value* value = &root;
  for (const ParsedStep& step : parsed.steps) {
    if (*value) value = &step.into(*value);
  }
  return *value;
}

}  // namespace reckon
