#include "adapters/recorder/late_kinds.h"

#include <algorithm>

namespace reckon {
namespace {

// The group of a CRD has a dot.
bool lacks_group(const std::string& word) { return word.find('.') == std::string::npos; }

}  // namespace

Duration LateKinds::period() const {
  if (words_.empty()) return 0;
  return (std::ranges::any_of(words_, lacks_group) ? 30 : 3) * kSecond;
}

std::vector<EngineSettings::KindInfo> LateKinds::look(const EngineSettings& settings,
                                                      FunctionRef<HttpResponse(const HttpRequest&)> get) const {
  const Result<ServedKinds> served = ServedKinds::discover(get, [&](std::string_view group) {
    return group.find('.') != std::string_view::npos && std::ranges::any_of(words_, [&](const std::string& word) {
             return lacks_group(word) || word.find(group) != std::string::npos;
           });
  });
  std::vector<EngineSettings::KindInfo> found;
  if (!served) return found;
  std::vector<Key> known;
  known.reserve(settings.recorded.size());
  for (const Source& source : settings.recorded) known.push_back(source.scope());
  for (const std::string& word : words_) {
    for (const EngineSettings::KindInfo& kind : served->find(word).value_or(std::vector<EngineSettings::KindInfo>())) {
      const Key key(kind.type, {}, {});
      const auto is_same = [&](const Key& other) { return other.group() == key.group() && other.kind() == key.kind(); };
      if (std::ranges::any_of(known, is_same)) continue;
      known.push_back(key);
      found.push_back(kind);
    }
  }
  return found;
}

}  // namespace reckon
