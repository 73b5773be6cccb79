#include "adapters/cli/flags/manager.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "reckon/logging.h"
#include "reckon/text.h"
#include "store/io/files.h"
#include "store/seal.h"

namespace reckon {
namespace {

std::string default_lease_name(std::span<const Controller> controllers) {
  // By name, so that the order of --controllers makes no difference.
  const Controller* first = nullptr;
  for (const Controller& controller : controllers) {
    if (!controller.lease_name.empty() && (first == nullptr || controller.name < first->name)) first = &controller;
  }
  return first != nullptr ? std::string(first->lease_name) : "reckon";
}

// A Lease knows its holder by name alone, and a Pod's successor may run beside it under the same name.
std::string unique_identity(const std::string& pod_name) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::string identity = fmt::format("{}_", pod_name.empty() ? host.data() : pod_name);
  const std::string bytes = random_bytes(16);
  for (size_t i = 0; i < bytes.size(); ++i) {
    const bool starts_group = i >= 4 && i <= 10 && i % 2 == 0;
    identity += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(bytes[i]));
  }
  return identity;
}

// A bare number is in seconds.
Result<void> read_timing(const Arguments& arguments, const Flag& flag, Duration& timing) {
  const Result<int64_t> seconds = arguments.integer(flag.name, 0, 1, kDay / kSecond);
  const Result<Duration> chosen = seconds && *seconds > 0 ? *seconds * kSecond : arguments.duration(flag.name, timing);
  RECKON_TRY(chosen);
  if (*chosen < 10 * kMillisecond || *chosen > kDay)
    return fail(fmt::format("--{} must be between 10ms and 24h", flag.name));
  timing = *chosen;
  return {};
}

Result<void> read_timings(const Arguments& arguments, ElectionOptions& options) {
  RECKON_TRY(read_timing(arguments, kLeaseDurationFlag, options.lease_duration));
  RECKON_TRY(read_timing(arguments, kRenewDeadlineFlag, options.renew_deadline));
  RECKON_TRY(read_timing(arguments, kRetryPeriodFlag, options.retry_period));
  if (options.lease_duration <= options.renew_deadline) {
    return fail(fmt::format("--{} ({}) must be longer than --{} ({}), or two replicas could write at once",
                            kLeaseDurationFlag.name, format_duration(options.lease_duration), kRenewDeadlineFlag.name,
                            format_duration(options.renew_deadline)));
  }
  if (options.renew_deadline * 5 <= options.retry_period * 6) {
    return fail(fmt::format("--{} ({}) must be more than 1.2 times --{} ({}), or no renewal would come in time",
                            kRenewDeadlineFlag.name, format_duration(options.renew_deadline), kRetryPeriodFlag.name,
                            format_duration(options.retry_period)));
  }
  return {};
}

Result<std::string> checked_name(std::string name, const Flag& flag) {
  if (name.size() <= 253 && std::ranges::all_of(split(name, '.'), is_namespace_name)) return name;
  return fail(fmt::format("--{} takes a name of lower-case letters, digits, '-' and '.', not \"{}\"", flag.name, name));
}

Result<std::vector<std::string>> lease_names(const Arguments& arguments, std::span<const Controller> controllers) {
  std::vector<std::string> names;
  const std::string given = arguments.text(kLeaseNameFlag.name);
  for (const std::string_view name : split(given, ',')) {
    RECKON_TRY(checked_name(std::string(name), kLeaseNameFlag));
    if (!name.empty() && std::ranges::count(names, name) == 0) names.emplace_back(name);
  }
  if (names.empty()) names.push_back(default_lease_name(controllers));
  return names;
}

void set_unless_empty(ConfigLayer& layer, std::string_view key, const char* text) {
  if (text != nullptr && *text != 0) layer.texts.emplace(key, text);
}

}  // namespace

std::vector<Flag> with_manager_flags(std::vector<Flag> flags) {
  flags.insert(flags.end(), {kControllersFlag, kShadowFlag, kNamespacesFlag, kOperatorNamespaceFlag, kConfigMapFlag,
                             kSecretFlag, kLeaderElectFlag, kLeaseNameFlag, kLeaseNamespaceFlag, kLeaseDurationFlag,
                             kRenewDeadlineFlag, kRetryPeriodFlag, kPodNameFlag});
  return flags;
}

Result<std::vector<ConfigLayer>> read_config_objects(const Arguments& arguments, std::string_view home,
                                                     FunctionRef<HttpResponse(const HttpRequest&)> get) {
  std::vector<ConfigLayer> layers;
  for (const auto& [flag, kind, source] : {std::tuple{kConfigMapFlag, kConfigMap, ConfigLayer::Source::kConfigMap},
                                           {kSecretFlag, kSecret, ConfigLayer::Source::kSecret}}) {
    const Result<std::string> name = object_name(arguments, flag);
    RECKON_TRY(name);
    if (name->empty()) continue;
    if (home.empty())
      return fail(fmt::format("outside a Pod, --{} needs --operator-namespace or OPERATOR_NAMESPACE", flag.name));
    const Resource resource{"v1", std::string(kind.resource)};
    const Key key(kind, home, *name);
    const HttpResponse response = get({.path = resource.object_path(key)});
    if (response.status == http::kNotFound) {
      log_line(Level::kWarning, "skipping configuration that does not exist", {{"object", key.to_string()}});
    } else if (const Value object = reply_of(response); response.ok() && object.is_object()) {
      layers.push_back(layer_of(object, source));
    } else {
      return fail("cannot read " + key.to_string(), failure_of(response, resource.action("get", home)).error());
    }
  }
  return layers;
}

Result<std::string> operator_namespace(const Arguments& arguments, std::span<const Controller> controllers) {
  const Result<Configuration> configuration = configuration_from(arguments, controllers, {});
  RECKON_TRY(configuration);
  return std::string(configuration->values[kOperatorNamespaceKey].str());
}

std::string pod_namespace() {
  return std::string(trim(read_file("/var/run/secrets/kubernetes.io/serviceaccount/namespace").value_or("")));
}

Result<std::string> object_name(const Arguments& arguments, const Flag& flag) {
  return checked_name(arguments.text(flag.name), flag);
}

Result<std::vector<std::string>> namespace_names(const Arguments& arguments, const Flag& flag) {
  std::vector<std::string> names = arguments.list(flag.name);
  const auto bad = std::ranges::find_if_not(names, is_namespace_name);
  if (bad == names.end()) return names;
  return fail(fmt::format("--{} takes names of lower-case letters, digits and '-', not \"{}\"", flag.name, *bad));
}

Result<std::optional<ElectionOptions>> election_options(const Arguments& arguments,
                                                        std::span<const Controller> controllers,
                                                        std::string_view default_namespace) {
  const Result<std::vector<std::string>> names = lease_names(arguments, controllers);
  RECKON_TRY(names);
  ElectionOptions options{arguments.text(kLeaseNamespaceFlag.name, default_namespace), names->front(),
                          unique_identity(arguments.text(kPodNameFlag.name))};
  options.further_names.assign(names->begin() + 1, names->end());
  RECKON_TRY(read_timings(arguments, options));
  if (!arguments.on(kLeaderElectFlag.name) || arguments.on(kShadowFlag.name)) return std::nullopt;
  if (options.ns.empty())
    return fail("outside a Pod, --leader-elect needs --leader-election-namespace or OPERATOR_NAMESPACE");
  if (!is_namespace_name(options.ns))
    return fail(fmt::format("--{} takes a namespace's name, not \"{}\"", kLeaseNamespaceFlag.name, options.ns));
  return options;
}

Result<Configuration> configuration_from(const Arguments& arguments, std::span<const Controller> controllers,
                                         std::span<const ConfigLayer> objects) {
  RECKON_TRY(namespace_names(arguments, kNamespacesFlag));
  std::vector<ConfigLayer> layers = {{"the service account"}, {"$POD_NAMESPACE"}, {"the environment"}};
  const std::string pod = pod_namespace();
  set_unless_empty(layers[0], kPodNamespaceKey, pod.c_str());
  set_unless_empty(layers[0], kOperatorNamespaceKey, pod.c_str());
  set_unless_empty(layers[1], kOperatorNamespaceKey, std::getenv("POD_NAMESPACE"));
  layers.insert(layers.end(), objects.begin(), objects.end());
  for (const ConfigKey& key : manager_keys(controllers)) {
    set_unless_empty(layers[2], key.name, std::getenv(std::string(key.name).c_str()));
    std::string_view flag = key.flag;
    if (names_own_namespace(key.name)) flag = kOperatorNamespaceFlag.name;
    if (key.name == kWatchNamespaceKey) flag = kNamespacesFlag.name;
    if (!arguments.has(flag)) continue;
    const std::string text =
        key.type == ConfigKey::Type::kList ? join(arguments.list(flag), ",") : arguments.text(flag);
    layers.push_back({.name = fmt::format("--{}", flag), .texts = {{std::string(key.name), text}}});
  }
  return merge_configuration(controllers, layers);
}

}  // namespace reckon
