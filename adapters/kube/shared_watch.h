#pragma once

#include <deque>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>

#include "adapters/kube/watch_sharing.h"
#include "adapters/kube/watcher.h"

namespace reckon {

// Serves many named sources of one kind with one watch. That watch carries metadata only, and a wanted object is
// fetched unless it is known in that version, so the content of other objects is never requested.
class SharedWatch final : public WatchSharing, private InputSink {
 public:
  // `scope` is a type, in one namespace or in all.
  SharedWatch(ApiServer& server, const Key& scope, InputSink& inputs, GiveUp give_up);

  bool refused() const override { return refused_; }
  bool empty() const override { return members_.empty(); }
  void add(const Source& source) override;
  void remove(const Source& source) override;

 private:
  struct Member {
    Source source;
    bool stale = false;    // It needs a fetch that has not begun.
    bool listed = false;   // It has been read since it was added, by a fetch or in the list of versions_.
    bool checked = false;  // What is known of it was confirmed after the last break in the watch.
    int failures = 0;
    std::optional<Call> fetch = {};
  };

  void step(const Input& input) override;
  void list_ended();
  void mentioned(const Value& object, bool exists);
  void gap(std::string_view reason);
  void failed(const Source& source, std::string_view reason, std::string_view message);

  void mark_stale(Member& member);
  void suspend();
  void lose_touch();
  void list_again();
  bool serve_known(Member& member);
  void pump();
  void fetch(Member& member, const Resource& resource);
  void fetched(const Key& key, const HttpResponse& response, const std::string& action);
  void hand_back(const Key& key);

  ApiServer& server_;
  Key scope_;
  InputSink& inputs_;
  GiveUp give_up_;
  std::map<Key, Member> members_;
  std::unordered_map<Key, Value, KeyHash> versions_;  // Of every object in the scope.
  size_t unlisted_ = 0;                               // Members that were added since a list began.
  std::deque<Key> queue_;
  size_t fetching_ = 0;
  bool in_step_ = false;
  bool refused_ = false;
  std::optional<Failure> failure_;
  Backoff backoff_;
  Timer timer_;
  std::optional<Watcher> watcher_;
};

}  // namespace reckon
