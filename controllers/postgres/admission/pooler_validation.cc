#include <fmt/core.h>

#include "controllers/postgres/admission/allow_list.h"
#include "controllers/postgres/admission/validation.h"

namespace reckon::postgres {
namespace {

constexpr Accepted kAccepted[] = {
    {"spec", "cluster deploymentStrategy instances monitoring serviceAccountName serviceTemplate template type"},
    {"spec.pgbouncer",
     "authQuery authQuerySecret clientCASecret clientTLSSecret image imageCatalogRef parameters paused pg_hba poolMode "
     "serverCASecret serverTLSSecret"}};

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
  const Value pgbouncer = spec["pgbouncer"];
  if (pgbouncer["authQuery"].empty() !=
      (pgbouncer.at("/authQuerySecret/name").empty() && pgbouncer.at("/serverTLSSecret/name").empty()))
    verdict.problems.push_back({"spec.pgbouncer.authQuery", "goes together with authQuerySecret or serverTLSSecret"});
  if (spec.at("/monitoring/tls/enabled").is_true() && spec.at("/monitoring/enablePodMonitor").is_true() &&
      pgbouncer.at("/clientTLSSecret/name").empty())
    verdict.problems.push_back({"spec.pgbouncer.clientTLSSecret", "is needed for a PodMonitor of metrics over TLS"});
  for (const auto& [name, value] : spec.at("/pgbouncer/parameters").members()) {
    if (!has_word(kParameters, name)) {
      verdict.problems.push_back(
          {fmt::format("spec.pgbouncer.parameters.{}", name), "is unknown or reserved; remove it"});
    }
  }
  return verdict;
}

}  // namespace reckon::postgres
