#include "adapters/cli/controller_flags.h"

#include <fmt/core.h>

#include <set>

#include "adapters/manager/configuration.h"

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

}  // namespace reckon
