#pragma once

#include <memory>
#include <string>

#include "tests/simulator/registry.h"

namespace reckon::sim {

// Every secret holds it. It repeats, so that any base64 of a secret holds one of three known pieces.
constexpr std::string_view kCanary = "CANARYCANARYCANARY";

// One controller's users and neighbours, and what its manual promises them.
class Workload {
 public:
  struct Script {
    std::string_view controller;
    std::string objects;           // YAML documents that users create, owners first. Owners' UIDs are filled in.
    std::string_view edits;        // YAML: {"Kind" or "Kind/name": {pointer: [values]}}. Null removes a field.
    std::string_view calm = "{}";  // The same, with the one value that ends a deliberate hold-up.
    std::vector<std::string_view> children = {};     // Kinds that reckon makes, and that users delete.
    std::vector<std::string_view> guarded = {};      // Of those, where another controller's object must survive.
    std::vector<std::string_view> versions = {};     // Served in place of the declared one, by kinds that have them.
    std::vector<std::string_view> undeletable = {};  // Kinds of `objects` that users never delete.
    bool survives_restore = true;  // False where data outside the cluster would contradict an older etcd.
  };

  struct Stage {
    World& world;
    Registry& home;
    Registry& remote;
  };

  explicit Workload(const Stage& stage) : world(stage.world), home(stage.home), remote(stage.remote) {}
  virtual ~Workload() = default;

  virtual Script script() = 0;

  // Defaults and mutating webhooks.
  virtual Value with_defaults(const Value& object) { return object; }

  // One pass of the other controllers, some time after a change. They must come to rest.
  virtual void run_neighbours() {}

  virtual Value answer(const Key& /*question*/) { return {}; }

  // After each change that reckon makes.
  virtual void check_change(const Registry::Change& /*change*/) {}

  // Once faults and writes have stopped.
  virtual void check_settled() = 0;
  virtual bool may_stay_terminating(const Value& /*object*/) { return false; }

 protected:
  void expect(const Value& object, std::string_view pointer, const Value& wanted);
  void expect_that(bool holds, const Value& object, std::string_view what);
  void expect_unchanged(const Registry::Change& change, std::string_view pointer);

  World& world;
  Registry& home;
  Registry& remote;
};

// For messages: "Kind namespace/name".
inline std::string describe(const Value& object) { return object ? Key::of(object).to_string() : "a missing object"; }

// A Secret's value in clear, or "".
std::string secret_text(const Value& secret, std::string_view key);

using MakeWorkload = std::unique_ptr<Workload>(const Workload::Stage& stage);
MakeWorkload aks_pool_workload, release_image_workload, telemetry_workload, vsphere_workload, postgres_workload,
    served_postgres_workload;

}  // namespace reckon::sim
