#include "replay/output/terminal.h"

#include <fmt/core.h>

#include <algorithm>

#include "reckon/json.h"
#include "reckon/key.h"
#include "reckon/text.h"
#include "reckon/yaml.h"

namespace reckon {

std::string Palette::operator()(Ink ink, std::string_view text) const {
  if (!colour || ink == Ink::kPlain || text.empty()) return printable(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(ink), printable(text));
}

std::string brief(const Value& value, size_t limit) {
  if (!value) return "(none)";
  const std::string json = to_json(value);
  return json.size() <= limit ? json : std::string(clip(json, limit)) + "...";
}

std::string display_block(std::string_view prefix, const Value& value, const Palette& palette, Ink ink) {
  if (!value) return {};
  const std::string block = value.children().empty() ? to_json(value) : to_yaml(value);
  std::string text;
  for (const std::string_view line : split(trim(block), '\n'))
    text += palette(ink, fmt::format("{}{}", prefix, line)) + "\n";
  return text;
}

std::string display_key(const Value& named) {
  const Key key(type_of("", named["kind"].str(), named["cluster"].str()), named["namespace"], named["name"]);
  return printable(trim(key.to_string()));
}

std::string display_time(Time time) { return time == 0 ? "-" : format_time(time); }

std::string display_seq(uint64_t seq) { return seq >= kUnnumbered ? "-" : std::to_string(seq); }

std::string display_moment(uint64_t seq, Time time) {
  if (seq >= kUnnumbered) return time == 0 ? "the start" : fmt::format("the record at {}", format_time(time));
  return time == 0 ? fmt::format("record {}", seq) : fmt::format("record {} at {}", seq, format_time(time));
}

std::string display_moment(const Value& moment) {
  const std::string text = display_moment(moment["seq"].integer(), parse_time(moment["time"].str()).value_or(0));
  return moment["timeGuessed"] ? text + " (a guessed time)" : text;
}

std::pair<std::string, std::string> brief_pair(const Value& first, const Value& second, size_t limit) {
  constexpr size_t kContext = 20;
  const std::string before = brief(first, SIZE_MAX);
  const std::string after = brief(second, SIZE_MAX);
  const size_t alike = std::ranges::mismatch(before, after).in1 - before.begin();
  const bool cut = std::max(before.size(), after.size()) > limit && alike > std::max(kContext, limit / 2);
  const size_t skipped = cut ? clip(before, alike - kContext).size() : 0;
  const auto shown = [&](std::string_view text) {
    text.remove_prefix(skipped);
    return fmt::format("{}{}{}", cut ? "..." : "", clip(text, limit), text.size() > limit ? "..." : "");
  };
  return {shown(before), shown(after)};
}

std::string display_difference(const Difference& difference, const Palette& palette, size_t limit) {
  const auto [before, after] = brief_pair(difference.before, difference.after, limit);
  return fmt::format("{}: {} -> {}", printable(difference.pointer.empty() ? "the object" : difference.pointer),
                     palette(Ink::kRed, before), palette(Ink::kGreen, after));
}

std::string display_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], printable(row[i]).size());
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      text += i + 1 == row.size() ? printable(row[i]) : fmt::format("{:{}}   ", printable(row[i]), widths[i]);
    }
    text += '\n';
  }
  return text;
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace reckon
