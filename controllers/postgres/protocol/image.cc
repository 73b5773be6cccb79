#include "controllers/postgres/protocol/image.h"

#include "controllers/postgres/protocol/whole_number.h"

namespace reckon::postgres {

int64_t major_version(std::string_view image) {
  image = image.substr(0, image.find('@'));
  const size_t colon = image.find_last_of(":/");
  if (colon == std::string_view::npos || image[colon] != ':') return 0;
  const std::string_view tag = image.substr(colon + 1);
  return parse_whole<int32_t>(tag.substr(0, tag.find_first_not_of("0123456789"))).value_or(0);
}

int64_t requested_major(const Value& spec) {
  return spec.at("/imageCatalogRef/major").integer(major_version(spec["imageName"].str()));
}

}  // namespace reckon::postgres
