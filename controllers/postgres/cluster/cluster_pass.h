// One pass over a Cluster: what its rules see, and the few things that they may do.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "controllers/postgres/cluster/images.h"
#include "controllers/postgres/cluster/instances.h"
#include "controllers/postgres/cluster/pod_specs.h"
#include "controllers/postgres/plugins.h"
#include "reckon/function_ref.h"
#include "reckon/step.h"

namespace reckon::postgres {

Plan reduce_cluster(const View& view, const Key& key);
std::vector<std::string> cluster_takeover_risks(const View& view);

// With the Ready condition that goes with it.
void set_phase(Change& status, std::string_view phase, std::string_view reason);

// Why a Cluster's spec cannot be honoured. Its instances are still looked after, but none is made or removed.
struct SpecRefusal {
  std::string why = {};  // Empty if it can.
  bool loadable = true;  // Whether it is only reckon that objects, so that the instance managers act on it.
};

// The status is written first and the steps follow in order. A new phase or target also starts a new round, so the
// rule that set it acts only if it still wants to after that round.
class ClusterPass {
 public:
  ClusterPass(const View& view, const Object& cluster, Instances instances, SpecRefusal refusal);

  std::string_view phase() const { return cluster.str("/status/phase"); }
  std::string_view current() const { return cluster.str("/status/currentPrimary"); }
  std::string_view target() const { return cluster.str("/status/targetPrimary"); }
  bool is_primary(std::string_view instance) const { return instance == current() || instance == target(); }
  bool is_switching() const { return !current().empty() && current() != target(); }
  bool refused() const { return !refusal.why.empty(); }
  bool is_restarting_primary() const { return phase() == kPhaseRestartInPlace || phase() == kPhaseRecreatePrimary; }
  size_t wanted() const { return static_cast<size_t>(cluster.at("/spec/instances").integer(1)); }

  Value spec() const { return cluster.at("/spec"); }
  PodInputs inputs(std::string_view instance) const { return {view, cluster, images.running, instance}; }

  // The Pod as it would be made now. Absent until the image is known and the plugins have answered.
  Value wanted_pod(std::string_view instance);

  // Why the Pod must be replaced. Empty also while that is not known.
  std::string why_outdated(const Object& pod);

  void enter(std::string_view phase, std::string_view reason);
  void aim_at(std::string_view target);

  // Each stops the pass, but for a change that is already so.
  Step act(const Change& change);
  Step wait(std::string what);
  Step wait_in(std::string_view phase, const std::string& reason);
  Step wait_for_plugins();

  // Creates the object, labelled and owned by the Cluster, unless its name is taken. It always stops.
  Step create(const Kind& kind, const Value& object);
  Step remove_all(const std::vector<Object>& objects);

  // As act(), for a rule that stops even then.
  void add(const Change& change);

  // For what must never hold up a failover: if the API server refuses it, it is retried aside and noted as trouble.
  // These go out together, before the status.
  void keep(const Change& change);
  void note_trouble(std::string what);

  Plan finish();

  const View& view;
  const Object cluster;
  const Instances instances;
  const Round round;
  const SpecRefusal refusal;
  const Images images;
  Plugins plugins;
  Change status;
  Plan plan;
  std::vector<std::string> troubles;
  std::string no_failover;  // Why one is held back. wait_in() adds it to its reason.

 private:
  void report_refusal();

  std::vector<Change> steps_;
  bool entered_ = false;
  std::string obstacle_;  // What wait_in() would have put into a phase of its own, were the spec not refused.
};

// In the order of a pass. See controllers/postgres/README.md.
void keep_certificates(ClusterPass& pass);
void keep_logins(ClusterPass& pass);
void keep_services(ClusterPass& pass);
void keep_supporting_objects(ClusterPass& pass);
void keep_monitoring(ClusterPass& pass);
void keep_volumes(ClusterPass& pass);
void report_status(ClusterPass& pass);

Step refuse_switchover(ClusterPass& pass);
Step strip_stale_primary_labels(ClusterPass& pass);
Step follow_switch(ClusterPass& pass);
Step hibernate(ClusterPass& pass);
Step continue_major_upgrade(ClusterPass& pass);
Step await_round(ClusterPass& pass);
Step label_roles(ClusterPass& pass);
Step demote_cluster(ClusterPass& pass);
Step hold_for_guards(ClusterPass& pass);
Step fail_over(ClusterPass& pass);
Step leave_doomed_place(ClusterPass& pass);

Step adopt_volumes(ClusterPass& pass);
Step await_image(ClusterPass& pass);
Step begin_major_upgrade(ClusterPass& pass);
Step revive_primary(ClusterPass& pass);
Step await_plugins(ClusterPass& pass);
Step discard_diverged(ClusterPass& pass);
Step discard_broken(ClusterPass& pass);
Step hold_for_trouble(ClusterPass& pass);
Step hold_for_full_disks(ClusterPass& pass);
Step abandon_joins(ClusterPass& pass);
Step resume_jobs(ClusterPass& pass);
Step await_jobs(ClusterPass& pass);
Step await_active_pods(ClusterPass& pass);
Step mark_volumes_ready(ClusterPass& pass);
Step add_volumes(ClusterPass& pass);
Step recall_primary(ClusterPass& pass);
Step use_dangling_volume(ClusterPass& pass);
Step await_promotion(ClusterPass& pass);
Step create_first_volume(ClusterPass& pass);
Step scale(ClusterPass& pass);

Step await_agreement(ClusterPass& pass);
Step roll_standbys(ClusterPass& pass);
Step roll_primary(ClusterPass& pass);
Step declare_healthy(ClusterPass& pass);

void report_condition(ClusterPass& pass, const char* type, bool holds, const char* reason, const char* message);

// Keeps the object as `shape` has it, unless a namesake is someone else's.
void keep_owned(ClusterPass& pass, const Kind& kind, std::string_view name, FunctionRef<void(Change&)> shape);
void remove_if_owned(ClusterPass& pass, const Object& object);

// Whether a demotion has stopped PostgreSQL, and reckon is to read where its WAL ends.
bool awaits_demotion_token(const Object& cluster);

// Those in the ranking that could be made primary without losing the Cluster's data.
std::vector<Report> candidates(const ClusterPass& pass);

}  // namespace reckon::postgres
