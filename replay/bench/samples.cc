// A workload from sample manifests.
#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/state/state.h"
#include "reckon/pointer.h"
#include "reckon/text.h"
#include "reckon/workload.h"
#include "replay/rerun/manifests.h"

namespace reckon {
namespace {

constexpr size_t kMostFieldsTried = 64;  // Of one object.
constexpr std::string_view kNoise = "/metadata/annotations/bench";

void collect_fields(const Value& value, const std::string& pointer, std::vector<std::string>& fields) {
  for (const auto& [name, member] : value.members()) collect_fields(member, pointer_to(pointer, name), fields);
  for (size_t i = 0; value.is_array() && i < value.size(); ++i)
    collect_fields(value.item(i), pointer_to(pointer, std::to_string(i)), fields);
  if (value.is_string() || value.is_number() || value.type() == Value::Type::kBool) fields.push_back(pointer);
}

// Those that say what is wanted.
std::vector<std::string> fields_of(const Value& object) {
  std::vector<std::string> fields;
  for (const std::string_view part : {"spec", "data"}) collect_fields(object[part], pointer_to("", part), fields);
  return fields;
}

// With a nearby value of the same type.
Value edited(const Value& object, std::string_view field) {
  const Value value = object.at(field);
  if (value.is_number()) return object.with(field, value.number() + 1);
  if (!value.is_string()) return object.with(field, !value.is_true());
  if (object["kind"] != kSecret.kind) return object.with(field, fmt::format("{}2", value.str()));
  return object.with(field, base64_encode(base64_decode(value.str()).value_or("") + "2"));
}

class Samples {
 public:
  Samples(Scenario& scenario, const WorkloadOptions& options)
      : scenario_(scenario), options_(options), dice_(options.seed) {}

  void run(const std::vector<Value>& samples) {
    for (const Value& sample : samples) give(sample);
    scenario_.settle();
    for (const Value& sample : samples) {
      if (is_reconciled(Key::of(sample))) subjects_.push_back({sample, harmless_fields(sample)});
    }
    if (subjects_.empty()) throw std::invalid_argument("none of the samples is reconciled");

    copies_ = ((options_.objects - 1) / static_cast<int>(subjects_.size())) + 1;
    for (const Value& sample : samples) {
      const bool is_shared =
          Key::of(sample).ns().empty() && sample["kind"] != kNamespace.kind && !is_reconciled(Key::of(sample));
      for (int copy = 1; copy < copies_ && !is_shared; ++copy) give(copy_of(sample, copy));
    }
    for (const auto& [key, object] : scenario_.settle().cluster().objects()) {
      if (!given_.contains(key)) children_.push_back(key);
    }
    play_changes(scenario_, options_, [&] { change_something(); }, [] {});
  }

 private:
  struct Subject {
    Value sample;
    std::vector<std::string> fields;
  };

  void give(const Value& object) {
    scenario_.given_object(object);
    given_.insert(Key::of(object));
  }

  bool is_reconciled(const Key& key) const {
    return std::ranges::any_of(scenario_.state().settings().controllers, [&](const auto& controller) {
      return scenario_.state().tasks().find({controller.name, key}) != nullptr;
    });
  }

  // Names stay as they are within a namespace, so that references hold.
  static Value copy_of(const Value& sample, int copy) {
    const std::string_view part = Key::of(sample).ns().empty() ? "/metadata/name" : "/metadata/namespace";
    if (copy == 0) return sample;
    return sample.with(part, fmt::format("{}-copy-{}", sample.at(part).str(), copy)).without("/metadata/uid");
  }

  // An edit that the reducer rejects, or that breaks a reference, would measure only its way out.
  std::vector<std::string> harmless_fields(const Value& sample) {
    const Key key = Key::of(sample);
    const std::string name = fmt::format("{}/{}/{}", key.kind(), key.ns(), key.name());
    if (const std::string error = scenario_.error(name); !error.empty())
      throw std::invalid_argument(fmt::format("the reducer fails on {}: {}", key.to_string(), error));
    const auto complaints = [&] { return std::pair(scenario_.error(name), scenario_.waits_for(name)); };
    const auto before = complaints();
    std::vector<std::string> fields = fields_of(sample);
    fields.resize(std::min(fields.size(), kMostFieldsTried));
    std::erase_if(fields, [&](const std::string& field) {
      toggle(sample, field);
      scenario_.advance(kMinute);
      const bool harms = complaints() != before;
      set_field(scenario_, key, field, sample.at(field));
      scenario_.advance(kMinute);
      return harms;
    });
    return fields;
  }

  void toggle(const Value& original, std::string_view field) {
    const Key key = Key::of(original);
    const bool is_original = scenario_.cluster().get(key).at(field) == original.at(field);
    set_field(scenario_, key, field, (is_original ? edited(original, field) : original).at(field));
  }

  template <typename T>
  const T& pick(const std::vector<T>& choices) {
    return choices[dice_.below(static_cast<int>(choices.size()))];
  }

  void disturb(const Key& child) {
    const Value live = scenario_.cluster().get(child);
    const std::vector<std::string> fields = fields_of(live);
    if (fields.empty() || dice_.below(2) == 0) {
      scenario_.cluster().remove(child, scenario_.now());
    } else {
      scenario_.given_object(edited(live, pick(fields)));
    }
  }

  void change_something() {
    const int dice = dice_.below(100);
    const Subject& subject = pick(subjects_);
    const Value copy = copy_of(subject.sample, dice_.below(copies_));
    if (dice < 40 && !subject.fields.empty()) {
      toggle(copy, pick(subject.fields));
    } else if (dice < 55 && !children_.empty()) {
      disturb(pick(children_));
    } else {
      const Key key = dice < 80 && !children_.empty() ? pick(children_) : Key::of(copy);
      set_field(scenario_, key, kNoise, std::to_string(dice_.below(100'000)));
    }
  }

  Scenario& scenario_;
  WorkloadOptions options_;
  Dice dice_;
  std::vector<Subject> subjects_;
  int copies_ = 1;
  std::set<Key> given_;
  std::vector<Key> children_;
};

}  // namespace

void play_samples(Scenario& scenario, const WorkloadOptions& options, std::string_view manifests) {
  const EngineSettings& settings = scenario.state().settings();
  Result<std::vector<Value>> samples = parse_manifests(manifests, settings, "default");
  if (!samples) throw std::invalid_argument(samples.error().text());
  std::erase_if(*samples, [&](const Value& sample) { return settings.find_kind(Key::of(sample).type()) == nullptr; });
  Samples(scenario, options).run(*samples);
}

}  // namespace reckon
