// Keeps each Record's text in an HTTP service that takes GET, PUT and DELETE on /UID.
#pragma once

#include <reckon/http_client.h>
#include <reckon/reckon.h>
#include <reckon/workload.h>

#include <map>
#include <string>

namespace records {
using namespace reckon;

constexpr Kind kRecord{"example.com/v1", "Record", "records"};
constexpr std::string_view kFinalizer = "example.com/stored";
constexpr QuestionType kGet{"get-record", QuestionType::Mode::kLive};
constexpr QuestionType kPut{"put-record", QuestionType::Mode::kAction};
constexpr QuestionType kDelete{"delete-record", QuestionType::Mode::kAction};

inline Plan reconcile(const View& view, const Key& /*key*/) {
  const Object record = view.self();
  Change change = Change::edit(record);
  // The finalizer is stored before the first call, or a deletion could leave the text behind.
  if (!record.has_finalizer(kFinalizer)) return Plan().then(change.add_finalizer(kFinalizer));

  // A new `repairedAt` makes a new question of an old one, so that the text is put again.
  const Value repaired = record.at("/status/repairedAt");
  const Value text = record.str("/spec/text");
  const Value arguments = Value::object({{"uid", record.uid()}, {"text", text}, {"repairedAt", repaired}});
  Attempt<Value> call = view.try_ask(question(record.deleting() ? kDelete : kPut, arguments));
  if (call.known() && record.deleting()) return Plan().then(change.remove_finalizer(kFinalizer));
  if (call.known()) call = view.try_ask(question(kGet, arguments));

  if (call.failed()) return Plan().report(change.set("/status/error", call.message)).waiting("the service");
  if (!call.known()) return Plan().waiting("the service");
  if (call.value["text"] == text) {
    change.set("/status/error", {}).set("/status/storedGeneration", record.at("/metadata/generation"));
    return Plan().report(change);
  }
  // At most one repair a minute, since the service may never give back just what it got.
  const Time next = parse_time(repaired.str()).value_or(0) + kMinute;
  if (view.now() >= next) change.set("/status/repairedAt", format_time(view.now()));
  return Plan()
      .report(change.set("/status/error", "the service holds another text"))
      .wake_at(std::max(next, view.now() + kSecond));
}

// Each request is safe to repeat, as an action must be.
inline auto request(Method method) {
  return [method](const Value& config) -> External::Handler {
    const auto client = std::make_shared<HttpClient>(HttpService{std::string(config["RECORDS_URL"].str())});
    return [method, client](const External::Call& call) -> Result<Value> {
      const std::string body(method == Method::kPut ? call.arguments["text"].str() : "");
      const auto reply = client->send(call, {.method = method,
                                             .path = "/" + percent_encode(call.arguments["uid"].str()),
                                             .body = body,
                                             .content_type = "text/plain"});
      RECKON_TRY(reply);
      if (reply->status == 404 && method != Method::kPut) return Value::object();
      if (!reply->ok()) return fail("HTTP status " + std::to_string(reply->status));
      return Value::object({{"text", method == Method::kGet ? Value(reply->body) : Value()}});
    };
  };
}

// For `bench`. The answerer stands in for the service.
inline void workload(Scenario& cluster, const WorkloadOptions& options) {
  cluster.answerer = [texts = std::map<std::string, Value>()](const Key& asked) mutable {
    Value& text = texts[std::string(question_arguments(asked)["uid"].str())];
    if (asked.kind() == kPut.name) text = question_arguments(asked)["text"];
    return Value::object({{"text", text}});
  };
  play_samples(cluster, options, "{apiVersion: example.com/v1, kind: Record, metadata: {name: r}, spec: {text: hi}}");
}

inline Controller controller() {
  return {.name = "records",
          .summary = "Keeps Records in an HTTP service",
          .reconcilers = {{kRecord, reconcile}},
          .uses = {{kRecord, Watch::kAll, kMayPatch | kMayPatchStatus}},
          .config = {{"RECORDS_URL", "", ConfigKey::Type::kText, "Where the service is", "records-url"}},
          .externals = {{.type = kGet, .open = request(Method::kGet), .timeout = 5 * kSecond, .period = 5 * kSecond},
                        {.type = kPut, .open = request(Method::kPut), .timeout = 10 * kSecond},
                        {.type = kDelete, .open = request(Method::kDelete), .timeout = 10 * kSecond}},
          .workload = workload};
}

}  // namespace records
