#include "controllers/postgres/cluster/extra_storage.h"

#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/admission/allow_list.h"
#include "controllers/postgres/protocol/quantity.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

constexpr const char* kWalField = "spec.walStorage";
constexpr const char* kTablespacesField = "spec.tablespaces";

struct Storage {
  std::string field;
  std::string suffix;  // Follows the instance's name in that of each volume.
  Value size;
};

std::string tablespace_suffix(std::string_view tablespace) {
  std::string name = to_lower(tablespace);
  if (name.starts_with('_')) name.front() = '1';
  std::ranges::replace_if(name, [](char c) { return c == '_' || c == '$'; }, '-');
  return "-tbs-" + name;
}

std::vector<Storage> storage_in(const Value& spec) {
  std::vector<Storage> all;
  if (spec["walStorage"].is_object()) all.push_back({kWalField, "-wal", spec.at("/walStorage/size")});
  for (const Value& tablespace : spec["tablespaces"].items())
    all.push_back({kTablespacesField, tablespace_suffix(tablespace["name"].str()), tablespace.at("/storage/size")});
  return all;
}

std::vector<std::string> listed_volumes(const Value& status) {
  std::vector<std::string> names;
  for (const std::string_view group : kVolumeGroups) {
    for (const Value& name : status[group].items()) names.emplace_back(name.str());
  }
  return names;
}

bool is_listed(const Storage& storage, const Value& status) {
  return std::ranges::any_of(listed_volumes(status),
                             [&](const std::string& name) { return name.ends_with(storage.suffix); });
}

// Where the status does not name every volume, a Cluster that has any is taken to have this one.
bool is_in_use(const Storage& storage, const Value& status) {
  const int64_t listed = std::ssize(listed_volumes(status));
  const bool started = status["instances"].integer() > 0 || !status["currentPrimary"].empty();
  return is_listed(storage, status) || listed < status["pvcCount"].integer(listed == 0 && started ? 1 : 0);
}

void refuse_once(Verdict& verdict, const std::string& field, const std::string& why) {
  const auto same = [&](const Verdict::Problem& problem) { return problem.field == field && problem.message == why; };
  if (std::ranges::none_of(verdict.problems, same)) verdict.problems.push_back({field, why});
}

}  // namespace

void check_extra_storage(const Value& spec, const Value& old_spec, const Value& status, Verdict& verdict) {
  const std::vector<Storage> wanted = storage_in(spec);
  const std::vector<Storage> before = storage_in(old_spec);
  for (const Storage& storage : wanted) {
    const auto problem = std::ranges::find(verdict.problems, storage.field, &Verdict::Problem::field);
    if (problem == verdict.problems.end() || !is_in_use(storage, status)) continue;
    // Putting back what was removed while no webhook answered is the repair, and so no new problem.
    if (old_spec && is_listed(storage, status) && std::ranges::count(before, storage.field, &Storage::field) == 0) {
      verdict.problems.erase(problem);
    } else {
      problem->message = fmt::format("{}, and is in use; move the data to a Cluster without it", kNotSupported);
    }
  }
  for (const Storage& storage : before) {
    if (!is_in_use(storage, status)) continue;
    const auto kept = std::ranges::find(wanted, storage.suffix, &Storage::suffix);
    if (kept == wanted.end()) {
      refuse_once(verdict, storage.field, "cannot be removed while its volumes are in use");
    } else if (parse_quantity(kept->size) && parse_quantity(kept->size) < parse_quantity(storage.size)) {
      refuse_once(verdict, storage.field, "cannot shrink");
    }
  }
}

void check_extra_volumes(const Object& cluster, const Instances& instances, Verdict& verdict) {
  for (const Object& volume : instances.extra_volumes) {
    const std::string_view instance = instance_of(volume);
    const auto is_its = [&](const Storage& storage) { return volume.name().substr(instance.size()) == storage.suffix; };
    if (!named(instances.volumes, instance) || std::ranges::any_of(storage_in(cluster.at("/spec")), is_its)) continue;
    const bool tablespace = volume.name().substr(instance.size()).starts_with("-tbs-");
    const char* field = tablespace ? kTablespacesField : kWalField;
    if (std::ranges::count(verdict.problems, field, &Verdict::Problem::field) != 0) continue;
    verdict.problems.push_back({field, fmt::format("is missing, but volume {} is in use; put it back", volume.name())});
  }
}

}  // namespace reckon::postgres
