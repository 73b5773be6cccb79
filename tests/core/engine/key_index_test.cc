#include "core/state/key_index.h"

#include <gmock/gmock.h>

#include "tests/support/random_value.h"

namespace reckon {
namespace {

TEST(KeyIndex, FindsExactlyWhatIsLeftAfterAnyInsertsAndErases) {
  std::vector<Key> keys;
  keys.reserve(300);
  for (int i = 0; i < 300; ++i) keys.emplace_back(i % 2 == 0 ? kSecret : kService, "ns", std::to_string(i / 2));
  std::vector<bool> present(keys.size());
  KeyIndex<Key> index;
  RandomValues random(1);
  for (int round = 0; round < 2000; ++round) {
    const size_t chosen = random.below(keys.size());
    present[chosen] ? index.erase(keys[chosen]) : index.insert(keys[chosen], &keys[chosen]);
    present[chosen].flip();
    for (size_t i = 0; i < keys.size(); ++i) ASSERT_EQ(index.find(keys[i]), present[i] ? &keys[i] : nullptr);
  }
}

}  // namespace
}  // namespace reckon
