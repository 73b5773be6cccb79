#include "replay/bench/measurement_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "reckon/text.h"
#include "replay/bench/baseline.h"
#include "replay/output/terminal.h"

namespace reckon {
namespace {

struct Column {
  std::string_view heading;
  std::string_view member;
  std::string_view format;
  double scale = 1;
};

constexpr Column kCount{"COUNT", "count", "{:.0f}"};
constexpr Column kSeconds{"SECONDS", "seconds", "{:.4f}"};
constexpr Column kShare{"SHARE", "share", "{:.1f}%", 100};
constexpr Column kMedian{"P50 µs", "p50Micros", "{:.1f}"};
constexpr Column kTail{"P99 µs", "p99Micros", "{:.1f}"};
constexpr Column kLongest{"MAX µs", "maxMicros", "{:.1f}"};

std::string row_name(const Value& row) {
  if (!row["object"]) return printable(row["name"].str());
  return fmt::format("{}: {}", printable(row["controller"].str()), display_key(row["object"]));
}

std::string table(std::string_view heading, std::initializer_list<Column> columns, const Value& rows) {
  size_t width = heading.size();
  for (const Value& row : rows.items()) width = std::max(width, row_name(row).size());
  std::string text = fmt::format("\n{:<{}}", heading, width);
  for (const Column& column : columns) text += fmt::format(" {:>8}", column.heading);
  for (const Value& row : rows.items()) {
    text += fmt::format("\n{:<{}}", row_name(row), width);
    for (const Column& column : columns) {
      const Value figure = row[column.member];
      text += fmt::format(" {:>8}",
                          figure ? fmt::format(fmt::runtime(column.format), figure.number() * column.scale) : "-");
    }
    if (row["verdict"]) text += fmt::format("  {}", row["verdict"].str());
  }
  return text + '\n';
}

std::string comparison_text(const Value& comparison) {
  std::string text = table("AGAINST THE BASELINE",
                           {{"BEFORE", "countBefore", "{:.0f}"},
                            kCount,
                            {"CHANGE", "change", "{:+.0f}%", 100},
                            {"ALLOWED", "allowed", "{:.0f}%", 100}},
                           comparison["costs"]) +
                     '\n';
  for (const Value& row : comparison["costs"].items()) {
    if (row["verdict"] != "slower") continue;
    text += fmt::format("Regression: {} costs {:.0f}% more.\n", row_name(row), row["change"].number() * 100);
  }
  if (!comparison["regressed"].is_true() && check_reducers_judged(comparison))
    text += fmt::format("No regression in {}.\n", counted(comparison["judged"].integer(), "cost"));
  const std::string unjudged = unjudged_text(comparison);
  return unjudged.empty() ? text : text + fmt::format("Not judged: {}.\n", unjudged);
}

}  // namespace

std::string measurement_text(const Value& measurement) {
  const auto whole = [&](std::string_view name) { return measurement[name].integer(); };
  std::string text = fmt::format(
      "Engine only: one thread, no network, no disk. CPU time, in the median of {}.\n{} events and {} reconciles in "
      "{:.3f} s: {} events/s, {} reconciles/s. Log: {} bytes.\n",
      counted(whole("rounds"), "round"), whole("events"), whole("reconciles"), measurement["seconds"].number(),
      whole("eventsPerSecond"), whole("reconcilesPerSecond"), whole("logBytes"));
  text += table("STAGE", {kCount, kSeconds, kShare, kMedian, kTail, kLongest}, measurement["stages"]);
  if (measurement["controllers"].empty()) {
    text += "\nNo reducer ran: the recording holds no decisions of these controllers.\n";
  } else {
    text += table("CONTROLLER", {kCount, kSeconds, kShare, kMedian, kTail, kLongest}, measurement["controllers"]);
    text += table("RECONCILER",
                  {kCount,
                   {"WRITES", "writes", "{:.0f}"},
                   {"REDUCE s", "reduceSeconds", "{:.4f}"},
                   {"DIFF s", "diffSeconds", "{:.4f}"},
                   kShare,
                   kMedian,
                   kTail},
                  measurement["reconcilers"]);
    text += table("COSTLIEST OBJECTS", {kCount, kSeconds, kShare}, measurement["costliestObjects"]);
  }
  return measurement["comparison"] ? text + comparison_text(measurement["comparison"]) : text;
}

}  // namespace reckon
