#pragma once

#include <functional>
#include <map>
#include <memory>
#include <ostream>
#include <set>
#include <string>
#include <vector>

#include "core/engine/engine.h"
#include "reckon/fake_cluster.h"

namespace reckon {

// A test's story, told on the real engine with a fake cluster and a clock that moves only when asked.
//
// An object is named "Kind/name" or "Kind/namespace/name". Misuse, such as bad YAML, throws.
class Scenario : private Journal {
 public:
  static constexpr Time kStartTime = 1'767'225'600 * kSecond;  // 2026-01-01T00:00:00Z

  explicit Scenario(std::vector<Controller> controllers, const std::function<void(Settings&)>& adjust = {});

  // Creates or replaces objects, status included. For another cluster, pass what cluster_behind() gives.
  Scenario& given(std::string_view yaml_documents, std::string_view cluster = {});
  Scenario& given_object(const Value& object, std::string_view cluster = {});
  Scenario& patch(std::string_view name, std::string_view yaml_merge_patch);
  Scenario& remove(std::string_view name);

  // Of a kind with several versions, the cluster serves those of the objects given and those named here. With neither,
  // it serves the one that the Kind declares.
  Scenario& serve(std::string_view api_version, std::string_view kind);

  // Makes sources of a kind fail, now and when they open. An empty reason lets them work again.
  Scenario& fail_sources(std::string_view kind, std::string_view reason, std::string_view api_version = {});

  // Runs until nothing is left to do at this time, and throws if that never comes.
  Scenario& settle();
  Scenario& advance(Duration duration);  // Settles at each timer on the way.
  Scenario& restart();                   // From a snapshot.

  Value get(std::string_view name) const;
  Value get(std::string_view name, std::string_view pointer) const { return get(name).at(pointer); }
  std::string waits_for(std::string_view name) const;

  // Since the last call of each, or the last restart. A write reads "patch-status Kind namespace/name".
  std::vector<std::string> writes() { return std::exchange(writes_, {}); }
  size_t decisions() { return std::exchange(decisions_, 0); }

  // Runs the reducers again over all records. Returns the decisions that came out differently.
  std::vector<Seq> divergences() const;

  const std::vector<Record>& records() const { return records_; }
  const std::vector<EventRequest>& events() const { return events_; }
  const State& state() const { return engine_->state(); }
  Engine& engine() { return *engine_; }
  FakeCluster& cluster() { return cluster_; }
  Time now() const { return now_; }

  // An absent answer leaves the question open; it is asked again on each turn.
  std::function<Value(const Key& question)> answerer;

 private:
  void append(const Record& record, const State& before) override;
  void start(State state);
  bool turn();
  void open(const Source& source);
  bool serves(const Value& type) const;
  Key find(std::string_view name) const;

  std::vector<Controller> controllers_;
  Settings settings_;
  Time now_ = kStartTime;
  FakeCluster cluster_;
  std::unique_ptr<Engine> engine_;
  Effects pending_;
  std::set<Source> open_;
  Value served_;  // An array of types.
  std::map<std::string, std::string> failing_;
  std::vector<Record> records_;
  std::vector<std::string> writes_;
  std::vector<EventRequest> events_;
  size_t decisions_ = 0;
};

// Throws on bad YAML.
Value yaml(std::string_view text);

// For test frameworks' messages.
std::ostream& operator<<(std::ostream& out, const Value& value);

}  // namespace reckon
