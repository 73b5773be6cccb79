// A Cluster's volumes, Pods and Jobs, and what its instance managers last said. An instance is a PG_DATA volume,
// not a Pod.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "controllers/postgres/protocol/names.h"

namespace reckon::postgres {

// Not being deleted, and neither pending nor finished.
bool is_active(const Object& pod);
bool is_ready(const Object& pod);
bool has_finished(const Object& pod);
bool has_succeeded(const Object& job);
bool is_initializing(const Object& volume);

// "db-1" of a volume for that instance's WAL or tablespace.
std::string_view instance_of(const Object& extra_volume);

// Of a Pod or a volume, from its name.
int64_t serial_of(const Object& object);

// As questions name a Pod, and the certificate that they trust.
Value pod_address(const Object& pod);
Value trusted_ca(const View& view, const Object& cluster);

// The answer to an action, or absent until it is done. One that a restart interrupted is tried again.
Value perform(const View& view, const QuestionType& action, const Value& arguments, const Value& secret = {});

// An absent object if none has the name.
Object named(const std::vector<Object>& objects, std::string_view name);

// The objects that the Cluster controls, each list sorted by name.
struct Instances {
  Instances(const View& view, const Object& cluster);

  std::vector<Object> jobs_for(std::string_view instance) const;
  std::vector<Object> extra_volumes_of(std::string_view instance) const;
  size_t ready_count() const;

  // Whether any volume of the instance is being deleted.
  bool is_losing_storage(std::string_view instance) const;

  std::vector<Object> claims;         // All of them.
  std::vector<Object> volumes;        // The PG_DATA claims that are neither lost nor being deleted.
  std::vector<Object> extra_volumes;  // The claims for WAL and tablespaces, whoever owns them.
  std::vector<Object> pods;
  std::vector<Object> jobs;
  std::vector<Object> job_pods;        // Whoever owns them.
  std::vector<Object> foreign_claims;  // Labelled for the Cluster, but not its own.
  std::vector<Object> orphaned_pods;
};

// An active Pod and its answer.
struct Report {
  Object pod;
  Value status;             // Absent if it did not answer.
  bool behind = false;      // See kPollInstances. One that has diverged counts as behind.
  bool designated = false;  // It answered, and is the primary of a replica cluster.

  bool answered() const { return static_cast<bool>(status); }
  bool says(std::string_view field) const { return status[field].is_true(); }
  bool counts() const { return is_ready(pod) || says("mightBeUnavailable"); }
  bool leads() const { return says("isPrimary") || designated; }
  bool serves() const { return leads() && !says("mightBeUnavailable"); }
  bool streams() const { return says("isWalReceiverActive") && !behind && !leads() && !says("mightBeUnavailable"); }

  // "db-2 (received 0/5000060, replayed 0/5000060)".
  std::string position() const;
};

// Whether the two have loaded different configurations.
bool disagree(const Report& a, const Report& b);

// One round of polls, begun after the last change of the phase, of either primary field, of the spec or of any Pod.
struct Round {
  Round(const View& view, const Object& cluster, const Instances& instances);

  // One that did not answer if the Pod is not active.
  Report of(std::string_view pod) const;
  size_t counting() const;

  bool known = false;
  bool steady = false;              // See kPollInstances.
  bool covers_replication = false;  // Whether the answer says who is behind. Those in older logs do not.
  std::vector<Report> ranking;  // Those that answered, then primaries, then by how much WAL they hold, then by name.
};

}  // namespace reckon::postgres
