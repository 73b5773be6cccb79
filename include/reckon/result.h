#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>
#include <tl/expected.hpp>
#include <utility>

namespace reckon {

// What a caller may want to tell apart. Everything else is in the message.
enum class ErrorCode : uint8_t { kFailed, kNotFound, kLocked, kWrongKey, kNewerFormat, kCorrupt, kTrimmed, kNoSpace };

// Neither text ever quotes a secret. Decide by `code` and `system`, never by the words.
struct Error {
  std::string message;  // The object, the step and the cause.
  ErrorCode code = ErrorCode::kFailed;
  std::string advice = {};  // What to do about it, if that is known.
  std::errc system = {};    // If a system call failed.

  std::string text() const { return advice.empty() ? message : message + "; " + advice; }
};

template <typename T>
struct [[nodiscard]] Result : tl::expected<T, Error> {
  using tl::expected<T, Error>::expected;
};

inline tl::unexpected<Error> fail(Error error) { return tl::unexpected<Error>(std::move(error)); }

inline tl::unexpected<Error> fail(std::string message, ErrorCode code = ErrorCode::kFailed) {
  return fail(Error{std::move(message), code});
}

inline tl::unexpected<Error> fail(std::string message, std::string advice, ErrorCode code = ErrorCode::kFailed) {
  return fail(Error{std::move(message), code, std::move(advice)});
}

// Passes `cause` on as "context: cause".
inline tl::unexpected<Error> fail(std::string_view context, const Error& cause) {
  return fail(Error{std::string(context) + ": " + cause.message, cause.code, cause.advice, cause.system});
}

// Keeps any advice that the error has, since that comes from nearer the cause.
inline Error with_advice(Error error, std::string_view advice) {
  if (error.advice.empty()) error.advice = advice;
  return error;
}

}  // namespace reckon

// Returns from the enclosing function if `expression`, a Result, holds an error.
#define RECKON_TRY(expression)                                                                             \
  do {                                                                                                     \
    if (auto&& reckon_result = (expression); !reckon_result) return ::reckon::fail(reckon_result.error()); \
  } while (false)
