#pragma once

#include <span>
#include <vector>

#include "core/engine/intake.h"
#include "core/engine/recorder.h"
#include "reckon/controller.h"

namespace reckon {

// What the caller must do after a turn.
struct Effects {
  struct SourceOrder {
    Source source;
    bool open = true;  // Opening a source that is open means: start over with a new list, or ask again.
    Value kubeconfig;  // For another cluster's source: the text in its Secret, if there is any.
  };

  // In order, at once. A question that is an action is in `actions` instead.
  std::vector<SourceOrder> sources;

  // Only once the log is durable up to the end of this turn, and only while leading.
  std::vector<WriteRequest> writes;
  std::vector<Key> actions;
  std::vector<EventRequest> events;

  bool needs_sync() const { return !writes.empty() || !actions.empty() || !events.empty(); }
};

// The operator as a single-threaded state machine without I/O.
//
// A turn is begin_turn(), any inputs, and end_turn(). Every record goes to the journal as it is made.
class Engine {
 public:
  static constexpr int kDecisionsPerTurn = 256;

  // `state` is the fold of the log so far. The controllers and the journal must outlive the engine.
  Engine(std::span<const Controller> controllers, State state, Journal& journal)
      : controllers_(controllers), recorder_(std::move(state), journal), intake_(recorder_) {}
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() = default;

  void begin_turn(Time now);

  // The first input of a process. It is a standby until set_leader(true).
  void start(const Settings& settings);
  void configure(const Value& config);
  void set_leader(bool leader);
  void answer(const Key& question, const Value& answer);
  void note(const Key& about, const Value& note);
  ClusterInputs& cluster() { return intake_; }

  Effects end_turn();

  // Whether another turn has work without further input; else the time at which one will, or 0.
  bool has_work() const;
  Time next_timer() const;

  const State& state() const { return recorder_.state(); }

 private:
  void settle_sources(Effects& effects);

  std::span<const Controller> controllers_;
  Recorder recorder_;
  Intake intake_;
};

}  // namespace reckon
