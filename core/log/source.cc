#include "core/log/source.h"

#include <fmt/core.h>

#include "core/log/list_selector.h"

namespace reckon {

bool Source::covers(const Key& key, const Value& object) const {
  const Key wanted = scope();
  return object && wanted.type() == key.type() && (wanted.ns().empty() || wanted.ns() == key.ns()) &&
         (wanted.name().empty() || wanted.name() == key.name()) && ListSelector::parse(selector()).matches(object);
}

std::string Source::to_string() const {
  const Key key = scope();
  if (key.is_question() || !key.name().empty()) return key.to_string();
  std::string text = fmt::format("{} ({})", key.kind(), key.api_version());
  if (!key.ns().empty()) text += fmt::format(" in {}", key.ns());
  if (!selector().empty()) text += fmt::format(" with {}", selector());
  if (!key.cluster().empty()) text += fmt::format(" in the cluster behind Secret {}", key.cluster());
  return text;
}

}  // namespace reckon
