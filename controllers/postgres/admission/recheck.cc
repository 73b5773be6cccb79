#include "controllers/postgres/admission/recheck.h"

#include <fmt/core.h>

#include <vector>

#include "reckon/text.h"

namespace reckon::postgres {

AdmissionRequest admission_request(const View& view, const Object& object) {
  const Value metadata = Value::object(
      {{"name", object.name()}, {"resourceVersion", "stored"}, {"annotations", object.at("/metadata/annotations")}});
  return {Value::object({{"metadata", metadata}, {"spec", object.at("/spec")}}),
          {},
          Value::object({{"capabilities", view.setting("capabilities")}})};
}

std::string describe(const Verdict& verdict) {
  std::vector<std::string> lines;
  lines.reserve(verdict.problems.size());
  for (const auto& [field, message] : verdict.problems) lines.push_back(fmt::format("{}: {}", field, message));
  return join(lines, "; ");
}

}  // namespace reckon::postgres
