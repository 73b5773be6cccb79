#pragma once

namespace reckon {

// Throws std::logic_error. Only a bug gets here: bad input is a Result.
[[noreturn]] void check_failed(const char* condition, const char* file, int line);

}  // namespace reckon

// An assertion that stays on in release builds.
#define RECKON_CHECK(condition) ((condition) ? void() : ::reckon::check_failed(#condition, __FILE__, __LINE__))
