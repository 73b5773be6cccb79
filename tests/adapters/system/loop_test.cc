#include "reckon/loop.h"

#include <gmock/gmock.h>

#include <string>

namespace reckon {
namespace {

class HandWoundLoop final : public Loop {
 public:
  using Loop::run_due_timers;

  Duration now() const override { return time; }
  Time wall() const override { return time; }
  void post(std::function<void()> task) override { task(); }

  Duration time = kHour;
};

class LateTimer : public ::testing::Test {
 protected:
  HandWoundLoop loop;
  std::string order;
  Timer send{loop, [this] {
               if (!send.yield_if_late()) order += "send ";
             }};
};

TEST_F(LateTimer, GoesBehindADeadlineThatPassedDuringAPause) {
  Timer lease(loop, [&] { order += "lease "; });
  send.start(0);
  lease.start(10 * kSecond);
  loop.time += kMinute;
  loop.run_due_timers();
  loop.run_due_timers();
  EXPECT_EQ(order, "lease send ");
}

TEST_F(LateTimer, IsNotStarvedBySlowWorkThatKeepsRestarting) {
  Timer work(loop, [&] {
    order += "work ";
    loop.time += 2 * kSecond;
    work.start(0);
  });
  work.start(0);
  send.start(0);
  loop.run_due_timers();
  loop.run_due_timers();
  EXPECT_EQ(order, "work send work ");
}

}  // namespace
}  // namespace reckon
