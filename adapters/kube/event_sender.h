#pragma once

#include <deque>
#include <optional>

#include "adapters/kube/api_server.h"
#include "core/engine/input.h"

namespace reckon {

// Sends Kubernetes Events one at a time, so that they keep their order and never crowd out writes. Nobody waits for
// them: one that fails, or that finds the queue full, is dropped.
class EventSender {
 public:
  static constexpr size_t kMostQueued = 4096;

  explicit EventSender(ApiServer& server) : server_(server), pause_(server.loop, [this] { pump(); }) {}

  void send(EventRequest request);
  void drop_unsent();
  bool idle() const { return queue_.empty() && !call_; }

 private:
  void pump();
  void answered(EventRequest request, const HttpResponse& response);

  ApiServer& server_;
  std::deque<EventRequest> queue_;
  std::optional<Call> call_;
  Timer pause_;
  bool withdrawn_ = false;
  Duration quiet_until_ = 0;
};

}  // namespace reckon
