// The manifests that -f names.
#pragma once

#include <string>
#include <vector>

#include "adapters/cli/command.h"
#include "core/state/settings.h"

namespace reckon {

struct Manifest {
  std::string file;
  Value object;

  std::string place() const;
};

// Operands count as further files, as when a shell has expanded `-f *.yaml`. It fails if there is no object.
Result<std::vector<Manifest>> read_manifests(const Arguments& arguments, const EngineSettings& known);

}  // namespace reckon
