// A Cluster's volumes, Pods and Jobs, and what its instance managers last said. An instance is a volume, not a Pod.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/controllers/postgres/names.h"

namespace reckon::postgres {

// Not being deleted, and neither pending nor finished.
bool is_active(const Object& pod);
bool is_ready(const Object& pod);
bool has_finished(const Object& pod);
bool has_succeeded(const Object& job);

// Of a Pod or a volume, from its name.
int64_t serial_of(const Object& object);

// As questions name a Pod, and the certificate that they trust.
Value pod_address(const Object& pod);
Value trusted_ca(const View& view, const Object& cluster);

// An absent object if none has the name.
Object named(const std::vector<Object>& objects, std::string_view name);

// The objects that the Cluster controls, each list sorted by name.
struct Instances {
  Instances(const View& view, const Object& cluster);

  std::vector<Object> jobs_for(std::string_view instance) const;
  size_t ready_count() const;

  std::vector<Object> claims;   // All of them.
  std::vector<Object> volumes;  // The claims that are neither lost nor being deleted.
  std::vector<Object> pods;
  std::vector<Object> jobs;
  std::vector<Object> job_pods;        // Whoever owns them.
  std::vector<Object> foreign_claims;  // Labelled for the Cluster, but not its own.
};

// An active Pod and its answer.
struct Report {
  Object pod;
  Value status;  // Absent if it did not answer.

  bool answered() const { return static_cast<bool>(status); }
  bool says(std::string_view field) const { return status[field].is_true(); }
  bool counts() const { return is_ready(pod) || says("mightBeUnavailable"); }

  // "db-2 (received 0/5000060, replayed 0/5000060)".
  std::string position() const;
};

// One round of polls, begun after the last change of the phase, of either primary field, of the spec or of any Pod.
struct Round {
  Round(const View& view, const Object& cluster, const Instances& instances);

  // One that did not answer if the Pod is not active.
  Report of(std::string_view pod) const;
  size_t counting() const;

  bool known = false;
  bool steady = false;          // See kPollInstances.
  std::vector<Report> ranking;  // Those that answered, then primaries, then by how much WAL they hold, then by name.
};

}  // namespace reckon::postgres
