#include "replay/cause/cause_value.h"

#include <fmt/core.h>

#include "replay/cause/undo.h"
#include "replay/output/record_json.h"

namespace reckon::diagnosis {
namespace {

Value named(const Key& key) { return with_members(key_value(key), Value::object({{"namespace", key.ns()}})); }

}  // namespace

Value root_change_value(const Change& change, const Redactor& redactor) {
  const auto side = [&](const Value& object) {
    return change.field.empty() ? Value() : redactor.object(change.key, object).at(change.field);
  };
  Difference difference{change.field, change.knows_before ? side(change.old_object) : Value(), side(change.new_object)};
  if (!change.field.empty()) difference = narrowest(difference);
  const bool is_recorded = change.witness == Witness::kRecord;
  return with_members(
      with_members(named(change.key), change.author.to_value()),
      Value::object(
          {{"event", name_of(change.event)},
           {"field", Value(difference.pointer).unless_empty()},
           {"before", difference.before},
           {"after", difference.after},
           {"beforeUnknown", change.knows_before || change.event != ChangeEvent::kChanged ? Value() : Value(true)},
           {"seq", is_recorded ? Value(change.seq) : Value()},
           {"time", is_known(change.time) ? time_value(change.time) : Value()},
           {"inferred", is_recorded ? Value() : Value(true)}}));
}

Value cause_value(const RootCause& cause, const Redactor& redactor, std::string_view connection) {
  Value via = Value::array();
  for (const Step& step : cause.via)
    via = via.appended(named(step.key)
                           .with_member("relation", step.relation)
                           .with_member("inferred", step.inferred ? Value(true) : Value()));
  Value evidence = Value::array();
  for (const std::string& text : cause.evidence) evidence = evidence.appended(redactor.message(text));
  return with_members(
      root_change_value(cause.change, redactor),
      Value::object(
          {{"via", via},
           {"evidence", evidence},
           {"confidence", cause.is_shown    ? "shown"
                          : cause.is_likely ? "likely"
                                            : "possible"},
           {"undo", Value(cause.is_repeated ? "" : undo_command(cause.change, redactor, connection)).unless_empty()}}));
}

std::string change_sentence(const Value& change, size_t longest_value) {
  const Value who = change["user"].or_else(change["manager"]).or_else("someone");
  std::string text = fmt::format("{} {} {}", who.str(), change["event"].str(), display_key(change));
  if (!change["field"]) return text;
  const std::string_view field = change["field"].str();
  const Value before = change["before"];
  const Value after = change["after"];
  if (before && after) {
    const auto [was, is] = brief_pair(before, after, longest_value);
    return fmt::format("{} {} from {} to {}", text, field, was, is);
  }
  const size_t longest_alone = longest_value * 4 / 3;
  if (before) return fmt::format("{}: removed {}, which was {}", text, field, brief(before, longest_alone));
  if (!after) return fmt::format("{}: removed {}", text, field);
  if (field.ends_with("kubernetes.io~1restartedAt"))
    return fmt::format("{} restarted {}", who.str(), display_key(change));
  const bool is_added = change["event"] == "changed" && !change["beforeUnknown"];
  return fmt::format("{}{} {} = {}", text,
                     is_added                       ? ": added"
                     : change["event"] == "changed" ? ": set"
                                                    : " with",
                     field, brief(after, longest_alone));
}

}  // namespace reckon::diagnosis
