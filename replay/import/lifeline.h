#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/base/function_ref.h"
#include "replay/import/fact.h"
#include "replay/import/summary.h"

namespace reckon {

// Makes one history of all that the files say about one name: each version once, with its best body and its author,
// at times that never go back.
class Lifeline {
 public:
  // Facts must come in the order of this key, which keeps those about one name together.
  static std::string sort_key(const Fact& fact);
  static std::string name_of(const Fact& fact);

  // It emits kSeen for each version, kEnded for each deletion, kRespelled and kRequest.
  Lifeline(ImportSummary& summary, FunctionRef<void(const Fact&)> emit) : summary_(&summary), emit_(emit) {}

  void add(Fact fact);
  void finish();

 private:
  void add_removal(Fact removal);
  void merge(Fact fact);
  void settle_version();
  std::optional<Fact> take_removal();
  void end_life(Fact end);
  void end_life_if_removed();
  void emit_in_order(Fact& fact, Fact::What what);
  void demote(Fact request);

  ImportSummary* summary_;
  FunctionRef<void(const Fact&)> emit_;
  std::multimap<std::string, Fact> removals_;  // By UID. They have no version, so they wait for the object's last.
  std::optional<Fact> version_;                // Still being merged.
  bool ended_ = false;                         // It is a deletion.
  Time first_read_ = 0;
  std::optional<Fact> living_;  // The last version that was emitted, until its deletion.
  Time time_ = 0;
  bool counted_ = false;
};

}  // namespace reckon
