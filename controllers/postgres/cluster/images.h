// Which PostgreSQL image and extensions a Cluster runs.
#pragma once

#include <string>

#include "reckon/result.h"
#include "reckon/view.h"

namespace reckon::postgres {

// Each is {image, majorVersion, extensions}, as in status.pgDataImageInfo.
struct Images {
  Images(const View& view, const Object& cluster);

  bool upgrades() const { return requested["majorVersion"].integer() > running["majorVersion"].integer(); }

  Value requested;    // By the spec. Absent if there is an error.
  Value running;      // What Pods are made with: `requested`, unless that cannot read the data.
  std::string error;  // What is wrong with the catalog.
};

// The spec of the ImageCatalog or ClusterImageCatalog that an imageCatalogRef of `user` names.
Result<Value> read_catalog(const View& view, const Object& user, const Value& reference);

}  // namespace reckon::postgres
