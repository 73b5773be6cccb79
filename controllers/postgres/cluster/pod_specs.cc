#include "controllers/postgres/cluster/pod_specs.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "controllers/postgres/lists.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/settings.h"
#include "controllers/postgres/protocol/spec.h"

namespace reckon::postgres {
namespace {

constexpr int kStatusPort = 8000;
constexpr int kProbePeriod = 10;

constexpr std::pair<std::string_view, std::string_view> kCopiedToPods[] = {
    {"nodeSelector", "/affinity/nodeSelector"},
    {"priorityClassName", "/priorityClassName"},
    {"schedulerName", "/schedulerName"},
    {"tolerations", "/affinity/tolerations"},
    {"topologySpreadConstraints", "/topologySpreadConstraints"}};

constexpr std::string_view kProbeFields[] = {"failureThreshold", "initialDelaySeconds",           "periodSeconds",
                                             "successThreshold", "terminationGracePeriodSeconds", "timeoutSeconds"};

Value positive_or(const Value& number, int64_t fallback) { return number.integer() > 0 ? number : fallback; }

Value seccomp_profile(const View& view, const Value& spec) {
  if (view.setting("capabilities")["seccomp"] == false) return {};
  return spec["seccompProfile"].or_else(Value::object({{"type", "RuntimeDefault"}}));
}

Value affinity(const Object& cluster) {
  const Value wish = cluster.at("/spec/affinity");
  constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
  constexpr std::string_view kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";
  const auto among = [](std::string_view key, std::string_view value) {
    return Value::object({{"key", key}, {"operator", "In"}, {"values", Value::array({value})}});
  };
  const Value peers = Value::array({among(kClusterLabel, cluster.name()), among(kPodRoleLabel, "instance")});
  const Value term = Value::object({{"labelSelector", Value::object({{"matchExpressions", peers}})},
                                    {"topologyKey", wish["topologyKey"].or_else("kubernetes.io/hostname")}});
  Value apart = wish["additionalPodAntiAffinity"];
  if (wish["enablePodAntiAffinity"] != false) {
    const bool required = wish["podAntiAffinityType"] == "required";
    const std::string_view list = required ? kRequired : kPreferred;
    const Value ours = required ? term : Value::object({{"weight", 100}, {"podAffinityTerm", term}});
    apart = apart.with_member(list, concatenated(Value::array({ours}), apart[list]));
  }
  return Value::object({{"podAntiAffinity", apart},
                        {"podAffinity", wish["additionalPodAffinity"]},
                        {"nodeAffinity", wish["nodeAffinity"]}})
      .unless_empty();
}

Value environment(const View& view, const Object& cluster, std::string_view pod_name) {
  const Value ours = Value::array({
      env_variable("PGDATA", "/var/lib/postgresql/data/pgdata"),
      env_variable("POD_NAME", pod_name),
      env_variable("NAMESPACE", cluster.ns()),
      env_variable("CLUSTER_NAME", cluster.name()),
      env_variable("PSQL_HISTORY", "/controller/tmp/.psql_history"),
      env_variable("PGPORT", "5432"),
      env_variable("PGHOST", "/controller/run"),
      env_variable("TMPDIR", "/controller/tmp"),
  });
  const Value all = concatenated(ours, cluster.at("/spec/env"));
  const Value timeout = setting(view, kStandbyTimeout);
  return timeout ? all.appended(env_variable("CNPG_STANDBY_TCP_USER_TIMEOUT", std::to_string(timeout.integer()))) : all;
}

Value volume(std::string_view name, std::string_view type, const Value& source) {
  return Value::object({{"name", name}, {type, source}});
}

std::string extension_volume(std::string_view prefix, const Value& extension) {
  std::string name = fmt::format("{}-{}", prefix, extension["name"].str());
  std::ranges::replace(name, '_', '-');
  return name;
}

Value extension_mounts(const Value& extensions, std::string_view prefix, std::string_view folder) {
  Value mounts;
  for (const Value& extension : extensions.items())
    mounts = mounts.appended(
        volume_mount(extension_volume(prefix, extension), fmt::format("{}/{}", folder, extension["name"].str())));
  return mounts;
}

Value extension_volumes(const Value& extensions, std::string_view prefix) {
  Value volumes;
  for (const Value& extension : extensions.items())
    volumes = volumes.appended(volume(extension_volume(prefix, extension), "image", extension["image"]));
  return volumes;
}

Value mounts_of(const Value& spec) {
  Value mounts =
      Value::array({volume_mount("pgdata", "/var/lib/postgresql/data"), volume_mount("scratch-data", "/run"),
                    volume_mount("scratch-data", "/controller"), volume_mount("shm", "/dev/shm"),
                    spec["walStorage"].is_object() ? volume_mount("pg-wal", "/var/lib/postgresql/wal") : Value(),
                    spec["projectedVolumeTemplate"].is_object() ? volume_mount("projected", "/projected") : Value()});
  for (const Storage& storage : storage_in(spec)) {
    if (!storage.tablespace) continue;
    mounts = mounts.appended(volume_mount(storage.suffix.substr(1),
                                          fmt::format("/var/lib/postgresql/tablespaces/{}", storage.tablespace.str())));
  }
  return mounts;
}

Value volumes_of(const Value& spec, std::string_view instance) {
  const auto claim = [&](std::string_view name, std::string_view suffix) {
    return volume(name, "persistentVolumeClaim", Value::object({{"claimName", fmt::format("{}{}", instance, suffix)}}));
  };
  const Value limits = spec["ephemeralVolumesSizeLimit"];
  Value volumes =
      Value::array({claim("pgdata", ""),
                    spec["ephemeralVolumeSource"].is_object()
                        ? volume("scratch-data", "ephemeral", spec["ephemeralVolumeSource"])
                        : volume("scratch-data", "emptyDir", Value::object({{"sizeLimit", limits["temporaryData"]}})),
                    volume("shm", "emptyDir", Value::object({{"medium", "Memory"}, {"sizeLimit", limits["shm"]}})),
                    spec["walStorage"].is_object() ? claim("pg-wal", "-wal") : Value()});
  for (const Storage& storage : storage_in(spec)) {
    if (storage.tablespace) volumes = volumes.appended(claim(storage.suffix.substr(1), storage.suffix));
  }
  const Value projected = spec["projectedVolumeTemplate"];
  return projected.is_object() ? volumes.appended(volume("projected", "projected", projected)) : volumes;
}

// Unless the user gives a threshold, it fails for `patience` seconds before the kubelet acts.
Value probe(std::string_view path, const Value& wishes, const Value& patience = {}) {
  Value made = Value::object({{"httpGet", Value::object({{"path", path}, {"port", kStatusPort}, {"scheme", "HTTPS"}})},
                              {"periodSeconds", kProbePeriod},
                              {"timeoutSeconds", 5}});
  for (const std::string_view field : kProbeFields) {
    if (wishes[field].integer() != 0) made = made.with_member(field, wishes[field]);
  }
  if (!patience || made["failureThreshold"]) return made;
  const int64_t period = std::max<int64_t>(made["periodSeconds"].integer(), 1);
  return made.with_member("failureThreshold", std::max<int64_t>((patience.integer() + period - 1) / period, 1));
}

}  // namespace

Value pod_security(const View& view, const Value& cluster_spec, const Value& user, const Value& group) {
  if (view.setting("capabilities")["securityContextConstraints"].is_true()) return {};
  return Value::object({{"runAsNonRoot", true},
                        {"runAsUser", user},
                        {"runAsGroup", group},
                        {"fsGroup", group},
                        {"seccompProfile", seccomp_profile(view, cluster_spec)}});
}

Value container_security(const View& view, const Value& cluster_spec) {
  return merged(Value::object({{"allowPrivilegeEscalation", false},
                               {"capabilities", Value::object({{"drop", Value::array({"ALL"})}})},
                               {"privileged", false},
                               {"readOnlyRootFilesystem", true},
                               {"runAsNonRoot", true},
                               {"seccompProfile", seccomp_profile(view, cluster_spec)}}),
                cluster_spec["securityContext"]);
}

Value bootstrap_container(const View& view) {
  return Value::object({{"name", kBootstrapContainer},
                        {"image", setting(view, kOperatorImage)},
                        {"command", Value::array({"/manager", "bootstrap", "/controller/manager"})}});
}

Value env_variable(std::string_view name, const Value& value) {
  return Value::object({{"name", name}, {"value", value}});
}

Value container_port(std::string_view name, int port) {
  return Value::object({{"name", name}, {"containerPort", port}, {"protocol", "TCP"}});
}

Value volume_mount(std::string_view volume, std::string_view path) {
  return Value::object({{"name", volume}, {"mountPath", path}});
}

std::string app_secret_name(const Object& cluster) {
  return std::string(
      bootstrap_method(cluster.at("/spec")).at("/secret/name").or_else(fmt::format("{}-app", cluster.name())).str());
}

Value PodInputs::completed(const Value& container) const {
  const Value wishes = cluster.at("/spec");
  // A plugin's patch may count on `resources`, which upstream always writes.
  return container.with_member("imagePullPolicy", wishes["imagePullPolicy"].unless_empty())
      .with_member("resources", wishes["resources"].or_else(Value::object()))
      .with_member("securityContext", container_security(view, wishes))
      .with_member("volumeMounts",
                   concatenated(mounts_of(wishes), extension_mounts(image["extensions"], "ext", "/extensions")));
}

Value PodInputs::spec(std::string_view name, std::string_view container, const Value& arguments) const {
  const Value wishes = cluster.at("/spec");
  const Value log_flag = fmt::format("--log-level={}", wishes["logLevel"].str());
  const Value bootstrap = bootstrap_container(view);
  const Value main = Value::object(
      {{"name", container},
       {"image", image["image"]},
       {"command", concatenated(Value::array({"/controller/manager", "instance"}), arguments).appended(log_flag)},
       {"env", environment(view, cluster, name)},
       {"envFrom", wishes["envFrom"].unless_empty()}});
  Value security =
      pod_security(view, wishes, positive_or(wishes["postgresUID"], 26), positive_or(wishes["postgresGID"], 26));
  if (const Value own = wishes["podSecurityContext"]; security && own.is_object())
    security = merged(security.without("/fsGroup").without("/runAsNonRoot"), own);
  Value made = Value::object(
      {{"hostname", name.substr(0, name.find_last_not_of('-', 62) + 1)},  // At most 63 characters.
       {"serviceAccountName", wishes["serviceAccountName"].or_else(cluster.name())},
       {"volumes", concatenated(volumes_of(wishes, instance), extension_volumes(image["extensions"], "ext"))},
       {"initContainers",
        Value::array({completed(bootstrap.with_member("command", bootstrap["command"].appended(log_flag)))})},
       {"containers", Value::array({completed(main)})},
       {"affinity", affinity(cluster)},
       {"securityContext", security}});
  for (const auto& [field, pointer] : kCopiedToPods) made = made.with_member(field, wishes.at(pointer).unless_empty());
  return made;
}

Value PodInputs::labels() const {
  return merged(
      app_labels(cluster),
      Value::object({{kClusterLabel, cluster.name()}, {kInstanceLabel, instance}, {kManagedByLabel, kManagedBy}}));
}

Value with_extensions(Value spec, const Value& extensions, std::string_view prefix, std::string_view folder) {
  constexpr std::string_view kMounts = "/containers/0/volumeMounts";
  spec = spec.with_member("volumes", concatenated(spec["volumes"], extension_volumes(extensions, prefix)));
  return spec.with(kMounts, concatenated(spec.at(kMounts), extension_mounts(extensions, prefix, folder)));
}

Value instance_pod(const PodInputs& inputs) {
  const Value wishes = inputs.cluster.at("/spec");
  const Value probes = wishes["probes"];
  const Value arguments = Value::array(
      {"run", "--status-port-tls", wishes.at("/monitoring/tls/enabled").is_true() ? "--metrics-port-tls" : Value()});
  const Value spec =
      inputs.spec(inputs.instance, "postgres", arguments)
          .with("/terminationGracePeriodSeconds", positive_or(wishes["stopDelay"], 1800))
          .with("/containers/0/ports",
                Value::array({container_port("postgresql", 5432), container_port("metrics", 9187),
                              container_port("status", kStatusPort)}))
          .with("/containers/0/startupProbe",
                probe("/startupz", probes["startup"], positive_or(wishes["startDelay"], 3600)))
          .with("/containers/0/readinessProbe", probe("/readyz", probes["readiness"]))
          .with("/containers/0/livenessProbe", probe("/healthz", probes["liveness"], wishes["livenessProbeTimeout"]));
  const Value metadata = Value::object(
      {{"name", inputs.instance},
       {"namespace", inputs.cluster.ns()},
       {"labels", inputs.labels().with_member(kPodRoleLabel, "instance")},
       {"annotations", Value::object({{kSerialAnnotation, inputs.instance.substr(inputs.instance.rfind('-') + 1)}})}});
  return Value::object({{"apiVersion", kPod.api_version}, {"kind", kPod.kind}, {"metadata", metadata}, {"spec", spec}});
}

}  // namespace reckon::postgres
