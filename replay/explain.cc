#include "replay/explain.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/value/pointer.h"
#include "replay/grounds.h"
#include "replay/lookup.h"
#include "replay/record_value.h"
#include "replay/timeline.h"

namespace reckon {
namespace {

constexpr size_t kMostDecisions = 16;
constexpr size_t kMostCauses = 8;
constexpr size_t kMostEarlierChanges = 5;

std::string_view event_of(const Version& version) {
  if (version.key.is_question()) return "answered";
  if (!version.after) return "deleted";
  if (is_replacement(version.before, version.after)) return "replaced";
  if (version.before) return "updated";
  return shows_creation(version.origin, version.actor) ? "created" : "seen";
}

class Explainer {
 public:
  Explainer(Past& past, const Redactor& redactor) : past_(past), redactor_(redactor) {}

  // One version: what it changed, who made it and, if that was reckon, why.
  Value step(const Influence& influence, std::string_view field, bool follow) {
    const Version& version = influence.version;
    const std::vector<FieldChange> changes = changes_of(influence, redactor_);
    Value result = with_members(key_value(redactor_.key(version.key)), moment_value(version.seq, version.time))
                       .with_member("event", event_of(version))
                       .with_member("listed", version.origin == Origin::kList ? Value(true) : Value());
    for (const FieldChange& change : changes)
      result = result.with_member("changes", result["changes"].appended(change_value(change)));
    if (!field.empty() || version.key.is_question()) {
      result = result.with_member("before", redactor_.object(version.key, version.before).at(field))
                   .with_member("after", redactor_.object(version.key, version.after).at(field));
    }
    const Value before = is_replacement(version.before, version.after) ? Value() : version.before;
    const Author author =
        changes.empty() ? author_of(before, version.after, field, version.actor) : main_author(changes);
    result = with_members(result, author.to_value());
    const std::optional<PastDecision> made = past_.writer_of(version);
    if (!made) return result;
    result = result.with_member("write", write_of(*made, version, field));
    return result.with_member("decision", decision(*made, follow && explained_.size() < kMostDecisions &&
                                                              explained_.insert(made->seq).second));
  }

  Value task_value(const TaskState& task) {
    const std::optional<PastDecision> last = past_.decision(task.last_decision);
    Value refusals;
    for (const Refusal& refusal : task.refusals) {
      refusals = refusals.appended(with_members(
          key_value(refusal.write.key),
          Value::object(
              {{"verb", name_of(refusal.write.verb)}, {"code", refusal.code}, {"message", refusal.message}})));
    }
    const Value error = last ? last->decision.error : Value();
    const bool held_up = task.waits_for || error || refusals;
    return Value::object(
        {{"controller", task.id.controller},
         {"waitsFor", task.waits_for},
         {"error", error},
         {"refusals", refusals},
         {"runsAgainAt", time_value(Scheduler::wake_time(task)).unless_empty()},
         {"decision", last ? moment_value(last->seq, last->time)
                                 .with_member("inputs", held_up ? inputs_of(*last, past_, redactor_) : Value())
                           : Value()}});
  }

 private:
  Value write_of(const PastDecision& made, const Version& version, std::string_view field) const {
    const auto write = std::ranges::find_if(made.decision.writes,
                                            [&](const Write& sent) { return same_object(sent.key, version.key); });
    if (write == made.decision.writes.end()) return {};
    const Value asked = apply_merge_patch(version.before, write->body).at(field);
    const Value stored = version.after.at(field);
    const bool adjusted =
        !field.empty() && write->verb != Verb::kDelete && version.after && stored.children().empty() && asked != stored;
    return Value::object({{"verb", name_of(write->verb)},
                          {"body", redactor_.write(*write).body},
                          {"adjusted", adjusted ? Value(true) : Value()}});
  }

  Value decision(const PastDecision& made, bool follow) {
    const Trigger& trigger = made.decision.trigger;
    Value head = with_members(moment_value(made.seq, made.time),
                              Value::object({{"controller", made.decision.task.controller},
                                             {"task", key_value(made.decision.task.key)},
                                             {"trigger", Value::object({{"cause", name_of(trigger.cause)},
                                                                        {"seq", trigger.seq},
                                                                        {"text", trigger_text(trigger)}})}}));
    if (!follow) return head;
    const Grounds grounds = grounds_of(made, past_);
    const Value inputs = inputs_of(made, past_, redactor_);
    std::vector<Value> causes;
    for (const Influence& influence : grounds.changed) {
      if (causes.size() < kMostCauses) causes.push_back(step(influence, "", true));
    }
    return with_members(
        head, Value::object({{"inputs", inputs},
                             {"comparedWith", grounds.compared_with == 0 ? Value() : Value(grounds.compared_with)},
                             {"causes", Value::array(causes)},
                             {"causeCount", grounds.changed.size()}}));
  }

  Past& past_;
  const Redactor& redactor_;
  std::set<Seq> explained_;
};

// Everything but what the API server changes on each write.
Value meaningful_fields(const Value& object) {
  std::set<std::string> pointers = {"/spec",
                                    "/status",
                                    "/data",
                                    "/metadata/labels",
                                    "/metadata/annotations",
                                    "/metadata/finalizers",
                                    "/metadata/ownerReferences",
                                    "/metadata/deletionTimestamp"};
  for (const auto& [name, value] : object.members()) {
    if (name != "metadata") pointers.insert(pointer_to("", name));
  }
  return Value::array(std::vector<Value>(pointers.begin(), pointers.end()));
}

Value owners_value(const Value& object, std::string_view pointer) {
  Value owners = Value::array();
  if (!object.at(pointer)) return owners;
  for (const Value& entry : owners_of(object, pointer))
    owners = owners.appended(entry.without("/fieldsV1").without("/fieldsType").without("/apiVersion"));
  return owners;
}

// Conditions that say that something is missing. Those such as "Paused" or "DiskPressure" are good when false.
Value unmet_conditions(const Value& object) {
  Value unmet;
  for (const Value& condition : object.at("/status/conditions").items()) {
    const std::string_view type = condition["type"].str();
    const bool wanted = type.ends_with("Ready") || type.ends_with("Available") || type.ends_with("Scheduled");
    if (wanted && condition["status"].str() != "True") unmet = unmet.appended(condition);
  }
  return unmet;
}

}  // namespace

Result<Value> explain(Past& past, const State& state, const Key& key, std::string_view pointer,
                      const Redactor& redactor) {
  const ObjectState* held = find_any_version(state, key);
  const Value object = held == nullptr ? Value() : redactor.object(key, held->object);
  const Value pointers = pointer.empty() ? meaningful_fields(object) : Value::array({pointer});
  Past::Search search = past.changes(key, pointers, state.last_seq(), 1 + (pointer.empty() ? 0 : kMostEarlierChanges));
  if (!pointer.empty()) {
    // An object that came or went without the field says nothing about it.
    std::erase_if(search.found,
                  [&](const Version& version) { return !version.before.at(pointer) && !version.after.at(pointer); });
  }
  Explainer explainer(past, redactor);
  Value change;
  Value earlier;
  for (const Version& version : search.found) {
    const Value step = explainer.step({version, pointers}, pointer, !change);
    (change ? earlier : change) = change ? earlier.appended(step) : step;
  }
  Value tasks;
  for (const TaskState* task : state.tasks().all()) {
    if (same_object(task->id.key, key)) tasks = tasks.appended(explainer.task_value(*task));
  }
  RECKON_TRY(past.status());
  return with_members(
      key_value(held == nullptr ? key : held->key),
      Value::object(
          {{"at", moment_value(state.last_seq(), state.now())},
           {"exists", held != nullptr},
           {"field", Value(pointer).unless_empty()},
           {"value", pointer.empty() ? Value() : object.at(pointer)},
           {"owners", owners_value(object, pointer)},
           {"change", change},
           {"earlier", earlier},
           {"notSearchedUpTo", search.gave_up_at == 0 ? Value() : Value(search.gave_up_at)},
           {"tasks", tasks},
           {"finalizers", object.at("/metadata/deletionTimestamp") ? object.at("/metadata/finalizers") : Value()},
           {"unmetConditions", unmet_conditions(object)}}));
}

}  // namespace reckon
