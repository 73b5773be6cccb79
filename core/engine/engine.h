#pragma once

#include <span>
#include <vector>

#include "core/engine/action_retries.h"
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

  struct Action {
    Key question;
    Key object;  // Whose reducer asks it.
  };

  // In order, at once. A question that is an action is in `actions` instead.
  std::vector<SourceOrder> sources;

  // Only once the log is durable up to the end of this turn, and only while leading.
  std::vector<WriteRequest> writes;
  std::vector<Action> actions;
  std::vector<EventRequest> events;

  bool needs_sync() const { return !writes.empty() || !actions.empty() || !events.empty(); }
};

// The operator as a single-threaded state machine without I/O.
//
// A turn is begin_turn(), a step() for each input, and end_turn(). Every record goes to the journal as it is made.
class Engine final : public InputSink {
 public:
  static constexpr int kDecisionsPerTurn = 256;

  // `state` is the fold of the log so far. The controllers and the journal must outlive the engine.
  Engine(std::span<const Controller> controllers, State state, Journal& journal)
      : controllers_(controllers), recorder_(std::move(state), journal), intake_(recorder_) {}
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() override = default;

  void begin_turn(Time now);
  void step(const Input& input) override;
  Effects end_turn();

  // Whether another turn has work without further input; else the time at which one will, or 0.
  bool has_work() const;
  Time next_timer() const;

  const State& state() const { return recorder_.state(); }
  Value known(const Key& key) const override { return state().objects().object(key); }

 private:
  void settle_sources(Effects& effects);
  void start_actions(Effects& effects);
  bool may_act() const { return state().leader() && !state().settings().shadow; }

  std::span<const Controller> controllers_;
  Recorder recorder_;
  Intake intake_;
  ActionRetries retries_;
};

}  // namespace reckon
