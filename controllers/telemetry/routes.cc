#include "controllers/telemetry/routes.h"

#include <fmt/core.h>

#include "controllers/telemetry/certificates.h"
#include "controllers/telemetry/kinds.h"
#include "controllers/telemetry/spec.h"
#include "reckon/patch.h"

namespace reckon::telemetry {
namespace {

constexpr std::string_view kUnlabelledRoutes[] = {"metric-storage-prometheus", "metric-storage-alertmanager"};
constexpr std::string_view kInternalCaKey = "internal-ca-bundle.pem";

Value host_of(const RouteRequest& request, const Object& route) {
  return request.overrides.at("/route/spec/host")
      .or_else(route.at("/status/ingress/0/host"))
      .or_else(route.at("/spec/host"))
      .unless_empty();
}

Step write_route(Progress& progress, const RouteRequest& request, const Object& route, const Value& tls) {
  const Value port = request.service.annotation("core.openstack.org/ingress_target_port_name").or_else(route.name());
  const Value ours =
      Value::object({{"to", Value::object({{"kind", "Service"}, {"name", route.name()}, {"weight", 100}})},
                     {"port", Value::object({{"targetPort", port}})},
                     {"wildcardPolicy", "None"},
                     {"tls", tls}});
  const Value spec = apply_merge_patch(ours, request.overrides.at("/route/spec").or_else(ours));
  Change change = Change::ensure(route);
  change.set("/spec", spec.with_member("host", host_of(request, route))).owned_by(progress.plane);
  if (request.telemetry) change.owned_by(request.telemetry, Ownership::kPlain);
  for (const auto& [key, value] : request.labels.members()) change.label(key, value);
  for (const auto& [key, value] : request.overrides.at("/route/metadata/labels").members()) change.label(key, value);
  for (const auto& [key, value] : request.overrides.at("/route/metadata/annotations").members())
    change.annotate(key, value);
  return progress.write(change);
}

Step reencrypt(Progress& progress, Value& tls) {
  const Object bundle = progress.get(kSecret, "combined-ca-bundle");
  if (!bundle) return progress.wait_for(bundle.key().to_string());
  if (stops(require_key(progress, bundle, kInternalCaKey))) return Step::kStop;
  const Value pem = bundle.secret_data(kInternalCaKey);
  const Value trimmed = pem.str().substr(0, pem.str().size() - (pem.str().ends_with('\n') ? 1 : 0));
  tls = tls.with("/termination", "reencrypt").with("/destinationCACertificate", trimmed.unless_empty());
  return Step::kContinue;
}

Step write_tls_route(Progress& progress, const RouteRequest& request, const Object& route) {
  const std::string certificate = fmt::format("{}-route", route.name());
  const Value custom = request.overrides.at("/tls/secretName").unless_empty();
  const Value given = request.overrides.at("/route/spec/tls");
  const bool users =
      custom || !(given["certificate"].empty() || given["key"].empty() || given["caCertificate"].empty());
  const Object secret =
      users ? progress.get(kSecret, custom.str())
            : issue(progress, certificate, Profile::kPublic, Value::array({host_of(request, route)}), request.labels);
  if ((!users && !secret) || (custom && stops(require_key(progress, secret, "ca.crt")))) return Step::kStop;

  Value tls = Value::object({{"termination", "edge"},
                             {"insecureEdgeTerminationPolicy", "Redirect"},
                             {"certificate", secret.secret_data("tls.crt").unless_empty()},
                             {"key", secret.secret_data("tls.key").unless_empty()},
                             {"caCertificate", secret.secret_data("ca.crt").unless_empty()}});
  if (has_pod_tls(progress.plane) && stops(reencrypt(progress, tls))) return Step::kStop;
  if (stops(write_route(progress, request, route, tls))) return Step::kStop;
  return users ? progress.remove(progress.get(kCertificate, certificate)) : Step::kContinue;
}

Step ensure_route(Progress& progress, const RouteRequest& request, const Object& route) {
  if (stops(progress.require_writable(kRoute, route))) return Step::kStop;
  // A new Route starts plain, since its certificate needs the host that OpenShift then gives it.
  if ((!request.tls || !route) && stops(write_route(progress, request, route, {}))) return Step::kStop;
  if (!host_of(request, route)) return progress.wait_for(fmt::format("a host for {}", route.key().to_string()));
  return request.tls ? write_tls_route(progress, request, route) : Step::kContinue;
}

// The Route goes last, because it is what leads a later pass to its Certificates.
Step remove_route(Progress& progress, const Object& route, std::initializer_list<std::string_view> suffixes) {
  for (const std::string_view suffix : suffixes) {
    const Object certificate = progress.get(kCertificate, fmt::format("{}-{}", route.name(), suffix));
    if (certificate.controlled_by(progress.plane) && stops(progress.remove(certificate))) return Step::kStop;
  }
  return progress.remove(route);
}

Step stopped_at(Progress& progress, std::string_view service) {
  progress.state == Progress::State::kFailed
      ? progress.set_exposure(
            "False", "Error", "Warning",
            fmt::format("telemetry exposing service via route {} error occured {}", service, progress.detail))
      : progress.set_exposure("Unknown", "Init", "", fmt::format("telemetry exposing service {} not started", service));
  return Step::kStop;
}

// While the Service of its own name exists, a Route aimed at a missing one is overridden so, or about to be put right.
bool is_orphan(const Progress& progress, const Object& route) {
  return route.controlled_by(progress.plane) && !progress.get(kService, route.str("/spec/to/name")) &&
         !progress.get(kService, route.name());
}

}  // namespace

Step expose(Progress& progress, const RouteRequest& request, Value& url) {
  const std::string_view name = request.service.name();
  const bool declined = request.service.annotation(kCreateRoute) == "false";
  if (!declined && !request.wanted) return Step::kContinue;
  const Object route = progress.get(kRoute, name);
  if (declined) {
    if (route.controlled_by(progress.plane) && stops(remove_route(progress, route, {"route"})))
      return stopped_at(progress, name);
    return Step::kContinue;
  }
  if (stops(ensure_route(progress, request, route))) return stopped_at(progress, name);
  url = fmt::format("{}://{}", request.tls ? "https" : "http", host_of(request, route).str());
  progress.set_exposure("True", "Ready", "", "telemetry service exposed");
  return Step::kContinue;
}

Step sweep_routes(Progress& progress) {
  std::vector<Object> routes =
      progress.view.list_if_served(kRoute, progress.plane.ns(), "osctlplane-service=telemetry");
  for (const std::string_view name : kUnlabelledRoutes) routes.push_back(progress.get(kRoute, name));
  for (const Object& route : routes) {
    if (is_orphan(progress, route) && stops(remove_route(progress, route, {"route", "svc"})))
      return stopped_at(progress, route.name());
  }
  return Step::kContinue;
}

}  // namespace reckon::telemetry
