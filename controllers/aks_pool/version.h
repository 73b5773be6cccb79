#pragma once

#include <string_view>

namespace reckon::aks_pool {

// The higher of two semantic versions, as it was given; `a` if they are equal. The leading `v` is optional.
// An invalid version is below every valid one.
std::string_view higher_version(std::string_view a, std::string_view b);

// The agent pool's orchestratorVersion, never below the stored one. Empty stands for none throughout.
std::string_view choose_version(std::string_view machine_pool, std::string_view auto_upgrade, std::string_view stored);

}  // namespace reckon::aks_pool
