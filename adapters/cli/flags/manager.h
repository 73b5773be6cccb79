// The flags that say how an operator is deployed. `run` acts on them, and `rbac` prints the rights that they need.
#pragma once

#include <optional>

#include "adapters/cli/command.h"
#include "adapters/config/configuration.h"
#include "adapters/election/elector.h"
#include "reckon/function_ref.h"

namespace reckon {

constexpr Flag kControllersFlag{
    "controllers", "NAMES",
    "Which to run, separated by commas, or all. A run that writes must say, if there are several"};
constexpr Flag kShadowFlag{"shadow", "", "Decide and log, but never write to the cluster"};
constexpr Flag kNamespacesFlag{"namespace", "NAMES",
                               "Reconcile only in these namespaces (default $WATCH_NAMESPACE, then all)", 'n'};
constexpr Flag kOperatorNamespaceFlag{
    "operator-namespace", "NAME",
    "Home of the configuration and certificates (default $OPERATOR_NAMESPACE, then the Pod's)"};
constexpr Flag kConfigMapFlag{"config-map-name", "NAME",
                              "A ConfigMap of configuration keys, in the operator's namespace"};
constexpr Flag kSecretFlag{"secret-name", "NAME", "A Secret of configuration keys, which override the ConfigMap's"};

constexpr Flag kLeaderElectFlag{"leader-elect", "", "Write only while holding a Lease, so that replicas can stand by"};
constexpr Flag kLeaseNameFlag{"leader-election-id", "NAMES",
                              "The Lease, or several to hold at once (default a controller's own, else reckon)"};
constexpr Flag kLeaseNamespaceFlag{"leader-election-namespace", "NAME",
                                   "The Lease's namespace (default the Pod's, then the operator's)"};
constexpr Flag kLeaseDurationFlag{"leader-elect-lease-duration", "DURATION",
                                  "How long standbys wait for a silent leader (default 15s)", 0,
                                  "leader-lease-duration"};
constexpr Flag kRenewDeadlineFlag{"leader-elect-renew-deadline", "DURATION",
                                  "How long a leader writes without renewing (default 10s)", 0,
                                  "leader-renew-deadline"};
constexpr Flag kRetryPeriodFlag{"leader-elect-retry-period", "DURATION", "Time between Lease requests (default 2s)"};
constexpr Flag kPodNameFlag{"pod-name", "NAME",
                            "Names the Lease's holder, before a part that is unique (default the host name)"};

// The flags above.
std::vector<Flag> with_manager_flags(std::vector<Flag> flags);

// Empty outside a Pod.
std::string pod_namespace();

// Null without --leader-elect, and for a shadow: it would keep the real operator from its Lease.
Result<std::optional<ElectionOptions>> election_options(const Arguments& arguments,
                                                        std::span<const Controller> controllers,
                                                        std::string_view default_namespace);

// From the Pod, the environment, `objects` and the flags, in rising order.
Result<Configuration> configuration_from(const Arguments& arguments, std::span<const Controller> controllers,
                                         std::span<const ConfigLayer> objects);

// Empty if nothing names it. It also checks the flags and the environment.
Result<std::string> operator_namespace(const Arguments& arguments, std::span<const Controller> controllers);

// Those that the flags name, from the namespace `home`. One that does not exist is left out.
Result<std::vector<ConfigLayer>> read_config_objects(const Arguments& arguments, std::string_view home,
                                                     FunctionRef<HttpResponse(const HttpRequest&)> get);

// Empty if the flag is not given.
Result<std::string> object_name(const Arguments& arguments, const Flag& flag);
Result<std::vector<std::string>> namespace_names(const Arguments& arguments, const Flag& flag);

}  // namespace reckon
