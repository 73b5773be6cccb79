#include "replay/cause/related.h"

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "reckon/pointer.h"
#include "reckon/text.h"
#include "replay/cause/checks.h"
#include "replay/cause/references.h"
#include "replay/cause/words.h"
#include "replay/cause/workloads.h"
#include "replay/history/kind_names.h"

namespace reckon::diagnosis::related {
namespace {

constexpr Duration kCompetitionWindow = kHour;
constexpr size_t kMostCompetitors = 20;

using Values = std::unordered_set<Value, ValueHash>;

void add(const Life* life, const Relation& relation, Links& links) {
  if (life != nullptr) links.push_back({life->key, life, relation.role, relation.text});
}

void add_reference(const Dependent& dependent, const Relation& relation, const Value& type, const std::string& pointer,
                   const Value& holder, const Value& name, Links& links) {
  if (!type || name.str().empty()) return;
  Key key(type, holder["namespace"].or_else(dependent.key.ns_value()), name);
  const BuiltinKind* builtin = find_builtin_kind(key.group(), key.kind());
  const Key everywhere(type, "", name);
  if (builtin != nullptr ? builtin->scope == Scope::kCluster
                         : dependent.objects.find(key) == nullptr && dependent.objects.find(everywhere) != nullptr)
    key = everywhere;
  Value keys = holder["key"].is_string() ? Value::array({holder["key"]}) : Value();
  for (const Value& item : holder["items"].items()) keys = keys.appended(item["key"]);
  const Life* life = dependent.objects.find(key);
  if (life == nullptr || life != dependent.life)
    links.push_back({key, life, relation.role, relation.text, pointer, keys, holder["optional"].is_true()});
}

bool any_selects(const std::vector<Value>& selectors, const std::vector<Value>& labels, bool is_map) {
  return std::ranges::any_of(selectors, [&](const Value& selector) {
    return std::ranges::any_of(
        labels, [&](const Value& own) { return is_map ? has_labels(selector, own) : selects(selector, own); });
  });
}

void add_selected(const Dependent& dependent, const std::vector<Value>& selectors, bool is_map,
                  const Relation& relation, Links& links) {
  std::unordered_set<const Life*> seen;
  for (const Value& selector : selectors) {
    for (const Life* life :
         workloads_with(dependent.objects, dependent.key, is_map ? selector : selector["matchLabels"])) {
      if (any_selects({selector}, pod_labels_of(dependent.objects, *life), is_map) && seen.insert(life).second)
        add(life, relation, links);
    }
  }
}

std::string settings_of(const Dependent& pod) {
  std::string text;
  const auto append = [&](const std::string& /*pointer*/, const Value& /*holder*/, const Value& part) {
    text.append(part.str()).append("\n");
  };
  for (const std::string_view path : {"/spec/*/*/env/*/value", "/spec/*/*/args/*", "/spec/*/*/command/*"})
    for_each_part(pod.object, path, append);
  for (const Link& link : links_of(pod, [](Role role) { return role == Role::kConfig; })) {
    if (link.life != nullptr && link.key.kind() == kConfigMap.kind)
      for_each_part(link.life->near(pod.time), "/data/*", append);
  }
  return text;
}

}  // namespace

void by_name(const Dependent& dependent, const Relation& relation, Links& links) {
  for_each_part(
      dependent.object, relation.path, [&](const std::string& pointer, const Value& holder, const Value& name) {
        const Value type = relation.to != nullptr
                               ? sibling(dependent.key, *relation.to).type()
                               : type_ending(dependent.objects.types(), dependent.key, holder["kind"].str(), true);
        add_reference(dependent, relation, type, pointer, holder, name, links);
      });
}

void by_convention(const Dependent& dependent, const Relation& relation, Links& links) {
  const auto visit = [&](const std::string& pointer, const Value& holder, const Value& name) {
    const std::optional<Naming> naming = naming_at(dependent.objects.types(), dependent.key, pointer, holder, name);
    if (!naming) return;
    const Value& own = naming->holder;
    if (naming->type) return add_reference(dependent, relation, naming->type, pointer, own, name, links);
    for (const Life* life : dependent.objects.list({{}, dependent.key.ns_value(), {}})) {
      if (life->key.name_value() == name)
        add_reference(dependent, relation, life->key.type(), pointer, own, name, links);
    }
  };
  for_each_leaf(dependent.object.at(relation.path), std::string(relation.path), visit);
}

void every(const Dependent& dependent, const Relation& relation, Links& links) {
  for (const Life* life : dependent.objects.list(sibling(dependent.key, *relation.to))) add(life, relation, links);
}

void in_message(const Dependent& dependent, const Relation& relation, Links& links) {
  if (dependent.message.empty()) return;
  const Key scope =
      relation.to != nullptr ? sibling(dependent.key, *relation.to) : Key({}, dependent.key.ns_value(), {});
  const std::string lower = to_lower(dependent.message);
  for (const Life* life : dependent.objects.list(scope)) {
    bool is_named = relation.path.empty() && names(dependent.message, life->key.name()) &&
                    (relation.to != nullptr || has_any(lower, to_lower(life->key.kind())));
    if (!relation.path.empty()) {
      for_each_part(life->near(dependent.time), relation.path,
                    [&](const std::string& /*pointer*/, const Value& /*holder*/, const Value& name) {
                      is_named = is_named || names(dependent.message, name.str());
                    });
    }
    if (is_named && life != dependent.life) add(life, relation, links);
  }
}

void selecting(const Dependent& dependent, const Relation& relation, Links& links) {
  for (const Life* life : dependent.objects.list(sibling(dependent.key, *relation.to))) {
    if (any_selects(values_of(*life, relation.path), {dependent.object.at("/metadata/labels")}, false))
      add(life, relation, links);
  }
}

void selected(const Dependent& dependent, const Relation& relation, Links& links) {
  if (dependent.life != nullptr)
    add_selected(dependent, values_of(*dependent.life, relation.path), is_a(dependent.key, kService.kind), relation,
                 links);
}

void in_affinity(const Dependent& dependent, const Relation& relation, Links& links) {
  std::vector<Value> selectors;
  for (const Value& term : dependent.object.at(relation.path).items()) selectors.push_back(term["labelSelector"]);
  add_selected(dependent, selectors, false, relation, links);
}

void in_settings(const Dependent& dependent, const Relation& relation, Links& links) {
  const Value type = sibling(dependent.key, *relation.to).type();
  std::unordered_set<const Life*> seen;
  const auto add_host = [&](std::string_view ns, std::string_view name) {
    const Life* service = dependent.objects.find({type, ns, name});
    if (service == nullptr || !seen.insert(service).second) return;
    const bool is_own = ns == dependent.key.ns() && has_labels(service->near(dependent.time).at("/spec/selector"),
                                                               dependent.object.at("/metadata/labels"));
    if (!is_own) add(service, relation, links);
  };
  if (has_any(dependent.message, "no such host|lookup |resolve|DNS")) add_host("kube-system", "kube-dns");
  const bool has_own = !dependent.objects.list(sibling(dependent.key, *relation.to)).empty();
  const std::string text = settings_of(dependent).append(dependent.message) + "\n";
  for (const std::string_view word : words_in(text, "-._")) {
    const std::vector<std::string_view> labels = split(word, '.');
    const bool has_port = *(word.data() + word.size()) == ':';  // The text ends with a line break.
    if (labels.size() == 1 || labels[1] == dependent.key.ns()) {
      if (has_own) add_host(dependent.key.ns(), labels[0]);
    } else if (labels.size() > 2 ? labels[2] == "svc" : has_port) {
      add_host(labels[1], labels[0]);
    }
  }
}

void custom_in_message(const Dependent& dependent, const Relation& relation, Links& links) {
  if (!has_any(dependent.message, "denied the request")) return;
  for (const Value& type : dependent.objects.types()) {
    const Key scope(type, {}, "");
    if (is_builtin(scope) || !has_any(to_lower(scope.kind()) + std::string(scope.group()), "polic|constraint|rule"))
      continue;
    for (const Life* life : dependent.objects.list(scope)) {
      if (names(dependent.message, life->key.name())) add(life, relation, links);
    }
  }
}

void in_refusal(const Dependent& dependent, const Relation& relation, Links& links) {
  if (!is_forbidden_by_rbac(dependent.message)) return;
  const Key asked(dependent.key.type(), quoted_after(dependent.message, "in the namespace "), "");
  for (const Life* life : dependent.objects.list(sibling(asked, *relation.to))) add(life, relation, links);
}

void granting(const Dependent& dependent, const Relation& relation, Links& links) {
  for (const Life* life :
       grantors_of(dependent.objects, dependent.key, user_of(dependent.object, dependent.key.ns()))) {
    if (life->key.kind().ends_with("Binding")) add(life, relation, links);
  }
}

void beside_backend(const Dependent& dependent, const Relation& relation, Links& links) {
  Values seen;
  for_each_part(dependent.object, relation.path,
                [&](const std::string& /*pointer*/, const Value& /*holder*/, const Value& ns) {
                  if (!seen.insert(ns).second) return;
                  for (const Life* life : workloads_in(dependent.objects, dependent.key, ns))
                    add(life, relation, links);
                  for (const Life* life : dependent.objects.list(sibling({dependent.key.type(), ns, ""}, kConfigMap)))
                    add(life, relation, links);
                });
}

void daemons(const Dependent& dependent, const Relation& relation, Links& links) {
  for (const Life* set : dependent.objects.list(in_any_namespace(sibling(dependent.key, *relation.to)))) {
    if (set->key.ns() == "kube-system" || set->near(dependent.time).at("/spec/template/spec/hostNetwork").is_true())
      add(set, relation, links);
  }
}

void home(const Dependent& dependent, const Relation& relation, Links& links) {
  add(dependent.objects.find(sibling(dependent.key, *relation.to, dependent.key.ns())), relation, links);
}

void definition(const Dependent& dependent, const Relation& relation, Links& links) {
  add(definition_of(dependent.objects, dependent.key), relation, links);
}

void owned(const Dependent& dependent, const Relation& relation, Links& links) {
  if (dependent.life == nullptr) return;
  for (const Life* life : dependent.objects.owned_by(*dependent.life)) add(life, relation, links);
}

void blocking(const Dependent& dependent, const Relation& relation, Links& links) {
  if (dependent.life == nullptr) return;
  const bool is_namespace = is_a(dependent.key, kNamespace.kind);
  for (const Life* life : is_namespace ? dependent.objects.list({{}, dependent.key.name_value(), {}})
                                       : dependent.objects.owned_by(*dependent.life)) {
    if (life->latest() && is_leaving(life->latest())) add(life, relation, links);
  }
}

void competing(const Dependent& dependent, const Relation& relation, Links& links) {
  const Key scope = sibling(dependent.key, kPod);
  std::vector<std::pair<Time, const Life*>> pods;
  const bool has_quota = has_any(dependent.message, "quota");
  // A quota counts only its own namespace.
  for (const Life* pod : dependent.objects.list(has_quota ? scope : in_any_namespace(scope))) {
    const Value then = pod->at(dependent.time + kSecond);
    const bool takes_room = has_quota || has_any(dependent.message, "PreemptionBy") ||
                            !then.at("/spec/nodeName").empty() || then.at("/status/nominatedNodeName");
    if (then && takes_room && !is_finished(then) && dependent.time - creation_time(then) <= kCompetitionWindow)
      pods.emplace_back(creation_time(then), pod);
  }
  std::ranges::stable_sort(pods, std::greater(), &std::pair<Time, const Life*>::first);
  std::unordered_set<const Life*> seen = {dependent.life};
  for (const auto& [made, pod] : pods) {
    const Life& workload = workload_of(dependent.objects, *pod);
    if (seen.size() <= kMostCompetitors && seen.insert(&workload).second) add(&workload, relation, links);
  }
}

}  // namespace reckon::diagnosis::related
