#include "adapters/runtime/reporter.h"

#include <algorithm>

#include "adapters/runtime/line_text.h"
#include "core/decide/decide.h"
#include "core/state/askers.h"
#include "reckon/view.h"

namespace reckon {
namespace {

constexpr Duration kSummaryPeriod = 10 * kSecond;
constexpr size_t kMostRemembered = 100'000;

Value verb_of(const WriteFinished& outcome, const State& before) {
  const TaskState* task = before.tasks().find(outcome.task);
  if (task == nullptr) return {};
  const auto open =
      std::ranges::find(task->open_writes, outcome.key, [](const OpenWrite& sent) { return sent.write.key; });
  return open == task->open_writes.end() ? Value() : Value(name_of(open->write.verb));
}

bool has_older_version(const EngineSettings& settings, const Value& type) {
  return std::ranges::any_of(settings.controllers, [&](const EngineSettings::ControllerInfo& controller) {
    return std::ranges::any_of(controller.versions, [&](const VersionTable& table) {
      return table.types.contains(type) && table.types.children().back() != type;
    });
  });
}

Level level_of(WriteResult result) {
  if (result == WriteResult::kRefused) return Level::kError;
  if (result == WriteResult::kThrottled || result == WriteResult::kUnknown) return Level::kWarning;
  return result == WriteResult::kStored ? Level::kInfo : Level::kDebug;
}

}  // namespace

Reporter::Reporter(Journal& next, Loop& loop)
    : next_(next), loop_(loop), summary_timer_(loop, [this] {
        log_line(Level::kInfo, "left out lines; 'reckon log' has them all", {{"count", std::exchange(left_out_, 0)}});
      }) {}

void Reporter::append(const Record& record, const State& before) {
  next_.append(record, before);
  if (const auto* decision = record.as<Decision>()) {
    report_decision(*decision, record.seq, before);
  } else if (const auto* outcome = record.as<WriteFinished>()) {
    if (outcome->held_back()) report_held_back(*outcome, before);
  } else if (const auto* change = record.as<SourceChanged>()) {
    change->source.is_question() ? report_call(*change, before) : report_source(*change, before);
  } else if (const auto* answered = record.as<Answered>()) {
    if (said_.erase(answered->question) > 0 && may_log(Level::kInfo))
      log_line(Level::kInfo, "call succeeded again", {{"question", answered->question.kind()}});
  } else if (const auto* gone = record.as<ObjectGone>()) {
    said_.erase(gone->key);
  } else if (const auto* started = record.as<Started>()) {
    redactor_.emplace(EngineSettings::from_value(started->settings));
  }
}

void Reporter::report_source(const SourceChanged& change, const State& before) {
  const Key kind(change.source.scope().type(), "", "");
  const auto say = [&](Level level, std::string_view message) {
    if (!may_log(level)) return;
    log_line(level, message,
             {{"source", change.source.to_string()}, {"reason", change.reason}, {"error", change.message}});
  };
  if (change.event == SourceEvent::kFailed && change.reason.str() == kNotServed) {
    const Level level = has_older_version(before.settings(), kind.type()) ? Level::kDebug : Level::kInfo;
    if (!is_news(kind, "source", change.reason) || !may_log(level)) return;
    log_line(level, "waiting for a kind that is not installed", {{"source", Source(kind).to_string()}});
  } else if (change.event == SourceEvent::kFailed) {
    if (is_news(kind, "source", change.message)) say(Level::kError, "source failed; retrying");
  } else if (change.event == SourceEvent::kGap) {
    say(Level::kWarning, "events may have been missed; listing again");
  } else if (change.event == SourceEvent::kSynced) {
    const bool recovered = before.sources().phase(change.source) == SourcePhase::kFailed;
    if (recovered) is_news(kind, "source", {});
    say(recovered || change.source.scope().name().empty() ? Level::kInfo : Level::kDebug, "source synced");
  } else {
    say(Level::kDebug, change.event == SourceEvent::kOpened ? "source opened" : "source closed");
  }
}

void Reporter::report_call(const SourceChanged& change, const State& before) {
  const Key question = change.source.scope();
  if (change.event == SourceEvent::kClosed) said_.erase(question);
  if (change.event != SourceEvent::kFailed || !is_news(question, "call", change.message) || !may_log(Level::kError))
    return;
  const std::vector<Key> askers = askers_of(before, change.source);
  log_line(Level::kError, "call failed; retrying",
           {{"question", question.kind()},
            {"object", askers.empty() ? Value() : Value(askers.front().to_string())},
            {"error", change.message}});
}

void Reporter::report_decision(const Decision& decision, Seq seq, const State& before) {
  const TaskId& task = decision.task;
  for (const Key& action : decision.shadow ? new_actions(decision, before) : std::vector<Key>()) {
    log_line(
        Level::kInfo, "would call",
        {{"controller", task.controller}, {"question", action.kind()}, {"object", task.key.to_string()}, {"seq", seq}});
  }
  if (decision.suspended) return;
  const Value complaint = decision.error.unless_empty();
  if (is_news(task.key, task.controller.str(), complaint) && may_log(Level::kError)) {
    log_line(Level::kError, "reconciling failed; retrying",
             {{"controller", task.controller},
              {"object", task.key.to_string()},
              {"error", error_without_values(decision, before)},
              {"seq", seq}});
  }
  if (!decision.shadow) return;
  report_shadow_writes(decision, seq, before);
  for (const Value& gauge : decision.gauges.children()) {
    if (gauge["name"] != kTakeoverGauge || !is_news(task.key, kTakeoverGauge, gauge)) continue;
    const Value risks = gauge.at("/labels/risks").unless_empty();
    log_line(risks ? Level::kWarning : Level::kInfo, risks ? "not safe to take over" : "safe to take over",
             {{"controller", task.controller}, {"object", task.key.to_string()}, {"risks", risks}, {"seq", seq}});
  }
}

// These are all that a shadow run is for, so they have no budget.
void Reporter::report_shadow_writes(const Decision& decision, Seq seq, const State& before) {
  if (decision.writes.empty()) is_news(decision.task.key, "shadow", {});
  Value all;
  for (const Write& write : decision.writes) {
    all = all.appended(Value::array({name_of(write.verb), write.key.type(), write.key.name_value(), write.body}));
  }
  if (!redactor_ || !all || !is_news(decision.task.key, "shadow", all)) return;
  for (const Write& write : decision.writes) {
    log_line(Level::kInfo, "would write",
             {{"controller", decision.task.controller},
              {"verb", name_of(write.verb)},
              {"object", write.key.to_string()},
              {"changes", changed_paths(write, before.objects().object(write.key), *redactor_)},
              {"seq", seq}});
  }
}

void Reporter::report_held_back(const WriteFinished& outcome, const State& before) {
  if (!may_log(Level::kWarning)) return;
  log_line(Level::kWarning, "holding back a write that another manager keeps undoing",
           {{"controller", outcome.task.controller},
            {"verb", verb_of(outcome, before)},
            {"object", outcome.key.to_string()},
            {"manager", outcome.message},
            {"for", format_duration(outcome.retry_after)}});
}

void Reporter::report_outcome(const WriteOutcome& outcome) {
  const Write& write = outcome.request.write;
  const Level level = level_of(outcome.result);
  const bool stored = outcome.result == WriteResult::kStored;
  const Value error = stored ? Value() : Value(failure_without_values(outcome));
  if (stored) is_news(write.key, "write", {});
  if (level < Level::kInfo && !is_news(write.key, "write", error)) return;
  if (!may_log(level)) return;
  log_line(level, stored ? "wrote" : "write failed",
           {{"controller", outcome.request.task.controller},
            {"verb", name_of(write.verb)},
            {"object", write.key.to_string()},
            {"result", stored ? Value() : Value(name_of(outcome.result))},
            {"error", error.unless_empty()},
            {"resourceVersion", stored ? outcome.reply.at("/metadata/resourceVersion") : Value()},
            {"seq", outcome.request.decision}});
}

bool Reporter::is_news(const Key& key, std::string_view topic, const Value& text) {
  if (!text && !said_.contains(key)) return false;
  if (said_.size() >= kMostRemembered) said_.clear();
  Value& said = said_[key];
  if (said.member(topic) == text) return false;
  said = said.with_member(topic, text);
  if (said.empty()) said_.erase(key);
  return static_cast<bool>(text);
}

bool Reporter::may_log(Level level) {
  if (!logs(level)) return false;
  if (logs(Level::kDebug)) return true;
  const Duration now = loop_.now();
  Duration& full_at = budget_full_at_.at(static_cast<size_t>(level));
  if (full_at - now < kBurstLines * kLinePeriod) {
    full_at = std::max(full_at, now) + kLinePeriod;
    return true;
  }
  if (left_out_++ == 0) summary_timer_.start(kSummaryPeriod);
  return false;
}

}  // namespace reckon
