#include "reckon/scenario.h"

#include <fmt/core.h>

#include <stdexcept>

#include "core/testkit/runner.h"
#include "reckon/json.h"
#include "reckon/patch.h"
#include "reckon/text.h"
#include "reckon/yaml.h"

namespace reckon {
namespace {

constexpr int kMostTurns = 2000;

template <typename T>
T or_throw(Result<T> result) {
  if (!result) throw std::invalid_argument(result.error().text());
  return std::move(*result);
}

}  // namespace

Value yaml(std::string_view text) { return or_throw(parse_yaml(text)); }

std::ostream& operator<<(std::ostream& out, const Value& value) { return out << (value ? to_json(value) : "(absent)"); }

Scenario::Scenario(std::vector<Controller> controllers, const std::function<void(Settings&)>& adjust)
    : runner_(std::make_unique<Runner>(std::move(controllers), adjust)) {}

Scenario::~Scenario() = default;

Scenario& Scenario::with_crds(std::string_view yaml_documents) {
  runner_->check_against(or_throw(Schemas::from_crds(or_throw(parse_yaml_documents(yaml_documents)))));
  return *this;
}

Scenario& Scenario::given(std::string_view yaml_documents, std::string_view cluster) {
  for (const Value& object : or_throw(parse_yaml_documents(yaml_documents))) given_object(object, cluster);
  return *this;
}

Scenario& Scenario::given_object(const Value& object, std::string_view cluster) {
  const Key key = Key::of(object);
  runner_->cluster.put({type_of(key.api_version(), key.kind(), cluster), key.ns_value(), key.name_value()}, object,
                       runner_->now);
  return cluster.empty() ? serve(key.api_version(), key.kind()) : *this;
}

Scenario& Scenario::serve(std::string_view api_version, std::string_view kind) {
  runner_->serve(type_of(api_version, kind));
  return *this;
}

Key Scenario::find(std::string_view name) const {
  const std::vector<std::string_view> parts = split(name, '/');
  if (parts.size() < 2) throw std::invalid_argument(fmt::format("\"{}\" is not Kind/name", name));
  for (const auto& [key, object] : runner_->cluster.objects()) {
    if (key.kind() == parts[0] && key.name() == parts.back() && (parts.size() == 2 || key.ns() == parts[1])) return key;
  }
  return {};
}

Value Scenario::get(std::string_view name) const { return runner_->cluster.get(find(name)); }

Scenario& Scenario::patch(std::string_view name, std::string_view yaml_merge_patch) {
  if (!get(name)) throw std::invalid_argument(fmt::format("there is no {} to patch", name));
  runner_->cluster.put(find(name), apply_merge_patch(get(name), yaml(yaml_merge_patch)), runner_->now);
  return *this;
}

Scenario& Scenario::remove(std::string_view name) {
  if (!get(name)) throw std::invalid_argument(fmt::format("there is no {} to remove", name));
  runner_->cluster.remove(find(name), runner_->now);
  return *this;
}

Scenario& Scenario::fail_sources(std::string_view kind, std::string_view reason, std::string_view api_version) {
  runner_->fail_sources(kind, reason, api_version);
  return *this;
}

Scenario& Scenario::set_leader(bool leader) {
  runner_->engine->step(LeadershipChanged{leader});
  return *this;
}

Scenario& Scenario::configure(std::string_view key, const Value& value) {
  runner_->settings.config = runner_->settings.config.with_member(key, value);
  runner_->engine->step(Configured{runner_->settings.config});
  return *this;
}

Scenario& Scenario::settle() {
  for (int turns = 0; runner_->turn(answerer); ++turns) {
    if (turns == kMostTurns) throw std::runtime_error(fmt::format("still busy after {} turns", kMostTurns));
  }
  return *this;
}

Scenario& Scenario::advance(Duration duration) {
  const Time end = runner_->now + duration;
  while (settle().now() < end) {
    const Time timer = runner_->engine->next_timer();
    runner_->now = timer == 0 ? end : std::min(std::max(timer, runner_->now + 1), end);
  }
  return *this;
}

Scenario& Scenario::restart() {
  State restored;
  state().snapshot([&](const SnapshotItem& item) { restored.restore(item); });
  runner_->start(std::move(restored));
  return *this;
}

FakeCluster& Scenario::cluster() { return runner_->cluster; }
Time Scenario::now() const { return runner_->now; }

}  // namespace reckon
