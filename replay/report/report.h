// The findings, the timeline and the objects as one page that needs no network.
#pragma once

#include <string>

#include "replay/diagnose/diagnose.h"

namespace reckon {

struct Report {
  std::string page;
  size_t events = 0;
  size_t findings = 0;
};

// Unless `of_secrets` hides nothing, the page also lacks the credentials that a name or their shape marks.
Result<Report> make_report(History& history, const DiagnoseOptions& options, const Masking& of_secrets);

// The same page without data, which it asks its server for.
std::string served_page();

}  // namespace reckon
