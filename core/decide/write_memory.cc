#include "core/decide/write_memory.h"

#include "reckon/patch.h"
#include "reckon/pointer.h"

namespace reckon {
namespace {

// A patch holds lists whole, so a pointer into one stands for all of it.
Value without_part(const Value& patch, std::string_view pointer) {
  if (pointer.empty() || !patch.is_object()) return {};
  const std::string key = unescape_step(pop_step(pointer));
  if (!patch.member(key)) return patch;
  return patch.with_member(key, without_part(patch.member(key), pointer)).unless_empty();
}

}  // namespace

bool is_part_of(const Value& part, const Value& whole) {
  if (part == whole) return true;
  if (!part.is_object() || part.empty()) return false;
  for (const auto& [key, value] : part.members()) {
    if (!is_part_of(value, whole.member(key))) return false;
  }
  return true;
}

Value united(const Value& older, const Value& newer) {
  if (!older.is_object() || !newer.is_object()) return newer ? newer : older;
  Value both = older;
  for (const auto& [key, value] : newer.members()) both = both.with_member(key, united(older.member(key), value));
  return both;
}

bool has_no_effect(const Value& memory, const Value& patch, const Value& reverse) {
  return is_part_of(patch, memory["wanted"]) && is_part_of(reverse, memory["returned"]);
}

Value remember_reply(const Value& memory, const OpenWrite& sent, const Value& reply) {
  const Value asked = apply_merge_patch(sent.base, sent.write.body);
  Value target = reply;
  Value wanted = memory["wanted"];
  Value returned = memory["returned"];
  for (const Value& part : sent.write.owned.items()) {
    target = target.with(part.str(), asked.at(part.str()));
    wanted = without_part(wanted, part.str());
    returned = without_part(returned, part.str());
  }
  return Value::object({{"wanted", united(wanted, merge_patch_between(reply, target))},
                        {"returned", united(returned, merge_patch_between(target, reply))}});
}

}  // namespace reckon
