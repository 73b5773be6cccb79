#include "store/segment.h"

#include <xxhash.h>

namespace reckon {

LogStorage memory_log() { return {std::make_shared<MemoryBlocks>(), Seal(random_bytes(Seal::kKeyBytes))}; }

void for_each_subject(const Record& record, FunctionRef<void(const Key&)> visit) {
  std::visit(
      Overloaded{[&](const ObjectSeen& seen) { visit(seen.key); }, [&](const ObjectGone& gone) { visit(gone.key); },
                 [&](const TimerFired& timer) { visit(timer.task.key); },
                 [&](const Noted& noted) {
                   if (noted.key) visit(noted.key);
                 },
                 [&](const WriteFinished& outcome) {
                   visit(outcome.task.key);
                   visit(outcome.key);
                 },
                 [&](const Decision& decision) {
                   visit(decision.task.key);
                   for (const Write& write : decision.writes) visit(write.key);
                 },
                 [](const auto&) {}},
      record.body);
}

uint32_t index_hash(const Key& key) {
  uint64_t hash = 0;
  for (const std::string_view part : {key.kind(), key.ns(), key.name()})
    hash = XXH3_64bits_withSeed(part.data(), part.size(), hash);
  return static_cast<uint32_t>(hash);
}

}  // namespace reckon
