#include "adapters/cli/flags/cluster.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "adapters/cli/output.h"

namespace reckon {
namespace {

constexpr Flag kKubeconfig{"kubeconfig", "FILE",
                           "Default $KUBECONFIG, then the Pod's service account, then ~/.kube/config"};
constexpr Flag kContext{"context", "NAME", "The kubeconfig's context (default the current one)"};
constexpr Flag kAs{"as", "USER", "Impersonate this user or service account"};
constexpr Flag kAsUid{"as-uid", "UID", "Impersonate this UID too"};
constexpr Flag kAsGroup{"as-group", "GROUP", "Impersonate this group too; repeat it for more"};
constexpr Flag kAsExtra{"as-user-extra", "KEY=VALUE", "Impersonate this extra field too; repeat it for more"};
constexpr Flag kQps{"kube-api-qps", "NUMBER",
                    "Requests a second, but for watches and the Lease (default, 0 or negative: no limit)"};
constexpr Flag kBurst{"kube-api-burst", "N",
                      "Requests that may go at once (default a second's worth; alone, it sets the rate to 20)"};

constexpr double kQpsForBurstAlone = 20;
constexpr double kLeastQps = 0.001;
constexpr int64_t kMostBurst = 1'000'000;

Result<std::optional<RateLimit>> rate_limit(const Arguments& arguments) {
  if (!arguments.has(kQps.name) && !arguments.has(kBurst.name)) return std::nullopt;
  double qps = kQpsForBurstAlone;
  if (arguments.has(kQps.name)) {
    const std::string text = arguments.text(kQps.name);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), qps);
    if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(qps) || (qps > 0 && qps < kLeastQps))
      return fail(
          fmt::format("--{} takes a number from {} up, or -1 for no limit, not \"{}\"", kQps.name, kLeastQps, text));
  }
  const auto one_second = static_cast<int64_t>(std::clamp<double>(std::ceil(qps), 1, kMostBurst));
  const Result<int64_t> burst = arguments.integer(kBurst.name, one_second, 1, kMostBurst);
  RECKON_TRY(burst);
  if (qps <= 0) return std::nullopt;
  return RateLimit{static_cast<Duration>(std::ceil(kSecond / qps)), *burst};
}

Result<Value> impersonation(const Arguments& arguments) {
  Value groups;
  for (const std::string& group : arguments.all(kAsGroup.name)) groups = groups.appended(group);
  Value extra;
  for (const std::string& pair : arguments.all(kAsExtra.name)) {
    const size_t equals = pair.find('=');
    if (equals == 0 || equals == std::string::npos) return fail(fmt::format("--{} takes KEY=VALUE", kAsExtra.name));
    const std::string key = pair.substr(0, equals);
    extra = extra.with_member(key, extra[key].appended(pair.substr(equals + 1)));
  }
  return Value::object({{"as", Value(arguments.text(kAs.name)).unless_empty()},
                        {"as-uid", Value(arguments.text(kAsUid.name)).unless_empty()},
                        {"as-groups", groups},
                        {"as-user-extra", extra}});
}

}  // namespace

std::vector<Flag> with_cluster_flags(std::vector<Flag> flags) {
  flags.insert(flags.end(), {kKubeconfig, kContext, kAs, kAsUid, kAsGroup, kAsExtra, kQps, kBurst});
  return flags;
}

Result<std::string> connect_as_flagged(Process& process, const Arguments& arguments) {
  const Result<Value> as = impersonation(arguments);
  RECKON_TRY(as);
  const Result<std::optional<RateLimit>> limit = rate_limit(arguments);
  RECKON_TRY(limit);
  Result<ClusterConfig> config =
      load_cluster_config(arguments.text(kKubeconfig.name), arguments.text(kContext.name), *as);
  Result<std::string> uid = config ? process.connect(std::move(*config), *limit) : fail(config.error());
  if (uid) return uid;
  return fail(with_advice(uid.error(), "correct the kubeconfig, or name another with --kubeconfig"));
}

}  // namespace reckon
