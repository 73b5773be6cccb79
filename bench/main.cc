#include <cstdlib>
#include <new>

#include "bench/allocations.h"
#include "reckon/detail/heap.h"

namespace {

thread_local size_t allocations = 0;

}  // namespace

// Weak, since TSan's runtime defines these too.
[[gnu::weak]] void* operator new(size_t bytes) {
  ++allocations;
  void* memory = std::malloc(bytes == 0 ? 1 : bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

[[gnu::weak]] void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  try {
    return operator new(size);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}
[[gnu::weak]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::weak]] void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }

namespace reckon {

CountAllocations::CountAllocations(benchmark::State& state)
    : state_(state), allocations_(allocations), nodes_(heap::nodes_made()) {}

CountAllocations::~CountAllocations() {
  const auto each = [](size_t count) {
    return benchmark::Counter(static_cast<double>(count), benchmark::Counter::kAvgIterations);
  };
  const size_t allocated = allocations - allocations_;
  state_.counters["allocations"] = each(allocated);
  state_.counters["nodes"] = each(heap::nodes_made() - nodes_);
}

}  // namespace reckon

int main(int argc, char** argv) {
  // The library's own "built as DEBUG" warning is about Debian's build of it.
  benchmark::AddCustomContext("reckon_build_type", RECKON_BUILD_TYPE);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 1;
}
