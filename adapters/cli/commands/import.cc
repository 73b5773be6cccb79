#include "adapters/cli/commands/import.h"

#include <fmt/core.h>

#include "adapters/cli/commands/commands.h"
#include "adapters/cli/flags/log.h"
#include "adapters/cli/output.h"
#include "adapters/cli/progress.h"
#include "adapters/system/version.h"
#include "reckon/text.h"
#include "replay/import/import_into.h"
#include "replay/import/scratch.h"

namespace reckon {
namespace {

ImportOptions import_options(const Arguments& arguments, Progress& progress) {
  ImportOptions options{{}, {}, std::bind_front(&Progress::update, &progress)};
  options.settings.version = version();
  options.settings.add_kinds_of(arguments.controllers);
  return options;
}

Result<ImportSummary> import_into(const std::string& directory, const Arguments& arguments) {
  const Result<std::unique_ptr<LogReplacement>> logs =
      LogReplacement::begin(directory, arguments.text(kKeyFileFlag.name));
  RECKON_TRY(logs);
  Progress progress;
  ImportOptions options = import_options(arguments, progress);
  bool read = false;
  options.progress = [&](std::string_view step, uint64_t done, uint64_t total) {
    read = step != "reading";
    progress.update(step, done, total);
  };
  Result<ImportSummary> summary = import_into_directory(**logs, arguments.operands, std::move(options));
  if (summary || read || summary.error().code == ErrorCode::kNoSpace) return summary;
  return fail(with_advice(summary.error(), "name files or folders of kubectl's output or audit logs"));
}

Result<ImportSummary> import_into(LogStorage& storage, const std::string& path, const Arguments& arguments) {
  Progress progress;
  ImportOptions options = import_options(arguments, progress);
  options.open_log = [&] { return storage; };
  return import_files({&path, 1}, options);
}

Result<Exit> run_import(const Arguments& arguments) {
  const Result<std::string> directory = arguments.required(kDataDirFlag.name);
  RECKON_TRY(directory);
  const Result<ImportSummary> summary = import_into(*directory, arguments);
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
  const Result<ImportSummary> summary = import_into(storage, path, arguments);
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
