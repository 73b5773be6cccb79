#include "replay/cause/references.h"

#include <string>
#include <unordered_set>

#include "reckon/pointer.h"
#include "reckon/text.h"
#include "replay/cause/related.h"
#include "replay/cause/words.h"
#include "replay/cause/workloads.h"
#include "replay/history/kind_names.h"

namespace reckon::diagnosis {

Value type_ending(std::span<const Value> types, const Key& from, std::string_view words, bool whole) {
  const std::string lower = to_lower(words);
  Value found;
  const auto offer = [&](const Value& type) {
    const Key key(type, "", "");
    const size_t best = Key(found, "", "").kind().size();
    const bool is_better = key.kind().size() > best || (key.kind().size() == best && key.group() == from.group());
    if (is_better && lower.ends_with(to_lower(key.kind())) && (!whole || lower.size() == key.kind().size()))
      found = type;
  };
  for (const BuiltinKind& kind : builtin_kinds()) {
    if (words.size() >= kind.kind.size() && lower.ends_with(to_lower(kind.kind)))
      offer(type_of(kind.group.empty() ? "v1" : std::string(kind.group) + "/v1", kind.kind, from.cluster()));
  }
  for (const Value& type : types) {
    if (const Key key(type, "", ""); key.cluster() == from.cluster() && !is_builtin(key)) offer(type);
  }
  return found;
}

std::optional<Naming> naming_at(std::span<const Value> types, const Key& from, std::string_view pointer,
                                const Value& holder, const Value& name) {
  if (name.str().empty()) return std::nullopt;
  const std::vector<std::string_view> steps = split(pointer, '/');
  const bool is_member = steps.back() == "name";
  auto step = steps.rbegin() + (is_member ? 1 : 0);
  if (picks_item(*step) || (holder.is_array() && !is_member)) ++step;
  std::string_view stem = *step;
  bool refers = false;
  for (const std::string_view ending : {"s", "Reference", "Ref", "Name", "Key"}) {
    if (!stem.ends_with(ending) || (ending == "s" && stem.ends_with("ss"))) continue;
    stem.remove_suffix(ending.size());
    refers = refers || (ending != "s" && ending != "Key");
  }
  if (!refers && !is_member && !stem.ends_with("Secret")) return std::nullopt;
  const Value own = is_member ? holder : Value();
  const bool has_kind = !own["kind"].empty();
  const Value type = type_ending(types, from, has_kind ? own["kind"].str() : stem, has_kind);
  if (!type && (!refers || has_kind || step->ends_with("Name"))) return std::nullopt;
  return Naming{type, own};
}

std::vector<Reference> References::in(const Key& key, const Value& object) {
  const auto [relations, is_new] = relations_.try_emplace(key.type());
  if (is_new) relations->second = relations_by_name(is_workload(key) ? sibling(key, kPod) : key);
  const Value body = is_workload(key) ? pod_in(key, object) : object;
  std::vector<Reference> found;
  std::unordered_set<Key, KeyHash> seen = {key};
  for (const Relation* relation : relations->second) {
    const auto add = [&](const Value& type, const Value& holder, const Value& name) {
      if (!type || name.str().empty()) return;
      const Key target = placed({type, holder["namespace"].or_else(key.ns_value()), name});
      if (seen.insert(target).second) found.push_back({target, relation->text});
    };
    if (relation->find == related::by_name) {
      for_each_part(body, relation->path, [&](const std::string& /*pointer*/, const Value& holder, const Value& name) {
        add(relation->to != nullptr ? sibling(key, *relation->to).type()
                                    : type_ending(types_, key, holder["kind"].str(), true),
            holder, name);
      });
      continue;
    }
    for_each_leaf(body.at(relation->path), std::string(relation->path),
                  [&](const std::string& pointer, const Value& holder, const Value& name) {
                    if (const std::optional<Naming> naming = naming_at(types_, key, pointer, holder, name))
                      add(naming->type, naming->holder, name);
                  });
  }
  return found;
}

Key placed(const Key& key) {
  const BuiltinKind* builtin = find_builtin_kind(key.group(), key.kind());
  return builtin != nullptr && builtin->scope == Scope::kCluster ? Key(key.type(), "", key.name_value()) : key;
}

Key subject_of_event(const Key& key, const Value& event) {
  const Value about = event["involvedObject"].or_else(event["regarding"]);
  if (!is_a(key, "Event") || about["kind"].empty()) return {};
  return {type_of(about["apiVersion"].str(), about["kind"].str(), key.cluster()), about["namespace"].or_else(""),
          about["name"]};
}

}  // namespace reckon::diagnosis
