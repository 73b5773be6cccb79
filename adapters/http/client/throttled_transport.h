#pragma once

#include <map>
#include <memory>

#include "reckon/http.h"
#include "reckon/loop.h"

namespace reckon {

// A bucket that holds `burst` tokens, and gains one each `period`.
struct RateLimit {
  Duration period = 0;
  int64_t burst = 1;
};

// Holds requests back, in order, until there is a token for each. A request's timeout starts when it is let go.
// As in client-go, a watch needs no token.
class ThrottledTransport final : public Transport {
 public:
  ThrottledTransport(Loop& loop, std::unique_ptr<Transport> inner, RateLimit limit)
      : loop_(loop), inner_(std::move(inner)), limit_(limit), timer_(loop, [this] { release(); }) {}

 private:
  struct Held {
    HttpRequest request;
    Done done;
  };

  uint64_t start(HttpRequest request, Done done) override;
  void cancel(uint64_t id) override;
  void withdraw(uint64_t id) override;

  bool take_token();
  Duration until_token() const;
  void pass_on(uint64_t id, Held held);
  void release();

  Loop& loop_;
  std::unique_ptr<Transport> inner_;
  RateLimit limit_;
  Duration full_at_ = 0;  // When the bucket will have all its tokens again.
  uint64_t last_id_ = 0;
  std::map<uint64_t, Held> held_;
  std::map<uint64_t, Held> withdrawn_;
  std::map<uint64_t, Call> calls_;
  Timer timer_;
};

}  // namespace reckon
