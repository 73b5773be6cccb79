// What a check of a Cluster sees and says.
#pragma once

#include <string>
#include <string_view>

#include "reckon/admission.h"
#include "reckon/function_ref.h"

namespace reckon::postgres {

struct Review {
  Value cluster;  // With its defaults, and the status that is stored.
  Value spec;
  Verdict verdict = {};

  void require(bool holds, std::string_view field, std::string_view why) {
    if (!holds) verdict.problems.push_back({std::string(field), std::string(why)});
  }

  // Calls `check` with each item of a list in the spec and its path, such as spec.env[0].
  void each(std::string_view pointer, FunctionRef<void(const Value& item, const std::string& path)> check) const;

  // That no two items of such a list have the same `name`.
  void require_distinct(std::string_view pointer, std::string_view name = "/name");

  bool is_replica() const;
};

// Both in the syntax of Go's regular expressions.
bool matches(const Value& text, const char* pattern);
bool is_regular_expression(const Value& pattern);

// A value that is empty counts as one of them.
bool is_one_of(const Value& value, std::string_view words);

// Where the data comes from and goes to.
void check_bootstrap(Review& review);
void check_backup(Review& review);
void check_external_clusters(Review& review);
void check_replica_cluster(Review& review);

// What the Pods get.
void check_storage(Review& review);
void check_placement(Review& review);
void check_environment(Review& review);
void check_resources(Review& review);
void check_extensions(Review& review);

}  // namespace reckon::postgres
