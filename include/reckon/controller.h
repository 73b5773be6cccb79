// A controller as a module: all that it brings to a program.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reckon/detail/callback.h"
#include "reckon/external.h"
#include "reckon/key.h"
#include "reckon/plan.h"
#include "reckon/question.h"
#include "reckon/view.h"

namespace reckon {

// Pure: no clock, randomness, I/O, global state or unordered iteration. An exception backs off this key alone.
// What it captures must never change, and must be the same in a replay.
using Reducer = Callback<Plan(const View& view, const Key& key)>;

struct Reconciler {
  Kind kind;
  Reducer reduce;

  // Empty: it runs for every object of the kind. Otherwise it runs for this one only, whether or not it exists.
  std::string_view fixed_name = {};
  std::string_view fixed_namespace_setting = {};  // Names the setting that holds that object's namespace.

  // For one that replaces another operator: what would come to harm if it took this object over now. It is as pure as
  // the reducer, and is called under --shadow alone, which logs whether the list is empty.
  Callback<std::vector<std::string>(const View& view)> takeover_risks = nullptr;
};

enum class Watch : uint8_t {
  kAll,           // Every object, from the controller's start. /readyz fails while the kind is not served.
  kAllOnDemand,   // Every object, once a reducer reads one.
  kAsRead,        // Only the names and selectors that reducers read. Right for Secrets.
  kOtherCluster,  // As read, and only in other clusters: it needs no rights in ours.
};

// What a controller may do to a kind besides reading it.
enum Rights : uint8_t {
  kReadOnly = 0,
  kMayCreate = 1,
  kMayPatch = 2,
  kMayPatchStatus = 4,
  kMayDelete = 8,
  kMayScale = 16,
  kMayEvict = 32,
  kMayExec = 64  // In Pods: see exec.h.
};

// Patterns are pointers in which a step `*` stands for every member or item, `[name!=x]` for every
// other item than `[name=x]`, and `**` for any number of steps.
struct Use {
  Kind kind;
  Watch watch = Watch::kAll;
  int rights = kReadOnly;
  std::vector<std::string_view> sensitive = {};  // Masked in all output. A Secret's data always is.
  std::vector<std::string_view> dropped = {};    // Removed on arrival: never seen by a reducer, never logged.
};

struct AdmissionRequest;
struct Verdict;

// What the webhook server does for creates and updates of a kind: see admission.h. Either function may be null.
// Both are as pure as a reducer, and run on the server's threads.
struct Admission {
  Kind kind;
  Callback<Value(const AdmissionRequest& request)> with_defaults = nullptr;  // Returns the whole object.
  Callback<Verdict(const AdmissionRequest& request)> validate = nullptr;
};

// A setting that people may change, and that reducers read with View::setting(): see config.h.
struct ConfigKey {
  // A duration reads as text in Go's syntax, and a list as an array of strings.
  enum class Type : uint8_t { kText, kBool, kInteger, kDuration, kList };

  std::string_view name;      // As in the environment: OPERATOR_NAMESPACE. Controllers may share a key.
  std::string_view fallback;  // The default, as people would write it. Empty leaves the setting absent.
  Type type = Type::kText;
  std::string_view help = {};
  std::string_view flag = {};     // Without dashes; empty if it has none.
  std::string_view aliases = {};  // Further flag names, separated by commas.
  std::string_view choices = {};  // For text: "a|b". Empty allows any.
};

// A right that a controller puts into the Roles that it writes. The API server lets it grant only what it holds.
struct Grant {
  std::string_view group;
  std::string_view resources;  // Separated by commas, as are the verbs: "backups,backups/status".
  std::string_view verbs;
};

// Something that a cluster may or may not have. It is looked up every 10 s, and reducers read it as the boolean
// View::setting("capabilities")[name], which is absent until it is known.
struct Capability {
  std::string_view name;
  std::string_view api_version = {};  // The cluster has it if it serves this resource,
  std::string_view resource = {};
  int since_minor_version = 0;  // or, without a resource, from this version of Kubernetes on.
};

// The names under which a controller keeps its webhooks' certificates: see with_webhook_certificates().
struct WebhookCertificates {
  std::string_view service;  // In the operator's namespace, as are the Secrets.
  std::string_view ca_secret;
  std::string_view serving_secret;
  std::string_view mutating_configuration = {};  // These get the CA. Either may be empty.
  std::string_view validating_configuration = {};
  std::string_view owner_selector = {};  // The one Deployment with these labels owns the Secrets.
  std::string_view managed_by = {};      // For their label app.kubernetes.io/managed-by.
};

// Further names for one of the program's own flags, separated by commas.
struct FlagAliases {
  std::string_view flag;
  std::string_view aliases;
};

// The types of fields, which `plan` checks where it has no CRD.
// Paths are separated by spaces. A step `*` stands for every member, and `-` for every item.
struct FieldTypes {
  std::string_view kind;   // KIND.GROUP
  std::string_view below;  // What each path starts with.
  std::string_view strings;
  std::string_view integers = {};
  std::string_view booleans = {};
};

// It runs on the event loop for each probe, so it must not block. An error or an exception fails the probe.
struct HealthCheck {
  std::string_view name;
  std::function<Result<void>()> check;
};

struct WorkloadOptions {
  int objects = 1000;
  int changes = 20'000;
  uint64_t seed = 1;
};

constexpr std::string_view kWatchFilterLabel = "cluster.x-k8s.io/watch-filter";

class Answerer;
struct AnswererContext;
class Exposition;
class Scenario;

// It starts when the cluster serves the kind of any of its reconcilers, and stops when it serves none.
struct Controller {
  std::string_view name;
  std::string_view summary;
  std::vector<Reconciler> reconcilers;
  std::vector<Use> uses;  // Its reconcilers' kinds too. A write beyond these rights is an error.
  std::vector<QuestionType> questions = {};
  bool emits_events = true;  // If not, it needs no right to them, and only the log tells of a rival.
  std::vector<Admission> admissions = {};
  std::vector<ConfigKey> config = {};
  std::vector<Grant> grants = {};

  std::vector<External> externals = {};

  // Makes what answers the live questions and the actions among `questions`: see answerer.h.
  std::function<Result<std::shared_ptr<Answerer>>(const AnswererContext& context)> answerer = {};

  std::string_view lease_name =
      {};  // The default for --leader-election-id. Of several, the first controller by name counts.
  std::vector<Capability> capabilities = {};
  std::optional<WebhookCertificates> webhook_certificates = {};

  // With --watch-filter, only objects that have this label are reconciled. Pass it on to children that need the same.
  std::string_view watch_filter_label = kWatchFilterLabel;

  // For a controller that stands in for another operator: that one's keys which stop the start unless they have their
  // default, and its names for flags.
  std::vector<ConfigKey> unsupported_config = {};
  std::vector<FlagAliases> flag_aliases = {};

  std::vector<FieldTypes> field_types = {};

  // Adds to /metrics, on the event loop: see metrics.h. For a figure about one object, see Plan::gauge.
  std::function<void(Exposition& out)> metrics = {};
  std::vector<HealthCheck> health_checks = {};     // For /healthz.
  std::vector<HealthCheck> readiness_checks = {};  // For /readyz.

  // What `bench` measures when it is given no recording. The scenario runs this controller alone.
  std::function<void(Scenario& scenario, const WorkloadOptions& options)> workload = {};
};

// Adds a reconciler, with its rights and settings, that makes and renews the certificates for `--webhook-port`.
Controller with_webhook_certificates(Controller controller, const WebhookCertificates& names);

}  // namespace reckon
