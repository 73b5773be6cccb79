#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "adapters/kube/api_server.h"
#include "reckon/controller.h"

namespace reckon {

constexpr std::string_view kCapabilitiesSetting = "capabilities";

// Follows what the cluster can do, and which cluster it is. What cannot be told keeps its last value.
class Capabilities {
 public:
  static constexpr Duration kPeriod = 10 * kSecond;

  // `looked` is called after each round. `identify` says that we may read the Namespace kube-system.
  Capabilities(ApiServer& server, std::span<const Controller> controllers, bool identify, std::function<void()> looked);

  // A boolean for each that the controllers declare. One that was never told is absent.
  const Value& found() const { return found_; }
  bool complete() const { return found_.size() == wanted_.size(); }
  const std::string& cluster_uid() const { return cluster_uid_; }

 private:
  void look();
  void ask(std::string_view path, std::function<void(const HttpResponse&)> take);

  ApiServer& server_;
  std::vector<Capability> wanted_;
  bool identify_;
  std::function<void()> looked_;
  Value found_ = Value::object();
  std::string cluster_uid_;
  int unanswered_ = 0;
  Duration retry_delay_ = kSecond / 2;
  std::vector<Call> calls_;
  Timer timer_;
};

}  // namespace reckon
