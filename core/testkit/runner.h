#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "core/engine/engine.h"
#include "core/testkit/schemas.h"
#include "reckon/scenario.h"

namespace reckon {

// Takes a Scenario's engine through its turns, between the fake cluster and a log in memory.
class Scenario::Runner : private Journal {
 public:
  using Answer = std::function<Value(const Key& question)>;

  Runner(std::vector<Controller> its_controllers, const std::function<void(Settings&)>& adjust);

  void start(State state);
  bool turn(const Answer& answerer);  // Whether anything happened.

  void check_against(Schemas schemas);
  void serve(const Value& type);
  void fail_sources(std::string_view kind, std::string_view reason, std::string_view api_version);
  const TaskState* task_of(const Key& key) const;

  const std::vector<Controller> controllers;
  EngineSettings settings;
  Time now = kStartTime;
  FakeCluster cluster;
  std::unique_ptr<Engine> engine;
  std::vector<Record> records;
  std::vector<std::string> writes;
  std::vector<Key> actions;
  std::vector<EventRequest> events;
  size_t decisions = 0;

 private:
  void append(const Record& record, const State& before) override;
  void open(const Source& source);
  void close(const Source& source);
  std::vector<Source> watches_of(const Key& key) const;
  void answer(const Source& question, const Answer& answerer);
  void check_paths(size_t first_record) const;
  bool serves(const Value& type) const;
  bool fails(const Source& source);
  const State& state() const { return engine->state(); }

  Effects pending_;
  std::set<Source> open_;
  std::set<Source> questions_;  // Those of `open_`, as are the watches.
  std::unordered_map<Key, std::set<Source>, KeyHash> watches_by_scope_;
  Value served_;  // An array of types.
  std::map<std::string, std::string> failing_;
  std::vector<Schemas> schemas_;
};

}  // namespace reckon
