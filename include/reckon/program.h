#pragma once

#include <span>

#include "reckon/answer_function.h"
#include "reckon/controller.h"

namespace reckon {

// The whole command line, for these controllers. `answers` add to the built-in ones.
// Returns the exit status: 0, 1 for a finding, 2 for an error.
int run_program(int argc, char** argv, std::span<const Controller> controllers,
                std::span<const AnswerFunction> answers = {});

}  // namespace reckon
