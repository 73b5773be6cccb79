#include <fmt/core.h>

#include <algorithm>

#include "adapters/cli/commands/commands.h"
#include "adapters/cli/flags/manifests.h"
#include "adapters/cli/flags/source.h"
#include "adapters/external/functions.h"
#include "reckon/clock.h"
#include "reckon/config.h"
#include "reckon/text.h"
#include "replay/rerun/field_types.h"
#include "replay/rerun/plan.h"

namespace reckon {
namespace {

Result<void> check_types(const std::vector<Manifest>& manifests, std::span<const Controller> controllers) {
  std::vector<Value> definitions;
  for (const Manifest& manifest : manifests) {
    if (manifest.is_definition()) definitions.push_back(manifest.object);
  }
  for (const Manifest& manifest : manifests) {
    const Result<void> typed = check_field_types(manifest.object, definitions, controllers);
    if (!typed) return fail(manifest.place(), typed.error());
  }
  return {};
}

// A controller reads each kind in one version, and only the cluster can convert.
Result<void> check_versions(const std::vector<Value>& objects, std::span<const Controller> controllers) {
  for (const Controller& controller : controllers) {
    for (const Use& use : controller.uses) {
      Key first;
      for (const Value& object : objects) {
        if (object["kind"].str() != use.kind.kind || !use.kind.has_version(object["apiVersion"].str())) continue;
        const Key key = Key::of(object);
        if (!first) first = key;
        if (key.type() == first.type()) continue;
        return fail(fmt::format("{} is in {} and {} is in {}", first.to_string(), first.api_version(), key.to_string(),
                                key.api_version()),
                    "give all of one kind in one version, or plan them apart");
      }
    }
  }
  return {};
}

Result<Exit> run(const Arguments& arguments) {
  const Result<std::vector<Controller>> controllers = arguments.chosen_controllers();
  RECKON_TRY(controllers);
  PreviewInput input;
  input.settings.config = default_config(*controllers);
  input.settings.add_kinds_of(*controllers);
  const Result<std::vector<Manifest>> manifests = read_manifests(arguments, input.settings);
  RECKON_TRY(manifests);
  RECKON_TRY(check_types(*manifests, arguments.controllers));
  warn_of_unknown_kinds(*manifests, *controllers);
  for (const Manifest& manifest : *manifests) input.objects.push_back(manifest.object);
  RECKON_TRY(check_versions(input.objects, *controllers));
  input.now = wall_time();
  input.answer = [&](const Key& question) { return answer_now(arguments.functions, question); };

  const std::vector<Value> plans = preview(*controllers, input, redactor_for(arguments, input.settings));
  if (!print_structured(arguments, Value::object({{"plans", Value::array(plans)}}))) print(preview_text(plans));
  if (plans.empty())
    remark(fmt::format("no controller reconciles any of the {}", counted(manifests->size(), "object")));
  const bool writes = std::ranges::any_of(plans, [](const Value& plan) { return !plan["writes"].empty(); });
  return writes && arguments.on("exit-code") ? Exit::kFinding : Exit::kSuccess;
}

}  // namespace

Command plan_command() {
  return {"plan",
          "-f FILE...",
          "Show what the controllers would write for some manifests, with no cluster",
          "reckon plan -f pools.yaml",
          0,
          Command::kAny,
          {{"filename", "FILE",
            "YAML or JSON, a folder of them, or - for standard input; a later object replaces its namesake", 'f'},
           {"namespace", "NAME", "For objects that name none (default: default)", 'n'},
           {"controllers", "NAMES", "Which to ask, separated by commas (default all)"},
           {"exit-code", "", "Exit 1 if there would be any write"},
           kOutputFlag,
           kShowSecretsFlag},
          run};
}

}  // namespace reckon
