#include "reckon/patch.h"

#include <algorithm>

#include "reckon/pointer.h"

namespace reckon {
namespace {

// Every item's `field`, if all are distinct strings; otherwise absent.
Value item_names(const Value& list, std::string_view field) {
  constexpr size_t kLongestKeyedList = 256;  // Matching by name is quadratic.
  if (list.size() > kLongestKeyedList) return {};
  std::vector<Value> names;
  for (const Value& item : list.children()) {
    const Value& name = item.member(field);
    if (name.str().empty() || std::ranges::find(names, name) != names.end()) return {};
    names.push_back(name);
  }
  return Value::array(names);
}

void collect(const std::string& pointer, const Value& before, const Value& after, std::vector<Difference>& found);

// False if matching by `field` does not apply or explains nothing, as when only the order changed.
bool collect_by_name(const std::string& pointer, const Value& before, const Value& after, std::string_view field,
                     std::vector<Difference>& found) {
  Value names = item_names(before, field);
  const Value later_names = item_names(after, field);
  if (!names || !later_names) return false;
  for (const Value& name : later_names.items()) {
    if (!names.contains(name)) names = names.appended(name);
  }
  const size_t found_before = found.size();
  for (const Value& name : sorted(names).items()) {
    const std::string step = pointer_to("", "[" + std::string(field) + "=" + std::string(name.str()) + "]");
    collect(pointer + step, before.at(step), after.at(step), found);
  }
  return found.size() > found_before;
}

void collect(const std::string& pointer, const Value& before, const Value& after, std::vector<Difference>& found) {
  if (before == after) return;
  if (before.is_object() && after.is_object()) {
    for_each_differing_member(before, after, [&](std::string_view key, const Value& was, const Value& is) {
      collect(pointer_to(pointer, key), was, is, found);
    });
    return;
  }
  if (before.is_array() && after.is_array()) {
    if (collect_by_name(pointer, before, after, "name", found)) return;
    if (collect_by_name(pointer, before, after, "type", found)) return;
    if (before.size() == after.size()) {
      for (size_t i = 0; i < before.size(); ++i) {
        collect(pointer_to(pointer, std::to_string(i)), before.item(i), after.item(i), found);
      }
      return;
    }
  }
  found.push_back({pointer, before, after});
}

}  // namespace

void for_each_differing_member(const Value& a, const Value& b,
                               FunctionRef<void(std::string_view, const Value&, const Value&)> visit) {
  const std::span<const Value> a_keys = a.shape().children();
  const std::span<const Value> b_keys = b.shape().children();
  const std::span<const Value> a_values = a.children();
  const std::span<const Value> b_values = b.children();
  size_t i = 0;
  size_t j = 0;
  while (i < a_keys.size() || j < b_keys.size()) {
    const bool both_left = i < a_keys.size() && j < b_keys.size();
    if (both_left && a_keys[i] == b_keys[j]) {
      if (a_values[i] != b_values[j]) visit(a_keys[i].str(), a_values[i], b_values[j]);
      ++i;
      ++j;
    } else if (both_left ? a_keys[i].str() < b_keys[j].str() : i < a_keys.size()) {
      visit(a_keys[i].str(), a_values[i], {});
      ++i;
    } else {
      visit(b_keys[j].str(), {}, b_values[j]);
      ++j;
    }
  }
}

Value apply_merge_patch(const Value& target, const Value& patch) {
  if (!patch) return target;
  if (!patch.is_object()) return patch;
  constexpr size_t kMostSingleEdits = 4;
  if (target.is_object() && patch.size() <= kMostSingleEdits) {
    Value patched = target;
    for (const auto& [key, change] : patch.members())
      patched = patched.with_member(key, change.is_null() ? Value() : apply_merge_patch(target.member(key), change));
    return patched;
  }
  std::vector<Value::Member> members;
  members.reserve(target.size() + patch.size());
  for (Value::Member member : target.members()) members.push_back(std::move(member));
  for (const auto& [key, change] : patch.members()) {
    members.push_back({key, change.is_null() ? Value() : apply_merge_patch(target.member(key), change)});
  }
  return Value::object(members);
}

Value merge_patch_between(const Value& from, const Value& to) {
  if (from == to) return {};
  if (!to || to.is_null()) return !from || from.is_null() ? Value() : Value(nullptr);
  if (!to.is_object()) return to;
  std::vector<Value::Member> changes;
  for_each_differing_member(from, to, [&](std::string_view key, const Value& was, const Value& wanted) {
    if (Value change = merge_patch_between(was, wanted)) changes.push_back({key, std::move(change)});
  });
  return changes.empty() && from.is_object() ? Value() : Value::object(changes);
}

std::vector<Difference> diff(const Value& before, const Value& after) {
  std::vector<Difference> found;
  collect("", before, after, found);
  return found;
}

}  // namespace reckon
