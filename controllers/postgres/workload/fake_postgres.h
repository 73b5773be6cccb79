// The world around the postgres controller, for its workload, its tests and the simulator.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "reckon/fake_cluster.h"
#include "reckon/question.h"

namespace reckon {

// The fake's own mark on a claim.
constexpr std::string_view kHoldsData = "/status/holdsData";

// A kubelet, a Job controller, a storage driver and the instance managers. It has no randomness and no clock.
// `max_connections` is the one parameter that needs a restart.
class FakePostgres {
 public:
  explicit FakePostgres(FakeCluster& cluster) : cluster_(cluster) {}

  // Moves each object on by one step. Returns whether anything changed.
  bool step(Time now);

  // For all of the controller's questions. Absent for any other, and while an action cannot reach its Pod.
  Value answer(const Key& question);

  // Commits on the Pod that the -rw Service leads to. Returns whether there is one.
  bool commit(std::string_view ns, std::string_view cluster);

  // The WAL position on an instance's volume, which each commit moves by one.
  int64_t position(std::string_view ns, std::string_view instance) const;

  // Faults, by the name of the Pod or Job. They outlast the Pod.
  using Names = std::set<std::string, std::less<>>;
  Names crashed;      // Its container is down.
  Names unreachable;  // It runs and is Ready, but reckon gets no answer.
  Names lagging;      // It receives no WAL.
  Names far_behind;   // It is reported so, even while it receives WAL.
  Names stuck;        // A Pod stays pending, a Job unfinished and a snapshot uncut.

  // Changes each Pod's status just before it is answered.
  std::function<Value(std::string_view pod, const Value& status)> edit_status;

 private:
  struct Server {
    bool primary = false;
    bool running = false;
    bool receiving = false;
    bool fenced = false;
    int64_t position = 0;
    int64_t timeline = 1;
    Value pod_uid = {};
    Value loaded = {};  // max_connections as at its start, and as it is wanted.
    Value wanted = {};
    Value backup = {};
    Value synchronous = {};
  };

  Value get(const Kind& kind, const Value& beside, const Value& name) const;
  Value cluster_of(const Value& object) const;
  Server* server_of(const Value& pod);
  Server* serving_primary(std::string_view ns, std::string_view cluster);
  void put(const Value& object);

  void step_claim(const Value& claim);
  void step_job(const Value& job);
  void step_pod(const Value& pod);
  void step_snapshot(const Value& snapshot);
  void manage(const Value& pod, Server& server);

  Server* reach(const Value& address);
  Value poll(const Value& arguments);
  Value talk(std::string_view question, const Value& arguments);

  FakeCluster& cluster_;
  std::map<std::string, Server, std::less<>> servers_;     // By the UID of their volume.
  std::map<std::string, int64_t, std::less<>> snapshots_;  // Their positions, by name.
  std::map<std::string, Key, std::less<>> pods_;           // By UID, so that a poll need not search.
  Time now_ = 0;
  bool changed_ = false;
};

}  // namespace reckon
