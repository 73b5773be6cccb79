// For a reducer that is a sequence of rules, any of which may end it.
#pragma once

#include <cstdint>

namespace reckon {

// Whether the rules after this one may run. One that stops has put its reason, or its write, into the plan.
// It is no bool, because `true` could mean either.
enum class [[nodiscard]] Step : uint8_t { kContinue, kStop };

[[nodiscard]] constexpr bool stops(Step step) { return step == Step::kStop; }

// Calls `rule` on each item in order, but on none after the first for which it stops.
template <typename Range, typename Rule>
constexpr Step until_stop(const Range& items, const Rule& rule) {
  for (const auto& item : items) {
    if (stops(rule(item))) return Step::kStop;
  }
  return Step::kContinue;
}

// For rules that all run: the whole stops if any of them does.
constexpr void operator|=(Step& whole, Step part) {
  if (stops(part)) whole = Step::kStop;
}

}  // namespace reckon
