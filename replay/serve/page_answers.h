// What a served page asks for. Each answer is a stretch of the history that ends at the parameter `until`, a WHEN.
#pragma once

#include <string>

#include "replay/diagnose/diagnose.h"
#include "replay/serve/list_options.h"
#include "replay/serve/served_history.h"

namespace reckon {

// The findings and events of all objects, or of those that `namespace` and `object` (KIND[/NAME]) pick.
Result<std::string> events_answer(ServedHistory& served, const DiagnoseOptions& words, const Query& query);

// The versions of the object with this `group`, `kind`, `namespace`, `name` and `cluster`.
Result<std::string> object_answer(ServedHistory& served, const DiagnoseOptions& words, const Query& query);

}  // namespace reckon
