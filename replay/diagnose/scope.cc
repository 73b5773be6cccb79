#include "replay/diagnose/scope.h"

#include <algorithm>

#include "replay/cause/checks.h"
#include "replay/cause/workloads.h"

namespace reckon::diagnosis {
namespace {

constexpr Duration kLookBack = kHour;

Result<Scopes> scopes_for(History& history, const ObjectQuery& query) {
  if (query.name.empty())
    return query.kinds.empty() && !query.ns.empty() ? Scopes{Key(Value(), query.ns, Value())} : everything();
  const Result<Moment> last = history.at({}, {});
  RECKON_TRY(last);
  Scopes scopes;
  const auto add = [&](const Key& scope) {
    if (std::ranges::find(scopes, scope) == scopes.end()) scopes.push_back(scope);
  };
  RECKON_TRY(history.for_each_key(query.name, [&](const Key& key) {
    if (!query.matches(key, last->settings())) return true;
    add(key.ns().empty() ? key : Key({}, key.ns_value(), {}));
    return query.ns.empty();
  }));
  return scopes;
}

}  // namespace

Result<Reading> reading_for(History& history, const DiagnoseOptions& options) {
  const Result<Scopes> scopes = history.is_indexed() ? scopes_for(history, options.query) : everything();
  RECKON_TRY(scopes);
  Reading reading{*scopes, std::max(history.first_seq(), options.earliest) - 1};
  const When& from = options.period.from;
  if (!from.seq && !from.time) return reading;
  // A period may begin before the history does.
  const Result<Moment> first = history.at(from, {});
  reading.from = from.time.value_or(first ? first->time() : 0);
  const Result<Moment> earlier = history.at({{}, reading.from - kLookBack}, {});
  if (earlier && is_known(reading.from) && options.period.to.is_after_or_at({earlier->seq(), earlier->time(), {}}))
    reading.after = std::max(reading.after, earlier->seq());
  return reading;
}

void read_requests_of(Objects& objects, const ObjectQuery& query) {
  if (!objects.has_users()) return;
  for (const Life* life : std::vector(objects.lives())) {
    if (!query.matches(life->key, objects.last().settings())) continue;
    const Value pod = is_a(life->key, "ServiceAccount")
                          ? Value().with("/spec/serviceAccountName", life->key.name_value())
                          : pod_in(life->key, life->near(INT64_MAX));
    if (pod && !grantors_of(objects, life->key, user_of(pod, life->key.ns())).empty()) return objects.read_also(Key());
  }
}

bool Family::has(const Version& version, const EngineSettings& settings) {
  if (query_.name.empty()) return query_.matches(version.key, settings);
  if (members_.contains(version.key)) return true;
  const auto is_member = [&](const Value& owner) {
    const Key key = owner_key(version.key, owner);
    return members_.contains(key) || query_.matches(key, settings);
  };
  const Value& owners = version.after.member("metadata").member("ownerReferences");
  if (!query_.matches(version.key, settings) && std::ranges::none_of(owners.children(), is_member)) return false;
  members_.insert(version.key);
  return true;
}

}  // namespace reckon::diagnosis
