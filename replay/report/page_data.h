// All that a page shows, as a Pool. page/data.js gives the types.
#pragma once

#include <string>

#include "replay/diagnose/diagnose.h"

namespace reckon {

// A page keeps the newest events that fit both, and says how many it left out.
constexpr size_t kMostReportEvents = 250'000;
constexpr size_t kMostReportBytes = size_t{200} << 20;

struct PageOptions {
  DiagnoseOptions question = {};
  Key object = {};         // If there is one, the data has that object alone, and no findings.
  bool is_served = false;  // Then the page asks for an object when it is opened, and needs only those that changed.
  Value window = {};       // Passed on to the page.
  size_t most_bytes = kMostReportBytes;
};

struct PageData {
  std::string json;
  size_t events = 0;
  size_t findings = 0;
};

Result<PageData> page_data(History& history, const PageOptions& options, const Masking& masking);

// What `of_secrets` hides, in any kind that the history ever calls sensitive, and what `credentials` finds.
Masking masking_for_others(History& history, Masking of_secrets, Redactor::Search credentials);

}  // namespace reckon
