#pragma once

#include <optional>
#include <string>

#include "reckon/plan.h"
#include "reckon/step.h"

namespace reckon::telemetry {

// How far one pass over a control plane has come. A step that stops it says why here.
struct Progress {
  enum class State : uint8_t { kWaiting, kFailed, kRollingOut, kReady, kDisabled };

  const View& view;
  const Object plane;
  Plan plan = {};
  State state = State::kWaiting;
  std::string detail = {};  // What it waits for, or what is wrong.
  std::optional<Condition> exposure = {};

  Object get(const Kind& kind, std::string_view name) const { return view.get_if_served(kind, plane.ns(), name); }

  Step wait_for(std::string what);
  Step fail(std::string why);

  // Each fails unless the cluster serves the object's kind; the second also if another than the control plane controls
  // it.
  Step require_kind(const Kind& kind, const Object& object);
  Step require_writable(const Kind& kind, const Object& object);

  // Adds a stage, and fails if the API server has refused it.
  Step write(const Change& change);

  // Leaves alone what something else controls.
  Step remove(const Object& object);

  void set_exposure(std::string_view status, std::string_view reason, std::string_view severity, std::string_view text);

  // The plan, with the control plane's two conditions added to `status`.
  Plan finish(Change status);
};

}  // namespace reckon::telemetry
