#include "controllers/telemetry/spec.h"

#include <fmt/core.h>

#include <algorithm>

#include "reckon/patch.h"
#include "reckon/pointer.h"
#include "reckon/text.h"

namespace reckon::telemetry {
namespace {

struct Fallback {
  std::string_view field;
  std::string_view source;  // In the control plane.
};

// An explicit {} is kept.
constexpr Fallback kIfAbsent[] = {
    {"/nodeSelector", "/spec/nodeSelector"},
    {"/topologyRef", "/spec/topologyRef"},
    {"/ceilometer/notificationsBus", "/spec/notificationsBus"},
    {"/autoscaling/aodh/notificationsBus", "/spec/notificationsBus"},
};

constexpr Fallback kIfEmpty[] = {
    {"/ceilometer/secret", "/spec/secret"},
    {"/autoscaling/aodh/secret", "/spec/secret"},
    {"/cloudkitty/secret", "/spec/secret"},
    {"/cloudkitty/storageClass", "/spec/storageClass"},
    {"/cloudkitty/messagingBus", "/spec/messagingBus"},
};

// So that the CRD's default returns.
constexpr std::string_view kOmittedIfEmpty[] = {
    "/ceilometer/customServiceConfig",
    "/ceilometer/rabbitMqClusterName",
    "/ceilometer/mysqldExporterDatabaseAccountPrefix",
    "/autoscaling/aodh/customServiceConfig",
    "/autoscaling/aodh/rabbitMqClusterName",
};

constexpr std::string_view kServiceLabels[] = {
    "/autoscaling/aodh/override/service/public/metadata/labels",
    "/autoscaling/aodh/override/service/internal/metadata/labels",
    "/cloudkitty/cloudKittyAPI/override/service/public/metadata/labels",
    "/cloudkitty/cloudKittyAPI/override/service/internal/metadata/labels",
};

constexpr std::string_view kCaBundleNames[] = {
    "/autoscaling/aodh/tls/caBundleSecretName",
    "/ceilometer/tls/caBundleSecretName",
    "/ceilometer/ksmTls/caBundleSecretName",
    "/ceilometer/mysqldExporterTLS/caBundleSecretName",
    "/metricStorage/prometheusTls/caBundleSecretName",
    "/cloudkitty/cloudKittyAPI/tls/caBundleSecretName",
    "/cloudkitty/cloudKittyProc/tls/caBundleSecretName",
};

// An issued Secret's name is stored nowhere else, so it is carried over from the live Telemetry.
constexpr std::string_view kSlots[] = {
    "/autoscaling/aodh/tls/api/public/secretName",
    "/autoscaling/aodh/tls/api/internal/secretName",
    "/ceilometer/tls/secretName",
    "/ceilometer/ksmTls/secretName",
    "/ceilometer/mysqldExporterTLS/secretName",
    "/metricStorage/prometheusTls/secretName",
    "/metricStorage/alertmanagerTls/secretName",
    "/metricStorage/prometheusClientCertSecret/secretName",
    "/cloudkitty/cloudKittyAPI/tls/api/public/secretName",
    "/cloudkitty/cloudKittyAPI/tls/api/internal/secretName",
    "/cloudkitty/cloudKittyProc/tls/secretName",
};

constexpr std::string_view kAlertmanagerTls = "/metricStorage/alertmanagerTls";

constexpr std::string_view kRequiredFlags[] = {"/spec/telemetry/template/ceilometer/enabled",
                                               "/spec/telemetry/template/autoscaling/enabled"};

constexpr std::string_view kApplicationCredentials[] = {"/spec/telemetry/applicationCredentialAodh/enabled",
                                                        "/spec/telemetry/applicationCredentialCeilometer/enabled",
                                                        "/spec/telemetry/applicationCredentialCloudKitty/enabled"};

std::string dotted(std::string_view pointer) {
  std::string path(pointer.substr(1));
  std::ranges::replace(path, '/', '.');
  return path;
}

}  // namespace

// The CRD's defaults are repeated here and below for `plan`, whose manifests no API server has filled in.
bool is_enabled(const Object& plane) {
  const Value flag = plane.at("/spec/telemetry/enabled");
  return flag ? flag.is_true() : plane.at("/spec/telemetry").is_object();
}

bool has_pod_tls(const Object& plane) { return plane.at("/spec/tls/podLevel/enabled") != false; }

std::vector<std::string> differing_images(const Object& plane, const Object& version) {
  std::vector<std::string> names;
  if (!is_enabled(plane)) return names;
  for (const Image& image : kImages) {
    if (plane.at(image.status) != version.at(image.status)) names.emplace_back(image.name());
  }
  return names;
}

std::string input_problem(const Object& plane, const Object& version) {
  std::vector<std::string> problems;
  for (const std::string_view flag : kRequiredFlags) {
    if (!plane.at(flag) && !plane.at(flag.substr(0, flag.rfind('/'))).is_object())
      problems.push_back(fmt::format("{} is not set", dotted(flag)));
  }
  for (const Image& image : kImages) {
    if (image.required && !version.at(image.status))
      problems.push_back(fmt::format("{} lacks {}", version.key().to_string(), dotted(image.status)));
  }
  for (const std::string_view flag : kApplicationCredentials) {
    if (plane.at("/spec/applicationCredential/enabled").is_true() && plane.at(flag).is_true())
      problems.push_back(fmt::format("{} is true, but application credentials are not supported", dotted(flag)));
  }
  return join(problems, "; ");
}

Value build_spec(const Object& plane, const Object& version, const Object& live) {
  Value spec = plane.at("/spec/telemetry/template");
  const bool cloudkitty = spec["cloudkitty"].is_object();
  const auto set = [&](std::string_view field, const Value& value) {
    if (cloudkitty || !is_within(field, "/cloudkitty")) spec = spec.with(field, value);
  };
  const auto if_empty = [&](std::string_view field, const Value& value) { set(field, spec.at(field).or_else(value)); };

  for (const auto& [field, source] : kIfAbsent) set(field, spec.at(field) ? spec.at(field) : plane.at(source));
  for (const std::string section : {"/ceilometer", "/autoscaling/aodh"}) {
    if (spec.at(section).is_object() && !spec.at(section + "/secret")) set(section + "/secret", "osp-secret");
  }
  for (const auto& [field, source] : kIfEmpty) if_empty(field, plane.at(source));
  for (const std::string_view field : kOmittedIfEmpty) if_empty(field, {});
  if_empty("/logging", Value::object());
  if_empty("/metricStorage", Value::object());
  if_empty("/autoscaling/aodh/databaseInstance", "openstack");
  if_empty("/autoscaling/heatInstance", "heat");

  const Value labels = Value::object({{"osctlplane", ""}, {kServiceLabel, "telemetry"}});
  for (const std::string_view field : kServiceLabels)
    set(field, apply_merge_patch(labels, spec.at(field).or_else(labels)));

  const Value ca_bundle = plane.at("/status/tls/caBundleSecretName").unless_empty();
  const Value issued = has_pod_tls(plane) ? live.at("/spec") : Value();
  for (const std::string_view field : kCaBundleNames) set(field, ca_bundle);
  for (const std::string_view field : kSlots) set(field, issued.at(field));
  if (has_pod_tls(plane)) set(kAlertmanagerTls, issued.at(kAlertmanagerTls));

  for (const Image& image : kImages) set(image.spec, version.at(image.status).or_else(""));
  return spec;
}

}  // namespace reckon::telemetry
