#pragma once

#include <string>
#include <vector>

#include "reckon/value.h"

namespace reckon {

// What the flags and the configuration of `run` say. A Scenario can be given others than the defaults.
struct Settings {
  Value config;              // What View::setting() reads.
  Value secret_config_keys;  // The keys of `config` whose values are masked in output.
  bool shadow = false;
  std::vector<std::string> namespaces;  // Empty means all.
  std::string watch_filter;
};

}  // namespace reckon
