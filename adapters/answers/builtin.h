#pragma once

#include <vector>

#include "adapters/answers/answerer.h"

namespace reckon {

// The functions behind the built-in controllers' pure and random questions, one a row.
inline std::vector<AnswerFunction> builtin_answer_functions() { return {}; }

}  // namespace reckon
