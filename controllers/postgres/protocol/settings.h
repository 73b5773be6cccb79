// The operator's configuration, under CloudNativePG's names.
#pragma once

#include "reckon/controller.h"

namespace reckon::postgres {

constexpr ConfigKey kOperatorImage{"OPERATOR_IMAGE_NAME", "ghcr.io/cloudnative-pg/cloudnative-pg:1.30.0",
                                   ConfigKey::Type::kText,
                                   "CloudNativePG's image, which supplies the instance manager"};
constexpr ConfigKey kPostgresImage{"POSTGRES_IMAGE_NAME", "ghcr.io/cloudnative-pg/postgresql:18.4-system-trixie",
                                   ConfigKey::Type::kText, "The image of a Cluster that names none"};
constexpr ConfigKey kPgBouncerImage{"PGBOUNCER_IMAGE_NAME", "ghcr.io/cloudnative-pg/pgbouncer:1.25.1",
                                    ConfigKey::Type::kText, "The image of a Pooler that names none"};
constexpr ConfigKey kInheritedLabels{"INHERITED_LABELS", "", ConfigKey::Type::kList,
                                     "Globs for the labels that a Cluster passes on to its objects"};
constexpr ConfigKey kInheritedAnnotations{"INHERITED_ANNOTATIONS", "", ConfigKey::Type::kList,
                                          "Globs for the annotations that a Cluster passes on to its objects"};
constexpr ConfigKey kClusterDomain{"KUBERNETES_CLUSTER_DOMAIN", "cluster.local", ConfigKey::Type::kText,
                                   "The DNS domain in certificates and connection URIs"};
constexpr ConfigKey kDrainTaints{
    "DRAIN_TAINTS",
    "node.kubernetes.io/unschedulable,ToBeDeletedByClusterAutoscaler,karpenter.sh/disrupted,karpenter.sh/disruption",
    ConfigKey::Type::kList, "Taints that make a primary leave its Node"};
constexpr ConfigKey kStandbyTimeout{"STANDBY_TCP_USER_TIMEOUT", "", ConfigKey::Type::kInteger,
                                    "Milliseconds for which a standby waits for a silent primary"};
constexpr ConfigKey kPullSecretName{"PULL_SECRET_NAME", "cnpg-pull-secret", ConfigKey::Type::kText,
                                    "A pull Secret in the operator's namespace, copied beside each Cluster and Pooler"};
constexpr ConfigKey kQueriesConfigMap{"MONITORING_QUERIES_CONFIGMAP", "", ConfigKey::Type::kText,
                                      "A ConfigMap in the operator's namespace with the default monitoring queries"};
constexpr ConfigKey kQueriesSecret{"MONITORING_QUERIES_SECRET", "", ConfigKey::Type::kText,
                                   "A Secret in the operator's namespace with the default monitoring queries"};
constexpr ConfigKey kIncludePlugins{"INCLUDE_PLUGINS", "", ConfigKey::Type::kList, "Plugins that every Cluster gets"};

// The setting, or its default.
Value setting(const View& view, const ConfigKey& key);

}  // namespace reckon::postgres
