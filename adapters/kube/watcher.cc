#include "adapters/kube/watcher.h"

#include <fmt/core.h>

#include "core/log/resource_version.h"
#include "core/value/object_json.h"
#include "core/value/prefetch.h"
#include "reckon/json.h"
#include "reckon/logging.h"
#include "reckon/text.h"
#include "reckon/view.h"

namespace reckon {
namespace {

constexpr Duration kShortestHealthyWatch = kSecond;
constexpr Duration kPatienceWithOthers = 3 * kSecond;  // Controllers report on another cluster's absence.

Value parsed(std::string_view text) {
  bool cut = false;
  return parse_json_cutting(text, cut).value_or(Value());
}

std::string_view version_of(const Value& object) { return object.member("metadata").member("resourceVersion").str(); }

}  // namespace

Watcher::Watcher(ApiServer& server, Source source, InputSink& inputs, Detail detail)
    : server_(server), source_(std::move(source)), inputs_(inputs), detail_(detail), timer_(server.loop, [this] {
        std::visit([this](auto& state) { begin(state); }, state_);
      }) {
  timer_.start(0);
}

void Watcher::enter(State state, Duration delay) {
  call_ = {};
  state_ = std::move(state);
  timer_.start(delay);
}

void Watcher::begin(Resolving& state) {
  const Key scope = source_.scope();
  if (!is_path_segment(scope.ns()) || !is_path_segment(scope.name())) {
    inputs_.step(input::ListBegan{source_});
    inputs_.step(input::ListEnded{source_});
  } else if (const Resource* resource = server_.discovery.find(scope)) {
    resolved({resource});
  } else {
    state.ticket = server_.discovery.ask(scope, [this](const Discovery::Answer& answer) { resolved(answer); });
  }
}

void Watcher::resolved(const Discovery::Answer& answer) {
  if (answer.resource != nullptr) {
    resource_ = *answer.resource;
    enter(Listing());
    return;
  }
  was_in_step_ = false;
  fails_at_.reset();
  inputs_.step(input::Failed{source_, answer.failure.reason, answer.failure.message()});
  if (answer.failure.reason != kNotServed) enter(Resolving(), backoff_.next(server_.jitter));
}

void Watcher::begin(Listing& state) {
  HttpRequest request = page_request(resource_, source_, state.continue_token);
  if (detail_ == Detail::kMetadata) request.accept = Accept::kMetadataList;
  if (state.continue_token.empty()) inputs_.step(input::ListBegan{source_});
  request.on_data = [this, &state](std::string_view data) {
    state.page.feed(data, [&](std::string_view item) { take_item(state, item); });
  };
  call_ = server_.transport.send(std::move(request), [this](const HttpResponse& response) { page_ended(response); });
}

Value Watcher::previous(std::string_view ns, std::string_view name) const {
  prefetch_lookup(ns);
  prefetch_lookup(name);
  return inputs_.known({source_.scope().type(), ns, name});
}

void Watcher::take_item(Listing& state, std::string_view text) {
  state.last_item = parse_object(
      text, [this](std::string_view ns, std::string_view name) { return previous(ns, name); }, state.last_item);
  if (state.last_item) {
    inputs_.step(input::Listed{source_, state.last_item});
  } else {
    warn("left out a listed object that cannot be parsed", {});
  }
}

void Watcher::page_ended(const HttpResponse& response) {
  const Listing& state = std::get<Listing>(state_);
  const Value list = response.ok() ? parsed(state.page.envelope()) : Value();
  if (response.status == http::kGone && !state.continue_token.empty()) {
    enter(Listing(), backoff_.next(server_.jitter));  // The snapshot was compacted away.
  } else if (!is_list(list)) {
    stumble(response, "list", Listing{state.continue_token});
  } else if (const std::string_view token = list.at("/metadata/continue").str(); !token.empty()) {
    enter(Listing{std::string(token)});
  } else {
    version_ = version_of(list);
    was_in_step_ = true;
    fails_at_.reset();
    inputs_.step(input::ListEnded{source_});
    enter(Watching());
  }
}

HttpRequest Watcher::watch_request(Duration length) const {
  // From 0 the server first repeats every object, and so brings what has changed since the list.
  const std::string from = version_.empty() ? "0" : percent_encode(version_) + "&allowWatchBookmarks=true";
  return {.path = fmt::format("{}watch=1&resourceVersion={}&timeoutSeconds={}", resource_.query_path(source_), from,
                              length / kSecond),
          .accept = detail_ == Detail::kMetadata ? Accept::kMetadata : Accept::kJson,
          .timeout = length + kWatchMargin,
          .is_watch = true};
}

void Watcher::begin(Watching& state) {
  const Duration length = server_.jitter.between(kShortestWatch, kLongestWatch) / kSecond * kSecond;
  state.opened_at = server_.loop.now();
  state.asked_until = state.opened_at + length;
  HttpRequest request = watch_request(length);
  request.on_data = [this, &state](std::string_view data) {
    state.lines.feed(data, [&](std::string_view line) { take_event(state, line); });
    if (state.garbled || state.error) watch_ended({.status = http::kOk});
  };
  call_ = server_.transport.send(std::move(request), [this](const HttpResponse& response) { watch_ended(response); });
}

void Watcher::take_event(Watching& state, std::string_view line) {
  if (state.garbled || state.error) return;
  const auto [type, object] =
      parse_watch_event(line, [this](std::string_view ns, std::string_view name) { return previous(ns, name); });
  if (type == "ERROR" && object) {
    state.error = object;
    return;
  }
  const std::string_view version = version_of(object);
  const bool resumable = !version_.empty();
  if (resumable ? version.empty() : !object.is_object()) {
    state.garbled = !trim(line).empty();
    return;
  }
  if (type == "MODIFIED" || type == "ADDED") inputs_.step(input::Changed{source_, object});
  if (type == "DELETED") inputs_.step(input::Deleted{source_, object});
  if (!resumable) return;
  version_ = version;
  state.delivered = true;
}

void Watcher::watch_ended(const HttpResponse& response) {
  const Watching& state = std::get<Watching>(state_);
  const Duration now = server_.loop.now();
  const int status = state.error ? static_cast<int>(state.error["code"].integer(http::kServerError)) : response.status;
  const bool healthy =
      response.status == http::kOk && (state.delivered || now - state.opened_at >= kShortestHealthyWatch);
  if (healthy) backoff_.reset();
  if (healthy || status == http::kOk) fails_at_.reset();

  if (state.garbled) {
    start_over("a watch event could not be parsed", Listing());
  } else if (status == http::kGone) {
    start_over("the server no longer has the events since the last one seen (410)", Listing());
  } else if (state.error) {
    const Duration retry_after =
        std::clamp<int64_t>(state.error.at("/details/retryAfterSeconds").integer(), 0, 60) * kSecond;
    stumble({.status = status, .body = to_json(state.error), .retry_after = retry_after}, "watch", Checking());
  } else if (status != http::kOk) {
    stumble(response, "watch", Checking{status == 0});
  } else if (response.ok() && now >= state.asked_until - kSecond) {
    enter(version_.empty() ? State(Listing()) : State(Watching()));
  } else {
    if (response.timed_out) warn("a watch went silent; reconnecting", {});
    enter(Checking{response.timed_out}, healthy ? 0 : backoff_.next(server_.jitter));
  }
}

void Watcher::begin(Checking& /*state*/) {
  if (version_.empty()) return enter(Listing());
  call_ = server_.transport.send({.path = resource_.query_path(source_) + "limit=1", .accept = Accept::kMetadataList},
                                 [this](const HttpResponse& response) { checked(response); });
}

void Watcher::checked(const HttpResponse& response) {
  const Value list = response.ok() ? reply_of(response) : Value();
  const bool lost_touch = std::get<Checking>(state_).lost_touch;
  if (!is_list(list)) {
    stumble(response, "list", Checking{lost_touch || response.status != http::kTooManyRequests});
  } else if (version_of(list).empty()) {
    enter(Listing());
  } else if (is_older_version(version_of(list), version_)) {
    start_over("the server's resource version went back, as after restoring etcd", Listing());
  } else if (lost_touch) {
    start_over("the server was out of reach, and etcd may have been restored meanwhile", Listing());
  } else {
    enter(Watching());
  }
}

void Watcher::begin(AwaitingRight& /*state*/) {
  HttpRequest request = watch_request(kSecond);
  request.on_data = [](std::string_view /*data*/) {};
  call_ = server_.transport.send(std::move(request), [this](const HttpResponse& response) {
    const bool refused = response.status == http::kForbidden;
    enter(refused ? State(AwaitingRight()) : State(Listing()), refused ? backoff_.next(server_.jitter) : 0);
  });
}

void Watcher::start_over(std::string_view why, State next) {
  inputs_.step(input::Gap{source_, why});
  enter(std::move(next), backoff_.next(server_.jitter));
}

// A request failed. Within the patience it is tried again; after that the source fails, and needs a new list.
void Watcher::stumble(const HttpResponse& response, std::string_view verb, State retry) {
  const Key scope = source_.scope();
  const Failure failure = failure_of(response, resource_.action(verb, scope.ns()));
  const bool forbidden = failure.reason == kForbidden;
  const bool missing = response.status == http::kNotFound;
  if (!fails_at_) {
    const bool patient = (was_in_step_ && !forbidden) || missing || response.status == http::kTooManyRequests;
    fails_at_ = server_.loop.now() + (patient ? (scope.cluster().empty() ? kPatience : kPatienceWithOthers) : 0);
    // The server's message may quote an object, as when it cannot convert one.
    const bool converting = reply_of(response)["message"].str().find("conversion webhook") != std::string_view::npos;
    if (!forbidden && !missing && response.status != http::kTooManyRequests)
      warn(failure.message(), converting ? "its conversion webhook fails" : "");
  }
  if (server_.loop.now() >= *fails_at_) {
    was_in_step_ = false;
    inputs_.step(input::Failed{source_, failure.reason, failure.message()});
    retry = forbidden && verb == "watch" ? State(AwaitingRight()) : State(Listing());
  }
  if (missing) {
    server_.discovery.forget(scope);
    start_over("the server stopped serving the kind", Resolving());
  } else {
    enter(std::move(retry), backoff_.next(server_.jitter, response.retry_after));
  }
}

void Watcher::warn(std::string_view message, std::string_view detail) const {
  log_line(Level::kWarning, message, {{"source", source_.to_string()}, {"detail", Value(detail).unless_empty()}});
}

}  // namespace reckon
