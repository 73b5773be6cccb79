#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "adapters/kube/resource.h"
#include "reckon/loop.h"

namespace reckon {

// Finds where one cluster serves each kind. While any kind is awaited, one conditional request polls for all of them.
class Discovery {
 public:
  static constexpr Duration kPollPeriod = 2 * kSecond;

  struct Answer {
    const Resource* resource = nullptr;  // Valid during the callback.
    Failure failure = {};                // If there is none. Only kNotServed says that the kind is absent.
  };
  using Callback = std::function<void(const Answer&)>;
  using Ticket = std::shared_ptr<Callback>;  // Dropping it withdraws the question.

  Discovery(Loop& loop, Transport& transport) : transport_(transport), poll_timer_(loop, [this] { poll(); }) {}

  // What is known of the key's kind, without asking. Valid until the loop goes on.
  const Resource* find(const Key& key) const;

  // Asks the server. After kNotServed, and only then, the callback is called once more: when the kind appears.
  [[nodiscard]] Ticket ask(const Key& key, Callback callback);

  // For when a path that it gave answers 404.
  void forget(const Key& key);

 private:
  struct Waiter {
    std::string kind;
    std::weak_ptr<Callback> callback;
    bool told_absent = false;
  };

  struct GroupVersion {
    std::map<std::string, Resource, std::less<>> by_kind;
    std::vector<Waiter> waiters;
    std::optional<Call> call;
  };

  void fetch(const std::string& api_version);
  void fetched(const std::string& api_version, const HttpResponse& response);
  void poll();
  void polled(const HttpResponse& response);

  Transport& transport_;
  std::map<std::string, GroupVersion, std::less<>> versions_;
  Timer poll_timer_;
  std::optional<Call> poll_call_;
  std::string etag_;
  int unchanged_polls_ = 0;
};

}  // namespace reckon
