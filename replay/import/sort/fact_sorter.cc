#include "replay/import/sort/fact_sorter.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace reckon {
namespace {

// A merge holds the values of one block for each run.
constexpr size_t kBlockBytes = size_t{64} << 10;

}  // namespace

void FactSorter::add(Fact fact) {
  // A sorter that holds little would make many short runs, and free nothing.
  if (status_ && memory_->held > memory_->limit && held_bytes_ > memory_->limit / 4) status_ = spill();
  if (!status_) return;
  ++size_;
  const size_t key_start = keys_.size();
  append_key_(fact, keys_);
  const size_t bytes = memory_->footprint.add(fact) + keys_.size() - key_start;
  held_bytes_ += bytes;
  memory_->held += bytes;
  key_ends_.push_back(keys_.size());
  facts_.push_back(std::move(fact));
}

Result<void> FactSorter::drain_memory(FunctionRef<Result<void>(Fact&)> visit) {
  const auto key_of = [&](uint32_t index) {
    return std::string_view(keys_.data() + (index == 0 ? 0 : key_ends_[index - 1]), keys_.data() + key_ends_[index]);
  };
  std::vector<uint32_t> order(facts_.size());
  std::iota(order.begin(), order.end(), 0);
  // A merge sort, since it makes the fewest comparisons where most is in order already.
  std::ranges::stable_sort(order, [&](uint32_t a, uint32_t b) {
    const int by_key = key_of(a).compare(key_of(b));
    return by_key != 0 ? by_key < 0 : precedes(facts_[a], facts_[b]);
  });
  std::string().swap(keys_);
  key_ends_.clear();
  memory_->held -= std::exchange(held_bytes_, 0);
  for (const uint32_t index : order) {
    Fact fact = std::move(facts_[index]);
    RECKON_TRY(visit(fact));
  }
  facts_.clear();
  return {};
}

Result<void> FactSorter::spill() {
  Run& run = runs_.emplace_back();
  FactEncoder encoder;
  size_t left = facts_.size();
  memory_->footprint.clear();
  return drain_memory([&](const Fact& fact) -> Result<void> {
    encoder.add(fact);
    if (--left > 0 && encoder.pending_bytes() < kBlockBytes) return {};
    std::string packed;
    compressor_.restart();
    compressor_.append(encoder.finish_block(), packed);
    encoder.restart();
    const Result<ScratchFile::Extent> extent = scratch_.append(seal_.close(packed, {}));
    RECKON_TRY(extent);
    run.blocks.push_back(*extent);
    return {};
  });
}

// False at the end of the run.
Result<bool> FactSorter::advance(Run& run) {
  if (run.decoder.at_end()) {
    if (run.next_block == run.blocks.size()) return false;
    const Result<std::string> sealed = scratch_.read(run.blocks[run.next_block++]);
    RECKON_TRY(sealed);
    const std::optional<std::string> packed = seal_.open(*sealed, {});
    if (!packed) return fail("a scratch file changed while it was in use", ErrorCode::kCorrupt);
    decompressor_.restart();
    decompressor_.expand(*packed, run.block);
    run.decoder.begin_block(run.block);
  }
  run.fact = run.decoder.next();
  run.key.clear();
  append_key_(run.fact, run.key);
  return true;
}

Result<void> FactSorter::merge_runs(FunctionRef<Result<void>(Fact&)> visit) {
  const auto later = [](const Run* a, const Run* b) {
    const int by_key = b->key.compare(a->key);
    return by_key != 0 ? by_key < 0 : precedes(b->fact, a->fact);
  };
  std::vector<Run*> heap;
  const auto push_next = [&](Run& run) -> Result<void> {
    const Result<bool> more = advance(run);
    RECKON_TRY(more);
    if (!*more) return {};
    heap.push_back(&run);
    std::ranges::push_heap(heap, later);
    return {};
  };
  for (Run& run : runs_) RECKON_TRY(push_next(run));
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, later);
    Run& run = *heap.back();
    heap.pop_back();
    RECKON_TRY(visit(run.fact));
    RECKON_TRY(push_next(run));
  }
  return {};
}

Result<void> FactSorter::drain(FunctionRef<Result<void>(Fact&)> visit) {
  RECKON_TRY(status_);
  if (runs_.empty()) return drain_memory(visit);
  RECKON_TRY(spill());
  RECKON_TRY(merge_runs(visit));
  runs_.clear();
  scratch_ = {};
  return {};
}

}  // namespace reckon
