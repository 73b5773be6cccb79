#pragma once

#include <deque>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "adapters/external/dispatcher.h"
#include "adapters/kube/event_sender.h"
#include "adapters/kube/sources.h"
#include "adapters/kube/writer.h"
#include "core/engine/engine.h"
#include "store/log_writer.h"

namespace reckon {

// Changes each object that a source delivers, before the engine or the log sees it.
using ArrivalFilter = std::function<Value(const Source&, const Value& object)>;

// Runs the engine's turns between the cluster and the log. It has no socket, clock or thread of its own.
//
// A turn opens with the first input, and closes when the loop has no more or it is full. Sources open and close at
// once; writes, actions and Events wait until their turn is durable.
class Operator final : private InputSink {
 public:
  static constexpr int kInputsPerTurn = 1024;
  static constexpr Duration kLazySyncDelay = 500 * kMillisecond;
  static constexpr Duration kLongestStop = 20 * kSecond;  // Within a Pod's default grace period.

  // All of it must outlive the operator.
  struct World {
    ApiServer& server;
    Connect connect;
    Dispatcher& answerer;
    LogWriter& log;
    Journal& journal;  // The log, or something in front of it.
    ArrivalFilter filter = {};
    std::function<void(const WriteOutcome&)> on_outcome = {};
    size_t most_writes = Writer::kMostInFlight;  // In flight at once, and so the most objects with any.
    std::function<void(Seq)> on_durable = {};
  };

  // It begins as a standby. `state` is the fold of the log.
  Operator(std::span<const Controller> controllers, State state, const EngineSettings& settings, const World& world);
  ~Operator() override;

  // On losing leadership, writes that have not been sent finish as kDropped.
  void set_leader(bool leader);
  void configure(const Value& config) { step(Configured{config}); }
  void note(const Key& about, const Value& note) { step(Noted{about, note}); }

  // Decides no more, drops what has not been sent, and waits for the outcomes of the rest. Then sync the log.
  void stop();

  // After stop(), or because the log failed.
  bool stopped() const { return phase_ == Phase::kStopped; }

  // Whether a write, an action or an Event is still on its way.
  bool sending() const { return !writer_.idle() || !events_.idle() || world_.answerer.acting(); }

  const State& state() const { return engine_.state(); }
  const Writer& writer() const { return writer_; }

 private:
  enum class Phase : uint8_t { kRunning, kStopping, kStopped };

  struct Waiting {
    Seq seq;
    Effects effects;
  };

  void step(const Input& input) override;
  Value known(const Key& key) const override { return engine_.known(key); }

  // The engine, inside a turn that has room for one more input.
  Engine& turn();
  void end_turn();

  void run_turn();
  void carry_out(const Effects::SourceOrder& order);
  Answerer::Deliver deliverer(const Key& question);
  void forget_questions();
  void log_progressed();
  void release_durable();
  void drop_writes();
  void plan_next_turn();

  World world_;
  Loop& loop_;
  Engine engine_;
  Sources sources_;
  Writer writer_;
  EventSender events_;
  std::set<Key> asked_;

  Phase phase_ = Phase::kRunning;
  bool leading_ = false;  // Stays true during a clean stop, for the Events of the last writes.
  bool in_turn_ = false;
  int inputs_in_turn_ = 0;
  std::vector<Effects::SourceOrder> orders_;
  std::deque<Waiting> waiting_;
  Duration stop_deadline_ = 0;
  Timer turn_timer_;
  Timer sync_timer_;
  std::shared_ptr<Operator*> self_ = std::make_shared<Operator*>(this);  // For signals that arrive after its end.
};

}  // namespace reckon
