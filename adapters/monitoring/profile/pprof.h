// pprof's format: the message Profile of profile.proto.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "reckon/time.h"

namespace reckon {

constexpr int kDeepestStack = 64;

// Return addresses in this process, innermost first.
using Stack = std::vector<void*>;

struct Profile {
  struct Measure {
    std::string_view name;
    std::string_view unit;
  };
  struct Sample {
    Stack stack;
    int64_t count = 0;
    int64_t amount = 0;
  };

  Measure count;
  Measure amount;
  int64_t period = 0;  // The amount between samples.
  Duration length = 0;
  std::vector<Sample> samples = {};
};

// Names come from the executable's symbol table and the libraries' dynamic ones.
std::string encode_profile(const Profile& profile);

}  // namespace reckon
