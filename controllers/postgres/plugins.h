#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reckon/plan.h"
#include "reckon/question.h"

namespace reckon::postgres {

// The plugins of one Cluster. A plugin is a Service in the operator's namespace that is labelled with its name.
class Plugins {
 public:
  Plugins(const View& view, const Object& cluster);

  bool any() const { return !names_.empty(); }

  // The Pod or Job as the plugins want it for this `operation`, EVALUATE or CREATE. Absent until all have answered.
  Value shape(std::string_view operation, Value object);

  // Whether all plugins have been called with the Cluster or this Backup of it, and let the work go on. They are called
  // again every few minutes, so that they repair what they keep.
  bool call(std::string_view hook, Plan& plan, const Object& backup = {});

  // status.pluginStatus, from which the instance managers learn which sidecars to wait for.
  void report(Change& status) const;

  // Upstream's operator leaves a finalizer on the Services, which would keep a plugin from being uninstalled.
  std::vector<Change> released_services() const;

  // What the first shape() or call() that gave nothing is waiting for, and the Cluster's phase if that is a failure.
  std::string obstacle;
  std::string_view phase;

 private:
  struct Plugin {
    Value endpoint;
    Value secret;
    Value description;
  };

  void find(const Value& name);
  Value ask(const QuestionType& type, const Plugin& plugin, const Value& arguments);
  void note(std::string_view failure_phase, std::string why);

  const View& view_;
  Value names_;
  Value definition_;
  std::vector<Object> services_;
  std::vector<Plugin> described_;
};

}  // namespace reckon::postgres
