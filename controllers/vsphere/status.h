// What a VSphereCluster or an identity reports, in the layout and the words of its API version.
#pragma once

#include <string>

#include "reckon/controller.h"

namespace reckon::vsphere {

// A condition's type or reason.
struct Name {
  const char* v1beta2;
  const char* v1beta1;
};

// Why something is not available.
struct Problem {
  Name reason;
  const char* severity;  // Only v1beta1 has one.
};

constexpr Problem kVCenterUnreachable{{"VCenterUnreachable", "VCenterUnreachable"}, "Error"};
constexpr Problem kKindNotServed{{"KindNotServed", "KindNotServed"}, "Error"};
constexpr Problem kSecretNotAvailable{{"SecretNotAvailable", "SecretNotAvailable"}, "Warning"};
constexpr Problem kSecretInUse{{"SecretAlreadyInUse", "SecretInUse"}, "Error"};
constexpr Problem kClaimRefused{{"SettingSecretOwnerReferenceFailed", "SecretOwnerReferenceFailed"}, "Warning"};

// Each public method gives the whole report for one outcome. Call one.
//
// v1beta2 has conditions in Kubernetes' own form, and keeps those of v1beta1 under status.deprecated.
class Status {
 public:
  Status(const View& view, const Object& object);

  // Of a VSphereCluster whose vCenter took the login. `version` is absent if CAPV does not support it.
  Change connected(const Value& version);

  // Of an identity that has claimed its Secret, or whose Secret another has claimed.
  Change claimed();
  Change outclaimed(const std::string& why);

  Change unavailable(const Problem& problem, const std::string& why);
  Change paused(const std::string& why);
  Change deleting();

  // While there is no news, it takes back only what is no longer so: a pause, or a missing kind.
  Change undecided();

 private:
  void set_available();
  void set_false(const Name& type, const Problem& problem, const std::string& why);
  void withdraw(const Name& type, const Problem& problem);
  void summarize(std::string_view failing_type = {}, std::string_view why = {});
  void set_unpaused();
  void set_v1beta1(const Condition& condition);
  void set_v1beta2(const Condition& condition);

  const View& view_;
  const Object& object_;
  const bool is_v1beta2_;
  const bool is_cluster_;
  const Name available_;
  Change change_;
};

// Empty unless the object, or the Cluster that owns it, is paused.
std::string why_paused(const Object& object, const Object& owner = {});

}  // namespace reckon::vsphere
