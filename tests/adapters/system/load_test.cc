#include "adapters/system/load.h"

#include <gtest/gtest.h>

namespace reckon {
namespace {

class LoadTest : public ::testing::Test {
 protected:
  bool busy_after(int looks, Duration apart, bool found_input = true) {
    for (; looks > 0; --looks) load.note(now += apart, found_input);
    return load.busy();
  }

  Load load;
  Duration now = kHour;
};

TEST_F(LoadTest, SparseInputAndOneBurstAreAnsweredAtOnce) {
  EXPECT_FALSE(busy_after(100, 20 * kMillisecond));
  EXPECT_FALSE(busy_after(1, kMinute));
  EXPECT_FALSE(busy_after(30, kMillisecond));
  EXPECT_FALSE(busy_after(1, kMinute));
}

TEST_F(LoadTest, DenseInputIsBatchedUntilBeatsFindNothing) {
  EXPECT_TRUE(busy_after(100, 3 * kMillisecond));
  EXPECT_TRUE(busy_after(100, Load::kBeat));
  EXPECT_TRUE(busy_after(3, kSecond)) << "slow batches are still batches";
  EXPECT_FALSE(busy_after(20, Load::kBeat, false));
}

}  // namespace
}  // namespace reckon
