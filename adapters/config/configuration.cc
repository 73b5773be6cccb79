#include "adapters/config/configuration.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/redact/redact.h"
#include "core/webhooks/certificates.h"
#include "reckon/config.h"
#include "reckon/selector.h"
#include "reckon/text.h"

namespace reckon {
namespace {

using Type = ConfigKey::Type;

constexpr ConfigKey kOwnKeys[] = {
    {kOperatorNamespaceKey, ""}, {kWatchNamespaceKey, "", Type::kList}, {kMetricsCertificatesKey, ""}};

// For any controller with webhooks, also one that does not keep certificates of its own.
constexpr ConfigKey kWebhookKeys[] = {{webhook_pki::kCertificateDirectory, "", Type::kText,
                                       "Serve webhooks with tls.crt and tls.key from this folder", "webhook-cert-dir"}};

std::string_view controller_lacking(std::span<const Controller> controllers, std::string_view key) {
  const auto has_key = [&](const Controller& controller) {
    return std::ranges::count(controller.unsupported_config, key, &ConfigKey::name) > 0;
  };
  return std::ranges::find_if(controllers, has_key)->name;
}

void add_missing(std::vector<ConfigKey>& keys, std::span<const ConfigKey> more) {
  for (const ConfigKey& key : more) {
    if (std::ranges::count(keys, key.name, &ConfigKey::name) == 0) keys.push_back(key);
  }
}

std::vector<ConfigKey> implemented_keys(std::span<const Controller> controllers) {
  std::vector<ConfigKey> keys = config_keys(controllers);
  add_missing(keys, kOwnKeys);
  if (std::ranges::any_of(controllers, [](const Controller& one) { return !one.admissions.empty(); }))
    add_missing(keys, kWebhookKeys);
  return keys;
}

// Null if the default stands.
const ConfigLayer* strongest(std::span<const ConfigLayer> layers, std::string_view key) {
  const ConfigLayer* found = nullptr;
  for (const ConfigLayer& layer : layers) {
    // The objects are found by the operator's namespace, so they cannot move it.
    const bool may_set = key != kOperatorNamespaceKey || layer.source == ConfigLayer::Source::kProcess;
    if (may_set && layer.texts.contains(key)) found = &layer;
  }
  return found;
}

Result<Value> value_of(const ConfigKey& key, const ConfigLayer* layer) {
  if (layer == nullptr) return parse_config_value(key, key.fallback);
  Result<Value> value = parse_config_value(key, layer->texts.find(key.name)->second);
  if (value && *value && (key.name == kWatchNamespaceKey || names_own_namespace(key.name))) {
    for (const Value& name : (value->is_array() ? *value : Value::array({*value})).items()) {
      if (!is_namespace_name(name.str())) value = fail("a namespace's name has lower-case letters, digits and '-'");
    }
  }
  if (!value) return fail(fmt::format("{} in {}", key.name, layer->name), value.error());
  return value;
}

// A URL may hold a password or a token before its host.
Value without_user(const Value& value) {
  const std::string_view text = value.str();
  const size_t scheme = text.find("://");
  const size_t at = text.rfind('@');
  if (scheme == std::string_view::npos || at == std::string_view::npos || at < scheme) return value;
  return fmt::format("{}{}{}", text.substr(0, scheme + 3), kMasked, text.substr(at));
}

}  // namespace

bool is_namespace_name(std::string_view name) {
  return !name.empty() && is_label_value(name) && name == to_lower(name) &&
         name.find_first_of("._") == std::string::npos;
}

ConfigLayer layer_of(const Value& object, ConfigLayer::Source source) {
  const bool secret = source == ConfigLayer::Source::kSecret;
  ConfigLayer layer{fmt::format("{} {}/{}", secret ? kSecret.kind : kConfigMap.kind,
                                object.at("/metadata/namespace").str(), object.at("/metadata/name").str()),
                    source};
  for (const auto& [key, text] : object["data"].members())
    layer.texts.emplace(key, secret ? base64_decode(text.str()).value_or("") : std::string(text.str()));
  return layer;
}

std::vector<ConfigKey> manager_keys(std::span<const Controller> controllers) {
  std::vector<ConfigKey> keys = implemented_keys(controllers);
  for (const Controller& controller : controllers) add_missing(keys, controller.unsupported_config);
  return keys;
}

Result<Configuration> merge_configuration(std::span<const Controller> controllers,
                                          std::span<const ConfigLayer> layers) {
  const std::vector<ConfigKey> implemented = implemented_keys(controllers);
  Configuration merged{Value::object(), {}, Value::object()};
  for (const ConfigKey& key : manager_keys(controllers)) {
    const ConfigLayer* layer = strongest(layers, key.name);
    const Result<Value> value = value_of(key, layer);
    RECKON_TRY(value);
    if (std::ranges::count(implemented, key.name, &ConfigKey::name) == 0) {
      if (layer == nullptr || !*value || *value == *value_of(key, nullptr)) continue;
      return fail(fmt::format("{} in {} asks for what the {} controller does not do", key.name, layer->name,
                              controller_lacking(controllers, key.name)),
                  "remove it");
    }
    const bool secret = layer != nullptr && layer->source == ConfigLayer::Source::kSecret;
    if (secret) merged.secret_keys = merged.secret_keys.appended(key.name);
    merged.values = merged.values.with_member(key.name, *value);
    merged.sources =
        merged.sources.with_member(key.name, Value::object({{"source", layer != nullptr ? layer->name : "default"},
                                                            {"value", secret ? Value() : without_user(*value)}}));
  }
  return merged;
}

}  // namespace reckon
