// What a test can learn of a Scenario, beyond its objects.
#include "core/decide/decide.h"
#include "core/redact/redact.h"
#include "core/testkit/runner.h"
#include "reckon/json.h"

namespace reckon {

static_assert(Scenario::kMasked == kMasked);

std::string Scenario::waits_for(std::string_view name) const {
  const TaskState* task = runner_->task_of(find(name));
  return std::string(task != nullptr ? task->waits_for.str() : "");
}

std::string Scenario::error(std::string_view name) const {
  const TaskState* task = runner_->task_of(find(name));
  if (task == nullptr || task->last_decision == 0) return {};
  return std::string(records().at(task->last_decision - 1).as<Decision>()->error.str());
}

Value Scenario::gauges(std::string_view name) const {
  const TaskState* task = runner_->task_of(find(name));
  return task != nullptr ? task->gauges : Value();
}

int Scenario::failures(std::string_view name) const {
  const TaskState* task = runner_->task_of(find(name));
  return task != nullptr ? task->failures : 0;
}

bool Scenario::backs_off(std::string_view name) const {
  const TaskState* task = runner_->task_of(find(name));
  return task != nullptr && task->retry_at != 0;
}

std::vector<std::string> Scenario::writes() { return std::exchange(runner_->writes, {}); }
std::vector<Key> Scenario::actions() { return std::exchange(runner_->actions, {}); }
size_t Scenario::decisions() { return std::exchange(runner_->decisions, 0); }
const std::vector<EventRequest>& Scenario::events() const { return runner_->events; }
const std::vector<Record>& Scenario::records() const { return runner_->records; }
size_t Scenario::record_count() const { return records().size(); }
const State& Scenario::state() const { return runner_->engine->state(); }

std::vector<Key> Scenario::questions() const {
  std::vector<Key> asked;
  for (const SourceState* source : state().sources().all()) {
    if (source->source.is_question()) asked.push_back(source->source.scope());
  }
  return asked;
}

std::vector<Value> Scenario::decided_bodies() const {
  std::vector<Value> bodies;
  for (const Record& record : records()) {
    if (const Decision* decision = record.as<Decision>()) {
      for (const Write& write : decision->writes) bodies.push_back(write.body);
    }
  }
  return bodies;
}

std::vector<Seq> Scenario::divergences() const {
  std::vector<Seq> diverged;
  State replayed;
  for (const Record& record : records()) {
    if (const Decision* decision = record.as<Decision>()) {
      const TaskState* task = replayed.tasks().next(replayed.ready_controllers());
      if (task == nullptr || decide(runner_->controllers, replayed, *task) != *decision) diverged.push_back(record.seq);
    }
    replayed.apply(record);
  }
  return diverged;
}

Value Scenario::masked(const Value& object) const {
  return Redactor(state().settings()).object(Key::of(object), object);
}

std::string Scenario::log_text(Secrets secrets) const {
  const Redactor redactor = secrets == Secrets::kShown ? Redactor::none() : Redactor(state().settings());
  std::string text;
  for (const Record& stored : records()) {
    const Record record = redactor.record(stored);
    if (const auto* seen = record.as<ObjectSeen>()) text += to_json(seen->object);
    if (const auto* given = record.as<Answered>())
      text += to_json(Value::array({given->question.name_value(), given->answer}));
    if (const auto* change = record.as<SourceChanged>())
      text += to_json(Value::array({change->source.scope().name_value(), change->message}));
    if (const auto* outcome = record.as<WriteFinished>())
      text += to_json(Value::array({outcome->message, outcome->memory}));
    if (const auto* decision = record.as<Decision>()) {
      text += to_json(Value::array({decision->error, decision->waits_for}));
      for (const Write& write : decision->writes) text += to_json(write.body);
    }
  }
  return text;
}

}  // namespace reckon
