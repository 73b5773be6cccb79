// Refusing every field that is not known to work, so that none is silently ignored.
#pragma once

#include <span>
#include <string_view>

#include "reckon/admission.h"

namespace reckon::postgres {

constexpr std::string_view kNotSupported = "is not supported by reckon";
constexpr std::string_view kUnsupported = "is not supported by reckon; remove it";

constexpr std::string_view kFailoverQuorumAnnotation = "alpha.cnpg.io/failoverQuorum";

// Whether `word` is among the `words`, which are separated by spaces.
bool has_word(std::string_view words, std::string_view word);

struct Accepted {
  std::string_view parent;  // Such as "spec.storage".
  std::string_view fields;  // Each is accepted whole, unless it has a row of its own.
};

// A field that holds only false, 0 and empty values counts as unset.
void refuse_other_fields(const Value& spec, std::span<const Accepted> accepted, Verdict& verdict);

void refuse_annotations(const Value& annotations, Verdict& verdict);

}  // namespace reckon::postgres
