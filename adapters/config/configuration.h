// Merges the operator's configuration from its sources. It reads nothing itself.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reckon/controller.h"
#include "reckon/result.h"

namespace reckon {

// The process's own keys. Controllers declare the rest.
constexpr std::string_view kOperatorNamespaceKey = "OPERATOR_NAMESPACE";
constexpr std::string_view kPodNamespaceKey = "POD_NAMESPACE";
constexpr std::string_view kWatchNamespaceKey = "WATCH_NAMESPACE";
constexpr std::string_view kMetricsCertificatesKey = "METRICS_CERT_DIR";

inline bool names_own_namespace(std::string_view key) {
  return key == kOperatorNamespaceKey || key == kPodNamespaceKey;
}

struct ConfigLayer {
  enum class Source : uint8_t { kProcess, kConfigMap, kSecret };

  std::string name;  // As the log and errors call it: "the environment", "ConfigMap a/b".
  Source source = Source::kProcess;
  std::map<std::string, std::string, std::less<>> texts = {};
};

// The `data` of a ConfigMap or a Secret.
ConfigLayer layer_of(const Value& object, ConfigLayer::Source source);

struct Configuration {
  Value values;       // For EngineSettings::config.
  Value secret_keys;  // Those whose values came from a Secret.
  Value sources;      // For the log: {KEY: {source, value}}, without a Secret's values.
};

// Every key that a process with these controllers looks at.
std::vector<ConfigKey> manager_keys(std::span<const Controller> controllers);

// Later layers win, and an empty text there unsets the key. Other keys are ignored.
// An error names the key and the layer, and never quotes the text.
Result<Configuration> merge_configuration(std::span<const Controller> controllers, std::span<const ConfigLayer> layers);

bool is_namespace_name(std::string_view name);

}  // namespace reckon
