#pragma once

#include <string_view>

#include "reckon/key.h"

namespace reckon {

// Answers the pure or random questions of one type, by computing. It also runs on standbys, under --shadow and in
// `plan`, so it must call no outside system: see external.h. It may take seconds, and any thread may run it.
// Arguments and answers cross threads as JSON, so bytes that may not be UTF-8 must be in base64.
struct AnswerFunction {
  std::string_view name;  // The QuestionType's.
  Value (*answer)(const Value& arguments, const Value& secret);
};

// Answers a question of certificates.h or bcrypt.h at once, as for Scenario::answerer. Absent for any other.
Value builtin_answer(const Key& question);

}  // namespace reckon
