#pragma once

#include <string_view>

#include "reckon/value.h"

namespace reckon {

// Answers the pure or random questions of one type. It may be slow, and any thread may run it.
// Arguments and answers cross threads as JSON, so bytes that may not be UTF-8 must be in base64.
struct AnswerFunction {
  std::string_view name;  // The QuestionType's.
  Value (*answer)(const Value& arguments, const Value& secret);
};

}  // namespace reckon
