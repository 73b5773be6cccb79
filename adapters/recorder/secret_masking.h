#pragma once

#include <string>
#include <string_view>

#include "core/redact/redact.h"

namespace reckon {

// Replaces an object's sensitive values for good, each by "<masked:…>". A stand-in changes when its value does, and
// only then. Without `secret` it says nothing about the value, nor whether another object has the same one.
class StandIns {
 public:
  StandIns(const EngineSettings& settings, std::string_view secret);
  StandIns(const StandIns&) = delete;
  StandIns& operator=(const StandIns&) = delete;
  ~StandIns() = default;

  Value replace_in(const Key& type, const Value& object);

 private:
  Value stand_in_for(const Value& value) const;

  std::string key_;
  Value uid_;  // Of the object at hand.
  Redactor redactor_;
};

}  // namespace reckon
