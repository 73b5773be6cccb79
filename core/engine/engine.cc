#include "core/engine/engine.h"

#include <algorithm>

#include "core/decide/decide.h"
#include "reckon/text.h"

namespace reckon {
namespace {

Value kubeconfig_text(const State& state, const Source& source) {
  const KubeconfigPlace place = kubeconfig_of(source);
  const Value encoded = place.secret ? state.objects().object(place.secret)["data"][place.data_key] : Value();
  const std::optional<std::string> text = encoded ? base64_decode(encoded.str()) : std::nullopt;
  return text ? Value(*text) : Value();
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

void Engine::start(const Settings& settings) { recorder_.commit(Started{settings.to_value()}); }

void Engine::configure(const Value& config) {
  if (config != state().settings().config) recorder_.commit(Configured{config});
}

void Engine::set_leader(bool leader) {
  if (leader != state().leader()) recorder_.commit(LeadershipChanged{leader});
}

void Engine::answer(const Key& question, const Value& answer) {
  const SourcePhase phase = state().sources().phase(Source(question));
  if (phase == SourcePhase::kListing ||
      (phase == SourcePhase::kSynced && state().objects().object(question) != answer)) {
    recorder_.commit(Answered{question, answer});
  }
}

void Engine::note(const Key& about, const Value& note) { recorder_.commit(Noted{about, note}); }

void Engine::settle_sources(Effects& effects) {
  const bool may_act = state().leader() && !state().settings().shadow;
  while (const std::optional<SourceChanged> change = state().sources().next_change(recorder_.now(), may_act)) {
    const Source& source = change->source;
    const bool open = change->event == SourceEvent::kOpened;
    recorder_.commit(*change);
    intake_.abandon_list(source);
    if (open && source.is_question() && question_mode(source.scope()) == QuestionType::Mode::kAction) {
      effects.actions.push_back(source.scope());
    } else {
      effects.sources.push_back({source, open, open ? kubeconfig_text(state(), source) : Value()});
    }
  }
}

Effects Engine::end_turn() {
  Effects effects;
  settle_sources(effects);
  for (int count = 0; count < kDecisionsPerTurn; ++count) {
    const TaskState* task = state().tasks().next(state().ready_controllers());
    if (task == nullptr) break;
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
  effects.events = intake_.take_events();
  return effects;
}

bool Engine::has_work() const { return state().tasks().next(state().ready_controllers()) != nullptr; }

Time Engine::next_timer() const {
  const TaskState* task = state().tasks().first_timer();
  const Time closing = state().sources().next_closing();
  if (task == nullptr) return closing;
  return closing == 0 ? Scheduler::wake_time(*task) : std::min(Scheduler::wake_time(*task), closing);
}

}  // namespace reckon
