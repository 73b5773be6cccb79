// What a list or a watch asks for. It holds no Value, so it may outlive its thread.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "reckon/result.h"
#include "reckon/value.h"

namespace reckon {

using Query = std::map<std::string, std::string, std::less<>>;

// "" if it is not there.
std::string_view parameter(const Query& query, std::string_view name);
bool is_on(const Query& query, std::string_view name);

struct ListOptions {
  struct FieldTerm {
    std::string pointer;
    std::string value;
    bool equal = true;
  };

  std::string ns;  // These may be empty.
  std::string name;
  std::string labels;
  std::vector<FieldTerm> fields;
  bool as_table = false;
  bool with_whole_objects = false;

  static Result<ListOptions> parse(std::string_view ns, std::string_view name, const Query& query,
                                   std::string_view accept);

  // Absent unless it is selected.
  Value object_in(std::string_view json) const;
};

}  // namespace reckon
