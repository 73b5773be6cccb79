#pragma once

#include <string>
#include <vector>

#include "adapters/recorder/served_kinds.h"

namespace reckon {

// The words that may come to mean more kinds: groups, categories, and whatever the cluster lacked at the start.
class LateKinds {
 public:
  void add(std::string_view word) { words_.emplace_back(word); }

  // How often to look, or 0 for never. A word without a group needs all groups asked, so that is done less often.
  Duration period() const;

  // Those that the words now mean and that are not recorded in any version.
  std::vector<EngineSettings::KindInfo> look(const EngineSettings& settings,
                                             FunctionRef<HttpResponse(const HttpRequest&)> get) const;

 private:
  std::vector<std::string> words_;
};

}  // namespace reckon
