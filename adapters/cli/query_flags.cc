#include "adapters/cli/query_flags.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "adapters/cli/progress.h"
#include "core/base/text.h"
#include "core/value/json.h"
#include "core/value/yaml.h"

namespace reckon {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets the environment.
  return value == nullptr ? "" : value;
}

}  // namespace

std::vector<Flag> with_query_flags(std::vector<Flag> flags) {
  flags.insert(flags.end(),
               {kQueryNamespaceFlag, kQueryAllNamespacesFlag, kQueryClusterFlag, kShowSecretsFlag, kSourceKeyFlag});
  return flags;
}

Result<ObjectQuery> object_query(const Arguments& arguments) {
  ObjectQuery query;
  if (!arguments.on(kQueryAllNamespacesFlag.name)) query.ns = arguments.text(kQueryNamespaceFlag.name);
  if (arguments.has(kQueryClusterFlag.name)) query.cluster = arguments.text(kQueryClusterFlag.name);
  const std::vector<std::string>& operands = arguments.operands;
  if (operands.size() < 2) return query;
  const size_t slash = operands[1].find('/');
  query.kinds = operands[1].substr(0, slash);
  if (slash != std::string::npos) query.name = operands[1].substr(slash + 1);
  if (query.kinds.empty() || (slash != std::string::npos && (query.name.empty() || operands.size() > 2))) {
    return fail("name an object as KIND/NAME or KIND NAME, and its namespace with -n");
  }
  if (operands.size() > 2) query.name = operands[2];
  return query;
}

Result<Key> named_object(const Arguments& arguments, const LogReader& log, const State& state) {
  const Result<ObjectQuery> query = object_query(arguments);
  RECKON_TRY(query);
  if (query->name.empty()) return fail("name one object, as KIND/NAME; 'reckon get SOURCE all' lists them");
  Result<Key> key = find_object(log, state, *query);
  if (key && !*key)
    remark(fmt::format("this history has no {}; 'reckon get SOURCE all' lists what it has", query->to_string()));
  return key;
}

std::string source_words(const Arguments& arguments) {
  const std::string key = arguments.text(kSourceKeyFlag.name);
  return shell_word(arguments.operands.at(0)) + (key.empty() ? "" : " --key-file " + shell_word(key));
}

Masking masking_for(const Arguments& arguments) {
  return [&arguments](const Settings& settings) { return redactor_for(arguments, settings); };
}

Palette output_palette() {
  return {isatty(STDOUT_FILENO) != 0 && environment("NO_COLOR").empty() && environment("TERM") != "dumb"};
}

bool print_structured(const Arguments& arguments, const Value& value) {
  const std::string form = arguments.text(kQueryOutputFlag.name);
  if (form != "json" && form != "yaml") return false;
  print(form == "json" ? to_pretty_json(value) : to_yaml(value));
  return true;
}

void remark(std::string_view text) {
  reading_progress().clear();
  fmt::print(stderr, "reckon: {}\n", printable(text));
}

}  // namespace reckon
