// Finds the paths that a controller uses and that its kinds' schemas do not have.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/log/record.h"
#include "reckon/controller.h"
#include "reckon/result.h"

namespace reckon {

// A field is known if the API server would not prune it. Types, enums and other validation play no part.
// Of a kind or a version that has no schema here, only `metadata` is checked.
class Schemas {
 public:
  // Several CRDs for one kind and version, as of several releases, allow what any of them allows.
  static Result<Schemas> from_crds(std::span<const Value> crds);

  // Whether any version of the kind has a schema.
  bool has(const Kind& kind) const;

  // Each describes the first path that is not known. A sensitive or dropped one need only be known in one version.
  std::optional<std::string> check(const Controller& controller) const;
  std::optional<std::string> check(const Decision& decision) const;

 private:
  Value of(std::string_view api_version, std::string_view kind) const;
  Value of(const Kind& kind) const;

  Value schemas_;  // {kind: {apiVersion: [schema]}}
  Value object_meta_;
};

}  // namespace reckon
