#include "adapters/runtime/run_loop.h"

#include <algorithm>

namespace reckon {
namespace {

constexpr Duration kLongestSleep = 10 * kSecond;  // The engine's timers go by the wall clock, which may jump.
constexpr Duration kStopPollPeriod = 10 * kMillisecond;

}  // namespace

Operator::Operator(std::span<const Controller> controllers, State state, const Settings& settings, const World& world)
    : world_(world),
      loop_(world.server.loop),
      engine_(controllers, std::move(state), world.journal),
      sources_(world.server, world.connect, *this, !settings.namespaces.empty()),
      writer_(world.server, *this, world.most_writes),
      events_(world.server),
      step_timer_(loop_, [this] { step(); }),
      sync_timer_(loop_, [this] {
        world_.log.flush();
        log_progressed();
      }) {
  turn().start(settings);
}

Operator::~Operator() { forget_questions(); }

Engine& Operator::turn() {
  if (in_turn_ && inputs_in_turn_ >= kInputsPerTurn) end_turn();
  if (!in_turn_) {
    in_turn_ = true;
    inputs_in_turn_ = 0;
    engine_.begin_turn(loop_.wall());
    step_timer_.start_within(0);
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

void Operator::step() {
  if (stopped()) return;
  if (!in_turn_) engine_.begin_turn(loop_.wall());
  end_turn();
  for (const Effects::SourceOrder& order : std::exchange(orders_, {})) {
    if (phase_ == Phase::kRunning) carry_out(order);
  }
  if (!waiting_.empty()) log_progressed();
  if (!sync_timer_.running() && world_.log.durable() < world_.log.appended()) sync_timer_.start(kLazySyncDelay);
  plan_next_step();
}

void Operator::plan_next_step() {
  if (in_turn_) return;
  if (phase_ == Phase::kStopping) {
    const bool drained = writer_.idle() && events_.idle() && waiting_.empty();
    if (drained || loop_.now() >= stop_deadline_) phase_ = Phase::kStopped;
    step_timer_.start(kStopPollPeriod);
  } else if (engine_.has_work()) {
    step_timer_.start(0);
  } else if (const Time next = engine_.next_timer(); next != 0) {
    step_timer_.start(std::min(next - loop_.wall(), kLongestSleep));
  }
}

void Operator::write_finished(const WriteOutcome& outcome) {
  inputs().write_finished(outcome);
  if (world_.on_outcome) world_.on_outcome(outcome);
}

void Operator::carry_out(const Effects::SourceOrder& order) {
  if (!order.source.is_question()) {
    order.open ? sources_.open(order.source, order.kubeconfig) : sources_.close(order.source);
  } else if (order.open) {
    ask(order.source.scope());
  } else if (asked_.erase(order.source.scope()) > 0) {
    world_.answerer.forget(order.source.scope());
  }
}

void Operator::ask(const Key& question) {
  asked_.insert(question);
  world_.answerer.ask(question, [this, question](const Value& answer) { turn().answer(question, answer); });
}

void Operator::forget_questions() {
  for (const Key& question : std::exchange(asked_, {})) world_.answerer.forget(question);
}

void Operator::log_progressed() {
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
    for (const Key& action : effects.actions) {
      if (state().sources().phase(Source(action)) == SourcePhase::kListing) ask(action);
    }
  }
}

void Operator::set_leader(bool leader) {
  if (phase_ != Phase::kRunning && leader) return;
  turn().set_leader(leader);
  leading_ = leader;
  if (leader) return;
  drop_writes();
  waiting_.clear();
  events_.drop_unsent();
}

void Operator::drop_writes() {
  std::vector<WriteRequest> dropped;
  for (Waiting& waiting : waiting_) {
    std::ranges::move(std::exchange(waiting.effects.writes, {}), std::back_inserter(dropped));
    waiting.effects.actions.clear();
  }
  writer_.drop_unsent();
  for (WriteRequest& request : dropped) write_finished({std::move(request), WriteResult::kDropped});
}

void Operator::stop() {
  if (phase_ != Phase::kRunning) return;
  phase_ = Phase::kStopping;
  stop_deadline_ = loop_.now() + kLongestStop;
  turn().set_leader(false);
  drop_writes();
  sources_.close_all();
}

}  // namespace reckon
