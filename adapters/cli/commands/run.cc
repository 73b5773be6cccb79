#include <fmt/core.h>

#include <algorithm>

#include "adapters/cli/commands/commands.h"
#include "adapters/cli/commands/served_controllers.h"
#include "adapters/cli/flags/cluster.h"
#include "adapters/cli/flags/controller.h"
#include "adapters/cli/flags/log.h"
#include "adapters/cli/flags/manager.h"
#include "adapters/cli/flags/monitoring.h"
#include "adapters/cli/flags/webhook.h"
#include "adapters/runtime/manager.h"
#include "adapters/system/version.h"
#include "reckon/logging.h"
#include "reckon/selector.h"
#include "reckon/text.h"

namespace reckon {
namespace {

constexpr Flag kConcurrencyFlag{"max-concurrent-reconciles", "N",
                                "The most objects with writes under way (default 48)"};

// Its aliases may stand for a cap on each kind, so several may be given. The lowest keeps them all.
Result<size_t> most_writes(const Arguments& arguments) {
  std::optional<int64_t> lowest;
  for (const std::string& text : arguments.all(kConcurrencyFlag.name)) {
    Arguments one;
    one.add(kConcurrencyFlag.name, text);
    const Result<int64_t> cap = one.integer(kConcurrencyFlag.name, 0, 1, UINT16_MAX);
    RECKON_TRY(cap);
    lowest = std::min(*cap, lowest.value_or(*cap));
  }
  return static_cast<size_t>(lowest.value_or(Writer::kMostInFlight));
}

// All that can be checked without a cluster or a file.
Result<ManagerOptions> options_from(const Arguments& arguments, std::span<const Controller> controllers,
                                    std::string_view home) {
  const Result<LogOptions> log = log_options(arguments);
  RECKON_TRY(log);
  const Result<Endpoints::Options> endpoints = endpoint_options(arguments);
  RECKON_TRY(endpoints);
  const auto election = election_options(arguments, controllers, Value(pod_namespace()).or_else(home).str());
  RECKON_TRY(election);
  if (!*election && arguments.on(kLeaderElectFlag.name))
    log_line(Level::kInfo, "a shadow takes no Lease: ignoring --leader-elect");
  if (const std::string filter = arguments.text("watch-filter"); !filter.empty() && !is_label_value(filter))
    return fail(fmt::format("--watch-filter takes a label's value, not \"{}\"", filter));
  RECKON_TRY(check_controller_flags(arguments, controllers));
  const Result<size_t> writes = most_writes(arguments);
  RECKON_TRY(writes);
  return ManagerOptions{.data_dir = arguments.text(kDataDirFlag.name),
                        .open_log = [&arguments, log = *log] { return open_log_for_writing(arguments, log); },
                        .functions = arguments.functions,
                        .endpoints = *endpoints,
                        .election = *election,
                        .most_writes = *writes};
}

Result<EngineSettings> settings_from(Process& process, const Arguments& arguments,
                                     std::span<const Controller> controllers, std::string_view home) {
  const Result<std::string> cluster_uid = connect_as_flagged(process, arguments);
  RECKON_TRY(cluster_uid);
  const auto objects =
      read_config_objects(arguments, home, [&](const HttpRequest& request) { return process.get(request); });
  RECKON_TRY(objects);
  const Result<Configuration> configuration = configuration_from(arguments, controllers, *objects);
  RECKON_TRY(configuration);

  EngineSettings settings;
  settings.version = version();
  settings.cluster_uid = *cluster_uid;
  settings.shadow = arguments.on(kShadowFlag.name);
  settings.watch_filter = arguments.text("watch-filter");
  settings.config = configuration->values;
  settings.secret_config_keys = configuration->secret_keys;
  for (const Value& ns : settings.config[kWatchNamespaceKey].items()) {
    if (std::ranges::count(settings.namespaces, ns.str()) == 0) settings.namespaces.emplace_back(ns.str());
  }
  settings.add_controllers(controllers);
  if (!arguments.chose_all_controllers()) RECKON_TRY(process.check_rights(settings));
  log_line(Level::kInfo, "configured", {{"keys", configuration->sources}});
  return settings;
}

// A controller that nobody asked for would fight the operator which does that job in the cluster today.
Result<void> require_choice(Process& process, const Arguments& arguments) {
  if (arguments.has(kControllersFlag.name) || arguments.on(kShadowFlag.name) || arguments.controllers.size() <= 1)
    return {};
  const Result<std::string> connected = connect_as_flagged(process, arguments);
  const Result<std::vector<std::string>> served =
      connected
          ? served_controllers(arguments.controllers, [&](const HttpRequest& request) { return process.get(request); })
          : fail(connected.error());
  constexpr std::string_view kNeed = "a run that writes needs --controllers";
  if (!served) return fail(fmt::format("{}, and the cluster cannot be asked which suit it", kNeed), served.error());
  return fail(fmt::format("{}: the cluster serves the CRDs of {}", kNeed,
                          served->empty() ? "no controller" : join(*served, ", ")),
              "name those to run, or all, or try --shadow");
}

Result<Exit> run(const Arguments& arguments) {
  Process process;
  RECKON_TRY(start_logging(arguments));
  const Result<std::vector<Controller>> controllers = arguments.chosen_controllers();
  RECKON_TRY(controllers);
  const Result<std::string> home = operator_namespace(arguments, *controllers);
  RECKON_TRY(home);
  Result<ManagerOptions> options = options_from(arguments, *controllers, *home);
  RECKON_TRY(options);
  RECKON_TRY(require_choice(process, arguments));

  // The cluster comes before the log, so that a start which cannot work leaves no files behind.
  Result<EngineSettings> settings = settings_from(process, arguments, *controllers, *home);
  if (process.interrupted()) return Exit::kSuccess;
  RECKON_TRY(settings);
  const auto webhooks = start_webhooks(arguments, *controllers, *settings, process.loop());
  RECKON_TRY(webhooks);
  options->webhooks = webhooks->get();
  options->endpoints.metrics_certificates = settings->config[kMetricsCertificatesKey].str();
  RECKON_TRY(manage(process, *controllers, std::move(*settings), std::move(*options)));
  return Exit::kSuccess;
}

}  // namespace

Command run_command(std::span<const Controller> controllers) {
  const std::vector<Flag> own = {
      kDataDirFlag,
      kKeyFileFlag,
      kRetainFlag,
      kOnUnreadableLogFlag,
      {"watch-filter", "VALUE", "Reconcile only objects whose watch-filter label has this value"},
      kWebhookPortFlag,
      kWebhookHostFlag,
      kConcurrencyFlag};
  return {
      .name = "run",
      .operands = "",
      .summary = "Run the operator, logging all that it sees and decides",
      .example = "reckon run --data-dir ./data --shadow",
      .flags = with_controller_flags(with_monitoring_flags(with_manager_flags(with_cluster_flags(own))), controllers),
      .run = run};
}

}  // namespace reckon
