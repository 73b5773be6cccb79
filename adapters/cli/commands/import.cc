#include "adapters/cli/commands/import.h"

#include <fmt/core.h>

#include <utility>

#include "adapters/cli/commands/commands.h"
#include "adapters/cli/flags/log.h"
#include "adapters/cli/flags/query.h"
#include "adapters/cli/flags/several_sources.h"
#include "adapters/cli/output.h"
#include "adapters/cli/progress.h"
#include "adapters/system/version.h"
#include "reckon/clock.h"
#include "reckon/text.h"
#include "replay/import/import_into.h"
#include "replay/import/import_object.h"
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

// Nothing unless the answer shows no record's number, and no time of another object's record but the history's last.
std::optional<ObjectQuestion> question_in(const Arguments& arguments) {
  const std::string_view command = arguments.command;
  const std::string form = arguments.text(kOutputFlag.name, "text");
  const bool tells = command == "log" || command == "diff";
  const Result<ObjectQuery> query = object_query(arguments);
  if (!query || (command != "get" && (!tells || form != "text"))) return std::nullopt;
  ObjectQuestion question{*query};
  for (const auto& [flag, time] :
       {std::pair(kFromFlag, &question.from), std::pair(kToFlag, &question.to), std::pair(kAtFlag, &question.at)}) {
    if (!arguments.has(flag.name)) continue;
    *time = parse_when(arguments.text(flag.name), wall_time()).value_or(When()).time;
    if (!*time || command == "diff" || arguments.has("selector")) return std::nullopt;
  }
  return question;
}

Result<std::optional<ImportSummary>> import_object_into(LogStorage& storage, const std::string& path,
                                                        const Arguments& arguments) {
  const std::optional<ObjectQuestion> question = question_in(arguments);
  if (!question) return std::nullopt;
  Progress progress;
  ImportOptions options = import_options(arguments, progress);
  options.open_log = [&] { return storage; };
  return import_for_object(path, *question, options);
}

Result<Exit> run_import(const Arguments& arguments) {
  const Result<std::string> directory = arguments.required(kDataDirFlag.name);
  RECKON_TRY(directory);
  if (names_a_log(arguments)) return merge_operands_into(*directory, arguments);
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
  // `serve` imports a growing file again and again.
  static std::string told;
  if (std::exchange(told, summary->caveats()) != summary->caveats()) fmt::print(stderr, "{}", told);
  return storage;
}

Result<LogStorage> import_for_question(const std::string& path, const Arguments& arguments) {
  LogStorage storage = scratch_log();
  const Result<std::optional<ImportSummary>> summary = import_object_into(storage, path, arguments);
  RECKON_TRY(summary);
  if (!*summary) return import_for_reading(path, arguments);
  fmt::print(
      stderr,
      "{}note: only the lines that bear on this name were read, so records have no numbers; '{} import' numbers them\n",
      (*summary)->caveats(), program_name());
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
