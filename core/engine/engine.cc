#include "core/engine/engine.h"

#include <algorithm>

#include "core/decide/decide.h"
#include "reckon/check.h"
#include "reckon/text.h"

namespace reckon {
namespace {

Value kubeconfig_text(const State& state, const Source& source) {
  const KubeconfigPlace place = kubeconfig_of(source);
  const Value encoded = place.secret ? state.objects().object(place.secret)["data"][place.data_key] : Value();
  const std::optional<std::string> text = encoded ? base64_decode(encoded.str()) : std::nullopt;
  return text ? Value(*text) : Value();
}

// An answerer's actions may not be safe to repeat, so after an interruption it is for the reducer to ask anew.
bool may_repeat(std::span<const Controller> controllers, const SourceState& action) {
  const auto declares = [&](const Controller& controller) {
    return std::ranges::any_of(controller.externals, [&](const External& external) {
      return external.type.name == action.source.scope().kind();
    });
  };
  return action.reason.str() != kOutcomeUnknown || std::ranges::any_of(controllers, declares);
}

// Whether its last decision still stands, on lists that are all in step.
bool is_current(const State& state, const TaskState& task) {
  const auto is_stale = [&](const Read& read) {
    return !read.unknown && !read.key.is_question() &&
           state.sources().phase(state.settings().source_for(read.key, read.selector)) != SourcePhase::kSynced;
  };
  return task.trigger.seq == 0 && std::ranges::count(state.ready_controllers(), task.id.controller) != 0 &&
         std::ranges::none_of(task.reads, is_stale);
}

}  // namespace

void Engine::begin_turn(Time now) {
  // A clock that was set back would stall every back-off. Reducers ask again for the timers that they still need.
  const bool clock_set_back = now < recorder_.now() - kSecond;
  recorder_.begin_turn(now);
  while (const TaskState* task = state().tasks().first_timer()) {
    if (!clock_set_back && Scheduler::wake_time(*task) > now) break;
    recorder_.commit(TimerFired{task->id});
  }
}

void Engine::step(const Input& input) {
  const Seq before = state().last_seq();
  intake_.step(input);
  if (state().last_seq() == before) return;
  if (const auto* failure = std::get_if<input::Failed>(&input); failure != nullptr && failure->source.is_action())
    retries_.failed(failure->source, recorder_.now());
  if (!std::holds_alternative<LeadershipChanged>(input) || !state().leader()) return;
  for (const SourceState* source : state().sources().all()) {
    if (source->source.is_action() && source->phase == SourcePhase::kFailed && may_repeat(controllers_, *source))
      retries_.failed(source->source, recorder_.now());
  }
}

void Engine::settle_sources(Effects& effects) {
  while (const std::optional<SourceChanged> change = state().sources().next_change(recorder_.now())) {
    const Source& source = change->source;
    const bool open = change->event == SourceEvent::kOpened;
    recorder_.commit(*change);
    intake_.abandon_list(source);
    retries_.forget(source);
    effects.sources.push_back({source, open, open ? kubeconfig_text(state(), source) : Value()});
  }
}

void Engine::start_actions(Effects& effects) {
  if (!may_act()) return;
  std::vector<Source> actions = retries_.due(recorder_.now());
  std::ranges::copy(state().sources().unstarted_actions(), std::back_inserter(actions));
  for (const Source& action : actions) {
    const SourcePhase phase = state().sources().phase(action);
    RECKON_CHECK(phase == SourcePhase::kWanted || phase == SourcePhase::kFailed);
    std::vector<TaskState*> askers = state().sources().watchers(action);
    std::erase_if(askers, [&](const TaskState* task) { return !is_current(state(), *task); });
    if (askers.empty()) continue;
    effects.actions.push_back({action.scope(), std::ranges::min(askers, [](const TaskState* a, const TaskState* b) {
                                                 return a->id < b->id;
                                               })->id.key});
    recorder_.commit(SourceChanged{action, SourceEvent::kOpened});
    retries_.started(action);
  }
}

Effects Engine::end_turn() {
  Effects effects;
  settle_sources(effects);
  for (int count = 0; count < kDecisionsPerTurn; ++count) {
    const TaskState* task = state().tasks().next(state().ready_controllers());
    if (task == nullptr) break;
    RECKON_CHECK(task->trigger.seq != 0 && task->open_writes.empty());
    recorder_.mark_turn();
    Decision decision = decide(controllers_, state(), *task);
    const auto first = static_cast<ptrdiff_t>(effects.writes.size());
    for (const Write& write : decision.writes) {
      if (!decision.shadow) effects.writes.push_back({decision.task, state().last_seq() + 1, write});
    }
    recorder_.commit(std::move(decision));
    const auto held_back = [&](const WriteRequest& request) {
      const auto controller = std::ranges::find(controllers_, request.task.controller.str(), &Controller::name);
      return intake_.hold_back(request, controller->emits_events);
    };
    effects.writes.erase(std::remove_if(effects.writes.begin() + first, effects.writes.end(), held_back),
                         effects.writes.end());
  }
  settle_sources(effects);
  start_actions(effects);
  effects.events = intake_.take_events();
  RECKON_CHECK(may_act() || (effects.writes.empty() && effects.actions.empty()));
  return effects;
}

bool Engine::has_work() const { return state().tasks().next(state().ready_controllers()) != nullptr; }

Time Engine::next_timer() const {
  const TaskState* task = state().tasks().first_timer();
  Time next = 0;
  for (const Time time : {task != nullptr ? Scheduler::wake_time(*task) : 0, state().sources().next_closing(),
                          may_act() ? retries_.next_after(recorder_.now()) : 0}) {
    if (time != 0 && (next == 0 || time < next)) next = time;
  }
  return next;
}

}  // namespace reckon
