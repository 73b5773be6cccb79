#include "reckon/scenario.h"

#include <fmt/core.h>

#include <stdexcept>

#include "core/decide/decide.h"
#include "reckon/config.h"
#include "reckon/json.h"
#include "reckon/patch.h"
#include "reckon/text.h"
#include "reckon/yaml.h"

namespace reckon {
namespace {

constexpr int kMostTurns = 2000;

template <typename T>
T or_throw(Result<T> result) {
  if (!result) throw std::invalid_argument(result.error().message);
  return std::move(*result);
}

}  // namespace

Value yaml(std::string_view text) { return or_throw(parse_yaml(text)); }

std::ostream& operator<<(std::ostream& out, const Value& value) { return out << (value ? to_json(value) : "(absent)"); }

Scenario::Scenario(std::vector<Controller> controllers, const std::function<void(Settings&)>& adjust)
    : controllers_(std::move(controllers)) {
  settings_.config = default_config(controllers_);
  if (adjust) adjust(settings_);
  settings_.add_controllers(controllers_);
  start({});
}

void Scenario::start(State state) {
  engine_ = std::make_unique<Engine>(controllers_, std::move(state), static_cast<Journal&>(*this));
  pending_ = {};
  open_.clear();
  writes_.clear();
  decisions_ = 0;
  engine_->begin_turn(now_);
  engine_->start(settings_);
  engine_->set_leader(true);
}

void Scenario::append(const Record& record, const State& /*before*/) {
  records_.push_back(record);
  if (record.as<Decision>() != nullptr) ++decisions_;
}

Scenario& Scenario::given(std::string_view yaml_documents, std::string_view cluster) {
  for (const Value& object : or_throw(parse_yaml_documents(yaml_documents))) given_object(object, cluster);
  return *this;
}

Scenario& Scenario::given_object(const Value& object, std::string_view cluster) {
  const Key key = Key::of(object);
  cluster_.put({type_of(key.api_version(), key.kind(), cluster), key.ns_value(), key.name_value()}, object, now_);
  return cluster.empty() ? serve(key.api_version(), key.kind()) : *this;
}

bool Scenario::serves(const Value& type) const {
  return settings_.is_served_offline(type, [&](const Value& other) { return served_.contains(other); });
}

Scenario& Scenario::serve(std::string_view api_version, std::string_view kind) {
  const Value type = type_of(api_version, kind);
  if (served_.contains(type)) return *this;
  std::map<Source, bool> before;
  for (const Source& source : open_) before[source] = serves(source.scope().type());
  served_ = served_.appended(type);
  for (const auto& [source, was_served] : before) {
    if (serves(source.scope().type()) != was_served) pending_.sources.push_back({source, true, {}});
  }
  return *this;
}

Key Scenario::find(std::string_view name) const {
  const std::vector<std::string_view> parts = split(name, '/');
  if (parts.size() < 2) throw std::invalid_argument(fmt::format("\"{}\" is not Kind/name", name));
  for (const auto& [key, object] : cluster_.objects()) {
    if (key.kind() == parts[0] && key.name() == parts.back() && (parts.size() == 2 || key.ns() == parts[1])) return key;
  }
  return {};
}

Value Scenario::get(std::string_view name) const { return cluster_.get(find(name)); }

Scenario& Scenario::patch(std::string_view name, std::string_view yaml_merge_patch) {
  if (!get(name)) throw std::invalid_argument(fmt::format("there is no {} to patch", name));
  cluster_.put(find(name), apply_merge_patch(get(name), yaml(yaml_merge_patch)), now_);
  return *this;
}

Scenario& Scenario::remove(std::string_view name) {
  if (!get(name)) throw std::invalid_argument(fmt::format("there is no {} to remove", name));
  cluster_.remove(find(name), now_);
  return *this;
}

std::string Scenario::waits_for(std::string_view name) const {
  for (const Controller& controller : controllers_) {
    if (const TaskState* task = state().tasks().find({controller.name, find(name)}))
      return std::string(task->waits_for.str());
  }
  return {};
}

Scenario& Scenario::fail_sources(std::string_view kind, std::string_view reason, std::string_view api_version) {
  failing_[fmt::format("{} {}", kind, api_version)] = reason;
  for (const Source& source : open_) {
    if (source.scope().kind() == kind) pending_.sources.push_back({source, true, {}});
  }
  return *this;
}

void Scenario::open(const Source& source) {
  open_.insert(source);
  if (source.is_question()) return;
  ClusterInputs& inputs = engine_->cluster();
  const Key scope = source.scope();
  for (const std::string_view version : {std::string_view(), scope.api_version()}) {
    if (const std::string& reason = failing_[fmt::format("{} {}", scope.kind(), version)]; !reason.empty()) {
      inputs.failed(source, reason, "the test says so");
      return;
    }
  }
  if (!serves(scope.type())) {
    inputs.failed(source, kNotServed, "the test has another version of this kind");
    return;
  }
  inputs.list_began(source);
  for (const Value& object : cluster_.list(source)) inputs.listed(source, object);
  inputs.list_ended(source);
}

bool Scenario::turn() {
  const size_t records_before = records_.size();
  engine_->begin_turn(now_);
  ClusterInputs& inputs = engine_->cluster();
  const Effects effects = std::exchange(pending_, {});
  for (const WriteRequest& request : effects.writes) {
    writes_.push_back(fmt::format("{} {}", name_of(request.write.verb), request.write.key.to_string()));
    inputs.write_finished(cluster_.serve(request, now_));
  }
  for (const FakeCluster::Event& event : cluster_.take_events()) {
    for (const Source& source : open_) {
      if (state().sources().phase(source) == SourcePhase::kSynced) deliver(event, source, inputs);
    }
  }
  for (const Effects::SourceOrder& order : effects.sources) {
    open_.erase(order.source);
    if (order.open) open(order.source);
  }
  for (const Key& action : effects.actions) open(Source(action));
  for (const Source& source : open_) {
    if (!source.is_question() || !answerer) continue;
    const bool live = question_mode(source.scope()) == QuestionType::Mode::kLive;
    if (!live && state().sources().phase(source) != SourcePhase::kListing) continue;
    if (const Value answer = answerer(source.scope())) engine_->answer(source.scope(), answer);
  }
  pending_ = engine_->end_turn();
  events_.insert(events_.end(), pending_.events.begin(), pending_.events.end());
  return records_.size() != records_before || !pending_.sources.empty();
}

Scenario& Scenario::settle() {
  for (int turns = 0; turn(); ++turns) {
    if (turns == kMostTurns) throw std::runtime_error(fmt::format("still busy after {} turns", kMostTurns));
  }
  return *this;
}

Scenario& Scenario::advance(Duration duration) {
  const Time end = now_ + duration;
  while (settle().now_ < end) {
    const Time timer = engine_->next_timer();
    now_ = timer == 0 ? end : std::min(std::max(timer, now_ + 1), end);
  }
  return *this;
}

Scenario& Scenario::restart() {
  State restored;
  state().snapshot([&](const SnapshotItem& item) { restored.restore(item); });
  start(std::move(restored));
  return *this;
}

std::vector<Seq> Scenario::divergences() const {
  std::vector<Seq> diverged;
  State replayed;
  for (const Record& record : records_) {
    if (const Decision* decision = record.as<Decision>()) {
      const TaskState* task = replayed.tasks().next(replayed.ready_controllers());
      if (task == nullptr || decide(controllers_, replayed, *task) != *decision) diverged.push_back(record.seq);
    }
    replayed.apply(record);
  }
  return diverged;
}

}  // namespace reckon
