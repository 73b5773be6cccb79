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

  std::string text() const;  // For people: "message; advice".
};

template <typename T>
struct [[nodiscard]] Result : tl::expected<T, Error> {
  using tl::expected<T, Error>::expected;
};

tl::unexpected<Error> fail(Error error);
tl::unexpected<Error> fail(std::string message, ErrorCode code = ErrorCode::kFailed);
tl::unexpected<Error> fail(std::string message, std::string advice, ErrorCode code = ErrorCode::kFailed);

// Passes `cause` on as "context: cause".
tl::unexpected<Error> fail(std::string_view context, const Error& cause);

// Keeps any advice that the error has, since that comes from nearer the cause.
Error with_advice(Error error, std::string_view advice);

}  // namespace reckon

// Returns from the enclosing function if `expression`, a Result, holds an error.
#define RECKON_TRY(expression)                                                                             \
  do {                                                                                                     \
    if (auto&& reckon_result = (expression); !reckon_result) return ::reckon::fail(reckon_result.error()); \
  } while (false)
