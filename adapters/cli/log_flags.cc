#include "adapters/cli/log_flags.h"

#include "core/base/text.h"
#include "store/data_directory.h"

namespace reckon {

Result<LogOptions> log_options(const Arguments& arguments) {
  RECKON_TRY(arguments.required(kDataDirFlag.name));
  const Result<Retention> retention = parse_retention(join(arguments.all(kRetainFlag.name), ","));
  if (!retention) return fail("--retain", retention.error());
  return LogOptions{*retention};
}

Result<LogWriter::Opened> open_log_for_writing(const Arguments& arguments, const LogOptions& options) {
  const Result<std::string> path = arguments.required(kDataDirFlag.name);
  RECKON_TRY(path);
  const Result<LogStorage> storage = open_data_directory(*path, arguments.text(kKeyFileFlag.name), Access::kWrite);
  RECKON_TRY(storage);
  Result<LogWriter::Opened> opened = LogWriter::open(*storage, options);
  if (!opened) return fail(*path, opened.error());
  return opened;
}

}  // namespace reckon
