#pragma once

#include <cstdint>
#include <string_view>

#include "reckon/key.h"

namespace reckon {

// Something impure that a reducer needs. An adapter answers off the engine's thread, and the answer is logged.
// It is kept while some reducer goes on asking the same question, across restarts too unless it is live.
struct QuestionType {
  enum class Mode : uint8_t {
    kPure,    // One answer for the same arguments: does this hash verify?
    kRandom,  // A salt or a key. Put the asker's UID and purpose among the arguments.
    kLive,    // Polled; the adapter answers again when the answer changes. A restart or takeover voids it.
    kAction,  // Done once, by the leader, after the decision is durable. A restart meanwhile makes it fail.
  };

  std::string_view name;
  Mode mode;
};

// `arguments` are shown. `secret` is masked in all output, and so is a member "secret" of the answer.
// By convention an answer is an object, with a member "error" if the adapter could not do the job.
Key question(const QuestionType& type, const Value& arguments, const Value& secret = {});

QuestionType::Mode question_mode(const Key& question);
inline Value question_arguments(const Key& question) { return question.name_value()["arguments"]; }
inline Value question_secret(const Key& question) { return question.name_value()["secret"]; }

}  // namespace reckon
