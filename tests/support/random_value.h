#pragma once

#include <cstdint>

#include "reckon/value.h"

namespace reckon {

// Seeded values for property tests, from few enough keys and strings that they overlap.
class RandomValues {
 public:
  explicit RandomValues(uint64_t seed, bool nulls = true) : state_(seed), nulls_(nulls) {}

  uint64_t below(uint64_t limit);
  Value any(int depth = 4);
  Value object(int depth = 4);

  // Like `value`, with some parts replaced, added or removed.
  Value mutated(const Value& value);

 private:
  Value text();

  uint64_t state_;
  bool nulls_;
};

}  // namespace reckon
