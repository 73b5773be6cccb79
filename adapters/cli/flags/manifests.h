// The manifests that -f names.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "adapters/cli/command.h"
#include "core/state/settings.h"

namespace reckon {

struct Manifest {
  std::string file;
  Value object;

  std::string place() const;
  bool is_definition() const { return object["kind"] == "CustomResourceDefinition"; }
};

// Operands count as further files, as when a shell has expanded `-f *.yaml`. It fails if there is no object.
Result<std::vector<Manifest>> read_manifests(const Arguments& arguments, const EngineSettings& known);

void warn_of_unknown_kinds(std::span<const Manifest> manifests, std::span<const Controller> controllers);

}  // namespace reckon
