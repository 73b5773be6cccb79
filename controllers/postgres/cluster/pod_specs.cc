#include "controllers/postgres/cluster/pod_specs.h"

#include <fmt/core.h>

#include <string>
#include <vector>

#include "controllers/postgres/protocol/settings.h"
#include "reckon/json.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

constexpr int kStatusPort = 8000;
constexpr int kProbePeriod = 10;

constexpr std::pair<std::string_view, std::string_view> kCopiedToPods[] = {
    {"nodeSelector", "/spec/affinity/nodeSelector"},
    {"priorityClassName", "/spec/priorityClassName"},
    {"schedulerName", "/spec/schedulerName"},
    {"tolerations", "/spec/affinity/tolerations"},
    {"topologySpreadConstraints", "/spec/topologySpreadConstraints"}};

constexpr std::pair<std::string_view, std::string_view> kInitdbOptions[] = {
    {"--encoding", "encoding"}, {"--lc-collate", "localeCollate"}, {"--lc-ctype", "localeCType"}};

constexpr std::pair<std::string_view, std::string_view> kInitdbScripts[] = {
    {"--post-init-sql", "postInitSQL"},
    {"--post-init-application-sql", "postInitApplicationSQL"},
    {"--post-init-template-sql", "postInitTemplateSQL"}};

Value concatenated(Value first, const Value& second) {
  for (const Value& item : second.items()) first = first.appended(item);
  return first;
}

Value seccomp_profile(const View& view, const Value& chosen) {
  if (view.setting("capabilities")["seccomp"] == false) return {};
  return chosen.or_else(Value::object({{"type", "RuntimeDefault"}}));
}

// One argument that the instance manager splits again as a shell would.
std::string shell_join(const Value& words) {
  std::vector<std::string> quoted;
  for (const Value& word : words.items()) {
    if (!word.empty() && percent_encode(word.str(), "-._=/") == word.str()) {
      quoted.emplace_back(word.str());
      continue;
    }
    std::string text = "'";
    for (const char c : word.str()) text += c == '\'' ? std::string_view("'\\''") : std::string_view(&c, 1);
    quoted.push_back(text + "'");
  }
  return join(quoted, " ");
}

// The kubelet expands $(NAME) and $$ in a command, which would change SQL's dollar quotes.
std::string escape_expansion(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped.append(c == '$' ? 2 : 1, c);
  return escaped;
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
  const Value timeout = setting(view, kStandbyTimeout);
  const Value ours = Value::array({
      env_variable("PGDATA", "/var/lib/postgresql/data/pgdata"),
      env_variable("POD_NAME", pod_name),
      env_variable("NAMESPACE", cluster.ns()),
      env_variable("CLUSTER_NAME", cluster.name()),
      env_variable("PSQL_HISTORY", "/controller/tmp/.psql_history"),
      env_variable("PGPORT", "5432"),
      env_variable("PGHOST", "/controller/run"),
      env_variable("TMPDIR", "/controller/tmp"),
      timeout ? env_variable("CNPG_STANDBY_TCP_USER_TIMEOUT", std::to_string(timeout.integer())) : Value(),
  });
  return concatenated(ours, cluster.at("/spec/env"));
}

// Adds what both containers have.
Value completed(const View& view, const Object& cluster, const Value& container) {
  const std::string log_flag = fmt::format("--log-level={}", cluster.str("/spec/logLevel"));
  return container.with_member("command", container["command"].appended(log_flag))
      .with_member("imagePullPolicy", cluster.at("/spec/imagePullPolicy").unless_empty())
      .with_member("resources", cluster.at("/spec/resources").unless_empty())
      .with_member("securityContext", container_security(view, cluster.at("/spec/seccompProfile")))
      .with_member(
          "volumeMounts",
          Value::array({volume_mount("pgdata", "/var/lib/postgresql/data"), volume_mount("scratch-data", "/run"),
                        volume_mount("scratch-data", "/controller"), volume_mount("shm", "/dev/shm")}));
}

Value common_spec(const View& view, const Object& cluster, std::string_view instance, std::string_view name,
                  const JobRole& role) {
  const Value main =
      Value::object({{"name", role.name},
                     {"image", cluster.at("/spec/imageName")},
                     {"command", concatenated(Value::array({"/controller/manager", "instance"}), role.arguments)},
                     {"env", environment(view, cluster, name)},
                     {"envFrom", cluster.at("/spec/envFrom").unless_empty()}});
  const Value volumes = Value::array(
      {Value::object({{"name", "pgdata"}, {"persistentVolumeClaim", Value::object({{"claimName", instance}})}}),
       Value::object({{"name", "scratch-data"}, {"emptyDir", Value::object()}}),
       Value::object({{"name", "shm"}, {"emptyDir", Value::object({{"medium", "Memory"}})}})});
  Value spec =
      Value::object({{"hostname", name.substr(0, name.find_last_not_of('-', 62) + 1)},  // At most 63 characters.
                     {"serviceAccountName", cluster.name()},
                     {"volumes", volumes},
                     {"initContainers", Value::array({completed(view, cluster, bootstrap_container(view))})},
                     {"containers", Value::array({completed(view, cluster, main)})},
                     {"affinity", affinity(cluster)},
                     {"securityContext",
                      pod_security(view, cluster.at("/spec/postgresUID").or_else(26),
                                   cluster.at("/spec/postgresGID").or_else(26), cluster.at("/spec/seccompProfile"))}});
  for (const auto& [field, pointer] : kCopiedToPods) spec = spec.with_member(field, cluster.at(pointer).unless_empty());
  return spec;
}

Value probe(std::string_view path) {
  return Value::object({{"httpGet", Value::object({{"path", path}, {"port", kStatusPort}, {"scheme", "HTTPS"}})},
                        {"periodSeconds", kProbePeriod},
                        {"timeoutSeconds", 5}});
}

// Upstream writes empty members where we write none.
Value without_empty_members(const Value& value) {
  Value result = value;
  for (const auto& [key, member] : value.members()) result = result.with_member(key, without_empty_members(member));
  size_t index = 0;
  for (const Value& item : value.items()) result = result.with_item(index++, without_empty_members(item).or_else(item));
  return result.unless_empty();
}

// The Pod's security context follows a detected capability, and a change in that is no reason to restart a database.
Value comparable(const Value& spec) { return without_empty_members(spec.without("/securityContext")); }

}  // namespace

Value pod_security(const View& view, const Value& user, const Value& group, const Value& seccomp) {
  if (view.setting("capabilities")["securityContextConstraints"].is_true()) return {};
  return Value::object({{"runAsNonRoot", true},
                        {"runAsUser", user},
                        {"runAsGroup", group},
                        {"fsGroup", group},
                        {"seccompProfile", seccomp_profile(view, seccomp)}});
}

Value container_security(const View& view, const Value& seccomp) {
  return Value::object({{"allowPrivilegeEscalation", false},
                        {"capabilities", Value::object({{"drop", Value::array({"ALL"})}})},
                        {"privileged", false},
                        {"readOnlyRootFilesystem", true},
                        {"runAsNonRoot", true},
                        {"seccompProfile", seccomp_profile(view, seccomp)}});
}

Value bootstrap_container(const View& view) {
  return Value::object({{"name", "bootstrap-controller"},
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

Value bootstrap_method(const Object& cluster) {
  return cluster.at("/spec/bootstrap/recovery")
      .or_else(cluster.at("/spec/bootstrap/pg_basebackup"))
      .or_else(cluster.at("/spec/bootstrap/initdb"));
}

std::string app_secret_name(const Object& cluster) {
  return std::string(bootstrap_method(cluster).at("/secret/name").or_else(fmt::format("{}-app", cluster.name())).str());
}

Value instance_pod_spec(const View& view, const Object& cluster, std::string_view instance) {
  const int64_t start_delay = cluster.at("/spec/startDelay").integer();
  const int64_t stop_delay = cluster.at("/spec/stopDelay").integer();
  const int64_t start_tries = ((start_delay > 0 ? start_delay : 3600) + kProbePeriod - 1) / kProbePeriod;
  return common_spec(view, cluster, instance, instance, {"postgres", Value::array({"run", "--status-port-tls"})})
      .with("/terminationGracePeriodSeconds", stop_delay > 0 ? stop_delay : 1800)
      .with("/containers/0/ports", Value::array({container_port("postgresql", 5432), container_port("metrics", 9187),
                                                 container_port("status", kStatusPort)}))
      .with("/containers/0/startupProbe", probe("/startupz").with_member("failureThreshold", start_tries))
      .with("/containers/0/readinessProbe", probe("/readyz"))
      .with("/containers/0/livenessProbe", probe("/healthz"));
}

JobRole initdb_role(const Object& cluster) {
  const Value initdb = cluster.at("/spec/bootstrap/initdb");
  const Value level = cluster.at("/spec/logLevel");
  Value flags = Value::array(
      {initdb["dataChecksums"].is_true() ? "-k" : Value(), level == "debug" || level == "trace" ? "-d" : Value()});
  for (const auto& [flag, field] : kInitdbOptions)
    flags = flags.appended(fmt::format("{}={}", flag, initdb[field].str()));

  Value arguments = Value::array({"init"});
  const auto add = [&](std::string_view flag, std::string_view text) {
    arguments = arguments.appended(flag).appended(escape_expansion(text));
  };
  add("--initdb-flags", shell_join(flags));
  for (const auto& [flag, field] : kInitdbScripts) {
    if (!initdb[field].empty()) add(flag, shell_join(initdb[field]));
  }
  add("--app-db-name", initdb["database"].str());
  add("--app-user", initdb["owner"].str());
  return {"initdb", arguments};
}

JobRole join_role(const Object& cluster) {
  return {"join", Value::array({"join", "--parent-node", fmt::format("{}-rw", cluster.name())})};
}

JobRole recovery_role(const Object& snapshot) {
  const Value label = snapshot.annotation(kLabelFileAnnotation);
  return {"snapshot-recovery",
          Value::array({"restoresnapshot", label.empty() ? Value() : fmt::format("--backuplabel={}", label.str())})};
}

Value job_pod_spec(const View& view, const Object& cluster, std::string_view instance, const JobRole& role) {
  Value spec = common_spec(view, cluster, instance, fmt::format("{}-{}", instance, role.name), role)
                   .with_member("restartPolicy", "Never");
  if (role.name != "initdb") return spec;
  const Value source = Value::object({{"name", app_secret_name(cluster)}, {"key", "username"}, {"optional", false}});
  const Value user = Value::object({{"name", "APP_USERNAME"}}).with("/valueFrom/secretKeyRef", source);
  return spec.with("/containers/0/env", spec.at("/containers/0/env").appended(user));
}

bool spec_is_outdated(const View& view, const Object& cluster, const Object& pod) {
  const Value restart = cluster.annotation(kRestartedAtAnnotation);
  if (!restart.empty() && pod.annotation(kRestartedAtAnnotation) != restart) return true;
  const bool other_image = pod.at("/spec/containers/[name=postgres]/image") != cluster.at("/spec/imageName");
  const Value wanted = instance_pod_spec(view, cluster, pod.name());
  const Value recorded = parse_json(pod.annotation(kPodSpecAnnotation).str()).value_or(Value());
  // A webhook may have rewritten the Pod's own image, so that counts only where there is no record.
  return recorded ? comparable(recorded) != comparable(wanted) : other_image;
}

}  // namespace reckon::postgres
