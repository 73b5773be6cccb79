#include "controllers/vsphere/vsphere.h"

#include <fmt/core.h>

#include <algorithm>

#include "controllers/vsphere/external/answers.h"
#include "controllers/vsphere/field_types.h"
#include "controllers/vsphere/kinds.h"
#include "controllers/vsphere/status.h"
#include "controllers/vsphere/workload.h"
#include "reckon/selector.h"
#include "reckon/text.h"

namespace reckon::vsphere {
namespace {

using Type = ConfigKey::Type;

constexpr ConfigKey kFile{"VSPHERE_CREDENTIALS_FILE", "/etc/capv/credentials.yaml", Type::kText,
                          "YAML with the username and password for clusters without an identityRef",
                          "credentials-file"};
constexpr ConfigKey kKeepAlive{"VSPHERE_ENABLE_KEEP_ALIVE", "true", Type::kBool, "Keep vCenter sessions from expiring",
                               "enable-keep-alive"};
constexpr ConfigKey kKeepAliveDuration{"VSPHERE_KEEP_ALIVE_DURATION", "5m", Type::kDuration,
                                       "Time between keep-alive calls; 0 means 10m", "keep-alive-duration"};
constexpr ConfigKey kSyncPeriod{"VSPHERE_SYNC_PERIOD", "10m", Type::kDuration,
                                "Time between checks of a vCenter session; 0 means 10m", "sync-period"};
constexpr ConfigKey kInsecure{"VSPHERE_INSECURE", "false", Type::kBool,
                              "Accept any certificate from a vCenter whose cluster has no thumbprint",
                              "vsphere-insecure"};
constexpr ConfigKey kHome{kPodNamespace, "capv-system", Type::kText, "Namespace of the Secrets that identities name"};

constexpr std::string_view kFinalizer = "vspherecluster.infrastructure.cluster.x-k8s.io";

// Where a session's username and password are. With neither a place nor a problem, they are not ready yet.
struct Credentials {
  Value file = {};
  Object secret = {};
  Value revision = {};
  std::string problem = {};
};

Credentials in_secret(const Object& secret) {
  return {.secret = secret, .revision = secret.at("/metadata/resourceVersion")};
}

Credentials from_file(const View& view) {
  const Value file = view.setting(kFile.name);
  const Value state = view.ask(question(kCredentialsFile, Value::object({{"file", file}})));
  if (state["revision"]) return {.file = file, .revision = state["revision"]};
  return {.problem =
              fmt::format("no identityRef is set, and the credentials file is unusable: {}", state["error"].str())};
}

Credentials from_own_secret(const View& view, const Object& cluster, std::string_view name, Plan& plan) {
  const auto [secret, problem] = need(view, kSecret, cluster.ns(), name);
  if (!secret) return {.problem = problem};
  if (std::string rival = rival_claim(secret, cluster); !rival.empty()) return {.problem = std::move(rival)};
  const Change claimed = claim(secret, cluster);
  plan.then(claimed);
  return claimed.settled() ? in_secret(secret) : Credentials{.problem = claimed.refusal().value_or("")};
}

// Empty if the identity may be used in this namespace.
std::string objection_of(const View& view, const Object& identity, std::string_view ns) {
  const std::string name = identity.key().to_string();
  if (!identity.at("/status/ready").is_true()) return name + " is not ready";
  const Value allowed = identity.at("/spec/allowedNamespaces");
  if (!allowed.is_object()) return name + " allows no namespace: set its spec.allowedNamespaces";
  const Result<std::string> selector = selector_from(allowed["selector"].or_else(Value::object()));
  if (!selector) return fmt::format("{} has a bad spec.allowedNamespaces.selector: {}", name, selector.error().text());
  if (selector->empty()) return {};
  const auto [home, problem] = need(view, kNamespace, "", ns);
  if (!home) return problem;
  return selector_matches(*selector, home.at("/metadata/labels"))
             ? ""
             : fmt::format("{} does not allow namespace {}", name, ns);
}

Credentials from_identity(const View& view, const Object& cluster, std::string_view name) {
  const auto [identity, no_identity] = need(view, kIdentity, "", name);
  if (!identity) return {.problem = no_identity};
  if (std::string why = objection_of(view, identity, cluster.ns()); !why.empty()) return {.problem = std::move(why)};
  const auto [secret, no_secret] =
      need(view, kSecret, view.setting(kHome.name).str(), identity.str("/spec/secretName"));
  if (!secret) return {.problem = no_secret};
  Credentials credentials = in_secret(secret);
  credentials.revision = Value::array({identity.at("/metadata/generation"), credentials.revision});
  return credentials;
}

Credentials choose_credentials(const View& view, const Object& cluster, Plan& plan) {
  const Value reference = cluster.at("/spec/identityRef");
  if (!reference.is_object()) return from_file(view);
  const std::string_view kind = reference["kind"].str();
  if (kind == kSecret.kind) return from_own_secret(view, cluster, reference["name"].str(), plan);
  if (kind == kIdentity.kind) return from_identity(view, cluster, reference["name"].str());
  return {.problem = "spec.identityRef.kind is neither Secret nor VSphereClusterIdentity"};
}

Value period(const View& view, const ConfigKey& key) {
  const Duration chosen = parse_duration(view.setting(key.name).str()).value_or(0);
  return format_duration(chosen > 0 ? chosen : 10 * kMinute);
}

Key session_question(const View& view, const Object& cluster, const Credentials& credentials) {
  const Value thumbprint = cluster.at("/spec/thumbprint").unless_empty();
  const Value arguments = Value::object(
      {{"server", cluster.at("/spec/server")},
       {"thumbprint", thumbprint},
       {"insecure", !thumbprint && view.setting(kInsecure.name).is_true() ? Value(true) : Value()},
       {"keepAlive", view.setting(kKeepAlive.name).is_true() ? period(view, kKeepAliveDuration) : Value()},
       {"checkEvery", period(view, kSyncPeriod)},
       {"file", credentials.file},
       {"uid", cluster.uid()},
       {"revision", credentials.revision}});
  const Value pair = Value::object(
      {{"username", credentials.secret.at("/data/username")}, {"password", credentials.secret.at("/data/password")}});
  return question(kSession, arguments, pair.unless_empty());
}

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos &&
         (text == "0" || text[0] != '0');
}

// Full semver, with major 6 or more.
bool is_supported(std::string_view version) {
  const size_t suffix = std::min(version.find_first_of("-+"), version.size());
  const std::vector<std::string_view> parts = split(version.substr(0, suffix), '.');
  const bool plain_suffix =
      to_lower(version).find_first_not_of("0123456789abcdefghijklmnopqrstuvwxyz.-+") == std::string::npos &&
      suffix + 1 != version.size();
  return parts.size() == 3 && std::ranges::all_of(parts, is_number) && plain_suffix &&
         (parts[0].size() > 1 || parts[0] >= "6");
}

// No back-off is needed here: a changed input is a trigger, and the adapter retries a vCenter by itself.
Plan connect(const View& view, const Object& cluster, Status& status) {
  Plan plan;
  const auto unreachable = [&](const std::string& why) {
    return plan.report(status.unavailable(kVCenterUnreachable, why)).waiting(why);
  };
  const Credentials credentials = choose_credentials(view, cluster, plan);
  if (!credentials.problem.empty()) return unreachable(credentials.problem);
  if (!credentials.file && !credentials.secret) return plan;

  const Attempt<Value> session = view.try_ask(session_question(view, cluster, credentials));
  if (!session.known()) return plan.report(status.undecided()).waiting("vCenter's answer");
  if (session.value["error"]) return unreachable(std::string(session.value["error"].str()));
  const Value version = session.value["version"];
  return plan.report(status.connected(is_supported(version.str()) ? version : Value()));
}

std::optional<std::string> missing_kind(const View& view, const Object& cluster) {
  if (std::optional<std::string> why = view.missing(kCluster)) return why;
  return cluster.str("/spec/identityRef/kind") == kIdentity.kind ? view.missing(kIdentity) : std::nullopt;
}

Object owner_of(const View& view, const Object& cluster) {
  const Value name = cluster.owner(kCluster)["name"];
  if (view.try_get(kCluster, cluster.ns(), name.str()).reason.str() == kNotServed) return {};
  return view.get(kCluster, cluster.ns(), name.str());
}

Plan reduce_cluster(const View& view, const Key& key) {
  const Object cluster = view.self();
  if (cluster.annotation("cluster.x-k8s.io/managed-by")) return {};
  const Object owner = owner_of(view, cluster);
  Status status(view, cluster);
  if (const std::string why = why_paused(cluster, owner); !why.empty())
    return Plan().report(status.paused(why)).waiting("the end of its pause");
  if (cluster.deleting())
    return release(view, cluster, kFinalizer, key.ns(), own_secret_name(cluster)).report(status.deleting());
  if (const std::optional<std::string> why = missing_kind(view, cluster))
    return Plan().report(status.unavailable(kKindNotServed, *why)).waiting("a kind: " + *why);
  if (!owner) return Plan().report(status.undecided()).waiting("a Cluster that owns it");
  if (!cluster.has_finalizer(kFinalizer)) return Plan().then(Change::edit(cluster).add_finalizer(kFinalizer));
  return connect(view, cluster, status);
}

}  // namespace

Controller controller() {
  return {
      .name = "vsphere",
      .summary = "Logs in to the vCenter of each VSphereCluster and reports whether that works",
      .reconcilers = {{kVSphereCluster, reduce_cluster},
                      {kIdentity, reduce_identity},
                      {kSecret, reduce_claims, "vsphere-claims", kHome.name}},
      .uses = {{kVSphereCluster, Watch::kAll, kMayPatch | kMayPatchStatus},
               {kIdentity, Watch::kAll, kMayPatch | kMayPatchStatus},
               {kCluster, Watch::kAll},
               {kSecret, Watch::kAsRead, kMayPatch | kMayDelete},
               {kNamespace, Watch::kAsRead}},
      .questions = {kCredentialsFile, kSession},
      .config = {kFile, kFileServers, kKeepAlive, kKeepAliveDuration, kSyncPeriod, kInsecure, kHome},
      .answerer = make_answerer,
      .lease_name = "capv-controller-manager-runtime",  // Upstream's, so that the two never write at once.
      .unsupported_config = {{"VSPHERE_NETWORK_PROVIDER", "", ConfigKey::Type::kText,
                              "Must be empty: it is for Supervisor clusters, which vsphere leaves alone",
                              "network-provider"}},
      .flag_aliases = {{"max-concurrent-reconciles", "vspherecluster-concurrency,vsphereclusteridentity-concurrency"}},
      .field_types = {std::begin(kFieldTypes), std::end(kFieldTypes)},
      .workload = play_clusters};
}

}  // namespace reckon::vsphere
