#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "reckon/controller.h"
#include "reckon/event.h"
#include "reckon/fake_cluster.h"
#include "reckon/settings.h"

namespace reckon {

struct Record;
class State;

// A test's story, told on the real engine with a fake cluster and a clock that moves only when asked.
//
// An object is named "Kind/name" or "Kind/namespace/name". Misuse, such as bad YAML, throws.
class Scenario {
 public:
  static constexpr Time kStartTime = 1'767'225'600 * kSecond;  // 2026-01-01T00:00:00Z
  static constexpr std::string_view kMasked = "<masked>";      // What output shows of a sensitive value.

  explicit Scenario(std::vector<Controller> controllers, const std::function<void(Settings&)>& adjust = {});
  virtual ~Scenario();

  // Makes a misspelt path throw std::logic_error: a sensitive or dropped one here, one that a reducer reads or writes
  // in settle() or advance(). Of kinds and versions that have no CRD here, only `metadata` is checked. It sees the
  // pointers given to a present Object or a Change, and all that is written, but not what is looked up in a Value.
  //
  // Several CRDs for one kind and version in the text allow what any of them does: that is the way to declare a field
  // of another release. Each call is a check of its own.
  Scenario& with_crds(std::string_view yaml_documents);

  // Creates or replaces objects, status included. For another cluster, pass what cluster_behind() gives.
  Scenario& given(std::string_view yaml_documents, std::string_view cluster = {});
  Scenario& given_object(const Value& object, std::string_view cluster = {});
  Scenario& patch(std::string_view name, std::string_view yaml_merge_patch);
  Scenario& remove(std::string_view name);

  // Of a kind with several versions, the cluster serves those of the objects given and those named here. With neither,
  // it serves the one that the Kind declares.
  Scenario& serve(std::string_view api_version, std::string_view kind);

  // Makes the watches of a kind, or the calls of a question type, fail from now on. An empty reason ends that.
  Scenario& fail_sources(std::string_view kind, std::string_view reason, std::string_view api_version = {});

  // Runs until nothing is left to do at this time, and throws if that never comes.
  Scenario& settle();
  Scenario& advance(Duration duration);  // Settles at each timer on the way.
  Scenario& restart();                   // From a snapshot.
  Scenario& set_leader(bool leader);     // It leads after each start.
  Scenario& configure(std::string_view key, const Value& value);

  Value get(std::string_view name) const;
  Value get(std::string_view name, std::string_view pointer) const { return get(name).at(pointer); }

  // Of the object's reducer: what its last plan said, and how often in a row it or its writes have failed.
  std::string waits_for(std::string_view name) const;
  std::string error(std::string_view name) const;
  Value gauges(std::string_view name) const;  // [{name, value, labels}]
  int failures(std::string_view name) const;
  bool backs_off(std::string_view name) const;

  // Since the last call of each, or the last restart. A write reads "patch-status Kind namespace/name".
  std::vector<std::string> writes();
  std::vector<Key> actions();  // Each attempt.
  size_t decisions();

  std::vector<Key> questions() const;         // Those that reducers ask now.
  std::vector<Value> decided_bodies() const;  // Of every write so far, those of a shadow too.
  const std::vector<EventRequest>& events() const;

  // Runs the reducers again over all records. Returns the numbers of the decisions that came out differently.
  std::vector<uint64_t> divergences() const;

  // For finding leaks: the objects, writes, questions and messages in the log, and an object as output shows it.
  enum class Secrets : uint8_t { kMasked, kShown };
  std::string log_text(Secrets secrets = Secrets::kMasked) const;
  Value masked(const Value& object) const;
  size_t record_count() const;

  FakeCluster& cluster();
  Time now() const;

  // An absent answer leaves the question open; it is asked again on each turn, and so is an observation.
  std::function<Value(const Key& question)> answerer;

  // For the engine's own tests. These types are not installed.
  const std::vector<Record>& records() const;
  const State& state() const;

 private:
  class Runner;

  Key find(std::string_view name) const;

  std::unique_ptr<Runner> runner_;
};

// Throws on bad YAML.
Value yaml(std::string_view text);

// For test frameworks' messages.
std::ostream& operator<<(std::ostream& out, const Value& value);

}  // namespace reckon
