#include "adapters/cli/cluster_flags.h"

#include <fmt/core.h>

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
  flags.insert(flags.end(), {kKubeconfig, kContext, kAs, kAsUid, kAsGroup, kAsExtra});
  return flags;
}

Result<std::string> connect_as_flagged(Process& process, const Arguments& arguments) {
  const Result<Value> as = impersonation(arguments);
  RECKON_TRY(as);
  Result<ClusterConfig> config =
      load_cluster_config(arguments.text(kKubeconfig.name), arguments.text(kContext.name), *as);
  Result<std::string> uid = config ? process.connect(std::move(*config)) : fail(config.error());
  if (uid) return uid;
  return fail(with_advice(uid.error(), "correct the kubeconfig, or name another with --kubeconfig"));
}

}  // namespace reckon
