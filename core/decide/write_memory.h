// What the API server made of our writes, where that is not what we asked for: defaults, pruning, webhooks' edits.
//
// An object's memory is {"wanted": patch, "returned": patch}: the merge patches from the reply to what we wanted, and
// back. Both have the object's shape, so sensitive paths apply to them. Most objects have none.
#pragma once

#include "core/log/snapshot.h"

namespace reckon {

// For merge patches: whether one says nothing that the other does not, and both as one, with their nulls.
bool is_part_of(const Value& part, const Value& whole);
Value united(const Value& older, const Value& newer);

// Whether sending `patch` is known to change nothing. `reverse` is the patch that would undo it.
bool has_no_effect(const Value& memory, const Value& patch, const Value& reverse);

// The memory after a stored write. It is an empty object if there is nothing to remember.
Value remember_reply(const Value& memory, const OpenWrite& sent, const Value& reply);

}  // namespace reckon
