#include "reckon/plan.h"

#include <algorithm>

#include "core/decide/read_tracker.h"
#include "core/decide/write_memory.h"
#include "core/value/parsed_pointer.h"
#include "reckon/patch.h"
#include "reckon/pointer.h"

namespace reckon {
namespace {

constexpr std::string_view kFinalizers = "/metadata/finalizers";
constexpr std::string_view kOwners = "/metadata/ownerReferences";
constexpr std::string_view kConditions = "/status/conditions";

Value skeleton(const Key& key) {
  const Value metadata = Value::object({{"name", key.name_value()}, {"namespace", key.ns_value().unless_empty()}});
  return Value::object({{"apiVersion", key.api_version()}, {"kind", key.kind()}, {"metadata", metadata}});
}

// The share of an object or patch that one request can carry.
Value share_of(const Value& whole, bool has_status, bool status) {
  if (!has_status) return status ? Value() : whole;
  return (status ? Value::object({{"status", whole["status"]}}) : whole.with_member("status", {})).unless_empty();
}

}  // namespace

Change::Change(Object object, Intent intent) : object_(std::move(object)), intent_(intent), wanted_(object_.body_) {
  if (!wanted_ && intent == Intent::kEnsure) wanted_ = skeleton(object_.key());
}

Change& Change::set(std::string_view pointer, const Value& value) {
  if (!wanted_) return *this;
  Value part(pointer);
  if (object_) object_.pass_->note_field(object_.read_, part);  // Someone else's change to an owned part must wake us.
  if (follow(wanted_, part) != value) wanted_ = wanted_.with(pointer, value);
  owned_.reserve(8);
  if (std::ranges::find(owned_, part) == owned_.end()) owned_.push_back(std::move(part));
  return *this;
}

Change& Change::label(std::string_view key, const Value& value) {
  return set(pointer_to("/metadata/labels", key), value);
}

Change& Change::annotate(std::string_view key, const Value& value) {
  return set(pointer_to("/metadata/annotations", key), value);
}

Change& Change::add_finalizer(std::string_view name) {
  const Value finalizers = at(kFinalizers);
  // The API server refuses a new finalizer once deletion has begun.
  return finalizers.contains(name) || object_.deleting() ? *this : set(kFinalizers, finalizers.appended(name));
}

Change& Change::remove_finalizer(std::string_view name) {
  const Value finalizers = at(kFinalizers);
  std::vector<Value> others(finalizers.children().begin(), finalizers.children().end());
  return std::erase(others, Value(name)) == 0 ? *this : set(kFinalizers, Value::array(others).unless_empty());
}

Change& Change::owned_by(const Object& owner, Ownership ownership) {
  const Key& key = owner.key();
  const Value flag = ownership == Ownership::kController ? Value(true) : Value();
  const Value references = at(kOwners);
  const auto same_owner = [&](const Value& reference) {
    return reference["name"].str() == key.name() && reference["kind"].str() == key.kind() &&
           group_of(reference["apiVersion"].str()) == key.group();
  };
  const auto index = std::ranges::find_if(references.children(), same_owner) - references.children().begin();
  return set(kOwners, references.with_item(index, Value::object({{"apiVersion", key.api_version()},
                                                                 {"blockOwnerDeletion", flag},
                                                                 {"controller", flag},
                                                                 {"kind", key.kind()},
                                                                 {"name", key.name_value()},
                                                                 {"uid", owner.uid()}})));
}

Change& Change::set_condition(const Condition& condition, ConditionStyle style) {
  if (!wanted_ || object_.pass_ == nullptr) return *this;
  // Owning one item leaves others' conditions unread. The list is still sent whole, guarded by the resource version.
  const Value list = with_condition(wanted_.at(kConditions), condition, style, object_.pass_->state().now());
  wanted_ = wanted_.with(kConditions, list);
  const std::string item = pointer_to(kConditions, "[type=" + condition.type + "]");
  return set(item, wanted_.at(item));
}

Change& Change::remove_condition(std::string_view type) {
  const Value before = wanted_;
  set(pointer_to(kConditions, std::string("[type=").append(type).append("]")), {});
  return wanted_ != before && wanted_.at(kConditions).empty() ? set(kConditions, {}) : *this;
}

Change& Change::event(std::string_view type, std::string_view reason, std::string_view message) {
  events_ = events_.appended(Value::object({{"type", type}, {"reason", reason}, {"message", message}}));
  return *this;
}

Value Change::at(std::string_view pointer) const {
  const Value field(pointer);
  if (object_) object_.pass_->note_field(object_.read_, field);
  return follow(wanted_, field);
}

bool Change::settled() const { return !next_write(); }

std::optional<std::string> Change::refusal() const {
  if (object_.pass_ == nullptr || !object_.pass_->has_refusals()) return std::nullopt;
  const std::optional<Write> write = next_write();
  const Refusal* refusal = write ? object_.pass_->refusal_of(*write) : nullptr;
  if (refusal == nullptr || refusal->code == 0) return std::nullopt;  // No code: the server never answered.
  return std::string(refusal->message.str());
}

Value Change::owned_parts(bool status) const {
  std::vector<Value> parts = owned_;
  std::erase_if(parts,
                [&](const Value& part) { return status != (object_.has_status_ && is_within(part.str(), "/status")); });
  return Value::array(parts);
}

std::optional<Write> Change::next_write() const {
  const Value& live = object_.body_;
  if (object_.pass_ == nullptr || !wanted_) return std::nullopt;
  if (intent_ == Intent::kRemove ? object_.deleting() : wanted_ == live) return std::nullopt;

  Write write;
  write.key = object_.key();
  write.source = object_.pass_->source_of(object_.read_);
  write.uid = live.at("/metadata/uid");
  write.events = events_;
  if (intent_ == Intent::kRemove) {
    write.verb = Verb::kDelete;
    return write;
  }
  if (!live) {
    write.verb = Verb::kCreate;
    write.body = share_of(apply_merge_patch({}, wanted_), object_.has_status_, false);
    write.owned = owned_parts(false);
    return write;
  }

  const Value patch = merge_patch_between(live, wanted_);
  const Value memory = object_.pass_->state().objects().memory(write.key);
  for (const bool status : {false, true}) {
    write.body = share_of(patch, object_.has_status_, status);
    if (!write.body) continue;
    if (memory &&
        has_no_effect(memory, write.body, share_of(merge_patch_between(wanted_, live), object_.has_status_, status))) {
      continue;
    }
    write.verb = status ? Verb::kPatchStatus : Verb::kPatch;
    write.resource_version = live.at("/metadata/resourceVersion");
    write.owned = owned_parts(status);
    // Events go with the last write that the change needs, so that they are sent once.
    if (!status && share_of(patch, object_.has_status_, true)) write.events = {};
    return write;
  }
  return std::nullopt;
}

Plan& Plan::then(Change change) {
  stages.emplace_back();
  return also(std::move(change));
}

Plan& Plan::also(Change change) {
  if (stages.empty()) stages.emplace_back();
  stages.back().push_back(std::move(change));
  return *this;
}

Plan& Plan::report(Change change) {
  reports.push_back(std::move(change));
  return *this;
}

Plan& Plan::wake_at(Time time) {
  timer = timer == 0 ? time : std::min(timer, time);
  return *this;
}

Plan& Plan::waiting(std::string what) {
  waits_for = std::move(what);
  return *this;
}

Plan& Plan::gauge(std::string_view name, double value, const Value& labels) {
  gauges = gauges.appended(Value::object({{"name", name}, {"value", value}, {"labels", labels}}));
  return *this;
}

Plan& Plan::urgent() {
  is_urgent = true;
  return *this;
}

Plan& Plan::failed(std::string why) {
  error = std::move(why);
  return *this;
}

}  // namespace reckon
