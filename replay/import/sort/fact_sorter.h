#pragma once

#include <deque>
#include <string>
#include <vector>

#include "reckon/function_ref.h"
#include "replay/import/scratch.h"
#include "replay/import/sort/fact_codec.h"
#include "replay/import/sort/footprint.h"
#include "store/compression.h"

namespace reckon {

// What the sorters of one import hold between them. A body that passes from one to the next is weighed once.
struct SortMemory {
  size_t limit = 0;
  size_t held = 0;
  Footprint footprint = {};
};

// Sorts more facts than fit in memory. What overflows goes to a ScratchFile, compressed and sealed under a throwaway
// key.
class FactSorter {
 public:
  using AppendKey = void (*)(const Fact& fact, std::string& key);

  FactSorter(AppendKey append_key, SortMemory& memory) : append_key_(append_key), memory_(&memory) {}

  // After an error it takes nothing more, and status() and drain() give that error.
  void add(Fact fact);
  const Result<void>& status() const { return status_; }
  uint64_t size() const { return size_; }

  // Visits the facts in the order of their keys, and of precedes() where keys are equal. Call it once.
  Result<void> drain(FunctionRef<Result<void>(Fact&)> visit);

 private:
  struct Run {
    std::vector<ScratchFile::Extent> blocks;
    size_t next_block = 0;
    std::string block;
    FactDecoder decoder;
    Fact fact;  // The one that is next, with its key.
    std::string key;
  };

  Result<void> drain_memory(FunctionRef<Result<void>(Fact&)> visit);
  Result<void> spill();
  Result<bool> advance(Run& run);
  Result<void> merge_runs(FunctionRef<Result<void>(Fact&)> visit);

  AppendKey append_key_;
  SortMemory* memory_;
  size_t held_bytes_ = 0;
  uint64_t size_ = 0;
  std::deque<Fact> facts_;
  std::string keys_;
  std::vector<uint32_t> key_ends_;
  std::deque<Run> runs_;
  ScratchFile scratch_;
  Seal seal_{random_bytes(Seal::kKeyBytes)};
  Compressor compressor_;
  Decompressor decompressor_;
  Result<void> status_;
};

}  // namespace reckon
