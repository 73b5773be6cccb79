#pragma once

#include <set>

#include "tests/simulator/workload.h"

namespace reckon::sim {

// The people and tools that follow a workload's script, and leave marks of their own on any object.
class Users {
 public:
  // With `schemas`, they also edit the fields that those name.
  Users(World& world, Registry& home, Workload::Script script, Value schemas);

  void create_missing();
  void act();

  // Takes away what holds reckon up on purpose: pauses, foreign finalizers, foreign objects under its names, and the
  // edits from schemas.
  void stand_back();

 private:
  void create(Value object);
  void edit();
  void edit_by_schema();
  void mark(const Value& object);
  void recreate(const Value& object);
  void squat();
  Value any_of(const std::vector<std::string_view>& kinds);
  std::vector<Value> matching(std::string_view pattern) const;

  World& world_;
  Registry& home_;
  Workload::Script script_;
  std::vector<Value> objects_;
  std::vector<std::string_view> deletable_;
  Value edits_;
  Value schemas_;
  std::set<std::pair<size_t, std::string>> strayed_;  // An index in objects_, and a member of its spec.
};

// What of the users' a change has destroyed, or "".
std::string foreign_loss(const Registry::Change& change);

// One pass of the garbage collector, with background propagation.
void collect_garbage(Registry& registry);

}  // namespace reckon::sim
