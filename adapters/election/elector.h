#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "adapters/kube/api_server.h"

namespace reckon {

struct ElectionOptions {
  std::string ns;
  std::string name;
  std::string identity = {};  // No two processes may share one.
  Duration lease_duration = 15 * kSecond;
  Duration renew_deadline = 10 * kSecond;
  Duration retry_period = 2 * kSecond;
  std::vector<std::string> further_names = {};  // Of Leases that a leader holds too: see Election.
};

// Leader election on a Lease, by client-go's rules. It has no socket, clock or thread of its own.
//
// Guarantee: leadership ends no later than the renew deadline after the last successful renewal was *sent*, and nobody
// else takes over sooner than the lease duration after they *saw* it. Clocks need only run at about the same rate.
class Elector {
 public:
  // Called from the loop, and from resign(). It must not destroy the elector.
  using OnChange = std::function<void(bool leading)>;

  Elector(ApiServer& server, ElectionOptions options, OnChange on_change);

  // Campaigns, and again whenever leadership is lost, until resign().
  void stand();

  // As abandon(), but goes on reading the Lease, so that a later stand() knows how long its holder has been silent.
  void watch();

  // Stops leading at once, and gives the Lease back if it is ours. Stop writing first.
  void resign();

  // The same, but the Lease is left to expire, as when a write may still land.
  void abandon();

  bool standing() const { return role_ == Role::kStanding; }
  bool releasing() const { return role_ == Role::kReleasing; }
  bool leading() const { return leading_; }
  const ElectionOptions& options() const { return options_; }

  // Why it cannot win until somebody mends a right or a name. Otherwise empty.
  const std::string& obstacle() const { return obstacle_; }

 private:
  enum class Role : uint8_t { kIdle, kWatching, kStanding, kReleasing };

  void attempt();
  void read();
  void was_read(const HttpResponse& response);
  void claim();
  void was_claimed(const HttpResponse& response, Duration sent_at, bool renewal);
  void release();
  void release_ended(const HttpResponse& response);

  void send(Method method, const Value& body, Transport::Done done);
  void observe(const Value& lease);
  void stumble(const HttpResponse& response, std::string_view verb);
  void step_down(std::string_view why);
  void pause(Duration at_most);
  std::string_view holder() const { return lease_.at("/spec/holderIdentity").str(); }

  ApiServer& server_;
  ElectionOptions options_;
  OnChange on_change_;
  Role role_ = Role::kIdle;
  bool leading_ = false;
  bool may_hold_ = false;  // A claim was sent, and nobody else has been seen to hold the Lease since.
  bool vanished_ = false;  // Another held it, and now it is gone.
  int releases_left_ = 0;
  Value lease_;              // As last seen; absent if there is none.
  Duration changed_at_ = 0;  // When its spec was first seen so.
  std::string complaint_;
  std::string obstacle_;
  Timer next_attempt_;
  Timer deadline_;
  Call call_;
};

}  // namespace reckon
