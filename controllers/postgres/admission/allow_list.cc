#include "controllers/postgres/admission/allow_list.h"

#include <fmt/core.h>

#include <algorithm>

#include "reckon/text.h"

namespace reckon::postgres {
namespace {

constexpr std::string_view kTrueByDefault = "spec.nodeMaintenanceWindow.reusePVC";

// The instance manager acts on the mere presence of these.
constexpr std::string_view kSetIfPresent =
    "spec.walStorage spec.replica spec.postgresql.ldap spec.bootstrap.pg_basebackup spec.bootstrap.initdb.import";

// Inside these, false and 0 are choices.
constexpr std::string_view kSetUnlessEmpty = "spec.securityContext spec.podSecurityContext";

constexpr std::string_view kRefusedAnnotations = "cnpg.io/podPatch cnpg.io/reconcilePodSpec cnpg.io/skipWalArchiving";

bool is_unset(const Value& value, const std::string& path) {
  if (has_word(kSetIfPresent, path)) return value.is_null();
  if (value.empty() || has_word(kSetUnlessEmpty, path)) return value.empty();
  if (path == kTrueByDefault) return value.is_true();
  for (const auto& [name, member] : value.members()) {
    if (!is_unset(member, fmt::format("{}.{}", path, name))) return false;
  }
  return value.is_object() || value == false || value == 0;
}

void refuse_below(const Value& value, const Accepted& row, std::span<const Accepted> accepted, Verdict& verdict) {
  for (const auto& [name, member] : value.members()) {
    const std::string path = fmt::format("{}.{}", row.parent, name);
    if (const auto inner = std::ranges::find(accepted, path, &Accepted::parent); inner != accepted.end()) {
      refuse_below(member, *inner, accepted, verdict);
    } else if (!has_word(row.fields, name) && !is_unset(member, path)) {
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
    if (has_word(kRefusedAnnotations, key) || key.starts_with("alpha.cnpg.io/") ||
        key.starts_with("container.apparmor.security.beta.kubernetes.io/") ||
        (key == "cnpg.io/hibernation" && value != "off") || (key == "cnpg.io/validation" && value != "enabled")) {
      verdict.problems.push_back({fmt::format("metadata.annotations.{}", key), std::string(kUnsupported)});
    }
  }
}

}  // namespace reckon::postgres
