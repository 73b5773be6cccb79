#include "adapters/cli/flags/controller.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "adapters/config/configuration.h"

namespace reckon {
namespace {

constexpr std::string_view kValueNames[] = {"VALUE", "", "NUMBER", "DURATION", "LIST"};  // By ConfigKey::Type.

// A Flag only borrows its texts.
std::string_view kept(const std::string& text) {
  static std::set<std::string> texts;
  return *texts.insert(text).first;
}

}  // namespace

std::vector<Flag> with_controller_flags(std::vector<Flag> flags, std::span<const Controller> controllers) {
  for (const ConfigKey& key : manager_keys(controllers)) {
    if (key.flag.empty()) continue;
    const std::string help =
        key.fallback.empty() ? std::string(key.help) : fmt::format("{} (default {})", key.help, key.fallback);
    flags.push_back({key.flag, key.choices.empty() ? kValueNames[static_cast<size_t>(key.type)] : key.choices,
                     kept(help), 0, key.aliases});
  }
  return flags;
}

void add_flag_aliases(std::vector<Flag>& flags, std::span<const Controller> controllers) {
  for (const Controller& controller : controllers) {
    for (const auto& [name, aliases] : controller.flag_aliases) {
      if (const auto flag = std::ranges::find(flags, name, &Flag::name); flag != flags.end())
        flag->aliases = flag->aliases.empty() ? aliases : kept(fmt::format("{},{}", flag->aliases, aliases));
    }
  }
}

Result<void> check_controller_flags(const Arguments& arguments, std::span<const Controller> chosen) {
  const std::vector<ConfigKey> used = manager_keys(chosen);
  for (const Controller& controller : arguments.controllers) {
    for (const ConfigKey& key : manager_keys({&controller, 1})) {
      if (!arguments.has(key.flag) || std::ranges::count(used, key.flag, &ConfigKey::flag) > 0) continue;
      return fail(fmt::format("--{} is for the {} controller", key.flag, controller.name),
                  fmt::format("drop it, or add {} to --controllers", controller.name));
    }
  }
  return {};
}

}  // namespace reckon
