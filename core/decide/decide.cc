#include "core/decide/decide.h"

#include <fmt/core.h>

#include <algorithm>
#include <exception>

#include "core/decide/read_tracker.h"
#include "core/decide/rivals.h"
#include "core/value/prefetch.h"
#include "reckon/json.h"
#include "reckon/patch.h"
#include "reckon/text.h"

namespace reckon {
namespace {

constexpr int kMostShadowRounds = 32;
constexpr std::string_view kGeneration = "/metadata/generation";
constexpr std::string_view kDeletionTime = "/metadata/deletionTimestamp";

bool is_kind_of(const Kind& kind, const Key& key) {
  return kind.kind == key.kind() && kind.has_version(key.api_version());
}

const Controller* find_controller(std::span<const Controller> controllers, const TaskId& task) {
  const auto found = std::ranges::find(controllers, task.controller.str(), &Controller::name);
  return found == controllers.end() ? nullptr : &*found;
}

const Use* find_use(const Controller& controller, const Key& key) {
  const auto found = std::ranges::find_if(controller.uses, [&](const Use& use) { return is_kind_of(use.kind, key); });
  return found == controller.uses.end() ? nullptr : &*found;
}

// What is wrong with sending this write, if anything.
std::string objection(const Controller& controller, const Write& write) {
  const Use* use = find_use(controller, write.key);
  if (use == nullptr || (use->rights & (1 << static_cast<int>(write.verb))) == 0 || !write.key.cluster().empty()) {
    return fmt::format("controller {} does not declare the right to {} {}", controller.name, name_of(write.verb),
                       write.key.to_string());
  }
  if (has_cut_part(write.body)) {
    return fmt::format("cannot write {}: it would hold data nested more than {} levels deep", write.key.to_string(),
                       kMaxDepth);
  }
  return {};
}

// Whether a patch only takes fields away or empties them, as one does that fights the API server's defaults.
bool only_empties(const Value& patch) {
  return patch.empty() || (patch.is_object() && std::ranges::all_of(patch.children(), only_empties));
}

class Decider {
 public:
  Decider(const Controller& controller, const Reconciler& reconciler, const State& state, const TaskState& task)
      : controller_(controller),
        reconciler_(reconciler),
        task_(task),
        tracker_(state, task, reconciler.kind.has_status) {}

  Decision run() {
    const State& state = tracker_.state();
    prefetch(task_.waits_for);
    state.objects().prefetch(task_.reads);
    reduce();
    if (state.settings().shadow) {
      const Value verdict = judge_takeover();
      reduce_to_fixed_point();
      if (verdict && !decision_.suspended) decision_.gauges = decision_.gauges.appended(verdict);
    } else if (!state.leader()) {
      decision_.writes.clear();
    }
    decision_.task = task_.id;
    decision_.trigger = task_.trigger;
    decision_.reads = tracker_.reads();
    return std::move(decision_);
  }

 private:
  void reduce() {
    decision_ = {};
    try {
      const Plan plan = is_ours() ? reconciler_.reduce(View(tracker_), task_.id.key) : Plan();
      if (tracker_.suspended_on().empty()) follow(plan);
    } catch (const std::exception& error) {
      decision_ = {};
      decision_.error = fmt::format("the reducer threw: {}", error.what());
    }
    if (tracker_.suspended_on().empty()) return;
    decision_ = {};
    decision_.suspended = true;
    decision_.waits_for = tracker_.suspended_on();
  }

  bool is_ours() {
    if (!reconciler_.fixed_name.empty()) return true;
    const Object self = tracker_.self();
    const std::string& filter = tracker_.state().settings().watch_filter;
    return self && (filter.empty() || self.label(controller_.watch_filter_label).str() == filter);
  }

  void follow(const Plan& plan) {
    decision_.timer = plan.timer;
    decision_.gauges = plan.gauges;
    if (!plan.waits_for.empty())
      decision_.waits_for = task_.waits_for.str() == plan.waits_for ? task_.waits_for : Value(plan.waits_for);
    if (!plan.error.empty()) decision_.error = plan.error;
    for (auto stage = plan.stages.begin(); stage != plan.stages.end(); ++stage) {
      // A held write must not keep later stages waiting, and they must not overtake it. So it goes out after all.
      // Only a status may overtake it, since one that follows each undoing would keep the fight going.
      const bool may_hold = !task_.held.empty() && !plan.is_urgent && !have_work({stage + 1, plan.stages.end()});
      if (take_writes(*stage, may_hold)) break;
    }
    if (decision_.writes.empty()) take_writes(plan.reports, !plan.is_urgent);
  }

  bool awaits_retry(const Write& write) const { return task_.retry_at != 0 && tracker_.refusal_of(write) != nullptr; }

  const HeldWrite* standing_hold(const Write& write) const {
    const HeldWrite* held = hold_on(task_, write);
    return held != nullptr && held->until > tracker_.state().now() ? held : nullptr;
  }

  // Whether they would write more than a status, if all before them were settled.
  bool have_work(std::span<const std::vector<Change>> stages) const {
    for (const std::vector<Change>& stage : stages) {
      bool stuck = false;
      for (const Change& change : stage) {
        const std::optional<Write> write = ReadTracker::next_write(change);
        if (!write || standing_hold(*write) != nullptr) continue;
        const bool may_go = !awaits_retry(*write) && objection(controller_, *write).empty();
        if (may_go && write->verb != Verb::kPatchStatus) return true;
        stuck = stuck || !may_go;
      }
      if (stuck) break;
    }
    return false;
  }

  void wait_for(const HeldWrite& held) {
    decision_.blocked = true;
    decision_.timer = decision_.timer == 0 ? held.until : std::min(decision_.timer, held.until);
    decision_.waits_for = "the end of a back-off: " + undoing_text(held.rival, held.write.verb, held.write.key);
  }

  // Returns whether the stage differs from the cluster in more than its held writes.
  bool take_writes(const std::vector<Change>& stage, bool may_hold) {
    bool differs = false;
    for (const Change& change : stage) {
      std::optional<Write> write = ReadTracker::next_write(change);
      if (!write) continue;
      const HeldWrite* held = may_hold ? standing_hold(*write) : nullptr;
      differs = differs || held == nullptr;
      if (const std::string problem = objection(controller_, *write); !problem.empty()) {
        decision_.error = problem;
      } else if (awaits_retry(*write)) {
        decision_.blocked = true;
      } else if (held != nullptr) {
        wait_for(*held);
      } else if (std::ranges::find(decision_.writes, write->key, &Write::key) == decision_.writes.end()) {
        decision_.writes.push_back(std::move(*write));
      }
    }
    return differs;
  }

  // As a gauge, so that it is logged and served like one. It looks at the cluster as it is, before any imagined write.
  Value judge_takeover() {
    if (!reconciler_.takeover_risks || decision_.suspended || !is_ours()) return {};
    std::vector<std::string> risks;
    try {
      risks = reconciler_.takeover_risks(View(tracker_));
    } catch (const std::exception& error) {
      risks = {fmt::format("the check threw: {}", error.what())};
    }
    if (!tracker_.suspended_on().empty()) reduce();
    if (tracker_.awaits_a_read()) return {};
    const Value labels = Value::object({{"kind", reconciler_.kind.kind}, {"risks", join(risks, "; ")}});
    return Plan().gauge(kTakeoverGauge, risks.empty() ? 1 : 0, labels).gauges.item(0);
  }

  void reduce_to_fixed_point() {
    const State& state = tracker_.state();
    std::vector<Write> first_writes;  // One for each object, in the order of the plan.
    for (int round = 0; !decision_.writes.empty() && round < kMostShadowRounds; ++round) {
      for (const Write& write : decision_.writes) {
        const auto [imagined, first] = tracker_.overlay().try_emplace(write.key, state.objects().object(write.key));
        imagined->second = imagine(imagined->second, write, state.now());
        if (first) first_writes.push_back(write);
      }
      reduce();
    }
    if (!decision_.writes.empty())
      decision_.error = fmt::format("the plan does not settle in {} rounds", kMostShadowRounds);
    decision_.writes.clear();
    decision_.shadow = true;
    for (const Write& write : first_writes)
      add_net_writes(write, state.objects().object(write.key), tracker_.overlay()[write.key]);
    std::ranges::stable_partition(decision_.writes,
                                  [](const Write& write) { return write.verb != Verb::kPatchStatus; });
  }

  void add_net_writes(const Write& first, const Value& before, Value after) {
    const auto add = [&](Verb verb, const Value& body) {
      decision_.writes.push_back({verb, first.key, first.source, body, {}, before.at("/metadata/uid"), {}, {}});
    };
    if (before && before.at(kDeletionTime).empty() && (!after || !after.at(kDeletionTime).empty())) {
      add(first.verb == Verb::kEvict ? Verb::kEvict : Verb::kDelete, {});
      return;
    }
    if (!after) after = before.without("/metadata/finalizers");
    Value patch = merge_patch_between(before, after.with(kGeneration, before.at(kGeneration)));
    const Value status = find_use(controller_, first.key)->kind.has_status ? patch["status"] : Value();
    if (status) patch = patch.with_member("status", {});
    const bool only_scales = first.verb == Verb::kScale && patch == first.body;
    if (!patch.empty()) add(only_scales ? Verb::kScale : before ? Verb::kPatch : Verb::kCreate, patch);
    if (status) add(Verb::kPatchStatus, Value::object({{"status", status}}));
  }

  const Controller& controller_;
  const Reconciler& reconciler_;
  const TaskState& task_;
  ReadTracker tracker_;
  Decision decision_;
};

}  // namespace

const Reconciler* find_reconciler(std::span<const Controller> controllers, const TaskId& task) {
  const Controller* controller = find_controller(controllers, task);
  if (controller == nullptr) return nullptr;
  const auto found = std::ranges::find_if(controller->reconcilers, [&](const Reconciler& reconciler) {
    return is_kind_of(reconciler.kind, task.key) &&
           (reconciler.fixed_name.empty() || reconciler.fixed_name == task.key.name());
  });
  return found == controller->reconcilers.end() ? nullptr : &*found;
}

Decision decide(std::span<const Controller> controllers, const State& state, const TaskState& task) {
  const Reconciler* reconciler = find_reconciler(controllers, task.id);
  if (reconciler != nullptr) return Decider(*find_controller(controllers, task.id), *reconciler, state, task).run();
  Decision none;
  none.task = task.id;
  none.trigger = task.trigger;
  none.error =
      fmt::format("this build has no reducer of controller {} for {}", task.id.controller.str(), task.id.key.kind());
  return none;
}

Value imagine(const Value& object, const Write& write, Time now) {
  Value after =
      removes(write.verb) ? object.with(kDeletionTime, format_time(now)) : apply_merge_patch(object, write.body);
  if (!after.at(kDeletionTime).empty() && after.at("/metadata/finalizers").empty()) return {};
  // A difference that defaults could explain must not make the object look out of date, and so cause further ones.
  if (after["spec"] != object["spec"] && !(object && only_empties(write.body["spec"])))
    after = after.with(kGeneration, object.at(kGeneration).integer() + 1);
  return after;
}

}  // namespace reckon
