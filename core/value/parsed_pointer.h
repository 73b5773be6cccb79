// For pointers that are followed again and again: their keys are looked up once.
#pragma once

#include <string_view>

#include "reckon/value.h"

namespace reckon {

class ParsedStep {
 public:
  // The text must outlive this.
  explicit ParsedStep(std::string_view step);

  std::string_view text() const { return text_; }

  // As step_into().
  const Value& into(const Value& parent) const;

 private:
  std::string_view text_;
  Value key_;
};

// root.at(pointer.str()), through this thread's cache of recent pointers.
const Value& follow(const Value& root, const Value& pointer);

}  // namespace reckon
