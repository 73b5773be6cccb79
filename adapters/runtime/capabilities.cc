#include "adapters/runtime/capabilities.h"

#include <algorithm>
#include <charconv>

namespace reckon {
namespace {

// Both are absent if the reply does not tell.
Value lists(const HttpResponse& response, std::string_view resource) {
  if (response.status == http::kNotFound) return false;
  const Value list = response.ok() ? reply_of(response) : Value();
  if (list["kind"].str() != "APIResourceList") return {};
  return std::ranges::any_of(list["resources"].children(),
                             [&](const Value& entry) { return entry["name"].str() == resource; });
}

// Providers write "24+". A server that hides its version is taken to be one that is still supported.
Value is_at_least(const HttpResponse& response, int least_minor) {
  if (response.status == http::kNotFound || response.status == http::kForbidden) return true;
  if (!response.ok()) return {};
  const Value version = reply_of(response);
  const std::string_view text = version["minor"].str();
  int minor = least_minor;
  std::from_chars(text.begin(), text.end(), minor);
  return minor >= least_minor;
}

}  // namespace

Capabilities::Capabilities(ApiServer& server, std::span<const Controller> controllers, bool identify,
                           std::function<void()> looked)
    : server_(server), identify_(identify), looked_(std::move(looked)), timer_(server.loop, [this] { look(); }) {
  for (const Controller& controller : controllers) {
    for (const Capability& capability : controller.capabilities) {
      if (std::ranges::count(wanted_, capability.name, &Capability::name) == 0) wanted_.push_back(capability);
    }
  }
  timer_.start(0);
}

void Capabilities::look() {
  calls_.clear();
  for (const Capability& wanted : wanted_) {
    ask(wanted.resource.empty() ? "/version" : api_root(wanted.api_version),
        [this, &wanted](const HttpResponse& response) {
          const Value verdict = wanted.resource.empty() ? is_at_least(response, wanted.since_minor_version)
                                                        : lists(response, wanted.resource);
          if (verdict) found_ = found_.with_member(wanted.name, verdict);
        });
  }
  if (!identify_) return;
  ask("/api/v1/namespaces/kube-system", [this](const HttpResponse& response) {
    const Value uid = response.ok() ? reply_of(response).at("/metadata/uid") : Value();
    if (!uid.empty()) cluster_uid_ = uid.str();
  });
}

void Capabilities::ask(std::string_view path, std::function<void(const HttpResponse&)> take) {
  ++unanswered_;
  calls_.push_back(
      server_.transport.send({.path = std::string(path)}, [this, take = std::move(take)](const HttpResponse& response) {
        take(response);
        if (--unanswered_ > 0) return;
        retry_delay_ = std::min(2 * retry_delay_, kPeriod);
        timer_.start(complete() ? kPeriod : retry_delay_);
        looked_();
      }));
}

}  // namespace reckon
