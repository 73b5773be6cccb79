#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "adapters/kube/watch_sharing.h"
#include "adapters/kube/watcher.h"

namespace reckon {

// The KEY of a source whose selector is KEY=VALUE and no more, or "".
std::string_view sole_label_of(const Source& source);

// Serves the sources that select by one label, each for its own value, with one watch of the objects that have the
// label. A new member's list is what the watch has brought so far.
class LabelWatch final : public WatchSharing, private InputSink {
 public:
  // `all` is a type, in one namespace or in all, with the label's key as its selector.
  LabelWatch(ApiServer& server, Source all, InputSink& inputs, GiveUp give_up);

  bool refused() const override { return refused_; }
  bool empty() const override { return members_.empty(); }
  void add(const Source& source) override;
  void remove(const Source& source) override;

 private:
  void step(const Input& input) override;
  Value known(const Key& key) const override;

  void store(const Value& object, bool exists);
  void failed(const input::Failed& failure);
  void list_ended();
  void end_list_of(const Source& member);
  void serve_waiting();

  std::vector<Source> members() const;

  // Those that are in step and select the object.
  std::vector<Source> members_for(const Value& object) const;
  std::string label_of(const Value& object) const;

  ApiServer& server_;
  Source all_;
  InputSink& inputs_;
  GiveUp give_up_;
  std::map<std::string, std::set<Source>> members_;  // By their values of the label.
  std::set<Source> waiting_;                         // For a list.
  std::unordered_map<Key, Value, KeyHash> objects_;
  std::map<std::string, std::set<Key>> keys_;  // By their values of the label.
  bool in_step_ = false;
  bool refused_ = false;
  std::optional<Failure> failure_;
  Timer timer_;
  std::optional<Watcher> watcher_;
};

}  // namespace reckon
