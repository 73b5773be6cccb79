#include "controllers/postgres/admission/allow_list.h"

#include <fmt/core.h>

#include <algorithm>

#include "reckon/text.h"

namespace reckon::postgres {
namespace {

bool is_unset(const Value& value) {
  return value.empty() || value == false || value == 0 ||
         (value.is_object() && std::ranges::all_of(value.children(), is_unset));
}

void refuse_below(const Value& value, const Accepted& row, std::span<const Accepted> accepted, Verdict& verdict) {
  for (const auto& [name, member] : value.members()) {
    const std::string path = fmt::format("{}.{}", row.parent, name);
    if (const auto inner = std::ranges::find(accepted, path, &Accepted::parent); inner != accepted.end()) {
      refuse_below(member, *inner, accepted, verdict);
    } else if (!has_word(row.fields, name) && !is_unset(member)) {
      verdict.problems.push_back({path, std::string(kUnsupported)});
    }
  }
}

}  // namespace

bool has_word(std::string_view words, std::string_view word) {
  return std::ranges::count(split(words, ' '), word) != 0;
}

void refuse_other_fields(const Value& spec, std::span<const Accepted> accepted, Verdict& verdict) {
  refuse_below(spec, accepted.front(), accepted, verdict);
}

void refuse_annotations(const Value& annotations, Verdict& verdict) {
  for (const auto& [key, value] : annotations.members()) {
    if (key == "cnpg.io/podPatch" || (key.starts_with("alpha.cnpg.io/") && key != kFailoverQuorumAnnotation) ||
        key.starts_with("container.apparmor.security.beta.kubernetes.io/") ||
        (key == "cnpg.io/validation" && value != "enabled")) {
      verdict.problems.push_back({fmt::format("metadata.annotations.{}", key), std::string(kUnsupported)});
    }
  }
}

}  // namespace reckon::postgres
