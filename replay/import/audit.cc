#include "replay/import/audit.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/base/text.h"
#include "core/value/json.h"

namespace reckon {
namespace {

using What = Fact::What;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::string form_decode(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    uint8_t byte = 0;
    const bool escape = text.size() >= 3 && text[0] == '%' &&
                        std::from_chars(&text[1], text.data() + 3, byte, 16).ptr == text.data() + 3;
    if (!escape) byte = text[0] == '+' ? ' ' : text[0];
    plain += static_cast<char>(byte);
    text.remove_prefix(escape ? 3 : 1);
  }
  return plain;
}

std::string query_parameter(std::string_view uri, std::string_view name) {
  const size_t mark = uri.find('?');
  if (mark == std::string_view::npos) return {};
  for (const std::string_view pair : split(uri.substr(mark + 1), '&')) {
    if (pair.starts_with(name) && pair.substr(name.size()).starts_with('='))
      return form_decode(pair.substr(name.size() + 1));
  }
  return {};
}

// A server's message can quote the request, and so a secret. Its reason is one word from a fixed list.
Value safe_reason(const Value& status) {
  const std::string_view reason = status.member("reason").str();
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  return !reason.empty() && reason.size() <= 40 && std::ranges::all_of(reason, is_letter) ? Value(reason) : Value();
}

bool has_finalizers(const Value& object) {
  return !object.at("/metadata/finalizers").empty() ||
         (object["kind"] == "Namespace" && !object.at("/spec/finalizers").empty());
}

// The API server removes such an object instead of storing it.
bool is_released(const Value& object) {
  return !object.at("/metadata/deletionTimestamp").empty() && !has_finalizers(object) &&
         object.at("/metadata/deletionGracePeriodSeconds").integer() == 0;
}

// Replies such as a TokenReview, a Table or a Status are not objects that the cluster keeps.
bool is_stored(const Value& object) {
  return !object.at("/metadata/name").empty() && !object.at("/metadata/resourceVersion").empty() &&
         !object["apiVersion"].empty() && !object["kind"].empty() &&
         !object["apiVersion"].str().starts_with("meta.k8s.io/");
}

class Request {
 public:
  Request(const Value& event, FunctionRef<void(Fact)> emit)
      : event_(event),
        emit_(emit),
        verb_(event.member("verb").str()),
        subresource_(event.member("objectRef").member("subresource").str()),
        reply_(event["responseObject"]),
        code_(event.at("/responseStatus/code").integer()),
        dry_run_(!query_parameter(event["requestURI"].str(), "dryRun").empty() ||
                 (verb_.starts_with("delete") && !event.at("/requestObject/dryRun").empty())) {
    const Value& target = event.member("objectRef");
    const std::string_view group = target.member("apiGroup").str();
    const std::string_view version = target.member("apiVersion").str();
    note_.what = What::kRequest;
    note_.api_version = group.empty() ? std::string(version) : fmt::format("{}/{}", group, version);
    note_.resource = target["resource"].str();
    note_.name = target["name"].or_else(reply_.at("/metadata/name")).str();
    if (!group.empty() || note_.resource != "namespaces") note_.ns = target["namespace"].str();
    note_.time =
        time_in(event["stageTimestamp"].or_else(event["timestamp"]).or_else(event["requestReceivedTimestamp"]));
    note_.witnessed = time_in(event["requestReceivedTimestamp"]);
    note_.request_id = event["auditID"].str();
    note_.request = to_json(describe());
  }

  void read() const {
    const bool succeeded = code_ >= 200 && code_ < 300 && !dry_run_;
    const bool whole = is_among(subresource_, {"", "status", "finalize", "approval", "ephemeralcontainers", "resize"});
    const bool writes = is_among(verb_, {"create", "update", "patch", "delete"});
    if (succeeded && whole && writes) return read_write();
    if (succeeded && writes && subresource_ == "scale" && is_stored(reply_) && !changed_nothing())
      return read_scaling();
    if (succeeded && whole) {
      if (is_stored(reply_)) witness(reply_);
      for (const Value& listed : reply_["items"].items()) read_item(with_type_of_list(listed, reply_));
    }
    emit_(note_);
  }

 private:
  Value describe() const {
    const Value user = event_.at("/user/username");
    const Value impersonated = event_.at("/impersonatedUser/username").unless_empty();
    const std::string_view agent = event_.member("userAgent").str();
    const std::string_view uri = event_.member("requestURI").str();
    // Without the parameter, the server names the manager after the user agent.
    const Value manager = Value(query_parameter(uri, "fieldManager")).or_else(agent.substr(0, agent.find('/')));
    return Value::object(
        {{"user", impersonated.or_else(user)},
         {"impersonatedBy", impersonated ? user : Value()},
         {"verb", verb_},
         {"path", event_["objectRef"] ? Value() : Value(uri.substr(0, uri.find('?'))).unless_empty()},
         {"subresource", Value(subresource_).unless_empty()},
         {"userAgent", Value(agent).unless_empty()},
         {"manager", is_among(verb_, {"create", "update", "patch"}) ? manager.unless_empty() : Value()},
         {"code", code_ != 0 ? Value(code_) : Value()},
         {"message", safe_reason(event_["responseStatus"])},
         {"dryRun", dry_run_ ? Value(true) : Value()}});
  }

  bool changed_nothing() const {
    return verb_ == "update" &&
           event_.at("/requestObject/metadata/resourceVersion") == reply_.at("/metadata/resourceVersion");
  }

  void read_write() const {
    if (verb_ == "delete" && reply_["kind"] == "Status") {
      Fact removal = note_;
      removal.what = What::kRemoved;
      removal.uid = reply_.at("/details/uid").str();
      return emit_(std::move(removal));
    }
    if (!is_stored(reply_)) {
      Fact note = note_;
      note.hides_change = !reply_;
      return emit_(std::move(note));
    }
    if (verb_ == "delete" && (is_released(reply_) || reply_.at("/metadata/deletionTimestamp").empty())) {
      witness(reply_);
      return emit_(by_this_request(What::kRemoved, reply_));
    }
    // The reply to taking off the last finalizer is a body that was never stored, under the version before.
    if (is_released(reply_)) return emit_(by_this_request(What::kRemoved, reply_));
    if (!changed_nothing()) return emit_(by_this_request(What::kWritten, reply_));
    witness(reply_);
    emit_(note_);
  }

  // A Scale has its owner's UID and version, which credits the version if another file has its body.
  void read_scaling() const {
    Fact write = by_this_request(What::kWritten, reply_);
    write.api_version = note_.api_version;
    write.kind.clear();
    write.body.clear();
    emit_(std::move(write));
  }

  // A deleted collection is listed as it was before, so finalizers and running Pods mean that an item is still there.
  void read_item(const Value& item) const {
    if (!is_stored(item)) return;
    witness(item);
    const bool runs = item["kind"] == "Pod" && !item.at("/spec/nodeName").empty() &&
                      !is_among(item.at("/status/phase").str(), {"Succeeded", "Failed"}) &&
                      event_.at("/requestObject/gracePeriodSeconds") != 0;
    if (verb_ == "deletecollection")
      emit_(by_this_request(has_finalizers(item) || runs ? What::kRequest : What::kRemoved, item));
  }

  void witness(const Value& object) const {
    Fact seen = Fact::about(What::kSeen, object);
    seen.resource = note_.resource;
    seen.witnessed = note_.time;
    emit_(std::move(seen));
  }

  Fact by_this_request(What what, const Value& object) const {
    Fact fact = Fact::about(what, object);
    if (what != What::kWritten) fact.body.clear();
    fact.resource = note_.resource;
    fact.time = note_.time;
    fact.witnessed = note_.witnessed;
    fact.request_id = note_.request_id;
    fact.request = note_.request;
    return fact;
  }

  Value event_;
  FunctionRef<void(Fact)> emit_;
  std::string_view verb_;
  std::string_view subresource_;
  Value reply_;
  int64_t code_;
  bool dry_run_;
  Fact note_;
};

}  // namespace

bool is_audit_event(const Value& value) {
  return value["verb"].is_string() && (value["auditID"] || value["apiVersion"].str().starts_with("audit.k8s.io/"));
}

std::string_view read_audit_event(const Value& event, FunctionRef<void(Fact)> emit) {
  if (is_among(event["stage"].str(), {"RequestReceived", "ResponseStarted"}))
    return "audit entries from before a request's outcome";
  Request(event, emit).read();
  return {};
}

}  // namespace reckon
