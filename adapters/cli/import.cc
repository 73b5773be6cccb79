#include "adapters/cli/import.h"

#include <fmt/core.h>

#include "adapters/cli/commands.h"
#include "adapters/cli/log_flags.h"
#include "adapters/cli/output.h"
#include "adapters/cli/progress.h"
#include "adapters/cli/version.h"
#include "core/base/text.h"
#include "replay/import/import.h"
#include "replay/import/scratch.h"
#include "store/data_directory.h"
#include "store/log_reader.h"

namespace reckon {
namespace {

Result<ImportSummary> import_into(std::function<Result<LogStorage>()> open_log, std::span<const std::string> paths,
                                  const Arguments& arguments) {
  Progress progress;
  ImportOptions options{{}, std::move(open_log), std::bind_front(&Progress::update, &progress)};
  options.settings.version = version();
  options.settings.add_kinds_of(arguments.controllers);
  return import_files(paths, options);
}

// A log only grows at its end, so nothing can be merged into one.
Result<LogStorage> open_empty_log(const std::string& directory, const Arguments& arguments, Access access) {
  Result<LogStorage> storage = open_data_directory(directory, arguments.text(kKeyFileFlag.name), access);
  RECKON_TRY(storage);
  const Result<LogReader> log = LogReader::open(*storage);
  if (!log) return fail(directory, log.error());
  if (log->segments().empty()) return storage;
  return fail(
      fmt::format("{} already holds a log, which is left as it is; import into a new directory, "
                  "naming all the files at once to merge them",
                  directory));
}

Result<Exit> run_import(const Arguments& arguments) {
  const Result<std::string> directory = arguments.required(kDataDirFlag.name);
  RECKON_TRY(directory);
  if (is_data_directory(*directory)) RECKON_TRY(open_empty_log(*directory, arguments, Access::kRead));
  bool read = false;
  bool opened = false;
  const auto open_log = [&] {
    read = true;
    Result<LogStorage> storage = open_empty_log(*directory, arguments, Access::kWrite);
    opened = storage.has_value();
    return storage;
  };
  const Result<ImportSummary> summary = import_into(open_log, arguments.operands, arguments);
  if (!summary && opened)
    return fail(fmt::format("{}; the log in {} is incomplete, so remove it", summary.error().message, *directory));
  if (!summary && !read)
    return fail(with_advice(summary.error(), "name files or folders of kubectl's output or audit logs"));
  RECKON_TRY(summary);
  if (print_structured(arguments, summary->to_value())) {
    fmt::print(stderr, "{}", summary->caveats());
  } else {
    print(fmt::format("{}Next: {} diagnose {}\n", summary->text(), program_name(), printable(*directory)));
  }
  return Exit::kSuccess;
}

}  // namespace

Result<LogStorage> import_for_reading(const std::string& path, const Arguments& arguments) {
  LogStorage storage = scratch_log();
  const Result<ImportSummary> summary = import_into([&] { return storage; }, {&path, 1}, arguments);
  RECKON_TRY(summary);
  fmt::print(stderr, "{}", summary->caveats());
  return storage;
}

Command import_command() {
  return {"import",
          "PATH...",
          "Merge watch streams, kubectl output, dumps and audit logs into one log",
          "reckon import audit.log.gz must-gather/ --data-dir incident",
          1,
          Command::kAny,
          {kDataDirFlag, kKeyFileFlag, kOutputFlag},
          run_import};
}

}  // namespace reckon
