#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include "controllers/postgres/admission/validation.h"
#include "controllers/postgres/backup/cron.h"
#include "controllers/postgres/protocol/names.h"

namespace reckon::postgres {
namespace {

Verdict validate_method(const AdmissionRequest& request) {
  Verdict verdict;
  const Value spec = request.object["spec"];
  const Value method = spec["method"].or_else("barmanObjectStore");
  if (method == "volumeSnapshot" && request.config.at("/capabilities/volumeSnapshots") == false) {
    verdict.problems.push_back({"spec.method", "volumeSnapshot needs the VolumeSnapshot CRD, which is not installed"});
  }
  for (const std::string_view field : {"online", "onlineConfiguration"}) {
    if (method == "barmanObjectStore" && spec[field]) {
      verdict.problems.push_back({fmt::format("spec.{}", field), "may be set only with method volumeSnapshot"});
    }
  }

  return verdict;
}

}  // namespace

Verdict validate_backup(const AdmissionRequest& request) {
  Verdict verdict = validate_method(request);
  const Value& backup = request.object;
  if (backup.at("/spec/method") == "plugin" && backup.at("/spec/pluginConfiguration/name").empty()) {
    verdict.problems.push_back({"spec.pluginConfiguration", "needs a name with method plugin"});
  }
  const Value deadline = backup.at("/metadata/annotations")[kDeadlineAnnotation];
  if (int minutes = 0; !deadline.empty() && !absl::SimpleAtoi(std::string(deadline.str()), &minutes)) {
    verdict.problems.push_back(
        {fmt::format("metadata.annotations.{}", kDeadlineAnnotation), "must be a whole number of minutes"});
  }
  return verdict;
}

Verdict validate_scheduled_backup(const AdmissionRequest& request) {
  Verdict verdict = validate_method(request);
  const Result<Schedule> schedule = Schedule::parse(request.object.at("/spec/schedule").str());
  if (!schedule) {
    verdict.problems.push_back({"spec.schedule", schedule.error().text()});
  } else if (!schedule->has_six_fields()) {
    verdict.warnings.emplace_back("spec.schedule does not have six fields; note that the first field is seconds");
  }
  return verdict;
}

}  // namespace reckon::postgres
