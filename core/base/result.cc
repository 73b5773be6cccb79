#include "reckon/result.h"

namespace reckon {

std::string Error::text() const { return advice.empty() ? message : message + "; " + advice; }

tl::unexpected<Error> fail(Error error) { return tl::unexpected<Error>(std::move(error)); }

tl::unexpected<Error> fail(std::string message, ErrorCode code) { return fail(Error{std::move(message), code}); }

tl::unexpected<Error> fail(std::string message, std::string advice, ErrorCode code) {
  return fail(Error{std::move(message), code, std::move(advice)});
}

tl::unexpected<Error> fail(std::string_view context, const Error& cause) {
  Error error = cause;
  error.message = std::string(context).append(": ").append(cause.message);
  return fail(std::move(error));
}

Error with_advice(Error error, std::string_view advice) {
  if (error.advice.empty()) error.advice = advice;
  return error;
}

}  // namespace reckon
