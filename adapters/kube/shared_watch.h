#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "adapters/kube/watcher.h"

namespace reckon {

// Serves many named sources of one kind with one watch. That watch carries metadata only, and a wanted object is
// fetched whenever it is mentioned, so the content of other objects is never requested.
class SharedWatch final : private InputSink {
 public:
  // Takes back a source that cannot be served this way, for lack of rights. It must not destroy this object.
  using GiveUp = std::function<void(const Source&)>;

  // `scope` is a type, in one namespace or in all.
  SharedWatch(ApiServer& server, const Key& scope, InputSink& inputs, GiveUp give_up);

  // Once refused, it takes no more sources.
  bool refused() const { return refused_; }
  bool empty() const { return members_.empty(); }

  void add(const Source& source);
  void remove(const Source& source);

 private:
  struct Member {
    Source source;
    bool stale = false;  // It needs a fetch that has not begun.
    int failures = 0;
    std::optional<Call> fetch = {};
  };

  void step(const Input& input) override;
  void list_ended();
  void mentioned(const Value& object);
  void gap(std::string_view reason);
  void failed(const Source& source, std::string_view reason, std::string_view message);

  void mark_stale(Member& member);
  void suspend();
  void pump();
  void fetch(Member& member, const Resource& resource);
  void fetched(const Key& key, const HttpResponse& response, const std::string& action);
  void hand_back(const Key& key);

  ApiServer& server_;
  Value type_;
  InputSink& inputs_;
  GiveUp give_up_;
  std::map<Key, Member> members_;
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
