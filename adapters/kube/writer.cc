#include "adapters/kube/writer.h"

#include <algorithm>
#include <set>

#include "core/value/object_json.h"
#include "core/value/prefetch.h"
#include "reckon/json.h"
#include "reckon/view.h"

namespace reckon {
namespace {

constexpr int kUsualPatchDepth = 5;

bool blames_uid(const Value& status) {
  return std::ranges::any_of(status.at("/details/causes").children(),
                             [](const Value& cause) { return cause["field"].str() == "metadata.uid"; });
}

// A 429 that is about this Pod, and is no reason to slow other writes down.
bool blames_budget(const Value& status) {
  return std::ranges::any_of(status.at("/details/causes").children(),
                             [](const Value& cause) { return cause["reason"].str() == "DisruptionBudget"; });
}

WriteResult classify(const Write& write, const HttpResponse& response, const Value& reply) {
  if (!response.sent) return WriteResult::kThrottled;
  if (response.status / 100 == 2)
    return response.ok() && reply.is_object() ? WriteResult::kStored : WriteResult::kUnknown;
  switch (response.status) {
    case http::kConflict:
      return WriteResult::kConflict;
    case http::kNotFound:
      return write.verb != Verb::kCreate && means_object_missing(response) ? WriteResult::kConflict
                                                                           : WriteResult::kRefused;
    case http::kUnprocessable:
      return blames_uid(reply) ? WriteResult::kConflict : WriteResult::kRefused;
    case http::kUnauthorized:
      return WriteResult::kThrottled;
    case http::kTooManyRequests:
      return blames_budget(reply) ? WriteResult::kRefused : WriteResult::kThrottled;
    case 0:
    case http::kRequestTimeout:
      return WriteResult::kUnknown;
    default:
      return response.status >= http::kServerError ? WriteResult::kUnknown : WriteResult::kRefused;
  }
}

}  // namespace

void Writer::send(WriteRequest request) {
  queue_.push_back(std::move(request));
  pump();
}

void Writer::drop_unsent() {
  for (WriteRequest& request : std::exchange(queue_, {})) {
    inputs_.step(WriteOutcome{std::move(request), WriteResult::kDropped});
  }
  for (auto next = flights_.begin(); next != flights_.end();) {
    const auto flight = next++;
    if (flight->resolving) {
      finish(flight, WriteResult::kDropped);
    } else if (!flight->answered) {
      flight->withdrawn = true;
      flight->call.withdraw();
    }
  }
}

size_t Writer::objects_under_way(const Value& controller) const {
  std::set<Key> objects;
  for (const Flight& flight : flights_) {
    if (const TaskId& task = flight.outcome.request.task; task.controller == controller) objects.insert(task.key);
  }
  return objects.size();
}

void Writer::pump() {
  while (!queue_.empty() && flights_.size() < most_in_flight_ && !pause_.running()) {
    flights_.push_back({{std::move(queue_.front())}});
    queue_.pop_front();
    launch(std::prev(flights_.end()));
  }
}

void Writer::launch(FlightRef flight) {
  const Key& key = flight->outcome.request.write.key;
  if (!key.cluster().empty() || !is_path_segment(key.ns()) || !is_path_segment(key.name())) {
    flight->outcome.reply = "no such object can be written in this cluster";
    finish(flight, WriteResult::kRefused);
  } else if (const Resource* resource = server_.discovery.find(key)) {
    transmit(flight, *resource);
  } else {
    flight->resolving = server_.discovery.ask(key, [this, flight](const Discovery::Answer& answer) {
      flight->resolving = nullptr;
      if (answer.resource != nullptr) {
        transmit(flight, *answer.resource);
        return;
      }
      flight->outcome.reply = answer.failure.message();
      finish(flight, answer.failure.reason == kUnreachable ? WriteResult::kThrottled : WriteResult::kRefused);
    });
  }
}

void Writer::transmit(FlightRef flight, const Resource& resource) {
  const Write& write = flight->outcome.request.write;
  prefetch(write.key.ns_value());
  prefetch(write.key.name_value());
  prefetch(write.resource_version);
  prefetch_trees({&write.body, 1}, kUsualPatchDepth);
  flight->object_path = resource.object_path(write.key);
  HttpRequest request{Method::kPatch, flight->object_path, to_json(flight->outcome.request.body())};
  request.timeout = kTimeout;
  if (write.verb == Verb::kPatchStatus) request.path += "/status";
  if (write.verb == Verb::kScale) request.path += "/scale";
  if (write.verb == Verb::kEvict) {
    request.method = Method::kPost;
    request.path += "/eviction";
  }
  if (write.verb == Verb::kDelete) request.method = Method::kDelete;
  if (write.verb == Verb::kCreate) {
    request.method = Method::kPost;
    request.path = resource.collection_path(write.key.ns());
  }
  flight->call = server_.transport.send(std::move(request),
                                        [this, flight](const HttpResponse& response) { answered(flight, response); });
}

void Writer::answered(FlightRef flight, const HttpResponse& response) {
  flight->answered = true;
  if (flight->withdrawn && !response.sent) {
    finish(flight, WriteResult::kDropped);
    return;
  }
  WriteOutcome& outcome = flight->outcome;
  outcome.code = response.status;
  const auto previous = [&](std::string_view, std::string_view) { return inputs_.known(outcome.request.write.key); };
  if (response.ok()) outcome.reply = parse_object(response.body, previous);
  if (!outcome.reply.is_object()) outcome.reply = reply_of(response);
  outcome.retry_after = response.retry_after;
  outcome.result = classify(outcome.request.write, response, outcome.reply);
  if (response.status == http::kTooManyRequests && response.retry_after > 0 && !blames_budget(outcome.reply))
    pause_.start(response.retry_after);
  if (response.status == http::kNotFound && !means_object_missing(response)) {
    server_.discovery.forget(outcome.request.write.key);
  }
  if (outcome.needs_read()) {
    read_again(flight);
  } else {
    finish(flight, outcome.result);
  }
}

void Writer::read_again(FlightRef flight) {
  flight->call = server_.transport.send({.path = flight->object_path},
                                        [this, flight](const HttpResponse& response) { was_read(flight, response); });
}

void Writer::was_read(FlightRef flight, const HttpResponse& response) {
  WriteOutcome& outcome = flight->outcome;
  const Value reply = reply_of(response);
  if (response.ok() && reply.is_object()) {
    outcome.current = reply;
    // A 404 for an object that is there: its kind has no such subresource.
    const bool refused = outcome.code == http::kNotFound && reply.at("/metadata/uid") == outcome.request.write.uid;
    finish(flight, refused ? WriteResult::kRefused : outcome.result);
  } else if (means_object_missing(response)) {
    finish(flight, outcome.result);
  } else if (response.status == http::kForbidden || response.status == http::kNotFound) {
    // No read will succeed soon. The engine backs off, the watch tells it the truth, and preconditions guard a retry.
    outcome.code = response.status;
    outcome.reply = reply;
    finish(flight, WriteResult::kThrottled);
  } else {
    if (!flight->retry) flight->retry = std::make_unique<Timer>(server_.loop, [this, flight] { read_again(flight); });
    flight->retry->start(flight->backoff.next(server_.jitter, response.retry_after));
  }
}

void Writer::finish(FlightRef flight, WriteResult result) {
  WriteOutcome outcome = std::move(flight->outcome);
  outcome.result = result;
  flights_.erase(flight);
  inputs_.step(outcome);
  if (!queue_.empty() && !pause_.running()) pause_.start(0);
}

}  // namespace reckon
