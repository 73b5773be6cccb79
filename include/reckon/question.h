#pragma once

#include <cstdint>
#include <string_view>

#include "reckon/key.h"

namespace reckon {

// Something impure that a reducer needs. It is answered off the engine's thread, and the answer is logged.
// It is kept while some reducer goes on asking the same question, across restarts too unless it is live.
struct QuestionType {
  enum class Mode : uint8_t {
    kPure,    // One answer for the same arguments: does this hash verify?
    kRandom,  // A salt or a key. Put the asker's UID and purpose among the arguments.
    kLive,    // An observation of an outside system: see external.h. A restart or takeover voids its answer.
    kAction,  // A change to an outside system: see external.h.
  };

  std::string_view name;
  Mode mode;
};

// `arguments` are shown. `secret` is masked in all output, and so is a member "secret" of the answer.
// By convention an answer is an object. One with a member "error" is an answer like any other, and is kept.
Key question(const QuestionType& type, const Value& arguments, const Value& secret = {});

inline bool calls_outside(QuestionType::Mode mode) {
  return mode == QuestionType::Mode::kLive || mode == QuestionType::Mode::kAction;
}

QuestionType::Mode question_mode(const Key& question);
inline Value question_arguments(const Key& question) { return question.name_value()["arguments"]; }
inline Value question_secret(const Key& question) { return question.name_value()["secret"]; }

}  // namespace reckon
