#pragma once

#include "adapters/cli/command.h"
#include "store/segment.h"

namespace reckon {

// A file or folder that `import` reads, as a log that lasts as long as the process. Caveats go to standard error.
Result<LogStorage> import_for_reading(const std::string& path, const Arguments& arguments);

}  // namespace reckon
