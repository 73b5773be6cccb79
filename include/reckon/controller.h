// Everything that a controller needs, and all that it may use.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "reckon/key.h"
#include "reckon/plan.h"
#include "reckon/question.h"
#include "reckon/view.h"

namespace reckon {

// Pure: no clock, randomness, I/O, global state or unordered iteration. An exception backs off this key alone.
using Reducer = Plan (*)(const View& view, const Key& key);

struct Reconciler {
  Kind kind;
  Reducer reduce;

  // Empty: it runs for every object of the kind. Otherwise it runs for this one only, whether or not it exists.
  std::string_view fixed_name = {};
  std::string_view fixed_namespace_setting = {};  // Names the setting that holds that object's namespace.
};

enum class Watch : uint8_t {
  kAll,           // Every object, from the controller's start. /readyz fails while the kind is not served.
  kAllOnDemand,   // Every object, once a reducer reads one.
  kAsRead,        // Only the names and selectors that reducers read. Right for Secrets.
  kOtherCluster,  // As read, and only in other clusters: it needs no rights in ours.
};

// What a controller may do to a kind besides reading it.
enum Rights : uint8_t { kReadOnly = 0, kMayCreate = 1, kMayPatch = 2, kMayPatchStatus = 4, kMayDelete = 8 };

// Patterns are pointers in which a step `*` stands for every member or item, and `[name!=x]` for every
// other item than `[name=x]`.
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
  Value (*with_defaults)(const AdmissionRequest& request) = nullptr;  // Returns the whole object.
  Verdict (*validate)(const AdmissionRequest& request) = nullptr;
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
};

}  // namespace reckon
