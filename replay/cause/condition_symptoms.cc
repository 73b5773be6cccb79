// The symptoms of custom resources, autoscalers and APIServices.
#include <fmt/core.h>

#include <algorithm>

#include "reckon/text.h"
#include "replay/cause/detectors.h"
#include "replay/cause/health.h"
#include "replay/cause/words.h"
#include "replay/cause/workloads.h"

namespace reckon::diagnosis {
namespace {

constexpr std::string_view kGoodWhenTrue =
    "Ready|Available|Synced|Healthy|Reconciled|Accepted|Programmed|ResolvedRefs|Established|Succeeded|Valid|Bound|"
    "Connected|Provisioned|AbleToScale|ScalingActive";
constexpr std::string_view kBadWhenTrue = "Degraded|Failed|Failure|Error|Stalled|Unhealthy|NotReady|Invalid";
constexpr std::string_view kErrorWords =
    "fail|error|invalid|not found|notfound|missing|denied|forbidden|refused|unable|cannot|can't|unauthorized|timeout|"
    "timed out|exceed|unsupported|does not exist|degraded|backoff";
constexpr std::string_view kProgressWords =
    "progress|reconciling|creating|updating|upgrading|scaling|provisioning|pending|waiting|initializ|rolling|starting";

Health health_of_condition(const Value& condition) {
  const auto ends_with_any = [&](std::string_view endings) {
    return std::ranges::any_of(split(endings, '|'),
                               [&](std::string_view one) { return condition["type"].str().ends_with(one); });
  };
  const std::string_view status = condition.member("status").str();
  if (condition["type"] == "phase")
    return has_any(status, kBadWhenTrue)                     ? Health::kBad
           : has_any(status, "Ready|Running|Healthy|Active") ? Health::kGood
                                                             : Health::kUnknown;
  if (ends_with_any(kBadWhenTrue))
    return status == "True" ? Health::kBad : status == "False" ? Health::kGood : Health::kUnknown;
  if (!ends_with_any(kGoodWhenTrue)) return Health::kUnknown;
  return status == "True" ? Health::kGood : status == "False" ? Health::kBad : Health::kUnknown;
}

// By type. A phase counts as one.
Value conditions_of(const Value& object) {
  const Value status = object["status"];
  Value all;
  for (const Value& list : {status["conditions"], status["parents"].item(0)["conditions"]}) {
    for (const Value& condition : list.items()) all = all.with_member(condition["type"].str(), condition);
  }
  const Value phase = status["phase"].or_else(status["state"]).or_else(status.at("/health/status"));
  if (!phase.is_string()) return all;
  return all.with_member(
      "phase",
      Value::object(
          {{"type", "phase"}, {"status", phase}, {"reason", status["reason"]}, {"message", status["message"]}}));
}

void add_stretch(Objects& objects, const Life& life, const Stretch& stretch, std::string_view type,
                 SymptomList& found) {
  const Value condition = conditions_of(stretch.last->after)[type];
  const std::string text = text_of_condition(condition);
  Symptom symptom =
      symptom_in(kBadCondition, life, stretch, condition,
                 fmt::format("{} is {}{}{}", type, condition["status"].str(), text.empty() ? "" : ": ", text));
  const std::string lower = to_lower(symptom.summary);
  const bool is_error = has_any(lower, kErrorWords);
  const Duration length = (symptom.end == 0 ? objects.end() : symptom.end) - symptom.onset;
  const auto runs_pods = [](const Life* owned) { return is_workload(owned->key) || is_pod(owned->key); };
  const bool may_be_at_work =
      !is_error &&
      (!stretch.was_good || has_any(lower, kProgressWords) ||
       (has_any(lower, "notready|not ready|unavailable") && std::ranges::any_of(objects.owned_by(life), runs_pods)));
  if (may_be_at_work && symptom.end != 0 && (!stretch.was_good || length < kLongTrouble)) return;
  // An autoscaler has no metrics at first, and none for a workload that is scaled to 0.
  const bool is_idle = type == "ScalingActive" && (!stretch.was_good || !is_error);
  if (is_idle || (may_be_at_work && length < kLongTrouble)) symptom.reported = Reported::kIfAsked;
  const auto same = std::ranges::find_if(found, [&](const Symptom& known) {
    return std::abs(known.onset - symptom.onset) <= kSecond && (known.end == 0) == (symptom.end == 0) &&
           known.reported == symptom.reported;
  });
  if (same != found.end()) {
    same->message += "\n" + text;
    same->signs.push_back(symptom.signs.front());
    return;
  }
  if (!is_idle) add_events(objects, life.key, stretch.first->after.at("/metadata/uid"), symptom);
  found.push_back(std::move(symptom));
}

void add_unreconciled(Objects& objects, const Life& life, SymptomList& found) {
  const auto lags = [](const Value& object) {
    const Value seen =
        object.at("/status/observedGeneration").or_else(object.at("/status/conditions/0/observedGeneration"));
    return seen.is_number() && seen.integer() < object.at("/metadata/generation").integer() ? Health::kBad
                                                                                            : Health::kGood;
  };
  const std::vector<Stretch> stretches = stretches_of(life, lags);
  if (stretches.empty() || stretches.back().end != 0 || !found.empty()) return;
  found.push_back(
      symptom_in(kBadCondition, life, stretches.back(), {}, "its controller has not acted on its latest change"));
  found.back().message = "observedGeneration";
  found.back().reported = objects.end() - found.back().onset > kSecond ? Reported::kIfExplained : Reported::kIfAsked;
}

}  // namespace

std::string bad_condition_in(const Value& object) {
  for (const auto& [type, condition] : conditions_of(object).members()) {
    if (health_of_condition(condition) != Health::kBad) continue;
    const Value reason = condition["reason"];
    return fmt::format("{} is {}{}{}", type, condition["status"].str(), reason.empty() ? "" : ": ", reason.str());
  }
  return {};
}

void add_condition_symptoms(Objects& objects, const Life& life, SymptomList& found) {
  if (is_builtin(life.key) && !is_a(life.key, "HorizontalPodAutoscaler") && !is_a(life.key, "APIService")) return;
  Value bad;
  for (const Version& version : life.versions) {
    if (version.after["status"] == version.before["status"] && &version != life.versions.data()) continue;
    for (const auto& [type, condition] : conditions_of(version.after).members()) {
      if (health_of_condition(condition) == Health::kBad) bad = bad.with_member(type, true);
    }
  }
  for (const Value& type : bad.shape().items()) {
    const auto health = [&](const Value& object) {
      const Value all = conditions_of(object);
      // One such as Degraded may be left out while all is well.
      const auto is_good = [](const Value& other) { return health_of_condition(other) == Health::kGood; };
      if (!all[type.str()] && has_any(type.str(), kBadWhenTrue) && std::ranges::any_of(all.children(), is_good))
        return Health::kGood;
      return health_of_condition(all[type.str()]);
    };
    for (const Stretch& stretch : stretches_of(life, health)) add_stretch(objects, life, stretch, type.str(), found);
  }
  if (!is_builtin(life.key)) add_unreconciled(objects, life, found);
}

}  // namespace reckon::diagnosis
