#include "controllers/release_image/controller.h"

#include <fmt/core.h>

#include "controllers/release_image/field_types.h"
#include "controllers/release_image/ignition.h"
#include "controllers/release_image/kinds.h"
#include "controllers/release_image/workload.h"
#include "reckon/bcrypt.h"
#include "reckon/json.h"
#include "reckon/pointer.h"
#include "reckon/step.h"
#include "reckon/text.h"

namespace reckon::release_image {
namespace {

constexpr std::string_view kOperatorNamespace = "openshift-machine-config-operator";
// Of today's machine-config-operator. Nobody else is left to remove it after a takeover.
constexpr std::string_view kUpstreamFinalizer = "internalreleaseimage.machineconfiguration.openshift.io";
constexpr std::string_view kUser = "openshift:";
constexpr int kHashCost = 10;

struct Role {
  std::string_view role;
  std::string_view name;  // Of its MachineConfig, and of the finalizer that stands for that.
  Value (*config)(const NodeInputs&);
};

constexpr Role kRoles[] = {{"master", kMasterName, master_config},
                           {"worker", "02-worker-internalreleaseimage", worker_config}};

// A step that holds back the later ones undoes nothing.
class Installation {
 public:
  explicit Installation(const View& view)
      : view_(view),
        release_(view.self()),
        config_(view.get(kControllerConfig, "", kControllerConfigName)),
        tls_(view.get(kSecret, kOperatorNamespace, "internal-release-image-tls")),
        auth_(view.get(kSecret, kOperatorNamespace, "internal-release-image-registry-auth")),
        image_(config_.at("/spec/images/dockerRegistryImage")),
        password_(auth_.secret_data("password")),
        htpasswd_(auth_.secret_data("htpasswd")) {}

  Plan plan() {
    // Asked first, so that the answer is kept while another input is missing.
    const bool hashed = htpasswd_matches();
    if (stops(check_inputs()) || (!hashed && stops(store_new_hash()))) return std::move(plan_);
    if (stops(write_machine_configs()) || stops(merge_pull_secret())) return std::move(plan_);
    fill_status();
    return std::move(plan_);
  }

 private:
  Step wait_for(const Object& input) {
    plan_.waiting(input.key().to_string());
    return Step::kStop;
  }

  // `problem` names a field, and never quotes its value.
  Step fail(const Object& input, std::string_view problem) {
    plan_.failed(fmt::format("{}: {}", input.key().to_string(), problem));
    return Step::kStop;
  }

  Step check_inputs() {
    for (const Object* input : {&config_, &tls_, &auth_}) {
      if (!*input) return wait_for(*input);
    }
    if (!is_safe_image(image_.str())) {
      return fail(config_,
                  "spec.images.dockerRegistryImage must be an image reference, of letters, digits and ._-:/@ only");
    }
    if (!tls_.secret_data("tls.crt").is_string()) return fail(tls_, "data.tls.crt is missing");
    if (!tls_.secret_data("tls.key").is_string()) return fail(tls_, "data.tls.key is missing");
    if (password_.empty()) return fail(auth_, "data.password is missing or empty");
    if (password_.str().find('\0') != std::string_view::npos) return fail(auth_, "data.password holds a NUL byte");
    return Step::kContinue;
  }

  bool htpasswd_matches() {
    if (password_.empty() || !htpasswd_.str().starts_with(kUser)) return false;
    const Value pair = Value::object(
        {{"password", auth_.at("/data/password")}, {"hash", htpasswd_.str().substr(kUser.size(), kBcryptHashLength)}});
    verdict_ = view_.ask(question(kBcryptVerify, Value::object(), pair));
    return verdict_["verifies"].is_true();
  }

  // The later steps always wait: they take the hash from the Secret, once it is stored there.
  Step store_new_hash() {
    if (password_.str().size() > kBcryptPasswordLimit) return fail(auth_, "data.password is longer than 72 bytes");
    if (verdict_["error"]) return fail(auth_, fmt::format("cannot check data.htpasswd: {}", verdict_["error"].str()));
    const Value arguments = Value::object({{"cost", kHashCost}, {"uid", release_.uid()}, {"purpose", "htpasswd"}});
    const Value answer =
        view_.ask(question(kBcryptHash, arguments, Value::object({{"password", auth_.at("/data/password")}})));
    if (!answer["secret"].is_string())
      return fail(auth_, fmt::format("cannot hash data.password: {}", answer["error"].str()));
    plan_.then(
        Change::edit(auth_).set("/data/htpasswd", base64_encode(fmt::format("{}{}", kUser, answer["secret"].str()))));
    return Step::kStop;
  }

  Step write_machine_configs() {
    const std::optional<std::string> root_ca = base64_decode(config_.str("/spec/rootCAData"));
    if (!root_ca) return fail(config_, "spec.rootCAData is not base64");
    const Value certificate = tls_.secret_data("tls.crt");
    const Value key = tls_.secret_data("tls.key");
    const NodeInputs inputs{image_.str(), *root_ca, certificate.str(), key.str(), htpasswd_.str()};

    Change held = Change::edit(release_);
    for (const Role& role : kRoles) held.add_finalizer(role.name);
    plan_.then(held);
    for (const Role& role : kRoles) {
      const Object live = view_.get(kMachineConfig, "", role.name);
      Change change = Change::ensure(live);
      if (!live.rival_of(release_).empty()) {  // These two names are ours, whoever has claimed them.
        change.set("/metadata/ownerReferences",
                   live.at("/metadata/ownerReferences")
                       .without(pointer_to("", fmt::format("[uid={}]", live.controller()["uid"].str()))));
      }
      plan_.then(change.set("/spec/config", role.config(inputs))
                     .label("machineconfiguration.openshift.io/role", role.role)
                     // OpenShift will not render a pool while a member names another build.
                     .annotate("machineconfiguration.openshift.io/generated-by-controller-version", {})
                     .owned_by(release_));
    }
    return Step::kContinue;
  }

  // An input that cannot be read holds back only the steps that need it.
  std::optional<Object> late_input(const Kind& kind, std::string_view ns, std::string_view name) {
    const Attempt<Object> attempt = view_.try_get(kind, ns, name);
    if (attempt.known()) return attempt.value;
    plan_.waiting(fmt::format("{} to be readable{}{}", attempt.value.key().to_string(), attempt.failed() ? ": " : "",
                              attempt.message.str()));
    return std::nullopt;
  }

  Step merge_pull_secret() {
    const std::optional<Object> read = late_input(kSecret, "openshift-config", "pull-secret");
    if (!read) return Step::kStop;
    const Object& secret = *read;
    const std::string_view domain = config_.str("/spec/dns/spec/baseDomain");
    const Value json = parse_json(secret.secret_data(".dockerconfigjson").str()).value_or(Value());
    if (!secret) return wait_for(secret);
    if (trim(domain).empty()) return fail(config_, "spec.dns.spec.baseDomain is missing or blank");
    if (!json["auths"].is_object())
      return fail(secret, "data..dockerconfigjson is not a JSON object with an object auths");
    const std::string registry = fmt::format("api-int.{}:22625", domain);
    const Value auth = base64_encode(fmt::format("{}{}", kUser, password_.str()));
    if (json["auths"][registry]["auth"] == auth) return Step::kContinue;
    const Value merged =
        json.with_member("auths", json["auths"].with_member(registry, Value::object({{"auth", auth}})));
    plan_.then(Change::edit(secret).set("/data/.dockerconfigjson", base64_encode(to_json(merged))));
    return Step::kContinue;
  }

  // Only once: an admission policy refuses to delete the object while its status names the cluster's release.
  void fill_status() {
    if (has_release_status(release_)) return;
    const std::optional<Object> read = late_input(kClusterVersion, "", kClusterVersionName);
    if (!read) return;
    const Object& version = *read;
    const Value image = version.at("/status/desired/image");
    if (image.empty()) {
      plan_.waiting(fmt::format("status.desired.image of {}", version.key().to_string()));
      return;
    }
    const Condition available{"Available", "True", "Installed", "", "Release bundle is available"};
    const Value conditions = with_condition(Value::array(), available, ConditionStyle::kKubernetes, view_.now());
    Value releases;
    for (const Value& item : release_.at("/spec/releases").items())
      releases =
          releases.appended(Value::object({{"name", item["name"]}, {"image", image}, {"conditions", conditions}}));
    plan_.then(Change::edit(release_).set("/status/releases", releases));
  }

  const View& view_;
  const Object release_;
  const Object config_;
  const Object tls_;
  const Object auth_;
  const Value image_;
  const Value password_;
  const Value htpasswd_;
  Value verdict_;
  Plan plan_;
};

Plan uninstall(const View& view, const Object& release) {
  Plan plan;
  Change released = Change::edit(release).remove_finalizer(kUpstreamFinalizer);
  for (const Role& role : kRoles) released.remove_finalizer(role.name);
  if (released.settled()) return plan;
  for (const Role& role : kRoles) plan.also(Change::remove(view.get_if_served(kMachineConfig, "", role.name)));
  return plan.then(released);
}

Plan reduce(const View& view, const Key& key) {
  if (key.name() != kReleaseName) return {};
  // A log from before the table of versions has a task for each version that was served, and only the newest acted.
  if (const Object newest = view.get_if_served(kRelease, "", key.name()); newest && newest.key() != key) return {};
  return view.self().deleting() ? uninstall(view, view.self()) : Installation(view).plan();
}

}  // namespace

Controller controller() {
  Controller module{
      "release-image",
      "Configures OpenShift's on-node registry of release images",
      {{kRelease, reduce}, {kMachineConfig, report_missing_kinds, "release-image-kinds"}},
      {
          {kRelease, Watch::kAll, kMayPatch | kMayPatchStatus},
          // Recordings and imports hold others' MachineConfigs too, with secrets in any of these places.
          {kMachineConfig,
           Watch::kAsRead,
           kMayCreate | kMayPatch | kMayDelete,
           {"/spec/config/storage/files/*/contents/source", "/spec/config/storage/files/*/contents/httpHeaders",
            "/spec/config/storage/files/*/append", "/spec/config/storage/luks", "/spec/config/passwd",
            "/spec/config/ignition/config", "/spec/config/ignition/proxy", "/spec/config/ignition/security",
            "/spec/config/systemd/units/[name!=iri-registry.service]/contents",
            "/spec/config/systemd/units/*/dropins"}},
          {kControllerConfig,
           Watch::kAsRead,
           kReadOnly,
           {},
           {"/spec/internalRegistryPullSecret", "/spec/proxy", "/spec/cloudProviderConfig"}},
          {kClusterVersion, Watch::kAsRead},
          {kSecret, Watch::kAsRead, kMayPatch},
      },
      {kBcryptVerify, kBcryptHash}};
  module.field_types = {std::begin(kFieldTypes), std::end(kFieldTypes)};
  module.workload = play_installations;
  return module;
}

}  // namespace reckon::release_image
