#include "controllers/telemetry/endpoints.h"

#include <fmt/core.h>

#include "controllers/telemetry/certificates.h"
#include "controllers/telemetry/kinds.h"
#include "controllers/telemetry/routes.h"
#include "controllers/telemetry/spec.h"
#include "reckon/pointer.h"

namespace reckon::telemetry {
namespace {

// An API runs once each entry of its `override.service` has a Service. Any other group runs on a condition.
struct Group {
  std::string_view selector;
  std::string_view overrides = {};  // A member of the control plane's spec.telemetry.
  std::string_view api = {};        // In Telemetry's spec, as is `slot`.
  std::string_view condition = {};  // Of the live Telemetry, as is `flag`.
  std::string_view flag = {};
  std::string_view slot = {};  // For the internal Service's Secret.
  bool plain_route_only = false;
};

constexpr Group kGroups[] = {
    {.selector = "service=cloudkitty", .overrides = "cloudKittyApiOverride", .api = "/cloudkitty/cloudKittyAPI"},
    {.selector = "osctlplane=,osctlplane-service=telemetry,service!=cloudkitty",
     .overrides = "aodhApiOverride",
     .api = "/autoscaling/aodh"},
    {.selector = "app.kubernetes.io/name=metric-storage-prometheus",
     .overrides = "prometheusOverride",
     .condition = "MetricStorageReady",
     .slot = "/metricStorage/prometheusTls/secretName"},
    {.selector = "app.kubernetes.io/name=metric-storage-alertmanager",
     .overrides = "alertmanagerOverride",
     .condition = "MetricStorageReady",
     .plain_route_only = true},
    {.selector = "service=ceilometer", .condition = "CeilometerReady", .slot = "/ceilometer/tls/secretName"},
    {.selector = "service=mysqld-exporter",
     .condition = "CeilometerReady",
     .flag = "/spec/ceilometer/mysqldExporterEnabled",
     .slot = "/ceilometer/mysqldExporterTLS/secretName"},
    {.selector = "service=kube-state-metrics", .condition = "CeilometerReady", .slot = "/ceilometer/ksmTls/secretName"},
};

class GroupPass {
 public:
  GroupPass(Progress& progress, const Object& telemetry, const Group& group)
      : progress_(progress), plane_(progress.plane), telemetry_(telemetry), group_(group) {}

  Step run(Value& spec) {
    const Value entries = is_api() ? spec.at(in_api("/override/service")) : Value();
    if (is_api() ? !entries : !is_due()) return Step::kContinue;
    const std::vector<Object> services = progress_.view.list(kService, plane_.ns(), group_.selector);
    if (is_api() && services.size() != entries.size()) return Step::kContinue;
    if (stops(until_stop(services, [&](const Object& service) { return serve(service); }))) return Step::kStop;

    if (!group_.slot.empty()) spec = spec.with(group_.slot, internal_secret_);
    if (!is_api()) return Step::kContinue;
    Value matched = Value::object();
    for (const Object& service : services) {
      const Value type = service.annotation("endpoint");
      matched = matched.with_member(type.str(), entries[type.str()]);
    }
    spec = spec.with(in_api("/override/service"), url_ ? matched.with("/public/endpointURL", url_) : matched)
               .with(in_api("/tls/api/public/secretName"), public_secret_)
               .with(in_api("/tls/api/internal/secretName"), internal_secret_);
    return Step::kContinue;
  }

 private:
  bool is_api() const { return !group_.api.empty(); }
  std::string in_api(std::string_view pointer) const { return fmt::format("{}{}", group_.api, pointer); }

  bool is_due() const {
    return telemetry_.condition_is_true(group_.condition) &&
           (group_.flag.empty() || telemetry_.at(group_.flag).is_true());
  }

  Step serve(const Object& service) {
    RouteRequest route{service, telemetry_, {}, Value::object(), service.annotation(kCreateRoute) == "true"};
    if (!group_.overrides.empty()) route.overrides = plane_.at(pointer_to("/spec/telemetry", group_.overrides));
    if (is_api()) route.labels = Value::object({{kServiceLabel, "telemetry"}});
    if (group_.plain_route_only) return expose(progress_, route, url_);

    const Value type = service.annotation("endpoint");
    if (type == "internal")
      return has_pod_tls(plane_) ? issue_into(internal_secret_, service, Profile::kInternal) : Step::kContinue;
    if (type != "public") return Step::kContinue;

    route.wanted &= service.at("/spec/type").or_else("ClusterIP") == "ClusterIP";
    route.tls = plane_.at("/spec/tls/ingress/enabled") != false;
    const Value custom = route.overrides.at("/tls/secretName");
    if (route.tls && !custom.empty() && stops(check_custom_secret(progress_, custom.str()))) return Step::kStop;
    if (has_pod_tls(plane_) && stops(secure_public(service, route.wanted))) return Step::kStop;
    return expose(progress_, route, url_);
  }

  // Clients reach an unrouted Service directly, so its certificate may be the user's own.
  Step secure_public(const Object& service, bool routed) {
    if (is_api() && !routed) {
      const std::string slot = in_api("/tls/api/public/secretName");
      public_secret_ = plane_.at("/spec/telemetry/template" + slot).or_else(telemetry_.at("/spec" + slot));
      if (!public_secret_.empty() && public_secret_.str() != fmt::format("cert-{}-svc", service.name()))
        return check_custom_secret(progress_, public_secret_.str());
    }
    return issue_into(public_secret_, service, Profile::kPublic);
  }

  Step issue_into(Value& slot, const Object& service, Profile profile) {
    const Object secret = issue_for_service(progress_, service, profile);
    slot = secret.key().name_value();
    return secret ? Step::kContinue : Step::kStop;
  }

  Progress& progress_;
  const Object& plane_;
  const Object& telemetry_;
  const Group& group_;
  Value public_secret_;
  Value internal_secret_;
  Value url_;
};

}  // namespace

Step ensure_endpoints(Progress& progress, const Object& telemetry, Value& spec) {
  return until_stop(kGroups, [&](const Group& group) { return GroupPass(progress, telemetry, group).run(spec); });
}

}  // namespace reckon::telemetry
