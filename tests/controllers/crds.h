// The CRDs that the built-in controllers' paths are checked against: see outlines/README.md.
#pragma once

#include <gmock/gmock.h>

#include <stdexcept>
#include <string>
#include <string_view>

#include "reckon/scenario.h"

namespace reckon {

// Made from the controller's outline.
std::string outlined_crds(std::string_view controller);

// Of every release that is in ../shared. Empty if none is.
std::string upstream_crds(std::string_view controller);

// Gives the Scenario both, as two checks.
void check_paths(Scenario& scenario, std::string_view controller);

inline auto throws_unknown_path(const std::string& text) {
  return ::testing::ThrowsMessage<std::logic_error>(::testing::HasSubstr(text));
}

}  // namespace reckon
