// From how an object should be to the request that makes it so.
#include "core/decide/read_tracker.h"
#include "core/decide/write_memory.h"
#include "reckon/patch.h"
#include "reckon/pointer.h"

namespace reckon {
namespace {

// The share of an object or patch that one request can carry.
Value share_of(const Value& whole, bool has_status, bool status) {
  if (!has_status) return status ? Value() : whole;
  return (status ? Value::object({{"status", whole["status"]}}) : whole.with_member("status", {})).unless_empty();
}

Value owned_share(std::vector<Value> parts, bool has_status, bool status) {
  std::erase_if(parts, [&](const Value& part) { return status != (has_status && is_within(part.str(), "/status")); });
  return Value::array(parts);
}

}  // namespace

std::optional<Write> ReadTracker::next_write(const Change& change) {
  using Intent = Change::Intent;
  const Object& object = change.object_;
  const Value& live = object.body_;
  const Value& wanted = change.wanted_;
  const bool has_status = object.has_status_;
  const bool removing = change.intent_ == Intent::kRemove || change.intent_ == Intent::kEvict;
  if (object.tracker_ == nullptr || !wanted) return std::nullopt;
  if (removing ? object.deleting() : wanted == live) return std::nullopt;

  Write write;
  write.key = object.key();
  write.source = object.tracker_->source_of(object.read_);
  write.uid = live.at("/metadata/uid");
  write.events = change.events_;
  if (removing) {
    write.verb = change.intent_ == Intent::kEvict ? Verb::kEvict : Verb::kDelete;
    return write;
  }
  if (!live) {
    write.verb = Verb::kCreate;
    write.body = share_of(apply_merge_patch({}, wanted), has_status, false);
    write.owned = owned_share(change.owned_, has_status, false);
    return write;
  }

  const Value patch = merge_patch_between(live, wanted);
  const Value memory = object.tracker_->state().objects().memory(write.key);
  for (const bool status : {false, true}) {
    write.body = share_of(patch, has_status, status);
    if (!write.body) continue;
    if (memory && has_no_effect(memory, write.body, share_of(merge_patch_between(wanted, live), has_status, status)))
      continue;
    write.verb = status ? Verb::kPatchStatus : change.intent_ == Intent::kScale ? Verb::kScale : Verb::kPatch;
    write.resource_version = live.at("/metadata/resourceVersion");
    write.owned = owned_share(change.owned_, has_status, status);
    // Events go with the last write that the change needs, so that they are sent once.
    if (!status && share_of(patch, has_status, true)) write.events = {};
    return write;
  }
  return std::nullopt;
}

}  // namespace reckon
