#include "adapters/cli/flags/monitoring.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include "reckon/logging.h"
#include "store/io/files.h"

namespace reckon {
namespace {

constexpr Flag kMetrics{"metrics-bind-address", "ADDRESS", "Serve /metrics here, such as :8080 (default 0: nowhere)", 0,
                        "metrics-bind-addr"};
constexpr Flag kProbes{"health-probe-bind-address", "ADDRESS", "Serve /healthz and /readyz here (default 0: nowhere)",
                       0, "health-addr"};
constexpr Flag kProfiler{"pprof-server", "", "Serve CPU and heap profiles on 127.0.0.1:6060"};
constexpr Flag kProfiles{"pprof-bind-address", "ADDRESS", "Serve them on this loopback address instead", 0,
                         "profiler-address"};
constexpr Flag kLevel{"log-level", "error|warning|info|debug|trace", "How much to say (default info; trace is debug)"};
constexpr Flag kDestination{"log-destination", "FILE", "Append log lines to this file (default standard error)"};
constexpr Flag kLevelField{"log-field-level", "KEY", "The JSON key of a line's level (default level)"};
constexpr Flag kTimeField{"log-field-timestamp", "KEY", "The JSON key of a line's time (default ts)"};

constexpr uint16_t kProfilerPort = 6060;

Result<void> read_address(const Arguments& arguments, const Flag& flag, std::optional<ListenAddress>& address) {
  const std::string text = arguments.text(flag.name);
  if (text.empty() || text == "0") return {};
  const Result<ListenAddress> parsed = ListenAddress::parse(text);
  if (!parsed) return fail(fmt::format("--{}", flag.name), parsed.error());
  address = *parsed;
  return {};
}

bool is_loopback(const std::string& host) {
  in_addr number{};
  if (inet_pton(AF_INET, host.c_str(), &number) == 1) return ntohl(number.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  return host == "localhost" || host == "::1";
}

}  // namespace

std::vector<Flag> with_monitoring_flags(std::vector<Flag> flags) {
  flags.insert(flags.end(), {kMetrics, kProbes, kProfiler, kProfiles, kLevel, kDestination, kLevelField, kTimeField});
  return flags;
}

Result<void> start_logging(const Arguments& arguments) {
  LoggingOptions options;
  const std::string level = arguments.text(kLevel.name);
  if (level == "error") options.level = Level::kError;
  if (level == "warning") options.level = Level::kWarning;
  if (level == "debug" || level == "trace") options.level = Level::kDebug;
  if (const std::string key = arguments.text(kLevelField.name); !key.empty()) options.level_key = key;
  if (const std::string key = arguments.text(kTimeField.name); !key.empty()) options.time_key = key;
  if (const std::string path = arguments.text(kDestination.name); !path.empty()) {
    options.destination = std::fopen(path.c_str(), "ae");
    if (options.destination == nullptr) return system_failure("open --log-destination", path);
  }
  configure_logging(std::move(options));
  return {};
}

Result<Endpoints::Options> endpoint_options(const Arguments& arguments) {
  Endpoints::Options options;
  if (arguments.on(kProfiler.name)) options.profiles = {"", kProfilerPort};
  RECKON_TRY(read_address(arguments, kMetrics, options.metrics));
  RECKON_TRY(read_address(arguments, kProbes, options.probes));
  RECKON_TRY(read_address(arguments, kProfiles, options.profiles));
  if (!options.profiles) return options;
  if (options.profiles->host.empty()) options.profiles->host = "127.0.0.1";
  if (is_loopback(options.profiles->host)) return options;
  return fail(fmt::format("--{} must be on loopback, since profiles need no password", kProfiles.name),
              "reach it with kubectl port-forward");
}

}  // namespace reckon
