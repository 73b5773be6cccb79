#include "replay/bench/workload.h"

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "reckon/json.h"
#include "reckon/scenario.h"

namespace reckon {
namespace {

// FNV-1a, which is the same in every build.
class Digest {
 public:
  void add(std::string_view text) {
    for (const char byte : text) hash_ = (hash_ ^ static_cast<uint8_t>(byte)) * 0x100000001B3;
  }
  std::string text() const { return fmt::format("fnv-{:016x}", hash_); }

 private:
  uint64_t hash_ = 0xCBF29CE484222325;
};

Value names_of(std::span<const Controller> controllers) {
  Value names = Value::array();
  for (const Controller& controller : controllers) names = names.appended(controller.name);
  return sorted(names);
}

}  // namespace

std::vector<Record> workload_records(const Controller& controller, const WorkloadOptions& options,
                                     const std::function<Value(const Key& question)>& answerer) {
  Scenario scenario({controller});
  scenario.answerer = answerer;
  controller.workload(scenario, options);
  return scenario.settle().records();
}

Value describe_workload(std::span<const Controller> controllers, const WorkloadOptions& options,
                        std::span<const Value> samples) {
  Digest digest;
  // Results get published, and a short password could be guessed from its digest.
  for (const Value& sample : samples)
    digest.add(to_json(sample["kind"] == kSecret.kind ? sample.without("/data") : sample));
  return Value::object({{"controllers", names_of(controllers)},
                        {"objects", options.objects},
                        {"changes", options.changes},
                        {"seed", options.seed},
                        {"samples", samples.empty() ? Value() : digest.text()}});
}

Result<Value> describe_recording(std::span<const Controller> controllers, const LogReader& log) {
  Result<LogCursor> cursor = log.read_from(0);
  RECKON_TRY(cursor);
  for (Digest digest;;) {
    const Result<const Record*> next = cursor->next();
    RECKON_TRY(next);
    const Record* record = *next;
    if (record == nullptr) return Value::object({{"controllers", names_of(controllers)}, {"recording", digest.text()}});
    digest.add(fmt::format("{} {} {}\n", record->seq, record->time, name_of(record->body)));
    if (const auto* seen = record->as<ObjectSeen>())
      digest.add(fmt::format("{} {}", seen->key.to_string(), to_json(seen->object).size()));
  }
}

}  // namespace reckon
