// Checks of what a Cluster's Pods get.
#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/admission/allow_list.h"
#include "controllers/postgres/admission/review.h"
#include "controllers/postgres/lists.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/quantity.h"
#include "controllers/postgres/protocol/spec.h"
#include "reckon/selector.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

bool is_reserved_variable(const Value& variable) {
  const std::string name = to_lower(variable["name"].str());
  return name.starts_with("pg") || name.starts_with("cnpg_") || has_word("pod_name namespace cluster_name", name);
}

void check_toleration(Review& review, const Value& toleration, const std::string& path) {
  const auto require = [&](bool holds, std::string_view field, std::string_view why) {
    review.require(holds, fmt::format("{}.{}", path, field), why);
  };
  const bool exists = toleration["operator"] == "Exists";
  const Value key = toleration["key"];
  require(key.empty() ? exists : is_label_key(key.str()), "key", "must be a label key, or empty with operator Exists");
  require(is_one_of(toleration["operator"], "Equal Exists"), "operator", "must be Equal or Exists");
  require(toleration["value"].empty() || (!exists && is_label_value(toleration["value"].str())), "value",
          "must be a label value, and empty with operator Exists");
  require(is_one_of(toleration["effect"], "NoSchedule PreferNoSchedule NoExecute"), "effect",
          "must be NoSchedule, PreferNoSchedule or NoExecute");
  require(!toleration["tolerationSeconds"] || toleration["effect"] == "NoExecute", "tolerationSeconds",
          "needs effect NoExecute");
}

void check_tablespaces(Review& review) {
  review.each("/tablespaces", [&](const Value& tablespace, const std::string& path) {
    const Value name = tablespace["name"];
    review.require(matches(name, "[a-zA-Z_][a-zA-Z0-9_$]{0,62}") && !name.str().starts_with("pg_"), path + ".name",
                   "must be a PostgreSQL identifier that does not start with pg_");
  });
  const std::vector<Storage> all = storage_in(review.spec);
  for (const Storage& storage : all) {
    review.require(std::ranges::count(all, storage.suffix, &Storage::suffix) == 1, storage.field,
                   "has a name that differs from another tablespace's only in case, _ or $");
  }
  for (const auto& [name, unused] : review.spec.at("/backup/volumeSnapshot/tablespaceClassName").members()) {
    review.require(static_cast<bool>(item_named(review.spec["tablespaces"], name)),
                   fmt::format("spec.backup.volumeSnapshot.tablespaceClassName.{}", name), "names no tablespace");
  }
}

bool escapes(const Value& path) {
  int depth = 0;
  for (const std::string_view step : split(path.str(), '/')) {
    depth += step == ".." ? -1 : step.empty() || step == "." ? 0 : 1;
    if (depth < 0) return !path.str().starts_with('/');
  }
  return path.str().starts_with("..");
}

// In "$${x}" the dollar is escaped.
bool has_unknown_placeholder(std::string_view text) {
  for (size_t at = text.find("${"); at != std::string_view::npos; at = text.find("${", at + 1)) {
    const size_t dollars = at - text.find_last_not_of('$', at);
    const size_t end = text.find('}', at);
    if (dollars % 2 == 1 && end != std::string_view::npos && end > at + 2 &&
        !text.substr(at).starts_with("${image_root}"))
      return true;
  }
  return false;
}

void check_extension(Review& review, const Value& extension, const std::string& path) {
  review.require(!extension.at("/image/reference").empty() || review.spec["imageCatalogRef"], path + ".image.reference",
                 "is needed without an image catalog");
  for (const std::string_view field :
       {"bin_path", "dynamic_library_path", "extension_control_path", "ld_library_path"}) {
    const Value folders = extension[field];
    const auto is_sound = [&](const Value& folder) {
      return !folder.empty() && !escapes(folder) && std::ranges::count(folders.children(), folder) == 1;
    };
    review.require(std::ranges::all_of(folders.children(), is_sound), fmt::format("{}.{}", path, field),
                   "must list distinct paths within the extension's image");
  }
  Value seen;
  for (const Value& variable : extension["env"].items()) {
    const std::string field = fmt::format("{}.env[{}]", path, seen.size());
    const Value name = variable["name"];
    review.require(!is_reserved_variable(variable) && name != "PATH" && name != "LD_LIBRARY_PATH", field + ".name",
                   "is reserved for the operator");
    review.require(!seen.contains(name), field, "has the name of an earlier item");
    review.require(!has_unknown_placeholder(variable["value"].str()), field + ".value",
                   "may use no placeholder but ${image_root}");
    seen = seen.appended(name.or_else(""));
  }
}

}  // namespace

void check_storage(Review& review) {
  for (const Storage& storage : storage_in(review.spec))
    review.require(parse_quantity(storage.size()).value_or(0) > 0, storage.field + ".size",
                   "must be a quantity above zero, such as 10Gi");
  check_tablespaces(review);
  review.require(!review.spec["ephemeralVolumeSource"] || !review.spec.at("/ephemeralVolumesSizeLimit/temporaryData"),
                 "spec.ephemeralVolumeSource", "cannot be combined with ephemeralVolumesSizeLimit.temporaryData");
}

void check_placement(Review& review) {
  review.require(is_one_of(review.spec.at("/affinity/podAntiAffinityType"), "preferred required"),
                 "spec.affinity.podAntiAffinityType", "must be preferred or required");
  review.each("/affinity/tolerations",
              [&](const Value& toleration, const std::string& path) { check_toleration(review, toleration, path); });
}

void check_environment(Review& review) {
  review.each("/env", [&](const Value& variable, const std::string& path) {
    review.require(!is_reserved_variable(variable), path + ".name", "is reserved for the operator");
  });
  review.require(review.spec["serviceAccountName"].empty() || !review.spec["serviceAccountTemplate"],
                 "spec.serviceAccountName", "cannot be combined with serviceAccountTemplate");
}

void check_resources(Review& review) {
  const Value requests = review.spec.at("/resources/requests");
  const Value limits = review.spec.at("/resources/limits");
  for (const auto& [name, request] : requests.members()) {
    const double wanted = parse_quantity(request).value_or(0);
    const double limit = parse_quantity(limits[name]).value_or(0);
    const bool huge = name.starts_with("hugepages-");
    review.require(limit == 0 || (huge ? wanted == limit : wanted <= limit),
                   fmt::format("spec.resources.requests.{}", name),
                   huge ? "must equal its limit" : "must not exceed its limit");
  }
  const auto asks_for = [&](std::string_view name) { return requests[name] || limits[name]; };
  review.require(asks_for("cpu") || asks_for("memory") || !(asks_for("hugepages-2Mi") || asks_for("hugepages-1Gi")),
                 "spec.resources", "must name cpu or memory beside huge pages");
}

void check_extensions(Review& review) {
  Value volumes;
  review.each("/postgresql/extensions", [&](const Value& extension, const std::string& path) {
    std::string volume(extension["name"].str());
    std::ranges::replace(volume, '_', '-');
    review.require(!volume.empty() && !volumes.contains(volume), path + ".name",
                   "must differ from the others in more than _ and -");
    volumes = volumes.appended(volume);
    check_extension(review, extension, path);
  });
}

}  // namespace reckon::postgres
