// Each takes any bytes, and throws if a property of its parser fails. tests/README.md lists the properties.
#pragma once

#include <string_view>

namespace reckon::fuzz {

void cron(std::string_view input);
void framing(std::string_view input);
void importers(std::string_view input);
void quantities(std::string_view input);
void records(std::string_view input);
void versions(std::string_view input);
void yaml(std::string_view input);

}  // namespace reckon::fuzz
