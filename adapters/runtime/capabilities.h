#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>

#include "adapters/kube/api_server.h"

namespace reckon {

constexpr std::string_view kCapabilitiesSetting = "capabilities";

// Follows what the cluster can do, and which cluster it is. What cannot be told keeps its last value.
class Capabilities {
 public:
  static constexpr Duration kPeriod = 10 * kSecond;

  // `looked` is called after each round. `identify` says that we may read the Namespace kube-system.
  Capabilities(ApiServer& server, bool identify, std::function<void()> looked);

  // {securityContextConstraints, volumeSnapshots, seccomp}: booleans. One that was never told is absent.
  const Value& found() const { return found_; }
  bool complete() const { return found_.size() == kCapabilities; }
  const std::string& cluster_uid() const { return cluster_uid_; }

 private:
  static constexpr size_t kCapabilities = 3;

  void look();
  void ask(size_t slot, std::string_view path, std::function<void(const HttpResponse&)> take);

  ApiServer& server_;
  bool identify_;
  std::function<void()> looked_;
  Value found_ = Value::object();
  std::string cluster_uid_;
  int unanswered_ = 0;
  Duration retry_delay_ = kSecond / 2;
  std::array<Call, kCapabilities + 1> calls_;
  Timer timer_;
};

}  // namespace reckon
