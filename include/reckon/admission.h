// Defaulting and validation. A controller lists its functions in Controller::admissions; its reducers may call them
// too.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reckon/controller.h"
#include "reckon/result.h"

namespace reckon {

struct AdmissionRequest {
  Value object;           // On create it has no UID yet, and with `generateName` perhaps no name.
  Value old_object = {};  // Absent on create.
  Value config = {};      // What View::setting() reads.
};

// It allows the request unless it has problems. An update may keep those that the stored object has, word for word.
struct Verdict {
  struct Problem {
    std::string field;  // As people write it: spec.schedule.
    std::string message;
  };

  std::vector<Problem> problems;
  std::vector<std::string> warnings;  // kubectl prints them.
};

// One path of the webhook server, named as controller-runtime does: /validate-example-com-v1-gadget.
struct Webhook {
  std::string path;
  bool mutating = false;
  Admission admission;
};

std::vector<Webhook> webhooks_of(std::span<const Controller> controllers);

// The AdmissionReview that answers `review`. An error means that `review` is not one.
Result<Value> answer_review(const Webhook& webhook, const Value& review, const Value& config);

}  // namespace reckon
