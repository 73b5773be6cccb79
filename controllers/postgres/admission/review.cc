#include "controllers/postgres/admission/review.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "controllers/postgres/admission/allow_list.h"
#include "controllers/postgres/protocol/spec.h"

namespace reckon::postgres {
namespace {

std::string path_of(std::string_view pointer, size_t index) {
  std::string path = fmt::format("spec{}[{}]", pointer, index);
  std::ranges::replace(path, '/', '.');
  return path;
}

}  // namespace

void Review::each(std::string_view pointer, FunctionRef<void(const Value& item, const std::string& path)> check) const {
  size_t index = 0;
  for (const Value& item : spec.at(pointer).items()) check(item, path_of(pointer, index++));
}

void Review::require_distinct(std::string_view pointer, std::string_view name) {
  Value seen;
  each(pointer, [&](const Value& item, const std::string& path) {
    require(!seen.contains(item.at(name)), path, "has the name of an earlier item");
    seen = seen.appended(item.at(name));
  });
}

bool Review::is_replica() const { return is_replica_cluster(spec["replica"], cluster.at("/metadata/name").str()); }

bool matches(const Value& text, const char* pattern) { return RE2::FullMatch(std::string(text.str()), RE2(pattern)); }
bool is_regular_expression(const Value& pattern) { return RE2(std::string(pattern.str()), RE2::Quiet).ok(); }

bool is_one_of(const Value& value, std::string_view words) { return value.empty() || has_word(words, value.str()); }

}  // namespace reckon::postgres
