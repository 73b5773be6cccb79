#include "replay/report/rows.h"

#include <fmt/core.h>

#include <optional>
#include <string>
#include <utility>

#include "reckon/text.h"
#include "replay/cause/health.h"
#include "replay/cause/workloads.h"
#include "replay/explain/decision_inputs.h"
#include "replay/explain/explain.h"
#include "replay/output/record_json.h"
#include "replay/query/object_query.h"

namespace reckon {
namespace {

constexpr size_t kMostCauses = 20;

Value if_set(bool flag) { return flag ? Value(true) : Value(); }

Value author_value(const Author& author) {
  return author.known() ? author.to_value().without("/userAgent").with_member("text", author.to_string()) : Value();
}

Value changes_value(const std::vector<FieldChange>& changes) {
  std::vector<Value> values;
  values.reserve(changes.size());
  for (const auto& [difference, author] : changes) {
    values.push_back(Value::object({{"pointer", difference.pointer},
                                    {"before", difference.before},
                                    {"after", difference.after},
                                    {"author", author_value(author)}}));
  }
  return Value::array(values);
}

// What became of an audited request that did not succeed, in the words for reckon's own writes.
Value result_of(const Record& record) {
  const auto* noted = record.as<Noted>();
  const int64_t code = noted == nullptr ? 0 : noted->note["code"].integer();
  if (code < 400) return {};
  if (code >= 500) return "error";
  if (code == 409) return name_of(WriteResult::kConflict);
  return name_of(code == 429 && noted->note["subresource"] != "eviction" ? WriteResult::kThrottled
                                                                         : WriteResult::kRefused);
}

}  // namespace

Value subject_value(const Key& key) {
  if (!key) return {};
  if (key.is_question()) return Value::object({{"kind", "Question"}, {"name", key.kind()}});
  return Value::object({{"group", Value(key.group()).unless_empty()},
                        {"kind", key.kind()},
                        {"namespace", key.ns_value().unless_empty()},
                        {"name", key.name_value().unless_empty()},
                        {"cluster", Value(key.cluster()).unless_empty()},
                        {"words", key.name().empty() ? Value() : Value(command_words(key))}});
}

RowMaker::Known& RowMaker::known(const Key& key) {
  const auto [entry, is_new] = known_.try_emplace(key);
  if (is_new) entry->second.subject = subject_value(key);
  return entry->second;
}

std::vector<Value> RowMaker::rows_of(const Record& record, const Moment& before, const Redactor& redactor,
                                     Wanted wanted) {
  const std::optional<Version> version = version_of(record, before);
  std::vector<TimelineEntry> entries = timeline_entries(record, before, redactor);
  if (entries.empty() && version && !version->key.is_question() && version->before != version->after)
    entries.push_back({record.seq, record.time, "", version->key});
  std::vector<Value> rows;
  for (TimelineEntry& entry : entries) {
    if (wanted(entry))
      rows.push_back(event_row(std::move(entry), record, before, version ? &*version : nullptr, redactor));
  }
  return rows;
}

Value RowMaker::event_row(TimelineEntry entry, const Record& record, const Moment& before, const Version* version,
                          const Redactor& redactor) {
  const Value after = version != nullptr ? redactor.object(version->key, version->after) : Value();
  std::optional<PastDecision> made;
  if (const auto* decision = record.as<Decision>()) made = history_.decision(decision->task.key, record.seq);
  Author finisher;
  Value inferred;
  // A version's text is made from the masked object.
  if (version == nullptr) entry.text = redactor.message(entry.text).str();
  if (version != nullptr && !entry.event.empty()) {
    if (!before.settings().controllers.empty()) made = history_.writer_of(*version);
    if (entry.changes.empty() && after) entry.changes.push_back({{"", {}, after}, entry.author});
    finisher = author_from_actor(version->actor["finishedBy"]);
    if (after && version->actor["inferred"]) inferred = "inferred from the request, since the reply lacks the object";
    if (made && only_finished_deletion(*made, *version)) {
      finisher = {made->decision.task.controller, {}, {}};
      entry.text = ending_text(finisher.to_value());
    } else if (made) {
      entry.author = {made->decision.task.controller, {}, {}};
      inferred = made->inferred_write;
    }
  }
  const bool is_object = version != nullptr && !entry.key.is_question();
  return Value::object({{"seq", entry.seq},
                        {"time", entry.time / kMillisecond},
                        {"event", entry.event},
                        {"result", result_of(record)},
                        {"subject", entry.key.is_question() ? subject_value(entry.key) : known(entry.key).subject},
                        {"author", author_value(entry.author)},
                        {"finisher", author_value(finisher)},
                        {"text", entry.text},
                        {"changes", changes_value(entry.changes)},
                        {"decision", made ? decision_value(*made, redactor) : Value()},
                        {"guessed", if_set(entry.time_guessed)},
                        {"listed", if_set(is_object && version->origin == Origin::kList)},
                        {"inferred", inferred},
                        {"state", is_object ? state_of(entry.key, after) : Value()},
                        {"object", is_object ? after : Value()}});
}

Value RowMaker::version_row(const Key& key, const Value& object) {
  return Value::object({{"subject", known(key).subject}, {"state", state_of(key, object)}, {"object", object}});
}

Value RowMaker::state_of(const Key& key, const Value& object) {
  if (!object) return Value::object({{"gone", true}});
  Known& last = known(key);
  if (!last.spec || last.spec != object["spec"]) {
    std::vector<Value> references;
    for (const diagnosis::Reference& reference : references_.in(key, object))
      references.push_back(
          Value::object({{"subject", known(reference.key).subject}, {"relation", reference.relation}}));
    last.spec = object["spec"];
    last.references = Value::array(references).unless_empty();
  }
  std::vector<Value> owners;
  for (const Value& owner : object.at("/metadata/ownerReferences").items()) {
    const Value subject = known(diagnosis::placed(diagnosis::owner_key(key, owner))).subject;
    owners.insert(owner["controller"].is_true() ? owners.begin() : owners.end(), subject);
  }
  const Value selector = diagnosis::is_a(key, kService.kind) ? object.at("/spec/selector") : Value();
  return Value::object({{"trouble", Value(diagnosis::trouble_in(key, object)).unless_empty()},
                        {"owners", Value::array(owners).unless_empty()},
                        {"references", last.references},
                        {"about", subject_value(diagnosis::subject_of_event(key, object))},
                        {"labels", diagnosis::is_pod(key) ? object.at("/metadata/labels").unless_empty() : Value()},
                        {"selector", selector.unless_empty()}});
}

Value RowMaker::decision_value(const PastDecision& made, const Redactor& redactor) {
  const Grounds grounds = grounds_of(made, history_);
  std::vector<Value> causes;
  for (const Influence& influence : grounds.changed) {
    if (causes.size() == kMostCauses) break;
    causes.push_back(Value::object({{"seq", influence.version.seq},
                                    {"subject", subject_value(influence.version.key)},
                                    {"changes", changes_value(changes_of(influence, redactor))}}));
  }
  std::vector<Value> inputs;
  for (const Value& input : inputs_of(made, history_, redactor).items())
    inputs.emplace_back(join(input_lines(input), "\n"));
  return Value::object({{"seq", made.seq},
                        {"controller", made.decision.task.controller},
                        {"task", subject_value(made.decision.task.key)},
                        {"trigger", trigger_text(made)},
                        {"comparedWith", grounds.compared_with},
                        {"causes", Value::array(causes)},
                        {"inputs", Value::array(inputs)}});
}

}  // namespace reckon
