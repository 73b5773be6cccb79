#include "replay/import/cloud_logs.h"

#include <array>

#include "core/base/text.h"
#include "core/value/json.h"

namespace reckon {
namespace {

// By gRPC status code.
constexpr std::array kHttpCodes = {200, 499, 500, 400, 504, 404, 409, 403, 429, 400, 409, 400, 501, 500, 503, 500, 401};

Value parsed_if_text(const Value& value) {
  return value.is_string() ? parse_json(value.str()).value_or(Value()) : value;
}

// From "GROUP/VERSION[/namespaces/NAMESPACE]/RESOURCE[/NAME[/SUBRESOURCE]]".
Value object_reference(std::string_view resource_name) {
  std::vector<std::string_view> steps = split(resource_name, '/');
  if (steps.size() < 3) return {};
  std::string_view ns;
  if (steps.size() > 4 && steps[2] == "namespaces" && steps[4] != "status" && steps[4] != "finalize") {
    ns = steps[3];
    steps.erase(steps.begin() + 2, steps.begin() + 4);
  }
  steps.resize(5);
  return Value::object({{"apiGroup", steps[0] == "core" ? "" : steps[0]},
                        {"apiVersion", steps[1]},
                        {"namespace", ns},
                        {"resource", steps[2]},
                        {"name", steps[3]},
                        {"subresource", steps[4]}});
}

Value from_gke(const Value& row) {
  const Value& payload = row.member("protoPayload");
  const std::string_view method = payload.member("methodName").str();
  const auto status = static_cast<size_t>(payload.at("/status/code").integer());
  const bool unfinished = row.at("/operation/first").is_true() && !row.at("/operation/last").is_true();
  bool dry_run = false;
  for (const auto& [label, value] : row["labels"].members()) dry_run = dry_run || label.ends_with("/dryRun");
  const Value& response = payload.member("response");
  return Value::object(
      {{"auditID", row.at("/operation/id").or_else(row["insertId"])},
       {"stage", unfinished ? "ResponseStarted" : "ResponseComplete"},
       {"stageTimestamp", row["timestamp"]},
       {"verb", method.substr(method.rfind('.') + 1)},
       {"requestURI", dry_run ? "?dryRun=All" : ""},
       {"user", Value::object({{"username", payload.at("/authenticationInfo/principalEmail")}})},
       {"userAgent", payload.at("/requestMetadata/callerSuppliedUserAgent")},
       {"objectRef", object_reference(payload["resourceName"].str())},
       {"responseStatus", response["kind"] == "Status" && response["code"]
                              ? response
                              : Value::object({{"code", status < kHttpCodes.size() ? kHttpCodes[status] : 500},
                                               {"message", payload.at("/status/message")}})},
       {"requestObject", payload["request"]},
       {"responseObject", response.is_object() ? response.with_member("@type", {}) : Value()}});
}

Value from_aks_table(const Value& row) {
  return Value::object({{"auditID", row["AuditId"]},
                        {"stage", row["Stage"]},
                        {"requestReceivedTimestamp", row["RequestReceivedTime"]},
                        {"stageTimestamp", row["StageReceivedTime"].or_else(row["TimeGenerated"])},
                        {"verb", row["Verb"]},
                        {"requestURI", row["RequestUri"]},
                        {"user", parsed_if_text(row["User"])},
                        {"userAgent", row["UserAgent"]},
                        {"objectRef", parsed_if_text(row["ObjectRef"])},
                        {"responseStatus", parsed_if_text(row["ResponseStatus"])},
                        {"requestObject", parsed_if_text(row["RequestObject"])},
                        {"responseObject", parsed_if_text(row["ResponseObject"])}});
}

}  // namespace

Value audit_event_from_row(const Value& row) {
  if (row.at("/protoPayload/serviceName") == "k8s.io") return from_gke(row);
  return row["AuditId"] && row["Verb"] ? from_aks_table(row) : Value();
}

Value wrapped_json(const Value& envelope) {
  for (const Value& text :
       {parsed_if_text(envelope["properties"])["log"], envelope["message"], envelope["@message"], envelope["log_s"],
        envelope["log"], envelope["field"] == "@message" ? envelope["value"] : Value()}) {
    if (text.is_object() || text.str().starts_with('{')) return text;
  }
  return {};
}

}  // namespace reckon
