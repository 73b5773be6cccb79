#pragma once

#include <benchmark/benchmark.h>

#include <cstddef>

namespace reckon {

// Make one just before a benchmark's loop. It reports heap allocations and new value nodes for each iteration.
class CountAllocations {
 public:
  explicit CountAllocations(benchmark::State& state);
  CountAllocations(const CountAllocations&) = delete;
  CountAllocations& operator=(const CountAllocations&) = delete;
  ~CountAllocations();

 private:
  benchmark::State& state_;
  size_t allocations_;
  size_t nodes_;
};

}  // namespace reckon
