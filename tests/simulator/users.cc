#include "tests/simulator/users.h"

#include <fmt/core.h>

#include <algorithm>

#include "reckon/json.h"
#include "reckon/patch.h"
#include "reckon/text.h"
#include "tests/simulator/schemas.h"

namespace reckon::sim {
namespace {

constexpr std::string_view kFinalizer = "example.com/hold";
constexpr std::string_view kAnnotation = "/metadata/annotations/example.com~1note";
constexpr std::string_view kLabel = "/metadata/labels/example.com~1team";
constexpr std::string_view kSquatter = "/metadata/annotations/example.com~1squatter";
constexpr std::string_view kFinalizers = "/metadata/finalizers";

Value released(const Value& object) {
  Value kept;
  for (const Value& finalizer : object.at(kFinalizers).items()) {
    if (finalizer.str() != kFinalizer) kept = kept.appended(finalizer);
  }
  return object.with(kFinalizers, kept);
}

Key owner_key(const Registry& registry, const Value& object, const Value& owner) {
  return registry.key_for(owner["apiVersion"].str(), owner["kind"].str(), namespace_in(object), owner["name"].str());
}

Value edited(const Value& object, std::string_view pointer, const Value& value) {
  return object.with(pointer, value.is_null() ? Value() : value);
}

}  // namespace

void Workload::expect(const Value& object, std::string_view pointer, const Value& wanted) {
  const Value found = object.at(pointer);
  expect_that(object && found == wanted, object,
              fmt::format("have {} at {}, not {}", to_json(wanted), pointer, to_json(found)));
}

void Workload::expect_that(bool holds, const Value& object, std::string_view what) {
  ++world.tally.expectations;
  if (!holds) world.violate("the cluster converges", fmt::format("{} should {}", describe(object), what));
}

void Workload::expect_unchanged(const Registry::Change& change, std::string_view pointer) {
  if (change.before.at(pointer) != change.after.at(pointer))
    world.violate("nothing foreign is lost", fmt::format("{} of {} changed", pointer, change.key.to_string()));
}

std::string secret_text(const Value& secret, std::string_view key) {
  return base64_decode(secret["data"][key].str()).value_or("");
}

Users::Users(World& world, Registry& home, Workload::Script script, Value schemas)
    : world_(world),
      home_(home),
      script_(std::move(script)),
      objects_(documents(script_.objects)),
      deletable_(script_.children),
      edits_(documents(script_.edits).at(0)),
      schemas_(std::move(schemas)) {
  for (const Value& object : objects_) {
    const std::string_view kind = object["kind"].str();
    if (std::ranges::count(script_.undeletable, kind) + std::ranges::count(deletable_, kind) == 0)
      deletable_.push_back(kind);
  }
}

void Users::create_missing() {
  for (const Value& object : objects_) create(object);
}

void Users::create(Value object) {
  if (home_.get(home_.key_of(object))) return;
  if (const Value owner = object.at("/metadata/ownerReferences/0")) {
    const Value uid = uid_in(home_.get(owner_key(home_, object, owner)));
    if (!uid) return;
    object = object.with("/metadata/ownerReferences/0/uid", uid);
  }
  home_.put(object);
}

void Users::act() {
  ++world_.tally.edits;
  const int64_t roll = world_.between(0, 99);
  const Value object = any_of(deletable_);
  if (object && world_.strikes(Fault::kRecreated, 30)) {
    recreate(object);
  } else if (roll < 30 && schemas_) {
    edit_by_schema();
  } else if (roll < 55) {
    edit();
  } else if (roll < 70) {
    create_missing();
  } else if (roll < 85 && object) {
    mark(object);
  } else if (roll < 95 && object) {
    home_.remove(object);
  } else {
    squat();
  }
}

void Users::edit() {
  const auto any_member = [&](const Value& table) {
    const size_t index = world_.index_below(table.size());
    return Value::Member{table.shape().children()[index].str(), table.children()[index]};
  };
  const auto [pattern, fields] = any_member(edits_);
  const auto [pointer, values] = any_member(fields);
  const Value value = values.item(world_.index_below(values.size()));
  if (const std::vector<Value> found = matching(pattern); !found.empty())
    home_.put(edited(found[world_.index_below(found.size())], pointer, value));
}

void Users::edit_by_schema() {
  std::vector<size_t> known;
  for (size_t i = 0; i < objects_.size(); ++i) {
    if (spec_schema(schemas_, home_.get(home_.key_of(objects_[i])))) known.push_back(i);
  }
  if (known.empty()) return;
  const size_t index = known[world_.index_below(known.size())];
  const Value object = home_.get(home_.key_of(objects_[index]));
  const Value spec = with_one_edit(world_, spec_schema(schemas_, object), object["spec"]);
  for_each_differing_member(object["spec"], spec, [&](std::string_view field, const Value&, const Value&) {
    ++world_.tally.schema_edits;
    strayed_.emplace(index, field);
  });
  home_.put(object.with_member("spec", spec));
}

void Users::mark(const Value& object) {
  if (object.at(kFinalizers).contains(kFinalizer)) {
    home_.put(released(object));
  } else if (!is_deleting(object) && world_.chance(30)) {
    home_.put(object.with(kFinalizers, object.at(kFinalizers).appended(kFinalizer)));
  } else {
    home_.put(object.with(world_.chance(50) ? kAnnotation : kLabel, std::to_string(world_.now())));
  }
}

// By force, and too quickly for anyone to act in between.
void Users::recreate(const Value& object) {
  home_.remove(home_.put(object.without(kFinalizers)));
  create_missing();
}

void Users::squat() {
  const Value object = any_of(script_.guarded);
  if (!object) return;
  home_.remove(home_.put(object.without(kFinalizers)));
  const Value owner = Value::object(
      {{"apiVersion", "example.com/v1"}, {"kind", "Rival"}, {"name", "rival"}, {"uid", "rival"}, {"controller", true}});
  const Value metadata = Value::object({{"name", name_in(object)},
                                        {"namespace", object.at("/metadata/namespace")},
                                        {"labels", object.at("/metadata/labels")},
                                        {"ownerReferences", Value::array({owner})}});
  home_.put(object.with_member("metadata", metadata).with(kSquatter, "true"));
}

void Users::stand_back() {
  for (const auto& [key, object] : std::map(home_.objects())) {
    if (object.at(kFinalizers).contains(kFinalizer)) home_.put(released(object));
    if (object.at(kSquatter)) home_.remove(object);
  }
  for (const auto& [index, field] : strayed_) {
    if (const Value object = home_.get(home_.key_of(objects_[index])))
      home_.put(object.with_member("spec", object["spec"].with_member(field, objects_[index]["spec"][field])));
  }
  if (world_.chance(70)) create_missing();
  const Value calm = documents(script_.calm).at(0);
  for (const auto& [pattern, fields] : calm.members()) {
    for (const auto& [pointer, value] : fields.members()) {
      for (const Value& object : matching(pattern)) home_.put(edited(object, pointer, value));
    }
  }
}

Value Users::any_of(const std::vector<std::string_view>& kinds) {
  if (kinds.empty()) return {};
  const std::vector<Value> found = home_.all(kinds[world_.index_below(kinds.size())]);
  return found.empty() ? Value() : found[world_.index_below(found.size())];
}

std::vector<Value> Users::matching(std::string_view pattern) const {
  const std::vector<std::string_view> parts = split(pattern, '/');
  std::vector<Value> found = home_.all(parts[0]);
  std::erase_if(found, [&](const Value& object) { return parts.size() > 1 && name_in(object) != parts[1]; });
  return found;
}

std::string foreign_loss(const Registry::Change& change) {
  const auto& [key, before, after] = change;
  if (before.at(kSquatter)) return "another controller's object was written or deleted";
  if (before.at(kFinalizers).contains(kFinalizer) && !after.at(kFinalizers).contains(kFinalizer))
    return "a foreign finalizer was removed";
  for (const std::string_view mark : {kAnnotation, kLabel}) {
    if (before && after && before.at(mark) != after.at(mark)) return fmt::format("{} changed", mark);
  }
  return {};
}

void collect_garbage(Registry& registry) {
  std::vector<Value> orphans;
  for (const auto& [key, object] : registry.objects()) {
    const Value owners = object["metadata"]["ownerReferences"];
    const auto is_gone = [&](const Value& owner) {
      const Key place = owner_key(registry, object, owner);
      return place && uid_in(registry.get(place)) != owner["uid"];
    };
    if (owners && std::ranges::all_of(owners.children(), is_gone)) orphans.push_back(object);
  }
  for (const Value& orphan : orphans) registry.remove(orphan);
}

}  // namespace reckon::sim
