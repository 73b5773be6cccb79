// Plays conformance.yaml against the model, as tests/e2e/test_conformance.py does against a real API server.
#include <fmt/core.h>

#include "reckon/json.h"
#include "reckon/text.h"
#include "tests/simulator/api_model.h"

namespace reckon::sim {
namespace {

using Variables = std::map<std::string, std::string>;

Value expanded(const Value& step, const Variables& variables) {
  std::string text = to_json(step);
  for (const auto& [name, value] : variables) {
    const std::string mark = "<" + name + ">";
    for (size_t at = text.find(mark); at != std::string::npos; at = text.find(mark))
      text.replace(at, mark.size(), value);
  }
  return parse_json(text).value();
}

HttpResponse play(ApiModel& model, const Value& step) {
  const std::map<std::string_view, Method> methods = {{"GET", Method::kGet},
                                                      {"POST", Method::kPost},
                                                      {"PUT", Method::kPut},
                                                      {"PATCH", Method::kPatch},
                                                      {"DELETE", Method::kDelete}};
  const std::vector<std::string_view> words = split(step["send"].str(), ' ');
  const HttpRequest request{methods.at(words[0]), std::string(words[1]), step["body"] ? to_json(step["body"]) : ""};
  if (request.path.find("watch=1") == std::string::npos) return model.handle(request);
  ApiModel::Watch watch = model.open_watch(request);
  const std::string lines = model.new_events(watch);
  Value events = Value::array();
  for (const std::string_view line : split(trim(lines), '\n')) events = events.appended(parse_json(line).value());
  return {200, to_json(events)};
}

}  // namespace

std::vector<std::string> conformance_problems(std::string_view table) {
  World world(0);
  world.calm = true;
  ApiModel model(world);
  for (const Kind& kind : std::initializer_list<Kind>{
           kSecret,
           {"coordination.k8s.io/v1", "Lease", "leases", Scope::kNamespaced, false},
           {"cluster.x-k8s.io/v1beta1", "Cluster", "clusters"},
           {"containerservice.azure.com/v1api20231001", "ManagedClustersAgentPool", "managedclustersagentpools"},
           {"containerservice.azure.com/v1api20230202preview", "ManagedClustersAgentPool",
            "managedclustersagentpools"}})
    model.registry.serve(kind);

  std::vector<std::string> problems;
  Variables variables = {{"ns", "test"}};
  const Value steps = documents(table).at(0);
  for (const Value& written : steps.items()) {
    const Value step = expanded(written, variables);
    if (step["restart"]) model.forget_history();
    const HttpResponse response = play(model, step);
    const Value reply = parse_json(response.body).value_or(Value());
    const auto require = [&](bool holds, std::string_view what) {
      if (!holds)
        problems.push_back(fmt::format("{}: {} in {} {}", step["rule"].str(), what, response.status, response.body));
    };
    require(step["status"] == Value(response.status), "the status");
    for (const auto& [pointer, value] : step["has"].members())
      require(reply.at(pointer) == (value.is_null() ? Value() : value), pointer);
    for (const auto& [pointer, value] : step["differs"].members())
      require(reply.at(pointer) && reply.at(pointer) != value, pointer);
    for (const auto& [name, pointer] : step["keep"].members())
      variables[std::string(name)] = reply.at(pointer.str()).str();
  }
  if (steps.empty()) problems.emplace_back("the table is empty");
  return problems;
}

}  // namespace reckon::sim
