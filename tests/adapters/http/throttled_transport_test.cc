#include "adapters/http/client/throttled_transport.h"

#include "tests/adapters/kube/fakes.h"

namespace reckon {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

class Throttle : public testing::Test {
 protected:
  void send(int count, bool is_watch = false) {
    for (int i = 0; i < count; ++i) {
      calls.push_back(throttled.send({.path = std::to_string(calls.size()), .is_watch = is_watch},
                                     [this](const HttpResponse& response) { sent.push_back(response.sent); }));
    }
  }

  ManualLoop loop;
  std::unique_ptr<ManualTransport> owned = std::make_unique<ManualTransport>();
  ManualTransport& wire = *owned;
  ThrottledTransport throttled{loop, std::move(owned), {.period = kSecond, .burst = 3}};
  std::vector<Call> calls;
  std::vector<bool> sent;
};

TEST_F(Throttle, LetsABurstGoAndThenKeepsToTheRate) {
  send(6);
  loop.advance(kSecond - 1);
  EXPECT_THAT(wire.history, SizeIs(3));
  loop.advance(kSecond + 1);
  EXPECT_THAT(wire.history, ElementsAre("0", "1", "2", "3", "4"));
  loop.advance(kHour);
  send(5);
  EXPECT_THAT(wire.history, SizeIs(9));
}

TEST_F(Throttle, AWatchNeedsNoToken) {
  send(4);
  send(1, true);
  EXPECT_THAT(wire.history, ElementsAre("0", "1", "2", "4"));
}

TEST_F(Throttle, WhatIsWithdrawnOrCancelledWhileHeldIsNeverSent) {
  send(6);
  calls[0].withdraw();
  calls[3].withdraw();
  calls[4] = {};
  EXPECT_TRUE(wire.open.at(1).withdrawn);
  EXPECT_THAT(sent, IsEmpty());
  loop.advance();
  EXPECT_THAT(sent, ElementsAre(false));
  loop.advance(kSecond);
  EXPECT_THAT(wire.history, ElementsAre("0", "1", "2", "5"));
  wire.finish(2, {200});
  EXPECT_THAT(sent, ElementsAre(false, true));
}

}  // namespace
}  // namespace reckon
