#include <fmt/core.h>

#include <algorithm>

#include "adapters/cli/commands.h"
#include "adapters/cli/controller_flags.h"
#include "adapters/cli/log_flags.h"
#include "adapters/cli/version.h"
#include "adapters/cli/webhook_flags.h"
#include "adapters/operator/process.h"
#include "adapters/system/logging.h"
#include "core/api/selector.h"
#include "core/base/text.h"

namespace reckon {
namespace {

bool is_namespace_name(const std::string& name) {
  return is_label_value(name) && name == to_lower(name) && name.find_first_of("._") == std::string::npos;
}

Level chosen_level(const Arguments& arguments) {
  const std::string level = arguments.text("log-level");
  if (level == "error") return Level::kError;
  if (level == "warning") return Level::kWarning;
  return level == "debug" ? Level::kDebug : Level::kInfo;
}

Result<Settings> settings_from(const Arguments& arguments, std::span<const Controller> controllers) {
  Settings settings;
  settings.version = version();
  settings.shadow = arguments.on("shadow");
  settings.namespaces = arguments.list("namespace");
  if (const auto bad = std::ranges::find_if_not(settings.namespaces, is_namespace_name);
      bad != settings.namespaces.end()) {
    return fail(fmt::format("--namespace takes names of lower-case letters, digits and '-', not \"{}\"", *bad));
  }
  settings.watch_filter = arguments.text("watch-filter");
  if (!settings.watch_filter.empty() && !is_label_value(settings.watch_filter)) {
    return fail(fmt::format("--watch-filter takes a label's value, not \"{}\"", settings.watch_filter));
  }
  const Result<Value> config = config_from(arguments, controllers);
  RECKON_TRY(config);
  settings.config = *config;
  settings.add_controllers(controllers);
  return settings;
}

Result<void> operate(Process& process, const Arguments& arguments) {
  const Result<LogOptions> options = log_options(arguments);
  RECKON_TRY(options);
  const Result<std::vector<Controller>> controllers = arguments.chosen_controllers();
  RECKON_TRY(controllers);
  Result<Settings> settings = settings_from(arguments, *controllers);
  RECKON_TRY(settings);

  // The cluster comes first, so that a start which cannot work leaves no files behind.
  const Result<std::string> cluster_uid = process.connect(arguments.text("kubeconfig"), arguments.text("context"));
  const Result<void> allowed =
      cluster_uid && arguments.has("controllers") ? process.check_rights(*settings) : Result<void>();
  if (process.interrupted()) return {};
  RECKON_TRY(cluster_uid);
  RECKON_TRY(allowed);
  settings->cluster_uid = *cluster_uid;
  const auto webhooks = start_webhooks(arguments, *controllers, *settings, process.loop());
  RECKON_TRY(webhooks);

  Result<LogWriter::Opened> log = open_log_for_writing(arguments, *options);
  RECKON_TRY(log);
  return process.operate(*controllers, std::move(*settings), std::move(*log), webhooks->get());
}

Result<Exit> run(const Arguments& arguments) {
  Process process;
  configure_logging({.level = chosen_level(arguments)});
  RECKON_TRY(operate(process, arguments));
  return Exit::kSuccess;
}

}  // namespace

Command run_command() {
  return {
      .name = "run",
      .operands = "",
      .summary = "Run the operator, logging all that it sees and decides",
      .example = "reckon run --data-dir /var/lib/reckon --controllers aks-pool",
      .flags = with_controller_flags(
          {kDataDirFlag,
           kKeyFileFlag,
           kRetainFlag,
           kOnUnreadableLogFlag,
           {"controllers", "NAMES", "Which to run, separated by commas (default all, each once its CRDs exist)"},
           {"shadow", "", "Decide and log, but never write to the cluster"},
           {"kubeconfig", "FILE", "Default $KUBECONFIG, then the Pod's service account, then ~/.kube/config"},
           {"context", "NAME", "The kubeconfig's context (default the current one)"},
           {"namespace", "NAMES", "Reconcile only in these namespaces (default all)", 'n'},
           {"watch-filter", "VALUE", "Reconcile only objects whose cluster.x-k8s.io/watch-filter label has this value"},
           {"log-level", "error|warning|info|debug", "How much to say on standard error (default info)"},
           kWebhookPortFlag,
           kWebhookHostFlag}),
      .run = run};
}

}  // namespace reckon
