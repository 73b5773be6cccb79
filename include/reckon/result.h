#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <utility>

namespace reckon {

// What a caller may want to tell apart. Everything else is in the message.
enum class ErrorCode : uint8_t { kFailed, kNotFound, kLocked, kWrongKey, kNewerFormat, kCorrupt, kTrimmed, kNoSpace };

// The message names the object, the step and the cause, and never quotes a secret.
struct Error {
  std::string message;
  ErrorCode code = ErrorCode::kFailed;
};

template <typename T>
struct [[nodiscard]] Result : tl::expected<T, Error> {
  using tl::expected<T, Error>::expected;
};

inline tl::unexpected<Error> fail(Error error) { return tl::unexpected<Error>(std::move(error)); }

inline tl::unexpected<Error> fail(std::string message, ErrorCode code = ErrorCode::kFailed) {
  return fail(Error{std::move(message), code});
}

// Passes `cause` on as "context: cause".
inline tl::unexpected<Error> fail(std::string_view context, const Error& cause) {
  return fail(std::string(context) + ": " + cause.message, cause.code);
}

}  // namespace reckon

// Returns from the enclosing function if `expression`, a Result, holds an error.
#define RECKON_TRY(expression)                                                                             \
  do {                                                                                                     \
    if (auto&& reckon_result = (expression); !reckon_result) return ::reckon::fail(reckon_result.error()); \
  } while (false)
