// PgBouncer in front of a Cluster. Its Pods render their own configuration from the Pooler, and reload it live.
#include "controllers/postgres/pooler/pooler.h"

#include <fmt/core.h>

#include "controllers/postgres/admission/allow_list.h"
#include "controllers/postgres/admission/recheck.h"
#include "controllers/postgres/admission/validation.h"
#include "controllers/postgres/cluster/access.h"
#include "controllers/postgres/cluster/pod_specs.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/settings.h"
#include "reckon/json.h"

namespace reckon::postgres {
namespace {

constexpr Accepted kAccepted[] = {{"spec", "cluster deploymentStrategy instances type"},
                                  {"spec.pgbouncer", "image parameters paused pg_hba poolMode"}};

constexpr std::string_view kParameters =
    "application_name_add_host auth_type autodb_idle_timeout cancel_wait_timeout client_idle_timeout "
    "client_login_timeout client_tls13_ciphers client_tls_ciphers client_tls_sslmode default_pool_size disable_pqexec "
    "dns_max_ttl dns_nxdomain_ttl idle_transaction_timeout ignore_startup_parameters listen_backlog log_connections "
    "log_disconnections log_pooler_errors log_stats max_client_conn max_db_connections max_packet_size "
    "max_prepared_statements max_user_connections min_pool_size pkt_buf query_timeout query_wait_timeout "
    "reserve_pool_size reserve_pool_timeout sbuf_loopcnt server_check_delay server_check_query server_connect_timeout "
    "server_fast_close server_idle_timeout server_lifetime server_login_retry server_reset_query "
    "server_reset_query_always server_round_robin server_tls13_ciphers server_tls_ciphers server_tls_protocols "
    "server_tls_sslmode stats_period suspend_timeout tcp_defer_accept tcp_keepalive tcp_keepcnt tcp_keepidle "
    "tcp_keepintvl tcp_socket_buffer tcp_user_timeout track_extra_parameters verbose";

// A place in status.secrets, and the suffix of the Cluster's Secret that it names.
constexpr std::pair<std::string_view, std::string_view> kSecrets[] = {
    {"pgBouncerSecrets/authQuery", "pooler"}, {"clientTLS", "server"}, {"serverCA", "ca"}, {"clientCA", "ca"}};

constexpr std::string_view kPoolerLabel = "cnpg.io/poolerName";
constexpr int kPort = 5432;

// FNV-1a. Upstream's operator, should it take over again, compares this annotation.
std::string digest(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

class PoolerPass {
 public:
  explicit PoolerPass(const View& view)
      : view_(view),
        self_(view.self()),
        cluster_(self_.str("/spec/cluster/name")),
        status_(Change::edit(self_).set("/status/error", {})) {}

  Plan plan() {
    if (const std::string why = why_inactive(); !why.empty()) {
      return Plan().report(status_.set("/status/phase", "inactive").set("/status/phaseReason", why)).waiting(why);
    }
    report();
    keep_objects();
    // The Pods find their Secrets in the status, so it goes first.
    Plan plan = Plan().then(status_);
    for (const Change& change : changes_) plan.then(change);
    return plan;
  }

 private:
  Object own(const Kind& kind) const { return view_.get(kind, self_.ns(), self_.name()); }
  std::string secret_name(std::string_view suffix) const { return fmt::format("{}-{}", cluster_, suffix); }
  Value image() const { return self_.at("/spec/pgbouncer/image").or_else(setting(view_, kPgBouncerImage)); }

  std::string why_inactive() const {
    if (const std::optional<std::string> why = view_.missing(kCluster, self_.ns(), cluster_)) return *why;
    if (own(kCluster)) return "a Cluster has the same name as this Pooler";
    if (!view_.get(kCluster, self_.ns(), cluster_)) return fmt::format("Cluster {} does not exist", cluster_);
    for (const auto& [place, suffix] : kSecrets) {
      if (!view_.get(kSecret, self_.ns(), secret_name(suffix)))
        return fmt::format("Secret {} does not exist", secret_name(suffix));
    }
    for (const Kind& kind : {kDeployment, kService, kRole, kRoleBinding}) {
      if (const Object object = own(kind); object && !is_owned(object, self_)) {
        return fmt::format("{} {} exists and does not belong to this Pooler", kind.kind, self_.name());
      }
    }
    return {};
  }

  void report() {
    for (const auto& [place, suffix] : kSecrets) {
      const Object secret = view_.get(kSecret, self_.ns(), secret_name(suffix));
      status_.set(fmt::format("/status/secrets/{}", place),
                  Value::object({{"name", secret.name()}, {"version", secret.at("/metadata/resourceVersion")}}));
    }
    const Value replicas = own(kDeployment).at("/status/replicas");
    status_.set("/status/image", image())
        .set("/status/instances", replicas == 0 ? Value() : replicas)
        .set("/status/phase", self_.at("/spec/pgbouncer/paused").is_true() ? "paused" : "active")
        .set("/status/phaseReason", {});
  }

  Value selector() const { return Value::object({{kPoolerLabel, self_.name()}}); }
  Value labels() const {
    return merged(selector(), Value::object({{kClusterLabel, cluster_},
                                             {kPodRoleLabel, "pooler"},
                                             {kManagedByLabel, kManagedBy},
                                             {"app.kubernetes.io/name", "postgresql"},
                                             {"app.kubernetes.io/instance", cluster_},
                                             {"app.kubernetes.io/component", "pooler"}}));
  }

  Change owned(const Kind& kind) const {
    Change change = Change::ensure(own(kind)).owned_by(self_);
    add_labels(change, labels());
    return change;
  }

  void keep(const Change& change) {
    if (const auto refusal = change.refusal())
      status_.set("/status/error", fmt::format("the API server refused a write: {}", *refusal));
    changes_.push_back(change);
  }

  void keep_objects() {
    const Object account = own(kServiceAccount);
    Change account_change = !account || is_owned(account, self_) ? owned(kServiceAccount) : Change::edit(account);
    if (const auto pull = copy_pull_secret(view_, self_)) {
      keep(pull->change);
      list_pull_secrets(account_change, Value::array({Value::object({{"name", pull->secret.name()}})}));
    }
    keep(account_change);
    const Value secrets = Value::array({secret_name("ca"), secret_name("pooler"), secret_name("server")});
    keep(owned(kRole).set("/rules", pooler_rules(self_.name(), secrets)));
    Change binding = owned(kRoleBinding);
    bind_role(binding, self_, self_.name());
    keep(binding);
    const Value port =
        Value::object({{"name", "pgbouncer"}, {"protocol", "TCP"}, {"port", kPort}, {"targetPort", "pgbouncer"}});
    keep(owned(kService)
             .set("/spec/type", "ClusterIP")
             .set("/spec/ports", Value::array({port}))
             .set("/spec/selector", selector()));
    keep(deployment());
  }

  // The template's annotations stay others', so that `kubectl rollout restart` works.
  Change deployment() const {
    const Value spec = pod_spec();
    return owned(kDeployment)
        .annotate("cnpg.io/poolerSpecHash", digest(to_json(spec)))
        .set("/spec/replicas", self_.at("/spec/instances").or_else(1))
        .set("/spec/selector", Value::object({{"matchLabels", selector()}}))
        .set("/spec/strategy", self_.at("/spec/deploymentStrategy").unless_empty())
        .set("/spec/template/metadata/labels", labels())
        .set("/spec/template/spec", spec);
  }

  Value pod_spec() const {
    const Value shared = Value::object({{"volumeMounts", Value::array({volume_mount("scratch-data", "/controller")})},
                                        {"securityContext", container_security(view_)}});
    const Value main = Value::object(
        {{"name", "pgbouncer"},
         {"image", image()},
         {"command", Value::array({"/controller/manager", "pgbouncer", "run"})},
         {"ports", Value::array({container_port("pgbouncer", kPort), container_port("metrics", 9127)})},
         {"readinessProbe", Value::object({{"tcpSocket", Value::object({{"port", kPort}})}, {"timeoutSeconds", 5}})},
         {"env", Value::array({env_variable("NAMESPACE", self_.ns()), env_variable("POOLER_NAME", self_.name()),
                               env_variable("PGUSER", "pgbouncer"), env_variable("PGDATABASE", "pgbouncer"),
                               env_variable("PGHOST", "/controller/run"),
                               env_variable("PSQL_HISTORY", "/controller/tmp/.psql_history"),
                               env_variable("METRICS_PORT_TLS", "false")})}});
    const auto secret_volume = [&](std::string_view name, std::string_view suffix) {
      return Value::object({{"name", name}}).with("/secret/secretName", secret_name(suffix));
    };
    return Value::object(
        {{"serviceAccountName", self_.name()},
         {"securityContext", pod_security(view_, 998, 996)},
         {"initContainers", Value::array({merged(bootstrap_container(view_), shared)})},
         {"containers", Value::array({merged(main, shared)})},
         {"volumes", Value::array({secret_volume("ca", "ca"), secret_volume("server-tls", "server"),
                                   Value::object({{"name", "scratch-data"}, {"emptyDir", Value::object()}})})}});
  }

  const View& view_;
  Object self_;
  std::string_view cluster_;
  Change status_;
  std::vector<Change> changes_;
};

}  // namespace

Verdict validate_pooler(const AdmissionRequest& request) {
  Verdict verdict;
  if (is_being_deleted(request)) return verdict;
  const Value spec = request.object["spec"];
  refuse_other_fields(spec, kAccepted, verdict);
  const Value cluster = spec.at("/cluster/name");
  if (cluster.empty()) verdict.problems.push_back({"spec.cluster.name", "must name a Cluster"});
  if (!cluster.empty() && cluster == request.object.at("/metadata/name")) {
    verdict.problems.push_back({"metadata.name", "must differ from the Cluster's"});
  }
  for (const auto& [name, value] : spec.at("/pgbouncer/parameters").members()) {
    if (!has_word(kParameters, name)) {
      verdict.problems.push_back(
          {fmt::format("spec.pgbouncer.parameters.{}", name), "is unknown or reserved; remove it"});
    }
  }
  return verdict;
}

Plan reduce_pooler(const View& view, const Key& /*key*/) {
  const Object pooler = view.self();
  if (pooler.deleting()) return {};
  if (const Verdict verdict = validate_pooler(admission_request(view, pooler)); !verdict.problems.empty()) {
    return Plan().report(Change::edit(pooler).set("/status/error", describe(verdict))).waiting("a valid definition");
  }
  return PoolerPass(view).plan();
}

}  // namespace reckon::postgres
