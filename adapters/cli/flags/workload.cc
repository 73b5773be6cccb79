#include "adapters/cli/flags/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>

#include "adapters/cli/flags/manifests.h"
#include "adapters/cli/flags/source.h"
#include "adapters/external/functions.h"
#include "reckon/json.h"
#include "reckon/text.h"
#include "reckon/workload.h"
#include "replay/bench/measure.h"
#include "replay/bench/workload.h"

namespace reckon {
namespace {

Result<WorkloadOptions> size_flags(const Arguments& arguments) {
  const Result<int64_t> objects = arguments.integer("objects", 100, 1, 50'000);
  RECKON_TRY(objects);
  const Result<int64_t> changes = arguments.integer("changes", *objects * 10, 0, 5'000'000);
  RECKON_TRY(changes);
  const Result<int64_t> seed = arguments.integer("seed", 1, 0, INT64_MAX);
  RECKON_TRY(seed);
  return WorkloadOptions{static_cast<int>(*objects), static_cast<int>(*changes), static_cast<uint64_t>(*seed)};
}

Result<ChosenWorkload> recorded(const Arguments& arguments, std::vector<Controller> controllers) {
  if (arguments.has("objects") || arguments.has("changes") || arguments.has("seed") || arguments.has("filename"))
    return fail("-f, --objects, --changes and --seed shape a generated workload", "drop them, or the recording");
  const Result<LogReader> log = open_source(arguments);
  RECKON_TRY(log);
  const Result<Value> description = describe_recording(controllers, *log);
  RECKON_TRY(description);
  return ChosenWorkload{.controllers = std::move(controllers), .description = *description, .recording = {*log}};
}

bool reconciles(const Controller& controller, const Value& object) {
  return std::ranges::any_of(controller.reconcilers, [&](const Reconciler& one) {
    return object["kind"] == one.kind.kind && one.kind.has_version(object["apiVersion"].str()) &&
           (one.fixed_name.empty() || object.at("/metadata/name") == one.fixed_name);
  });
}

// Keeps the controllers that reconcile one of the samples, with those as their workload.
Result<std::vector<Value>> use_samples(const Arguments& arguments, std::vector<Controller>& controllers) {
  EngineSettings known;
  known.add_kinds_of(controllers);
  const Result<std::vector<Manifest>> manifests = read_manifests(arguments, known);
  RECKON_TRY(manifests);
  std::vector<Value> samples;
  for (const Manifest& manifest : *manifests) samples.push_back(manifest.object);
  warn_of_unknown_kinds(*manifests, controllers);
  // So that the order of files does not make another workload.
  std::ranges::stable_sort(samples, {}, [](const Value& sample) { return Key::of(sample).to_string(); });
  std::vector<std::string> idle;
  std::erase_if(controllers, [&](const Controller& controller) {
    if (std::ranges::any_of(samples, [&](const Value& sample) { return reconciles(controller, sample); })) return false;
    idle.emplace_back(controller.name);
    return true;
  });
  constexpr const char* kAdvice = "check their kind and apiVersion, and --controllers";
  if (controllers.empty()) return fail("no controller reconciles any of the samples", kAdvice);
  if (!idle.empty() && !arguments.chose_all_controllers())
    return fail("none of the samples is for " + join(idle, ", "), kAdvice);
  for (Controller& controller : controllers) {
    controller.workload = [text = to_json(Value::array(samples))](Scenario& scenario, const WorkloadOptions& options) {
      play_samples(scenario, options, text);
    };
  }
  return samples;
}

Result<void> drop_those_without_workload(const Arguments& arguments, std::vector<Controller>& controllers) {
  std::vector<std::string> lacking;
  for (const Controller& controller : controllers) {
    if (!controller.workload) lacking.emplace_back(controller.name);
  }
  if (lacking.empty()) return {};
  std::erase_if(controllers, [](const Controller& controller) { return !controller.workload; });
  const std::string problem = "there is no workload for " + join(lacking, ", ");
  if (controllers.empty() || !arguments.chose_all_controllers())
    return fail(problem, "give sample manifests with -f, name a recording, or set Controller::workload");
  remark(problem + ", so only the others are measured");
  return {};
}

Result<LogReader> generated_log(const Arguments& arguments, const Controller& controller,
                                const WorkloadOptions& options) {
  const char* advice = arguments.has("filename") ? "check the samples" : "check its Controller::workload";
  const auto answer = [&](const Key& question) {
    if (!calls_outside(question_mode(question))) return answer_now(arguments.functions, question);
    if (arguments.has("filename")) advice = "drop -f: only the controller's own workload can answer calls";
    throw std::invalid_argument(fmt::format("nothing answers {}, a call to an outside system", question.kind()));
  };
  try {
    const std::vector<Record> records = workload_records(controller, options, answer);
    if (std::ranges::none_of(records, [](const Record& record) { return record.as<Decision>() != nullptr; }))
      throw std::invalid_argument("it gave no reducer anything to do");
    return log_in_memory(records);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return fail(fmt::format("the workload of {} stopped: {}", controller.name, error.what()), advice);
  }
}

}  // namespace

Result<ChosenWorkload> choose_workload(const Arguments& arguments) {
  Result<std::vector<Controller>> controllers = arguments.chosen_controllers();
  RECKON_TRY(controllers);
  if (!arguments.operands.empty()) return recorded(arguments, std::move(*controllers));
  const Result<WorkloadOptions> options = size_flags(arguments);
  RECKON_TRY(options);
  Result<std::vector<Value>> samples = std::vector<Value>();
  if (arguments.has("filename")) samples = use_samples(arguments, *controllers);
  RECKON_TRY(samples);
  RECKON_TRY(drop_those_without_workload(arguments, *controllers));
  return ChosenWorkload{*controllers, describe_workload(*controllers, *options, *samples), *options};
}

Result<std::vector<LogReader>> workload_logs(const Arguments& arguments, const ChosenWorkload& workload) {
  if (!workload.recording.empty()) return workload.recording;
  std::vector<LogReader> logs;
  for (const Controller& controller : workload.controllers) {
    const Result<LogReader> log = generated_log(arguments, controller, workload.options);
    RECKON_TRY(log);
    logs.push_back(*log);
  }
  return logs;
}

}  // namespace reckon
