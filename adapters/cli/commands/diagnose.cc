#include "replay/diagnose/diagnose.h"

#include "adapters/cli/commands/commands.h"
#include "adapters/cli/flags/live.h"
#include "adapters/cli/flags/query.h"
#include "reckon/clock.h"
#include "replay/report/report.h"
#include "store/io/files.h"

namespace reckon {
namespace {

constexpr Flag kStuckAfterFlag{"stuck-after", "DURATION", "How long a deletion may wait for finalizers (default 5m)"};

Result<DiagnoseOptions> diagnose_options(const Arguments& arguments) {
  RECKON_TRY(check_live_flags(arguments));
  const Result<ObjectQuery> query = object_query(arguments);
  RECKON_TRY(query);
  const Result<Period> period = period_flags(arguments);
  RECKON_TRY(period);
  const Result<Duration> stuck_after = arguments.duration(kStuckAfterFlag.name, DiagnoseOptions().stuck_after);
  RECKON_TRY(stuck_after);
  return DiagnoseOptions{*period,      *query,      source_words(arguments),
                         *stuck_after, wall_time(), std::string(program_name())};
}

Result<History> open_checked(const Arguments& arguments, DiagnoseOptions& options) {
  Result<History> history = open_history(arguments);
  RECKON_TRY(history);
  RECKON_TRY(check_scope(arguments, *history, options.query, options.period));
  if (is_live(arguments)) {
    const Result<Moment> last = history->at({}, {});
    RECKON_TRY(last);
    options.now = last->time();  // This machine's clock may differ from the server's.
    for (const std::string_view flag : {"kubeconfig", "context"}) {
      if (arguments.has(flag)) options.connection += " --" + std::string(flag) + " " + shell_word(arguments.text(flag));
    }
  }
  return history;
}

Result<Exit> run_diagnose(const Arguments& arguments) {
  Result<DiagnoseOptions> options = diagnose_options(arguments);
  RECKON_TRY(options);
  Result<History> history = open_checked(arguments, *options);
  RECKON_TRY(history);
  const Result<Value> findings = diagnose(*history, *options, masking_for(arguments));
  RECKON_TRY(findings);
  if (!print_structured(arguments, Value::object({{"findings", *findings}})))
    print(display_findings(*findings, output_palette()));
  return findings->empty() ? Exit::kSuccess : Exit::kFinding;
}

constexpr Flag kOutFlag{"out", "FILE", "Where to write the page, or - for standard output"};

Result<Exit> run_report(const Arguments& arguments) {
  const Result<std::string> path = arguments.required(kOutFlag.name);
  RECKON_TRY(path);
  const auto is_report = [](std::string_view head) { return head.find("<title>reckon") != std::string_view::npos; };
  if (*path != "-") RECKON_TRY(check_replaceable(*path, "a report", is_report));
  Result<DiagnoseOptions> options = diagnose_options(arguments);
  RECKON_TRY(options);
  Result<History> history = open_checked(arguments, *options);
  RECKON_TRY(history);
  const Result<Report> report = make_report(*history, *options, masking_for(arguments));
  RECKON_TRY(report);
  if (*path == "-") {
    print(report->page);
    return Exit::kSuccess;
  }
  RECKON_TRY(write_file(*path, report->page));
  remark("wrote " + *path + ": " + counted(report->events, "event") + ", " + counted(report->findings, "finding"));
  return Exit::kSuccess;
}

}  // namespace

Command diagnose_command() {
  return {"diagnose",
          "SOURCE|--live [KIND[/NAME]]",
          "Find what is wrong, and the change that caused it",
          "reckon diagnose ./data --from 2h",
          1,
          3,
          with_live_flags(with_query_flags({kFromFlag, kToFlag, kStuckAfterFlag, kOutputFlag})),
          run_diagnose};
}

Command report_command() {
  return {"report",
          "SOURCE|--live [KIND[/NAME]]",
          "Write the findings, the timeline and the objects as one HTML page",
          "reckon report ./data --out incident.html",
          1,
          3,
          with_live_flags(with_query_flags({kOutFlag, kFromFlag, kToFlag, kStuckAfterFlag})),
          run_report};
}

}  // namespace reckon
