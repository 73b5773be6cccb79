#include "replay/report/report.h"

#include <fmt/core.h>

#include <string_view>

#include "replay/credentials/credentials.h"
#include "replay/diagnose/scope.h"
#include "replay/report/assets.h"
#include "replay/report/page_data.h"

namespace reckon {
namespace {

std::string page_with(std::string_view data, std::string_view connections) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>reckon report</title>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; connect-src '{}'; img-src data:;
  style-src 'unsafe-inline'; script-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<style>
{}</style>
{}<script id="data" type="application/json">{}</script>
<script>
{}</script>
)",
                     connections, page_styles(), page_markup(), data, page_script());
}

}  // namespace

Result<Report> make_report(History& history, const DiagnoseOptions& options, const Masking& of_secrets) {
  // Causes are from before the period too.
  const Result<diagnosis::Reading> reading = diagnosis::reading_for(history, options);
  RECKON_TRY(reading);
  CredentialSurvey survey;
  if (of_secrets(EngineSettings()).hides()) {
    RECKON_TRY(survey.read(history, {{reading->after + 1, {}}, options.period.to}, everything()));
    if (const Result<Moment> last = history.at(options.period.to, everything())) survey.read(*last);
  }
  const Result<PageData> data = page_data(history, {options}, masking_for_others(history, of_secrets, survey.search()));
  RECKON_TRY(data);
  return Report{page_with(data->json, "none"), data->events, data->findings};
}

std::string served_page() { return page_with("", "self"); }

}  // namespace reckon
