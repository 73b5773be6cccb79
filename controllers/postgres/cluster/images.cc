#include "controllers/postgres/cluster/images.h"

#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/comparable.h"
#include "controllers/postgres/lists.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/image.h"

namespace reckon::postgres {
namespace {

// What the Cluster says of an extension overrides the catalog, field by field.
Result<Value> resolve_extensions(const Value& wanted, const Value& offered) {
  Value extensions;
  for (const Value& wish : wanted.items()) {
    const Value base = item_named(offered, wish["name"]);
    const Value given = comparable(wish);
    const Value extension = merged(base, given).with_member("image", merged(base["image"], given["image"]));
    if (extension.at("/image/reference").empty())
      return fail(fmt::format("extension {} has no image, in the spec or in a catalog", wish["name"].str()));
    extensions = extensions.appended(extension);
  }
  return extensions;
}

Result<Value> resolve(const View& view, const Object& cluster) {
  const Value spec = cluster.at("/spec");
  const Value major = requested_major(spec);
  Value entry = Value::object({{"image", spec["imageName"]}});
  if (const Value reference = spec["imageCatalogRef"]; !reference.empty()) {
    const Result<Value> catalog = read_catalog(view, cluster, reference);
    RECKON_TRY(catalog);
    const Value entries = (*catalog)["images"];
    entry = entries.item(std::ranges::find(entries.children(), major, [](const Value& one) { return one["major"]; }) -
                         entries.children().begin());
    if (!entry) {
      return fail(fmt::format("{} {} has no image of PostgreSQL {}", reference["kind"].str(), reference["name"].str(),
                              major.integer()));
    }
  }
  const Result<Value> extensions = resolve_extensions(spec.at("/postgresql/extensions"), entry["extensions"]);
  RECKON_TRY(extensions);
  return Value::object({{"image", entry["image"]}, {"majorVersion", major}, {"extensions", *extensions}});
}

}  // namespace

Result<Value> read_catalog(const View& view, const Object& user, const Value& reference) {
  const Kind& kind = reference["kind"] == kClusterImageCatalog.kind ? kClusterImageCatalog : kImageCatalog;
  const std::string_view name = reference.member("name").str();
  if (reference["kind"] != kind.kind ||
      reference["apiGroup"].or_else(group_of(kind.api_version)) != group_of(kind.api_version))
    return fail("imageCatalogRef must name an ImageCatalog or a ClusterImageCatalog of postgresql.cnpg.io");
  if (const Attempt<Object> read = view.try_get(kind, user.ns(), name); read.failed())
    return fail(fmt::format("cannot read {} {}: {}", kind.kind, name, read.message.str()));
  const Object catalog = view.get(kind, user.ns(), name);
  if (!catalog) return fail(fmt::format("{} {} does not exist", kind.kind, name));
  return catalog.at("/spec");
}

Images::Images(const View& view, const Object& cluster) {
  const Result<Value> resolved = resolve(view, cluster);
  requested = resolved.value_or(Value());
  if (!resolved) error = resolved.error().text();
  const Value stored = cluster.at("/status/pgDataImageInfo");
  running = stored && stored["majorVersion"] != requested["majorVersion"] ? stored : requested;
}

}  // namespace reckon::postgres
