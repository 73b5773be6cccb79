#include "reckon/admission.h"

#include <fmt/core.h>

#include <algorithm>
#include <exception>

#include "reckon/json.h"
#include "reckon/patch.h"
#include "reckon/pointer.h"
#include "reckon/text.h"

namespace reckon {
namespace {

constexpr std::string_view kReviewVersion = "admission.k8s.io/v1";
constexpr std::string_view kReviewKind = "AdmissionReview";

std::string path_for(std::string_view verb, const Kind& kind) {
  std::string tail = fmt::format("{}-{}", kind.api_version, to_lower(kind.kind));
  std::ranges::replace_if(tail, [](char c) { return c == '.' || c == '/'; }, '-');
  return fmt::format("/{}-{}", verb, tail);
}

// RFC 6902. Lists are replaced whole.
void add_operations(const std::string& pointer, const Value& before, const Value& after, std::vector<Value>& out) {
  if (before.is_object() && after.is_object()) {
    for_each_differing_member(before, after, [&](std::string_view key, const Value& was, const Value& is) {
      add_operations(pointer_to(pointer, key), was, is, out);
    });
    return;
  }
  const std::string_view verb = !after ? "remove" : before ? "replace" : "add";
  out.push_back(Value::object({{"op", verb}, {"path", pointer}, {"value", after}}));
}

Value allowed() { return Value::object({{"allowed", true}}); }

Value denied(int code, std::string_view reason, std::string_view message, const Value& details = {}) {
  const Value status = Value::object(
      {{"status", "Failure"}, {"code", code}, {"reason", reason}, {"message", message}, {"details", details}});
  return Value::object({{"allowed", false}, {"status", status}});
}

Value mutate(const Admission& admission, const AdmissionRequest& request) {
  if (admission.with_defaults == nullptr) return allowed();
  std::vector<Value> operations;
  add_operations("", request.object, admission.with_defaults(request), operations);
  if (operations.empty()) return allowed();
  return allowed()
      .with_member("patchType", "JSONPatch")
      .with_member("patch", base64_encode(to_json(Value::array(operations))));
}

Value invalid(const Kind& kind, std::string_view name, std::span<const Verdict::Problem> problems) {
  std::vector<Value> causes;
  std::vector<std::string> lines;
  for (const auto& [field, message] : problems) {
    causes.push_back(Value::object({{"reason", "FieldValueInvalid"}, {"field", field}, {"message", message}}));
    lines.push_back(fmt::format("{}: {}", field, message));
  }
  const std::string_view group = group_of(kind.api_version);
  return denied(
      422, "Invalid", fmt::format("{}.{} \"{}\" is invalid: {}", kind.kind, group, name, join(lines, "; ")),
      Value::object({{"group", group}, {"kind", kind.kind}, {"name", name}, {"causes", Value::array(causes)}}));
}

// An item moves when one before it goes.
std::string without_indexes(std::string field) {
  for (size_t open = field.find('['); open != std::string::npos; open = field.find('[', open + 1)) {
    const size_t end = field.find_first_not_of("0123456789", open + 1);
    if (end != std::string::npos && field[end] == ']') field.erase(open + 1, end - open - 1);
  }
  return field;
}

// An object that was stored with a problem must stay editable, so what it had already is only a warning.
Verdict new_problems(const Admission& admission, const AdmissionRequest& request) {
  Verdict verdict = admission.validate(request);
  if (verdict.problems.empty() || !request.old_object) return verdict;
  Verdict before = admission.validate({request.old_object, request.old_object, request.config});
  std::vector<Verdict::Problem> added;
  for (const Verdict::Problem& problem : verdict.problems) {
    const auto same = [&](const Verdict::Problem& old) {
      return without_indexes(old.field) == without_indexes(problem.field) && old.message == problem.message;
    };
    if (const auto old = std::ranges::find_if(before.problems, same); old != before.problems.end()) {
      before.problems.erase(old);
      verdict.warnings.push_back(fmt::format("{}: {}", problem.field, problem.message));
    } else {
      added.push_back(problem);
    }
  }
  return {added, verdict.warnings};
}

Value validate(const Admission& admission, const AdmissionRequest& request) {
  if (admission.validate == nullptr) return allowed();
  // An object that was stored invalid must still be able to lose its finalizers.
  if (!request.old_object.at("/metadata/deletionTimestamp").empty() &&
      request.object["spec"] == request.old_object["spec"]) {
    return allowed();
  }
  const Verdict verdict = new_problems(admission, request);
  const std::vector<Value> warnings(verdict.warnings.begin(), verdict.warnings.end());
  const std::string_view name = request.object.at("/metadata/name").str();
  return (verdict.problems.empty() ? allowed() : invalid(admission.kind, name, verdict.problems))
      .with_member("warnings", Value::array(warnings).unless_empty());
}

Value respond(const Webhook& webhook, const Value& asked, const Value& config) {
  const std::string_view operation = asked["operation"].str();
  if (operation == "DELETE" || operation == "CONNECT") return allowed();
  const AdmissionRequest request{asked["object"], asked["oldObject"].unless_empty(), config};
  const Kind& kind = webhook.admission.kind;
  if (request.object["apiVersion"].str() != kind.api_version || request.object["kind"].str() != kind.kind) {
    return denied(400, "BadRequest",
                  fmt::format("{} takes only {} of {}: check the rules of the webhook configuration", webhook.path,
                              kind.kind, kind.api_version));
  }
  try {
    return webhook.mutating ? mutate(webhook.admission, request) : validate(webhook.admission, request);
  } catch (const std::exception& error) {
    return denied(500, "InternalError", fmt::format("{} failed: {}", webhook.path, error.what()));
  }
}

}  // namespace

std::vector<Webhook> webhooks_of(std::span<const Controller> controllers) {
  std::vector<Webhook> webhooks;
  for (const Controller& controller : controllers) {
    for (const Admission& admission : controller.admissions) {
      webhooks.push_back({path_for("mutate", admission.kind), true, admission});
      webhooks.push_back({path_for("validate", admission.kind), false, admission});
    }
  }
  return webhooks;
}

Result<Value> answer_review(const Webhook& webhook, const Value& review, const Value& config) {
  if (review["apiVersion"].str() != kReviewVersion || review["kind"].str() != kReviewKind)
    return fail(fmt::format("expected an {} of {}", kReviewKind, kReviewVersion));
  const Value uid = review.at("/request/uid");
  if (uid.str().empty()) return fail("the review has no request.uid");
  return Value::object({{"apiVersion", kReviewVersion},
                        {"kind", kReviewKind},
                        {"response", respond(webhook, review["request"], config).with_member("uid", uid)}});
}

}  // namespace reckon
