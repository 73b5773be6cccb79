#include "reckon/plan.h"

#include <algorithm>
#include <stdexcept>

#include "core/decide/read_tracker.h"
#include "core/value/parsed_pointer.h"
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

}  // namespace

Change::Change(Object object, Intent intent) : object_(std::move(object)), intent_(intent), wanted_(object_.body_) {
  if (!wanted_ && intent == Intent::kEnsure) wanted_ = skeleton(object_.key());
}

Change Change::scale(const Object& object, int64_t replicas, std::string_view pointer) {
  return Change(object, Intent::kScale).set(pointer, replicas);
}

Change& Change::set(std::string_view pointer, const Value& value) {
  if (!wanted_) return *this;
  Value part(pointer);
  if (object_)
    object_.tracker_->note_field(object_.read_, part);  // Someone else's change to an owned part must wake us.
  if (follow(wanted_, part) != value) wanted_ = wanted_.with(pointer, value);
  if (intent_ == Intent::kScale && !owned_.empty()) throw std::logic_error("Change::scale sets the replicas only");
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
  if (!wanted_ || object_.tracker_ == nullptr) return *this;
  // Owning one item leaves others' conditions unread. The list is still sent whole, guarded by the resource version.
  const Value list = with_condition(wanted_.at(kConditions), condition, style, object_.tracker_->state().now());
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
  if (object_) object_.tracker_->note_field(object_.read_, field);
  return follow(wanted_, field);
}

bool Change::settled() const { return !ReadTracker::next_write(*this); }

std::optional<std::string> Change::refusal() const {
  if (object_.tracker_ == nullptr || !object_.tracker_->has_refusals()) return std::nullopt;
  const std::optional<Write> write = ReadTracker::next_write(*this);
  const Refusal* refusal = write ? object_.tracker_->refusal_of(*write) : nullptr;
  if (refusal == nullptr || refusal->code == 0) return std::nullopt;  // No code: the server never answered.
  return std::string(refusal->message.str());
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
