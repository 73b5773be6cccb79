#include "adapters/kube/discovery.h"

#include <fmt/core.h>

#include "reckon/view.h"

namespace reckon {
namespace {

// Behind a load balancer, the poll and the look-up that follows it may reach servers that disagree for a moment.
constexpr int kMostUnchangedPolls = 15;

}  // namespace

const Resource* Discovery::find(const Key& key) const {
  const auto version = versions_.find(key.api_version());
  if (version == versions_.end()) return nullptr;
  const auto found = version->second.by_kind.find(key.kind());
  return found == version->second.by_kind.end() ? nullptr : &found->second;
}

Discovery::Ticket Discovery::ask(const Key& key, Callback callback) {
  Ticket ticket = std::make_shared<Callback>(std::move(callback));
  const std::string api_version(key.api_version());
  versions_[api_version].waiters.push_back({std::string(key.kind()), ticket});
  fetch(api_version);
  return ticket;
}

void Discovery::forget(const Key& key) {
  if (const auto version = versions_.find(key.api_version()); version != versions_.end()) {
    version->second.by_kind.erase(std::string(key.kind()));
  }
}

void Discovery::fetch(const std::string& api_version) {
  std::optional<Call>& call = versions_[api_version].call;
  if (call) return;
  call = transport_.send({.path = api_root(api_version)},
                         [this, api_version](const HttpResponse& response) { fetched(api_version, response); });
}

void Discovery::fetched(const std::string& api_version, const HttpResponse& response) {
  GroupVersion& version = versions_[api_version];
  version.call.reset();
  const Value list = reply_of(response);
  const bool known = response.status == http::kNotFound || (response.ok() && list["kind"].str() == "APIResourceList");
  if (known) {
    version.by_kind.clear();
  } else {
    etag_.clear();
  }
  for (const Value& entry : list["resources"].items()) {
    const std::string plural(entry["name"].str());
    if (plural.find('/') != std::string::npos) continue;
    version.by_kind.try_emplace(std::string(entry["kind"].str()),
                                Resource{api_version, plural, entry["namespaced"].is_true()});
  }

  for (const Waiter& waiter : std::exchange(version.waiters, {})) {
    const Ticket callback = waiter.callback.lock();
    if (!callback) continue;
    if (const auto found = version.by_kind.find(waiter.kind); found != version.by_kind.end()) {
      (*callback)({&found->second});
    } else if (!known && !waiter.told_absent) {
      (*callback)({nullptr, failure_of(response, "get " + api_root(api_version))});
    } else {
      version.waiters.push_back({waiter.kind, callback, true});
      if (!poll_call_) poll_timer_.start_within(kPollPeriod);
      if (waiter.told_absent) continue;
      (*callback)(
          {nullptr, {kNotServed, fmt::format("the cluster does not serve {} in {}", waiter.kind, api_version)}});
    }
  }
}

void Discovery::poll() {
  bool awaited = false;
  for (auto& [name, version] : versions_) {
    std::erase_if(version.waiters, [](const Waiter& waiter) { return waiter.callback.expired(); });
    awaited |= !version.waiters.empty();
  }
  if (!awaited) return;
  poll_call_ = transport_.send({.path = "/apis", .accept = Accept::kDiscovery, .if_none_match = etag_},
                               [this](const HttpResponse& response) { polled(response); });
}

void Discovery::polled(const HttpResponse& response) {
  poll_call_.reset();
  poll_timer_.start(kPollPeriod);
  if (!response.ok() && ++unchanged_polls_ < kMostUnchangedPolls) return;
  unchanged_polls_ = 0;
  if (response.ok()) etag_ = response.etag;
  for (const auto& [name, version] : versions_) {
    if (!version.waiters.empty()) fetch(name);
  }
}

}  // namespace reckon
