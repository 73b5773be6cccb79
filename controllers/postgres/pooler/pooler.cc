// PgBouncer in front of a Cluster. Its Pods render their own configuration from the Pooler, and reload it live.
#include "controllers/postgres/pooler/pooler.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "controllers/postgres/admission/recheck.h"
#include "controllers/postgres/admission/validation.h"
#include "controllers/postgres/cluster/access.h"
#include "controllers/postgres/cluster/images.h"
#include "controllers/postgres/cluster/references.h"
#include "controllers/postgres/comparable.h"
#include "controllers/postgres/lists.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/pod_monitor.h"
#include "controllers/postgres/pooler/pod_spec.h"
#include "controllers/postgres/protocol/settings.h"
#include "controllers/postgres/service.h"
#include "reckon/json.h"
#include "reckon/pointer.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

// FNV-1a. Upstream's operator, should it take over again, compares this annotation.
std::string digest(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

// Whether `stored` has all that `wanted` has. The rest may be the API server's defaults.
bool covers(const Value& stored, const Value& wanted) {
  if (wanted.children().empty()) return stored == wanted;
  if (wanted.is_array()) return std::ranges::equal(stored.children(), wanted.children(), covers);
  return std::ranges::all_of(wanted.shape().children(),
                             [&](const Value& key) { return covers(stored[key.str()], wanted[key.str()]); });
}

class PoolerPass {
 public:
  explicit PoolerPass(const View& view)
      : view_(view),
        self_(view.self()),
        spec_(self_.at("/spec")),
        status_(Change::edit(self_).set("/status/error", {})) {}

  Plan plan() {
    if (const std::string why = why_inactive(); !why.empty()) return wait_in("inactive", why);
    const Result<Value> image = find_image();
    if (!image) return wait_in("failed", image.error().text());
    report(*image);
    keep_access();
    keep_service();
    keep(deployment(*image));
    const MetricsSource source{
        spec_["monitoring"],
        labels().with_member(kClusterLabel, {}).with_member("app.kubernetes.io/instance", self_.name()),
        {},
        selector().with_member(kPodRoleLabel, "pooler"),
        secret_names()["clientCA"],
        self_.name()};
    if (const std::optional<Change> monitor = keep_pod_monitor(view_, self_, source)) keep(*monitor);
    // The Pods find their Secrets in the status, so it goes first.
    Plan plan = Plan().then(status_);
    for (const Change& change : changes_) plan.then(change);
    return plan;
  }

  std::string takeover_risk() const {
    if (std::string why = why_inactive(); !why.empty()) return why;
    const Result<Value> image = find_image();
    if (!image) return image.error().text();
    constexpr std::string_view kTemplate = "/spec/template";
    const bool same = covers(comparable(own(kDeployment).at(kTemplate)), comparable(deployment(*image).at(kTemplate)));
    return same ? "" : "its Pods would be replaced, since their template differs";
  }

 private:
  Object own(const Kind& kind) const { return view_.get(kind, self_.ns(), self_.name()); }
  Value cluster_name() const { return spec_.at("/cluster/name"); }
  Object cluster() const { return view_.get(kCluster, self_.ns(), cluster_name().str()); }

  Plan wait_in(std::string_view phase, const std::string& why) {
    return Plan().report(status_.set("/status/phase", phase).set("/status/phaseReason", why)).waiting(why);
  }

  // By their places in status.secrets.
  Value secret_names() const {
    const Value pgbouncer = spec_["pgbouncer"];
    const auto chosen_or = [&](std::string_view field, std::string_view clusters_field, std::string_view suffix) {
      return pgbouncer[field]["name"].or_else(wanted_certificate_secret(cluster(), clusters_field, suffix));
    };
    const Value generated = uses_generated_login(pgbouncer) ? fmt::format("{}-pooler", cluster_name().str()) : Value();
    return Value::object({{"pgBouncerSecrets/authQuery", pgbouncer.at("/authQuerySecret/name").or_else(generated)},
                          {"serverTLS", pgbouncer.at("/serverTLSSecret/name").unless_empty()},
                          {"clientTLS", chosen_or("clientTLSSecret", "serverTLSSecret", "server")},
                          {"serverCA", chosen_or("serverCASecret", "serverCASecret", "ca")},
                          {"clientCA", chosen_or("clientCASecret", "clientCASecret", "ca")}});
  }

  Result<Value> find_image() const {
    const Value image =
        item_named(spec_.at("/template/spec/containers"), "pgbouncer")["image"].or_else(spec_.at("/pgbouncer/image"));
    const Value reference = spec_.at("/pgbouncer/imageCatalogRef");
    if (!image.empty() || reference.empty()) return image.or_else(setting(view_, kPgBouncerImage));
    const Result<Value> catalog = read_catalog(view_, self_, reference);
    RECKON_TRY(catalog);
    for (const Value& component : (*catalog)["componentImages"].items()) {
      if (component["key"] == reference["key"]) return component["image"];
    }
    return fail(fmt::format("{} {} has no image with the key {}", reference["kind"].str(), reference["name"].str(),
                            reference["key"].str()));
  }

  std::string why_inactive() const {
    if (const std::optional<std::string> why = view_.missing(kCluster, self_.ns(), cluster_name().str())) return *why;
    if (own(kCluster)) return "a Cluster has the same name as this Pooler";
    if (!cluster()) return fmt::format("Cluster {} does not exist", cluster_name().str());
    std::vector<std::string> missing;
    for (const auto& [place, name] : secret_names().members()) {
      if (!view_.get(kSecret, self_.ns(), name.str()) && std::ranges::count(missing, name.str()) == 0)
        missing.emplace_back(name.str());
    }
    if (!missing.empty()) return fmt::format("Secret {} does not exist", join(missing, ", "));
    if (const Value account = spec_["serviceAccountName"];
        !account.empty() && !view_.get(kServiceAccount, self_.ns(), account.str()))
      return fmt::format("ServiceAccount {} does not exist", account.str());
    for (const Kind& kind : {kDeployment, kService, kRole, kRoleBinding}) {
      if (const Object object = own(kind); object && !may_keep(object, self_))
        return fmt::format("{} {} exists and does not belong to this Pooler", kind.kind, self_.name());
    }
    return {};
  }

  void report(const Value& image) {
    const Value names = secret_names();
    for (const std::string_view place :
         {"pgBouncerSecrets/authQuery", "serverTLS", "clientTLS", "serverCA", "clientCA"}) {
      const Value version = view_.get(kSecret, self_.ns(), names[place].str()).at("/metadata/resourceVersion");
      status_.set(fmt::format("/status/secrets/{}/name", place), names[place])
          .set(fmt::format("/status/secrets/{}/version", place), version);
    }
    const Value replicas = own(kDeployment).at("/status/replicas");
    status_.set("/status/image", image)
        .set("/status/instances", replicas == 0 ? Value() : replicas)
        .set("/status/phase", spec_.at("/pgbouncer/paused").is_true() ? "paused" : "active")
        .set("/status/phaseReason", {});
  }

  Value selector() const { return Value::object({{kPoolerLabel, self_.name()}}); }
  Value labels() const {
    return merged(selector(), Value::object({{kClusterLabel, cluster_name()},
                                             {kPodRoleLabel, "pooler"},
                                             {kManagedByLabel, kManagedBy},
                                             {"app.kubernetes.io/name", "postgresql"},
                                             {"app.kubernetes.io/instance", cluster_name()},
                                             {"app.kubernetes.io/component", "pooler"}}));
  }

  Change owned(const Kind& kind) const {
    Change change = ensure_controlled(own(kind), self_);
    add_labels(change, labels());
    return change;
  }

  void keep(const Change& change) {
    if (const auto refusal = change.refusal())
      status_.set("/status/error", fmt::format("the API server refused a write: {}", *refusal));
    changes_.push_back(change);
  }

  void keep_account() {
    const Object account = own(kServiceAccount);
    Change change = !account || may_keep(account, self_) ? owned(kServiceAccount) : Change::edit(account);
    if (const std::optional<Change> pull = copy_pull_secret(view_, self_)) {
      keep(*pull);
      list_pull_secrets(change, Value::array({Value::object({{"name", pull->key().name()}})}));
    }
    keep(change);
  }

  void keep_access() {
    const Value account = spec_["serviceAccountName"];
    if (account.empty()) keep_account();
    Value secrets;
    for (const auto& [place, name] : secret_names().members()) secrets = including(secrets, name);
    keep(owned(kRole).set("/rules", pooler_rules(self_.name(), sorted(secrets))));
    Change binding = owned(kRoleBinding);
    bind_role(binding, self_, account.or_else(self_.name()));
    keep(binding);
  }

  void keep_service() {
    const Value wishes = spec_["serviceTemplate"];
    const Value port =
        Value::object({{"name", "pgbouncer"}, {"protocol", "TCP"}, {"port", kPoolerPort}, {"targetPort", "pgbouncer"}});
    Change service = owned(kService);
    add_labels(service, merged(wishes.at("/metadata/labels"), labels()));
    add_annotations(service, wishes.at("/metadata/annotations"));
    set_service_spec(service, service_spec(wishes["spec"], port, selector()));
    keep(service);
  }

  // The template's other annotations stay, so that `kubectl rollout restart` works.
  Change deployment(const Value& image) const {
    Change change = owned(kDeployment).set("/spec/replicas", spec_["instances"].or_else(1));
    if (own(kDeployment) && self_.annotation(kReconcilePodSpecAnnotation) == "disabled") return change;
    const Value spec = pooler_pod_spec(view_, self_, cluster(), image);
    for (const auto& [key, value] : spec_.at("/template/metadata/annotations").members())
      change.set(pointer_to("/spec/template/metadata/annotations", key), value);
    return change.annotate("cnpg.io/poolerSpecHash", digest(to_json(spec)))
        .set("/spec/selector", Value::object({{"matchLabels", selector()}}))
        .set("/spec/strategy", spec_["deploymentStrategy"].unless_empty())
        .set("/spec/template/metadata/labels", merged(spec_.at("/template/metadata/labels"), labels()))
        .set("/spec/template/spec", spec);
  }

  const View& view_;
  Object self_;
  Value spec_;
  Change status_;
  std::vector<Change> changes_;
};

}  // namespace

std::vector<std::string> pooler_takeover_risks(const View& view) {
  const Verdict verdict = validate_pooler(admission_request(view, view.self()));
  const std::string risk = verdict.problems.empty() ? PoolerPass(view).takeover_risk() : describe(verdict);
  return risk.empty() ? std::vector<std::string>() : std::vector{risk};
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
