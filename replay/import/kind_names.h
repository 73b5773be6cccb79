#pragma once

#include <map>
#include <string>

#include "core/engine/settings.h"
#include "replay/import/fact.h"

namespace reckon {

// Pairs kinds with resources. Objects name only their kind, and audit entries without a body only their resource.
class KindNames {
 public:
  explicit KindNames(Settings settings) : settings_(std::move(settings)) {}

  void learn(const Fact& fact);

  // Once all has been learned. A resource that no file explains stands in for its kind.
  void complete(Fact& fact);

  // With the kinds in an order that does not depend on that of the files.
  Settings settings() const;

 private:
  void learn_definition(const Value& spec);
  std::string kind_of(std::string_view group, const std::string& resource) const;

  Settings settings_;
  std::map<std::pair<std::string, std::string>, std::string> kinds_;  // By API version and resource.
};

}  // namespace reckon
