#include "controllers/postgres/protocol/control_data.h"

#include <algorithm>
#include <utility>

#include "controllers/postgres/protocol/names.h"
#include "reckon/json.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

constexpr std::pair<std::string_view, std::string_view> kTokenFields[] = {
    {"latestCheckpointTimelineID", kCheckpointTimeline},
    {"redoWalFile", kRedoFile},
    {"databaseSystemIdentifier", "Database system identifier"},
    {"latestCheckpointREDOLocation", kRedoLocation},
    {"timeOfLatestCheckpoint", "Time of latest checkpoint"}};

}  // namespace

Value control_field(const Value& text, std::string_view name) {
  for (const std::string_view line : split(text.str(), '\n')) {
    if (line.starts_with(name) && line.substr(name.size()).starts_with(':')) return trim(line.substr(name.size() + 1));
  }
  return {};
}

bool is_shut_down(const Value& text) {
  return control_field(text, "Database cluster state").str().starts_with("shut down");
}

std::string promotion_token(const Value& text) {
  Value token = Value::object({{"operatorVersion", kUpstreamVersion}});
  for (const auto& [member, line] : kTokenFields) token = token.with_member(member, control_field(text, line));
  return base64_encode(to_json(token));
}

bool is_promotion_token(std::string_view token) {
  const Value content = parse_json(base64_decode(token).value_or("")).value_or(Value());
  return !content["operatorVersion"].str().empty() &&
         std::ranges::none_of(kTokenFields, [&](const auto& field) { return content[field.first].str().empty(); });
}

}  // namespace reckon::postgres
