#include "reckon/view.h"

#include <fmt/core.h>

#include "core/decide/read_tracker.h"
#include "core/log/list_selector.h"
#include "core/value/parsed_pointer.h"
#include "reckon/pointer.h"
#include "reckon/text.h"

namespace reckon {
namespace {

bool refers_to(const Value& reference, std::string_view group, std::string_view kind) {
  return reference.member("kind").str() == kind && group_of(reference.member("apiVersion").str()) == group;
}

}  // namespace

Value Object::at(std::string_view pointer) const {
  if (!body_) return {};  // Its arrival wakes the reader anyway.
  const Value field(pointer);
  tracker_->note_field(read_, field);
  return follow(body_, field);
}

Value Object::label(std::string_view key) const { return at(pointer_to("/metadata/labels", key)); }
Value Object::annotation(std::string_view key) const { return at(pointer_to("/metadata/annotations", key)); }

Value Object::condition(std::string_view type, std::string_view field) const {
  const std::string item = pointer_to("/status/conditions", std::string("[type=").append(type).append("]"));
  return at(field.empty() ? item : pointer_to(item, field));
}

Value Object::owner(const Kind& kind) const {
  for (const Value& reference : at("/metadata/ownerReferences").items()) {
    if (refers_to(reference, group_of(kind.api_version), kind.kind)) return reference;
  }
  return {};
}

Value Object::controller() const {
  for (const Value& reference : at("/metadata/ownerReferences").items()) {
    if (reference["controller"].is_true()) return reference;
  }
  return {};
}

bool Object::controlled_by(const Object& owner) const {
  const Value reference = controller();
  return reference && refers_to(reference, owner.key_.group(), owner.key_.kind()) &&
         reference["name"].str() == owner.name();
}

std::string Object::rival_of(const Object& owner) const {
  const Value reference = controller();
  if (!reference || controlled_by(owner)) return {};
  return fmt::format("{} is controlled by {} {}", key_.to_string(), reference["kind"].str(), reference["name"].str());
}

Value Object::secret_data(std::string_view key) const {
  const Value encoded = at(pointer_to("/data", key));
  const std::optional<std::string> bytes = encoded ? base64_decode(encoded.str()) : std::nullopt;
  return bytes ? Value(*bytes) : Value();
}

Object View::self() const { return tracker_->self(); }

Object View::get(const Kind& kind, std::string_view ns, std::string_view name) const {
  return tracker_->get(tracker_->key_for(kind, ns, name), kind.has_status, ReadTracker::IfUnknown::kSuspend).value;
}

Attempt<Object> View::try_get(const Kind& kind, std::string_view ns, std::string_view name) const {
  return tracker_->get(tracker_->key_for(kind, ns, name), kind.has_status, ReadTracker::IfUnknown::kGoOn);
}

std::vector<Object> View::list(const Kind& kind, std::string_view ns, std::string_view selector,
                               std::string_view fields) const {
  return tracker_
      ->list(tracker_->key_for(kind, ns, ""), ListSelector{selector, fields}.text(), kind.has_status,
             ReadTracker::IfUnknown::kSuspend)
      .value;
}

Attempt<std::vector<Object>> View::try_list(const Kind& kind, std::string_view ns, std::string_view selector,
                                            std::string_view cluster, std::string_view fields) const {
  Key scope = tracker_->key_for(kind, ns, "");
  if (!cluster.empty()) scope = {type_of(kind.api_version, kind.kind, cluster), scope.ns_value(), ""};
  return tracker_->list(scope, ListSelector{selector, fields}.text(), kind.has_status, ReadTracker::IfUnknown::kGoOn);
}

Object View::get_if_served(const Kind& kind, std::string_view ns, std::string_view name) const {
  const Attempt<Object> attempt = try_get(kind, ns, name);
  return attempt.known() || attempt.reason.str() == kNotServed ? attempt.value : get(kind, ns, name);
}

std::vector<Object> View::list_if_served(const Kind& kind, std::string_view ns, std::string_view selector,
                                         std::string_view fields) const {
  const Attempt<std::vector<Object>> attempt = try_list(kind, ns, selector, {}, fields);
  return attempt.known() || attempt.reason.str() == kNotServed ? attempt.value : list(kind, ns, selector, fields);
}

std::optional<std::string> View::missing(const Kind& kind, std::string_view ns, std::string_view name) const {
  if (!tracker_->is_missing(kind, ns, name)) return std::nullopt;
  return not_served_message(tracker_->types_of(kind));
}

Value View::ask(const Key& question) const {
  return tracker_->get(question, false, ReadTracker::IfUnknown::kSuspend).value.at("");
}

Attempt<Value> View::try_ask(const Key& question) const {
  const Attempt<Object> answer = tracker_->get(question, false, ReadTracker::IfUnknown::kGoOn);
  return {static_cast<Attempt<Value>::State>(answer.state), answer.value.at(""), answer.reason, answer.message};
}

Time View::now() const { return tracker_->state().now(); }
Value View::setting(std::string_view name) const { return tracker_->state().settings().config[name]; }

}  // namespace reckon
