#include "reckon/workload.h"

#include <algorithm>
#include <cstdint>

namespace reckon {

int Dice::below(int limit) {
  state_ = (state_ * 6364136223846793005U) + 1442695040888963407U;
  return static_cast<int>((state_ >> 33) % limit);
}

void set_field(Scenario& scenario, const Key& key, std::string_view pointer, const Value& value) {
  if (const Value object = scenario.cluster().get(key)) scenario.given_object(object.with(pointer, value));
}

void play_changes(Scenario& scenario, const WorkloadOptions& options, FunctionRef<void()> change,
                  FunctionRef<void()> react) {
  // Timers and observations cost something for each object and batch, so fixed batches would cost the square.
  const int batch = std::max(options.objects / 4, 1);
  for (int made = 1; made <= options.changes; ++made) {
    change();
    if (made % batch != 0 && made != options.changes) continue;
    scenario.settle();
    react();
    scenario.advance(10 * kSecond);
  }
}

}  // namespace reckon
