#include "adapters/monitoring/record_metrics.h"

#include <algorithm>
#include <map>

#include "reckon/view.h"

namespace reckon {
namespace {

constexpr size_t kMostTurns = 4096;
constexpr size_t kMostRivals = 100;
constexpr size_t kMostGaugeSeries = 1000;
constexpr std::string_view kEndingNames[] = {"success", "error", "requeue", "requeue_after"};

Value by_controller(const Value& name) { return Value::object({{"controller", name}}); }
Value by_queue(const Value& name) { return by_controller(name).with_member("name", name); }

bool is_metric_name(std::string_view name) {
  return !name.empty() && name[0] >= 'a' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == name.npos;
}

void expose_gauges(Exposition& out, const std::vector<const TaskState*>& tasks) {
  std::map<std::string_view, std::vector<std::pair<Value, Value>>> families;
  size_t series = 0;
  size_t omitted = 0;
  for (const TaskState* task : tasks) {
    for (const Value& gauge : task->gauges.children()) {
      const Value labels =
          gauge["labels"].with_member("namespace", task->id.key.ns()).with_member("name", task->id.key.name());
      const bool valid = is_metric_name(gauge["name"].str()) &&
                         std::ranges::all_of(labels.shape().children(), is_metric_name, &Value::str);
      if (!valid || series == kMostGaugeSeries) {
        ++omitted;
        continue;
      }
      ++series;
      families[gauge.member("name").str()].emplace_back(gauge["value"], labels);
    }
  }
  for (const auto& [name, samples] : families) {
    out.gauge("reckon_" + std::string(name), "Set by a controller for each of its objects.");
    for (const auto& [value, labels] : samples) out.add(value, labels);
  }
  out.gauge("reckon_omitted_series", "Series of controllers' gauges that are over the limit, or misnamed.")
      .add(omitted);
}

void expose_held_writes(Exposition& out, const std::vector<const TaskState*>& tasks) {
  std::map<std::pair<std::string_view, std::string_view>, size_t> counts;
  for (const TaskState* task : tasks) {
    for (const HeldWrite& held : task->held) ++counts[{task->id.controller.str(), held.rival.str()}];
  }
  out.gauge("reckon_contested_writes", "Writes that are held back because this manager keeps undoing them.");
  for (const auto& [parties, count] : counts)
    out.add(count, by_controller(parties.first).with_member("manager", parties.second));
}

void expose_sources(Exposition& out, const State& state) {
  std::map<std::string_view, size_t> phases = {{"listing", 0}, {"synced", 0}, {"failed", 0}, {"not_served", 0}};
  for (const SourceState* source : state.sources().all()) {
    if (source->source.is_question()) continue;
    const std::string_view failure = source->reason.str() == kNotServed ? "not_served" : "failed";
    ++phases[source->phase == SourcePhase::kFailed   ? failure
             : source->phase == SourcePhase::kSynced ? "synced"
                                                     : "listing"];
  }
  out.gauge("reckon_sources", "Lists and watches that are open, by phase.");
  for (const auto& [phase, count] : phases) out.add(count, Value::object({{"phase", phase}}));
}

}  // namespace

RecordMetrics::RecordMetrics(Loop& loop, const EngineSettings& settings) : loop_(loop) {
  for (const EngineSettings::ControllerInfo& controller : settings.controllers) counts_of(controller.name);
}

void RecordMetrics::attach(Journal& next) {
  next_ = &next;
  turns_.clear();
  unsynced_.clear();
  open_.clear();
}

RecordMetrics::Counts& RecordMetrics::counts_of(const Value& controller) {
  const auto found = std::ranges::find(controllers_, controller, &Counts::controller);
  return found != controllers_.end() ? *found : controllers_.emplace_back(Counts{controller});
}

void RecordMetrics::append(const Record& record, const State& before) {
  next_->append(record, before);
  const Duration now = loop_.now();
  if (auto& [name, total] = records_[record.body.index()]; total++ == 0) name = name_of(record.body);
  if (const auto* decision = record.as<Decision>()) {
    count(*decision, record, before.leader(), now);
  } else if (const auto* outcome = record.as<WriteFinished>()) {
    count(*outcome, now);
  } else if (const auto* change = record.as<SourceChanged>()) {
    gaps_ += change->event == SourceEvent::kGap ? 1 : 0;
    if (change->event == SourceEvent::kClosed) failing_questions_.erase(change->source.scope());
    if (change->reason.str() == kCallFailed) {
      ++call_failures_[std::string(change->source.scope().kind())];
      failing_questions_.insert(change->source.scope());
    }
  } else if (const auto* answered = record.as<Answered>()) {
    failing_questions_.erase(answered->question);
  } else if (record.as<TurnBegan>() != nullptr) {
    if (turns_.size() == kMostTurns) turns_.pop_front();
    turns_.emplace_back(record.seq, now);
  }
  last_record_at_ = now;
}

void RecordMetrics::count(const Decision& decision, const Record& record, bool leader, Duration now) {
  Counts& counts = counts_of(decision.task.controller);
  if (!turns_.empty()) {
    const auto later = std::ranges::upper_bound(turns_, decision.trigger.seq, {}, &std::pair<Seq, Duration>::first);
    counts.queued.observe(last_record_at_ - (later == turns_.begin() ? later : later - 1)->second);
  }
  Ending ending = decision.timer != 0 ? kRequeueAfter : kSuccess;
  if (decision.suspended) ending = kRequeue;
  if (!decision.error.empty() || decision.blocked) ending = kError;
  if (!decision.writes.empty() && !decision.shadow) {
    open_[record.seq] = {last_record_at_, decision.writes.size(), ending};
    unsynced_.emplace_back(record.seq, now);
    return;
  }
  ++counts.endings[ending];
  counts.reconciling.observe(now - last_record_at_);
  if (leader && !decision.shadow && (ending == kSuccess || ending == kRequeueAfter)) ++counts.writes_avoided;
}

// As in controller-runtime, a reconcile lasts until its writes have ended, and fails if one does.
void RecordMetrics::count(const WriteFinished& outcome, Duration now) {
  Counts& counts = counts_of(outcome.task.controller);
  ++counts.writes.at(static_cast<size_t>(outcome.result));
  if (outcome.held_back()) {
    const bool listed = counts.held_back.size() < kMostRivals || counts.held_back.contains(outcome.message.str());
    ++counts.held_back[listed ? std::string(outcome.message.str()) : ""];
  }
  const auto found = open_.find(outcome.decision);
  if (found == open_.end()) return;
  Open& open = found->second;
  const bool harmless = outcome.result == WriteResult::kConflict || outcome.result == WriteResult::kDropped;
  if (outcome.result != WriteResult::kStored && open.ending != kError) open.ending = harmless ? kRequeue : kError;
  if (--open.writes > 0) return;
  ++counts.endings[open.ending];
  counts.reconciling.observe(now - open.began_at);
  open_.erase(found);
}

void RecordMetrics::became_durable(Seq seq) {
  const Duration now = loop_.now();
  for (; !unsynced_.empty() && unsynced_.front().first <= seq; unsynced_.pop_front())
    syncing_.observe(now - unsynced_.front().second);
}

void RecordMetrics::expose(Exposition& out) const {
  out.counter("controller_runtime_reconcile_total", "Decisions, counted once their writes have ended.");
  for (const Counts& counts : controllers_) {
    for (size_t i = 0; i < kEndings; ++i)
      out.add(counts.endings[i], by_controller(counts.controller).with_member("result", kEndingNames[i]));
  }
  out.counter("controller_runtime_reconcile_errors_total", "Decisions that failed, or one of whose writes did.");
  for (const Counts& counts : controllers_) out.add(counts.endings[kError], by_controller(counts.controller));
  out.histogram("controller_runtime_reconcile_time_seconds", "From the start of a decision to the end of its writes.");
  for (const Counts& counts : controllers_) out.add(counts.reconciling, by_controller(counts.controller));
  out.counter("workqueue_adds_total", "Keys that have passed through the queue.");
  for (const Counts& counts : controllers_) {
    const auto& ended = counts.endings;
    out.add(ended[kSuccess] + ended[kError] + ended[kRequeue] + ended[kRequeueAfter], by_queue(counts.controller));
  }
  out.counter("workqueue_retries_total", "Decisions that must be made again.");
  for (const Counts& counts : controllers_)
    out.add(counts.endings[kError] + counts.endings[kRequeue], by_queue(counts.controller));
  out.histogram("workqueue_queue_duration_seconds", "From a key's trigger to the start of its decision.");
  for (const Counts& counts : controllers_) out.add(counts.queued, by_queue(counts.controller));

  out.counter("reckon_writes_total", "Writes, by how they ended.");
  for (const Counts& counts : controllers_) {
    for (size_t i = 0; i < counts.writes.size(); ++i)
      out.add(counts.writes[i],
              by_controller(counts.controller).with_member("result", name_of(static_cast<WriteResult>(i))));
  }
  out.counter("reckon_writes_held_back_total", "Times that a write was put off because this manager keeps undoing it.");
  for (const Counts& counts : controllers_) {
    for (const auto& [manager, total] : counts.held_back)
      out.add(total, by_controller(counts.controller).with_member("manager", manager));
  }
  out.counter("reckon_writes_avoided_total", "Decisions of the leader that found all as wanted, and sent nothing.");
  for (const Counts& counts : controllers_) out.add(counts.writes_avoided, by_controller(counts.controller));
  out.counter("reckon_call_failures_total", "Failed attempts at an action, and observations that began to fail.");
  for (const auto& [type, total] : call_failures_) out.add(total, Value::object({{"question", type}}));
  out.counter("reckon_log_records_total", "Records appended to the log.");
  for (const auto& [name, total] : records_) {
    if (total > 0) out.add(total, Value::object({{"type", name}}));
  }
  out.histogram("reckon_log_sync_seconds", "How long a decision's writes waited for the disk.").add(syncing_);
  out.counter("reckon_watch_gaps_total", "Times that events may have been missed, and a source was listed again.")
      .add(gaps_);
}

void expose_state(Exposition& out, const State& state, const std::set<Key>& failing_questions) {
  const std::vector<const TaskState*> tasks = state.tasks().all();
  const auto each_controller = [&](auto labels, auto measure) {
    for (const EngineSettings::ControllerInfo& controller : state.settings().controllers)
      out.add(measure(controller.name), labels(controller.name));
  };
  const auto tasks_that = [&](auto holds) {
    return [&tasks, holds](const Value& name) {
      return std::ranges::count_if(tasks,
                                   [&](const TaskState* task) { return task->id.controller == name && holds(*task); });
    };
  };
  out.gauge("workqueue_depth", "Keys that are due.");
  each_controller(by_queue, [&](const Value& name) { return state.tasks().queued(name); });
  out.gauge("reckon_failing_objects", "Objects that are being retried with back-off.");
  each_controller(by_controller, tasks_that([&](const TaskState& task) {
                    const auto fails = [&](const Read& read) { return failing_questions.contains(read.key); };
                    return task.retry_at != 0 || (!failing_questions.empty() && std::ranges::any_of(task.reads, fails));
                  }));
  out.gauge("reckon_controller_active", "1 while the cluster serves a kind that the controller reconciles.");
  each_controller(by_controller, [&](const Value& name) { return state.active_controllers().contains(name) ? 1 : 0; });
  out.gauge("reckon_cached_objects", "Objects and answers in memory.").add(state.objects().size());
  expose_sources(out, state);
  expose_held_writes(out, tasks);
  expose_gauges(out, tasks);
}

}  // namespace reckon
