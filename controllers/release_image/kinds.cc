#include "controllers/release_image/kinds.h"

#include <algorithm>

#include "reckon/text.h"

namespace reckon::release_image {
namespace {

constexpr const char* kDegraded = "Degraded";
constexpr const char* kKindNotServed = "KindNotServed";
constexpr std::string_view kReleases = "/status/releases";

constexpr std::pair<Kind, std::string_view> kNeeded[] = {
    {kControllerConfig, kControllerConfigName}, {kMachineConfig, kMasterName}, {kClusterVersion, kClusterVersionName}};

Change degraded(const Object& release, const std::string& why) {
  Change status = Change::edit(release);
  status.set_condition({kDegraded, "True", kKindNotServed, "", why}, ConditionStyle::kKubernetes);
  if (has_release_status(release)) return status;
  Value names;
  for (const Value& item : release.at("/spec/releases").items())
    names = names.appended(Value::object({{"name", item["name"]}}));
  return status.set(kReleases, names);
}

}  // namespace

Plan report_missing_kinds(const View& view, const Key& /*key*/) {
  std::vector<std::string> missing;
  bool pending = false;
  for (const auto& [kind, name] : kNeeded) {
    if (std::optional<std::string> why = view.missing(kind, "", name)) {
      missing.push_back(std::move(*why));
    } else {
      pending |= view.try_get(kind, "", name).state == Attempt<Object>::State::kPending;
    }
  }
  if (pending) return {};
  const Object release = view.get(kRelease, "", kReleaseName);
  if (!missing.empty()) {
    const std::string why = join(missing, "; ");
    return Plan().report(degraded(release, why)).waiting("a kind: " + why);
  }
  if (release.condition(kDegraded, "reason").str() != kKindNotServed) return {};
  return Plan().report(Change::edit(release).remove_condition(kDegraded));
}

bool has_release_status(const Object& release) {
  const Value releases = release.at(kReleases);
  return std::ranges::any_of(releases.children(), [](const Value& item) { return item.size() > 1; });
}

}  // namespace reckon::release_image
