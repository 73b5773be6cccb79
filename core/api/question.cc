#include "reckon/question.h"

#include <algorithm>

namespace reckon {
namespace {

constexpr std::string_view kModeNames[] = {"pure", "random", "live", "action"};

}  // namespace

Key question(const QuestionType& type, const Value& arguments, const Value& secret) {
  const std::string_view mode = kModeNames[static_cast<size_t>(type.mode)];
  return {type_of("", type.name), "", Value::object({{"arguments", arguments}, {"mode", mode}, {"secret", secret}})};
}

QuestionType::Mode question_mode(const Key& question) {
  const auto* found = std::ranges::find(kModeNames, question.name_value()["mode"].str());
  return static_cast<QuestionType::Mode>(found == std::end(kModeNames) ? 0 : found - kModeNames);
}

}  // namespace reckon
