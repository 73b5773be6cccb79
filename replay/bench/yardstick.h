#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "reckon/function_ref.h"

namespace reckon {

// How fast the machine is just now, as the time of a fixed piece of work that uses none of the engine. A neighbour on
// the same physical core slows a thread without taking CPU time from it, and slows this work about as much.
class Yardstick {
 public:
  explicit Yardstick(FunctionRef<int64_t()> nanoseconds);

  // Measures again whenever it has been told of another millisecond of other work.
  int64_t after(int64_t worked);

 private:
  void measure();

  FunctionRef<int64_t()> nanoseconds_;
  std::array<int64_t, 5> recent_{};
  size_t runs_ = 0;
  int64_t median_ = 1;
  int64_t worked_ = 0;
};

}  // namespace reckon
