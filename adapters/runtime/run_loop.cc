#include "adapters/runtime/run_loop.h"

#include <algorithm>

#include "adapters/external/failure_text.h"

namespace reckon {
namespace {

constexpr Duration kLongestSleep = 10 * kSecond;  // The engine's timers go by the wall clock, which may jump.
constexpr Duration kStopPollPeriod = 10 * kMillisecond;

}  // namespace

Operator::Operator(std::span<const Controller> controllers, State state, const EngineSettings& settings,
                   const World& world)
    : world_(world),
      loop_(world.server.loop),
      engine_(controllers, std::move(state), world.journal),
      sources_(world.server, world.connect, *this, !settings.namespaces.empty()),
      writer_(world.server, *this, world.most_writes),
      events_(world.server),
      turn_timer_(loop_, [this] { run_turn(); }),
      sync_timer_(loop_, [this] {
        world_.log.flush();
        log_progressed();
      }) {
  world_.log.on_progress([&loop = loop_, weak = std::weak_ptr(self_)] {
    loop.post([weak] {
      if (const auto self = weak.lock()) (*self)->log_progressed();
    });
  });
  step(Started{settings.to_value()});
}

Operator::~Operator() {
  world_.log.on_progress({});
  forget_questions();
}

Engine& Operator::turn() {
  if (in_turn_ && inputs_in_turn_ >= kInputsPerTurn) end_turn();
  if (!in_turn_) {
    in_turn_ = true;
    inputs_in_turn_ = 0;
    engine_.begin_turn(loop_.wall());
    turn_timer_.start_within(0);
  }
  ++inputs_in_turn_;
  return engine_;
}

// It only queues the effects, since it may run in the middle of a watcher's report.
void Operator::end_turn() {
  in_turn_ = false;
  Effects effects = engine_.end_turn();
  std::ranges::move(std::exchange(effects.sources, {}), std::back_inserter(orders_));
  if (!leading_) effects.events.clear();
  if (effects.needs_sync()) waiting_.push_back({state().last_seq(), std::move(effects)});
}

void Operator::run_turn() {
  if (stopped()) return;
  if (!in_turn_) engine_.begin_turn(loop_.wall());
  end_turn();
  for (const Effects::SourceOrder& order : std::exchange(orders_, {})) {
    if (phase_ == Phase::kRunning) carry_out(order);
  }
  if (!waiting_.empty()) log_progressed();
  if (!sync_timer_.running() && world_.log.durable() < world_.log.appended()) sync_timer_.start(kLazySyncDelay);
  plan_next_turn();
}

void Operator::plan_next_turn() {
  if (in_turn_) return;
  if (phase_ == Phase::kStopping) {
    const bool drained = !sending() && waiting_.empty();
    if (drained || loop_.now() >= stop_deadline_) phase_ = Phase::kStopped;
    turn_timer_.start(kStopPollPeriod);
  } else if (engine_.has_work()) {
    turn_timer_.start(0);
  } else if (const Time next = engine_.next_timer(); next != 0) {
    turn_timer_.start(std::min(next - loop_.wall(), kLongestSleep));
  }
}

void Operator::step(const Input& input) {
  const auto* listed = world_.filter ? std::get_if<input::Listed>(&input) : nullptr;
  const auto* changed = world_.filter ? std::get_if<input::Changed>(&input) : nullptr;
  if (listed != nullptr) {
    turn().step(input::Listed{listed->source, world_.filter(listed->source, listed->object)});
  } else if (changed != nullptr) {
    turn().step(input::Changed{changed->source, world_.filter(changed->source, changed->object)});
  } else {
    turn().step(input);
  }
  if (const auto* outcome = std::get_if<WriteOutcome>(&input); outcome != nullptr && world_.on_outcome)
    world_.on_outcome(*outcome);
}

void Operator::carry_out(const Effects::SourceOrder& order) {
  if (!order.source.is_question()) {
    order.open ? sources_.open(order.source, order.kubeconfig) : sources_.close(order.source);
  } else if (order.open) {
    world_.answerer.ask(order.source.scope(), deliverer(order.source.scope()));
  } else if (asked_.erase(order.source.scope()) > 0) {
    world_.answerer.forget(order.source.scope());
  }
}

Answerer::Deliver Operator::deliverer(const Key& question) {
  asked_.insert(question);
  return [this, question](const Result<Value>& answer) {
    answer ? step(Answered{question, *answer})
           : step(input::Failed{Source(question), kCallFailed, failure_text(question, answer.error())});
  };
}

void Operator::forget_questions() {
  for (const Key& question : std::exchange(asked_, {})) world_.answerer.forget(question);
}

void Operator::log_progressed() {
  if (world_.on_durable) world_.on_durable(world_.log.durable());
  // Turns that end during a sync share the next one.
  if (!waiting_.empty() && waiting_.back().seq > world_.log.durable() && !world_.log.syncing()) world_.log.flush();
  if (world_.log.status()) {
    release_durable();
  } else {
    phase_ = Phase::kStopped;
  }
}

void Operator::release_durable() {
  const Seq durable = world_.log.durable();
  while (!waiting_.empty() && waiting_.front().seq <= durable) {
    Effects effects = std::move(waiting_.front().effects);
    waiting_.pop_front();
    for (WriteRequest& write : effects.writes) writer_.send(std::move(write));
    for (EventRequest& event : effects.events) events_.send(std::move(event));
    for (const auto& [action, object] : effects.actions) {
      if (state().sources().phase(Source(action)) == SourcePhase::kListing)
        world_.answerer.act(action, object, deliverer(action));
    }
  }
}

void Operator::set_leader(bool leader) {
  if (phase_ != Phase::kRunning && leader) return;
  step(LeadershipChanged{leader});
  leading_ = leader;
  if (leader) return;
  drop_writes();
  waiting_.clear();
  events_.drop_unsent();
  world_.answerer.cancel_actions();
  for (const Key& question : asked_) {
    if (is_action(question)) world_.answerer.forget(question);
  }
  std::erase_if(asked_, is_action);
}

void Operator::drop_writes() {
  std::vector<WriteRequest> dropped;
  for (Waiting& waiting : waiting_) {
    std::ranges::move(std::exchange(waiting.effects.writes, {}), std::back_inserter(dropped));
    waiting.effects.actions.clear();
  }
  writer_.drop_unsent();
  for (WriteRequest& request : dropped) step(WriteOutcome{std::move(request), WriteResult::kDropped});
}

void Operator::stop() {
  if (phase_ != Phase::kRunning) return;
  phase_ = Phase::kStopping;
  stop_deadline_ = loop_.now() + kLongestStop;
  step(LeadershipChanged{false});
  drop_writes();
  world_.answerer.drop_unstarted_actions();
  sources_.close_all();
}

}  // namespace reckon
