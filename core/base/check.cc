#include "reckon/check.h"

#include <fmt/core.h>

#include <stdexcept>

namespace reckon {

void check_failed(const char* condition, const char* file, int line) {
  throw std::logic_error(fmt::format("bug: {} does not hold at {}:{}", condition, file, line));
}

}  // namespace reckon
