#include "adapters/cli/flags/controller.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "adapters/config/configuration.h"

namespace reckon {
namespace {

constexpr std::string_view kValueNames[] = {"VALUE", "", "NUMBER", "DURATION", "LIST"};  // By ConfigKey::Type.

}  // namespace

std::vector<Flag> with_controller_flags(std::vector<Flag> flags, std::span<const Controller> controllers) {
  static std::set<std::string> help_texts;  // A Flag only borrows its text.
  for (const ConfigKey& key : manager_keys(controllers)) {
    if (key.flag.empty()) continue;
    const std::string help =
        key.fallback.empty() ? std::string(key.help) : fmt::format("{} (default {})", key.help, key.fallback);
    flags.push_back({key.flag, key.choices.empty() ? kValueNames[static_cast<size_t>(key.type)] : key.choices,
                     *help_texts.insert(help).first, 0, key.aliases});
  }
  return flags;
}

Result<void> check_controller_flags(const Arguments& arguments, std::span<const Controller> chosen) {
  const std::vector<ConfigKey> used = manager_keys(chosen);
  for (const Controller& controller : arguments.controllers) {
    for (const ConfigKey& key : manager_keys({&controller, 1})) {
      if (!arguments.has(key.flag) || std::ranges::count(used, key.flag, &ConfigKey::flag) > 0) continue;
      return fail(fmt::format("--{0} is for the {1} controller; drop it, or add {1} to --controllers", key.flag,
                              controller.name));
    }
  }
  return {};
}

}  // namespace reckon
