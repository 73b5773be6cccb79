#include "adapters/http/client/throttled_transport.h"

#include <algorithm>

namespace reckon {

uint64_t ThrottledTransport::start(HttpRequest request, Done done) {
  const uint64_t id = ++last_id_;
  if (request.is_watch || (held_.empty() && take_token())) {
    pass_on(id, {std::move(request), std::move(done)});
  } else {
    held_.emplace(id, Held{std::move(request), std::move(done)});
    timer_.start_within(until_token());
  }
  return id;
}

void ThrottledTransport::cancel(uint64_t id) {
  held_.erase(id);
  withdrawn_.erase(id);
  calls_.erase(id);
}

void ThrottledTransport::withdraw(uint64_t id) {
  if (auto held = held_.extract(id)) {
    withdrawn_.insert(std::move(held));
    timer_.start_within(0);
  } else if (const auto call = calls_.find(id); call != calls_.end()) {
    call->second.withdraw();
  }
}

Duration ThrottledTransport::until_token() const {
  return full_at_ - ((limit_.burst - 1) * limit_.period) - loop_.now();
}

bool ThrottledTransport::take_token() {
  if (until_token() > 0) return false;
  full_at_ = std::max(full_at_, loop_.now()) + limit_.period;
  return true;
}

void ThrottledTransport::pass_on(uint64_t id, Held held) {
  calls_[id] = inner_->send(std::move(held.request), [this, id, done = std::move(held.done)](HttpResponse response) {
    calls_.erase(id);
    done(std::move(response));
  });
}

void ThrottledTransport::release() {
  if (timer_.yield_if_late()) return;
  while (!withdrawn_.empty())
    withdrawn_.extract(withdrawn_.begin()).mapped().done({.error = "withdrawn", .sent = false});
  while (!held_.empty() && take_token()) {
    auto next = held_.extract(held_.begin());
    pass_on(next.key(), std::move(next.mapped()));
  }
  if (!held_.empty()) timer_.start_within(until_token());
}

}  // namespace reckon
