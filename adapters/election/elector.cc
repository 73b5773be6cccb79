#include "adapters/election/elector.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "reckon/json.h"
#include "reckon/logging.h"

namespace reckon {
namespace {

constexpr int kReleaseAttempts = 3;  // A renewal that was cancelled may still land in between.

Resource leases() { return {"coordination.k8s.io/v1", "leases"}; }

}  // namespace

Elector::Elector(ApiServer& server, ElectionOptions options, OnChange on_change)
    : server_(server),
      options_(std::move(options)),
      on_change_(std::move(on_change)),
      next_attempt_(server.loop, [this] { attempt(); }),
      deadline_(server.loop, [this] { step_down("the Lease was not renewed within the deadline"); }) {}

void Elector::stand() {
  if (standing()) return;
  role_ = Role::kStanding;
  call_ = {};
  next_attempt_.start(0);
}

void Elector::watch() {
  if (std::exchange(role_, Role::kWatching) == Role::kWatching) return;
  call_ = {};
  next_attempt_.start(0);
  deadline_.stop();
  if (std::exchange(leading_, false)) on_change_(false);
}

void Elector::resign() {
  if (role_ == Role::kIdle || releasing()) return;
  abandon();
  if (!may_hold_) return;
  role_ = Role::kReleasing;
  releases_left_ = kReleaseAttempts;
  read();
}

void Elector::abandon() {
  role_ = Role::kIdle;
  call_ = {};
  next_attempt_.stop();
  deadline_.stop();
  if (std::exchange(leading_, false)) on_change_(false);
}

// A leader knows the version that it wrote, and reads only if that has gone stale.
void Elector::attempt() { leading_&& lease_ ? claim() : read(); }

void Elector::send(Method method, const Value& body, Transport::Done done) {
  std::string path = leases().collection_path(options_.ns);
  if (method != Method::kPost) path = leases().object_path(Key(Value(), options_.ns, options_.name));
  // One request that hangs must leave time for another.
  call_ = server_.transport.send(
      {.method = method, .path = path, .body = body ? to_json(body) : "", .timeout = options_.renew_deadline / 2},
      std::move(done));
}

void Elector::read() {
  send(Method::kGet, {}, [this](const HttpResponse& response) { was_read(response); });
}

void Elector::was_read(const HttpResponse& response) {
  const Value lease = response.ok() ? reply_of(response) : Value();
  if (!lease.is_object() && !means_object_missing(response)) {
    releasing() ? release_ended(response) : stumble(response, "get");
    return;
  }
  const int64_t seconds = (lease ? lease : lease_).at("/spec/leaseDurationSeconds").integer();
  const Duration term = std::clamp<int64_t>(seconds, 0, std::numeric_limits<int32_t>::max()) * kSecond;
  // Whoever held a Lease that was deleted leads on until its deadline, and will make it anew.
  if (lease || holder().empty() || holder() == options_.identity) {
    observe(lease);
  } else if (!std::exchange(vanished_, true)) {
    changed_at_ = server_.loop.now();
  }
  const bool ours = holder() == options_.identity;
  if (releasing()) {
    ours ? release() : release_ended({.status = http::kOk});
    return;
  }
  if (role_ == Role::kWatching) {
    complaint_ = obstacle_ = "";
    pause(options_.retry_period);
    return;
  }
  if (lease && !ours) step_down("another process has taken or cleared the Lease");
  const Duration left = changed_at_ + term - server_.loop.now();
  if (ours || holder().empty() || left <= 0) {
    if (!lease) lease_ = {};
    claim();
  } else {
    may_hold_ = false;
    complaint_ = obstacle_ = "";
    pause(left);
  }
}

void Elector::observe(const Value& lease) {
  const std::string previous(holder());
  if (lease["spec"] != lease_["spec"]) changed_at_ = server_.loop.now();
  lease_ = lease;
  vanished_ = false;
  if (holder() == previous || holder().empty() || holder() == options_.identity) return;
  log_line(Level::kInfo, "standing by", {{"lease", options_.ns + "/" + options_.name}, {"leader", holder()}});
}

void Elector::claim() {
  const Value now = format_micro_time(server_.loop.wall());
  Value spec = lease_["spec"]
                   .with_member("holderIdentity", options_.identity)
                   .with_member("leaseDurationSeconds", (options_.lease_duration + kSecond - 1) / kSecond)
                   .with_member("renewTime", now);
  if (holder() != options_.identity) {
    spec = spec.with_member("acquireTime", now)
               .with_member("leaseTransitions", lease_ ? spec["leaseTransitions"].integer() + 1 : 0);
  }
  const Value fresh =
      Value::object({{"apiVersion", leases().api_version},
                     {"kind", "Lease"},
                     {"metadata", Value::object({{"name", options_.name}, {"namespace", options_.ns}})}});
  may_hold_ = true;
  send(lease_ ? Method::kPut : Method::kPost, lease_.or_else(fresh).with_member("spec", spec),
       [this, sent_at = server_.loop.now(), renewal = leading_](const HttpResponse& response) {
         was_claimed(response, sent_at, renewal);
       });
}

void Elector::was_claimed(const HttpResponse& response, Duration sent_at, bool renewal) {
  const Value lease = response.ok() ? reply_of(response) : Value();
  if (response.status == http::kConflict) {
    renewal ? read() : pause(options_.retry_period);
    return;
  }
  if (!lease.is_object()) {
    stumble(response, lease_ ? "update" : "create");
    return;
  }
  observe(lease);
  complaint_ = obstacle_ = "";
  const Duration taken = server_.loop.now() - sent_at;
  next_attempt_.start(std::max<Duration>(options_.retry_period - taken, 0));
  if (taken >= options_.renew_deadline) {
    step_down("the process was paused for longer than the renew deadline");
    return;
  }
  deadline_.start(options_.renew_deadline - taken);
  if (std::exchange(leading_, true)) return;
  log_line(Level::kInfo, "became the leader",
           {{"lease", options_.ns + "/" + options_.name}, {"identity", options_.identity}});
  on_change_(true);
}

void Elector::release() {
  const Value now = format_micro_time(server_.loop.wall());
  const Value spec = lease_["spec"]
                         .with_member("holderIdentity", "")
                         .with_member("leaseDurationSeconds", 1)
                         .with_member("acquireTime", now)
                         .with_member("renewTime", now);
  send(Method::kPut, lease_.with_member("spec", spec), [this](const HttpResponse& response) {
    if (response.ok()) log_line(Level::kInfo, "released the Lease", {{"lease", options_.ns + "/" + options_.name}});
    release_ended(response);
  });
}

void Elector::release_ended(const HttpResponse& response) {
  if (response.status == http::kConflict && --releases_left_ > 0) {
    read();
    return;
  }
  role_ = Role::kIdle;
  may_hold_ = !response.ok();
  if (response.ok()) return;
  log_line(Level::kWarning, "could not release the Lease; it will expire",
           {{"error", failure_of(response, leases().action("update", options_.ns)).message()}});
}

void Elector::stumble(const HttpResponse& response, std::string_view verb) {
  const std::string action = leases().action(verb, options_.ns);
  const bool invalid = response.status == http::kNotFound || response.status == http::kUnprocessable;
  std::string complaint = failure_of(response, action).message();
  if (invalid) complaint += "; check that --leader-election-namespace exists, and --leader-election-id";
  if (invalid || response.status == http::kForbidden) obstacle_ = complaint;
  if (std::exchange(complaint_, complaint) != complaint)
    log_line(Level::kError, "a Lease request failed; retrying", {{"error", complaint}});
  pause(response.timed_out ? 0 : options_.retry_period);
}

void Elector::step_down(std::string_view why) {
  deadline_.stop();
  if (!std::exchange(leading_, false)) return;
  log_line(Level::kWarning, "lost leadership; writing nothing, and standing again", {{"reason", why}});
  on_change_(false);
}

void Elector::pause(Duration at_most) {
  next_attempt_.start(std::min(at_most, server_.jitter.between(options_.retry_period * 4 / 5, options_.retry_period)));
}

}  // namespace reckon
