#include "adapters/runtime/capabilities.h"

#include <algorithm>
#include <charconv>

namespace reckon {
namespace {

constexpr int kFirstMinorWithSeccomp = 24;

template <const std::string_view& kResource>
Value lists(const HttpResponse& response) {
  if (response.status == http::kNotFound) return false;
  const Value list = response.ok() ? reply_of(response) : Value();
  if (list["kind"].str() != "APIResourceList") return {};
  return std::ranges::any_of(list["resources"].children(),
                             [](const Value& entry) { return entry["name"].str() == kResource; });
}

// Providers write "24+". A server that hides its version is taken to be one that is still supported.
Value has_seccomp(const HttpResponse& response) {
  if (response.status == http::kNotFound || response.status == http::kForbidden) return true;
  if (!response.ok()) return {};
  const Value version = reply_of(response);
  const std::string_view text = version["minor"].str();
  int minor = kFirstMinorWithSeccomp;
  std::from_chars(text.begin(), text.end(), minor);
  return minor >= kFirstMinorWithSeccomp;
}

constexpr std::string_view kConstraints = "securitycontextconstraints";
constexpr std::string_view kSnapshots = "volumesnapshots";

struct Detection {
  std::string_view name;
  std::string_view path;
  Value (*judge)(const HttpResponse&);  // Absent if the reply does not tell.
};

constexpr Detection kDetections[] = {
    {"securityContextConstraints", "/apis/security.openshift.io/v1", lists<kConstraints>},
    {"volumeSnapshots", "/apis/snapshot.storage.k8s.io/v1", lists<kSnapshots>},
    {"seccomp", "/version", has_seccomp}};

}  // namespace

Capabilities::Capabilities(ApiServer& server, bool identify, std::function<void()> looked)
    : server_(server), identify_(identify), looked_(std::move(looked)), timer_(server.loop, [this] { look(); }) {
  static_assert(std::size(kDetections) == kCapabilities);
  timer_.start(0);
}

void Capabilities::look() {
  for (size_t slot = 0; const Detection& detection : kDetections) {
    ask(slot++, detection.path, [this, &detection](const HttpResponse& response) {
      if (const Value verdict = detection.judge(response)) found_ = found_.with_member(detection.name, verdict);
    });
  }
  if (!identify_) return;
  ask(kCapabilities, "/api/v1/namespaces/kube-system", [this](const HttpResponse& response) {
    const Value uid = response.ok() ? reply_of(response).at("/metadata/uid") : Value();
    if (!uid.empty()) cluster_uid_ = uid.str();
  });
}

void Capabilities::ask(size_t slot, std::string_view path, std::function<void(const HttpResponse&)> take) {
  ++unanswered_;
  calls_.at(slot) =
      server_.transport.send({.path = std::string(path)}, [this, take = std::move(take)](const HttpResponse& response) {
        take(response);
        if (--unanswered_ > 0) return;
        retry_delay_ = std::min(2 * retry_delay_, kPeriod);
        timer_.start(complete() ? kPeriod : retry_delay_);
        looked_();
      });
}

}  // namespace reckon
