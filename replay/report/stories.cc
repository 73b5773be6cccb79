#include "replay/report/stories.h"

#include <fmt/core.h>

#include <string_view>

#include "replay/cause/cause_value.h"
#include "replay/report/rows.h"

namespace reckon {
namespace {

// Enough for any image name with its digest.
constexpr size_t kLongestValue = 300;
constexpr size_t kMostOtherCauses = 2;

Key key_in(const Value& named) {
  if (named["kind"].empty()) return {};
  return {type_of(named["apiVersion"].str(), named["kind"].str(), named["cluster"].str()),
          named["namespace"].or_else(""), named["name"].or_else("")};
}

Value milliseconds(const Value& time) {
  const Time parsed = parse_time(time.str()).value_or(0);
  return parsed == 0 ? Value() : Value(parsed / kMillisecond);
}

Value change_step(std::string_view role, const Value& change) {
  if (!change) return {};
  const Value difference =
      Value::object({{"pointer", change["field"]}, {"before", change["before"]}, {"after", change["after"]}});
  const Value who = change["user"].or_else(change["manager"]).or_else("someone");
  const bool restarts = change["after"] && change["field"].str().ends_with("kubernetes.io~1restartedAt");
  return Value::object({{"role", change["confidence"] == "possible" ? "possible cause" : role},
                        {"subject", subject_value(key_in(change))},
                        {"seq", change["seq"]},
                        {"time", milliseconds(change["time"])},
                        {"inferred", change["inferred"]},
                        {"sentence", diagnosis::change_sentence(change, kLongestValue)},
                        {"text", fmt::format("{} by {}", restarts ? "restarted" : change["event"].str(), who.str())},
                        {"change", change["field"] && !restarts ? difference : Value()}});
}

Value symptom_step(const Value& symptom, const Redactor& redactor) {
  const bool quotes = symptom["message"] || symptom["reason"];
  // One without an onset, such as a fight, is best seen in its latest record.
  const Value shown = symptom[symptom["began"] ? "first" : "last"];
  return Value::object({{"role", "symptom"},
                        {"type", symptom["type"]},
                        {"subject", subject_value(key_in(symptom))},
                        {"seq", shown["seq"]},
                        {"time", milliseconds(symptom["began"].or_else(symptom.at("/first/time")))},
                        {"firstSeq", symptom.at("/first/seq")},
                        {"ended", milliseconds(symptom["ended"])},
                        {"goesOn", symptom["began"] && !symptom["ended"]},
                        {"text", quotes ? redactor.message(symptom["summary"]) : symptom["summary"]}});
}

}  // namespace

Value story_of(const Value& finding, const Redactor& redactor) {
  const Value causes = finding["causes"];
  const Value cause = causes.item(0);
  std::vector<Value> steps = {change_step("cause", cause)};
  for (const Value& step : cause["via"].items()) {
    steps.push_back(Value::object({{"role", "via"},
                                   {"subject", subject_value(key_in(step))},
                                   {"text", step["relation"]},
                                   {"inferred", step["inferred"]}}));
  }
  steps.push_back(change_step("trigger", finding["trigger"]));
  steps.push_back(symptom_step(finding, redactor));

  std::vector<Value> evidence;
  for (const Value& line : finding["evidence"].items()) {
    evidence.push_back(Value::object({{"role", "evidence"},
                                      {"subject", subject_value(key_in(finding))},
                                      {"seq", line["seq"]},
                                      {"time", milliseconds(line["time"])},
                                      {"text", redactor.message(line["text"])}}));
  }
  std::vector<Value> others;
  for (size_t i = 1; i <= kMostOtherCauses; ++i) others.push_back(change_step("cause", causes.item(i)));
  std::vector<Value> symptoms;
  for (const Value& symptom : finding["symptoms"].items()) symptoms.push_back(symptom_step(symptom, redactor));
  return Value::object({{"type", finding["type"]},
                        {"subject", subject_value(key_in(finding))},
                        {"resolved", finding["resolved"].is_true()},
                        {"steps", Value::array(steps)},
                        {"reasons", cause["evidence"].or_else(Value::array())},
                        {"evidence", Value::array(evidence)},
                        {"otherCauses", Value::array(others)},
                        {"otherSymptoms", Value::array(symptoms)},
                        {"missing", finding["missing"]},
                        {"undo", cause["undo"]},
                        {"next", finding["next"]}});
}

std::vector<Mention> mentions_in(const Value& finding) {
  std::vector<Mention> found;
  const auto add = [&](const Value& named) {
    if (!named["name"].empty()) found.push_back({key_in(named), static_cast<Seq>(named["seq"].integer())});
  };
  add(finding);
  add(finding["trigger"]);
  for (size_t i = 0; i <= kMostOtherCauses; ++i) add(finding["causes"].item(i));
  for (const Value& step : finding.at("/causes/0/via").items()) add(step);
  for (const Value& symptom : finding["symptoms"].items()) add(symptom);
  return found;
}

}  // namespace reckon
