#include "adapters/kube/event_sender.h"

#include "reckon/json.h"
#include "reckon/logging.h"

namespace reckon {
namespace {

constexpr Duration kWarningPeriod = 10 * kMinute;

Resource events() { return {"v1", "events"}; }

}  // namespace

void EventSender::send(EventRequest request) {
  if (queue_.size() < kMostQueued) queue_.push_back(std::move(request));
  pump();
}

void EventSender::drop_unsent() {
  queue_.clear();
  withdrawn_ = true;
  if (call_) call_->withdraw();
}

void EventSender::pump() {
  if (call_ || queue_.empty() || pause_.running()) return;
  const EventRequest event = std::move(queue_.front());
  queue_.pop_front();
  const Key key = Key::of(event.object);
  HttpRequest request = event.patch
                            ? HttpRequest{Method::kPatch, events().object_path(key), to_json(event.patch)}
                            : HttpRequest{Method::kPost, events().collection_path(key.ns()), to_json(event.object)};
  withdrawn_ = false;
  call_ = server_.transport.send(std::move(request),
                                 [this, event](const HttpResponse& response) { answered(event, response); });
}

void EventSender::answered(EventRequest request, const HttpResponse& response) {
  call_.reset();
  if (withdrawn_ || response.ok()) {
    // Nothing more to do for this one.
  } else if (request.patch && response.status == http::kNotFound) {
    queue_.push_front({request.object, {}});
  } else if (response.status == http::kTooManyRequests) {
    queue_.push_front(std::move(request));
    pause_.start(std::max(response.retry_after, kSecond));
  } else if (server_.loop.now() >= quiet_until_) {
    quiet_until_ = server_.loop.now() + kWarningPeriod;
    const std::string action = events().action(request.patch ? "patch" : "create", Key::of(request.object).ns());
    log_line(Level::kWarning, "dropped an Event", {{"error", failure_of(response, action).message()}});
  }
  pump();
}

}  // namespace reckon
