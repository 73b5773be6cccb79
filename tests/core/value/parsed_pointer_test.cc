#include "core/value/parsed_pointer.h"

#include <gtest/gtest.h>

#include "reckon/pointer.h"
#include "reckon/yaml.h"
#include "tests/support/random_value.h"

namespace reckon {
namespace {

TEST(ParsedPointer, FindsWhatAtFinds) {
  RandomValues random(3);
  int found = 0;
  for (int round = 0; round < 5000; ++round) {
    const Value root = random.object();
    std::string pointer;
    for (Value part = root; part && random.below(5) != 0; part = root.at(pointer)) {
      const size_t index = random.below(part.size() + 1);
      const Value key = part.shape().item(index);
      pointer = pointer_to(pointer, key ? std::string(key.str()) : std::to_string(index));
    }
    ASSERT_EQ(follow(root, pointer), root.at(pointer)) << pointer;
    found += !pointer.empty() && root.at(pointer) ? 1 : 0;
  }
  EXPECT_GT(found, 300);
}

TEST(ParsedPointer, PicksItemsAndSearchesLargeObjectsWithMorePointersThanItCaches) {
  EXPECT_EQ(follow(parse_yaml("list: [{type: a, v: 1}, {type: b/c, v: 2}]").value(), "/list/[type=b~1c]/v"), 2);
  Value large = Value::object();
  for (int i = 0; i < 1500; ++i) large = large.with_member(std::to_string(i), i);
  for (int i = 0; i < 3000; ++i) ASSERT_EQ(follow(large, pointer_to("", std::to_string(i % 1500))), i % 1500);
  EXPECT_FALSE(follow(large, "/other"));
}

}  // namespace
}  // namespace reckon
