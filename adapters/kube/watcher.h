#pragma once

#include <optional>
#include <string>
#include <variant>

#include "adapters/kube/api_server.h"
#include "adapters/kube/framing.h"
#include "core/engine/input.h"

namespace reckon {

// Keeps one source current: it lists in pages, watches from the list's version, and mends whatever breaks.
// If the list has no version, as with OpenShift's Projects, no watch can be resumed: a new list follows each.
//
// It reports from the loop only, never from its constructor, and must not be destroyed while it reports.
class Watcher {
 public:
  enum class Detail : uint8_t { kObjects, kMetadata };

  // How long a source that was in step may go unwatched before it counts as failed.
  static constexpr Duration kPatience = 30 * kSecond;

  // A quiet watch and a dead one look alike, so the server is asked to end each watch, and missing that is the sign.
  static constexpr Duration kShortestWatch = 45 * kSecond;
  static constexpr Duration kLongestWatch = 60 * kSecond;
  static constexpr Duration kWatchMargin = 10 * kSecond;

  Watcher(ApiServer& server, Source source, InputSink& inputs, Detail detail = Detail::kObjects);

 private:
  // Each state is one request. Between attempts, the state is the request to make next.
  struct Resolving {
    Discovery::Ticket ticket = {};
  };
  struct Listing {
    std::string continue_token = {};
    ListSplitter page = {};
    Value last_item = {};
  };
  struct Watching {
    Duration asked_until = 0;
    Duration opened_at = 0;
    LineSplitter lines = {};
    bool delivered = false;
    bool garbled = false;
    Value error = {};
  };
  // Whether the server has gone back in time: it would accept the watch and say nothing.
  struct Checking {
    bool lost_touch = false;  // It may then have been restored and caught up again, which no version shows.
  };
  struct AwaitingRight {};  // To watch. Listing meanwhile would only make the source flap.
  using State = std::variant<Resolving, Listing, Watching, Checking, AwaitingRight>;

  void enter(State state, Duration delay = 0);
  void begin(Resolving& state);
  void begin(Listing& state);
  void begin(Watching& state);
  void begin(Checking& state);
  void begin(AwaitingRight& state);

  void resolved(const Discovery::Answer& answer);
  Value previous(std::string_view ns, std::string_view name) const;
  void take_item(Listing& state, std::string_view text);
  void page_ended(const HttpResponse& response);
  void take_event(Watching& state, std::string_view line);
  void watch_ended(const HttpResponse& response);
  void checked(const HttpResponse& response);

  HttpRequest watch_request(Duration length) const;
  void start_over(std::string_view why, State next);
  void stumble(const HttpResponse& response, std::string_view verb, State retry);
  void warn(std::string_view message, std::string_view detail) const;

  ApiServer& server_;
  Source source_;
  InputSink& inputs_;
  Detail detail_;
  Resource resource_;
  State state_ = Resolving();
  std::string version_;       // Up to which everything has been reported. Empty if lists have none.
  bool was_in_step_ = false;  // It has synced, and not failed since.
  std::optional<Duration> fails_at_;
  Backoff backoff_;
  Timer timer_;
  Call call_;
};

}  // namespace reckon
