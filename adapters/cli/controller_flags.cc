#include "adapters/cli/controller_flags.h"

#include <fmt/core.h>

#include <cstdlib>
#include <set>

#include "core/api/config.h"
#include "core/base/text.h"
#include "core/controllers/builtin.h"
#include "core/controllers/vsphere/vsphere.h"
#include "core/controllers/webhook_pki/webhook_pki.h"
#include "store/files.h"

namespace reckon {
namespace {

constexpr std::string_view kValueNames[] = {"VALUE", "", "NUMBER", "DURATION", "LIST"};  // By ConfigKey::Type.

std::string namespace_in(std::string_view variable) {
  const char* given = std::getenv(std::string(variable).c_str());
  if (given != nullptr && *given != 0) return given;
  return std::string(trim(read_file("/var/run/secrets/kubernetes.io/serviceaccount/namespace").value_or("")));
}

}  // namespace

std::vector<Flag> with_controller_flags(std::vector<Flag> flags) {
  static std::set<std::string> help_texts;  // A Flag only borrows its text.
  for (const ConfigKey& key : config_keys(builtin_controllers())) {
    if (key.flag.empty()) continue;
    const std::string help =
        key.fallback.empty() ? std::string(key.help) : fmt::format("{} (default {})", key.help, key.fallback);
    flags.push_back({key.flag, key.choices.empty() ? kValueNames[static_cast<size_t>(key.type)] : key.choices,
                     *help_texts.insert(help).first, 0, key.aliases});
  }
  return flags;
}

Result<Value> config_from(const Arguments& arguments, std::span<const Controller> controllers) {
  Value config = default_config(controllers);
  for (const ConfigKey& key : config_keys(controllers)) {
    if (key.name == vsphere::kPodNamespace || key.name == webhook_pki::kOperatorNamespace)
      config = config.with_member(key.name, Value(namespace_in(key.name)).or_else(config[key.name]));
    if (!arguments.has(key.flag)) continue;
    const Result<Value> value = parse_config_value(key, arguments.text(key.flag));
    if (!value) return fail(fmt::format("--{}", key.flag), value.error());
    config = config.with_member(key.name, *value);
  }
  return config;
}

}  // namespace reckon
