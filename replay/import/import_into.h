#pragma once

#include "replay/import/import.h"
#include "store/log_replacement.h"

namespace reckon {

// Replaces a data directory's history, if it has one that an import made, by that of all files so far.
Result<ImportSummary> import_into_directory(LogReplacement& logs, std::span<const std::string> paths,
                                            ImportOptions options);

}  // namespace reckon
