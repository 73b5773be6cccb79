#include "core/testkit/runner.h"

#include <fmt/core.h>

#include <stdexcept>

#include "core/log/list_selector.h"
#include "core/testkit/fake_server.h"
#include "reckon/config.h"

namespace reckon {
namespace {

// An absent namespace or name is the same as an empty one.
Key plain_scope(const Key& scope) { return {scope.type(), scope.ns(), scope.name()}; }

}  // namespace

Scenario::Runner::Runner(std::vector<Controller> its_controllers, const std::function<void(Settings&)>& adjust)
    : controllers(std::move(its_controllers)) {
  settings.config = default_config(controllers);
  if (adjust) adjust(settings);
  settings.add_controllers(controllers);
  start({});
}

void Scenario::Runner::start(State state) {
  engine = std::make_unique<Engine>(controllers, std::move(state), static_cast<Journal&>(*this));
  pending_ = {};
  open_.clear();
  questions_.clear();
  watches_by_scope_.clear();
  writes.clear();
  actions.clear();
  decisions = 0;
  engine->begin_turn(now);
  engine->step(Started{settings.to_value()});
  engine->step(LeadershipChanged{true});
}

void Scenario::Runner::append(const Record& record, const State& /*before*/) {
  records.push_back(record);
  if (record.as<Decision>() != nullptr) ++decisions;
}

void Scenario::Runner::check_against(Schemas schemas) {
  bool any = false;
  for (const Controller& controller : controllers) {
    if (const std::optional<std::string> fault = schemas.check(controller)) throw std::logic_error(*fault);
    any |= std::ranges::any_of(controller.uses, [&](const Use& use) { return schemas.has(use.kind); });
  }
  if (!any) throw std::invalid_argument("the text given to with_crds holds no CRD for a kind and version that is used");
  schemas_.push_back(std::move(schemas));
}

void Scenario::Runner::check_paths(size_t first_record) const {
  for (const Record& record : std::span(records).subspan(first_record)) {
    const auto* decision = record.as<Decision>();
    if (decision == nullptr) continue;
    for (const Schemas& schemas : schemas_) {
      if (const std::optional<std::string> fault = schemas.check(*decision)) throw std::logic_error(*fault);
    }
  }
}

const TaskState* Scenario::Runner::task_of(const Key& key) const {
  for (const Controller& controller : controllers) {
    if (const TaskState* task = state().tasks().find({controller.name, key})) return task;
  }
  return nullptr;
}

bool Scenario::Runner::serves(const Value& type) const {
  return settings.is_served_offline(type, [&](const Value& other) { return served_.contains(other); });
}

void Scenario::Runner::serve(const Value& type) {
  if (served_.contains(type)) return;
  std::map<Source, bool> before;
  for (const Source& source : open_) before[source] = serves(source.scope().type());
  served_ = served_.appended(type);
  for (const auto& [source, was_served] : before) {
    if (serves(source.scope().type()) != was_served) pending_.sources.push_back({source, true, {}});
  }
}

void Scenario::Runner::fail_sources(std::string_view kind, std::string_view reason, std::string_view api_version) {
  failing_[fmt::format("{} {}", kind, api_version)] = reason;
  for (const Source& source : open_) {
    if (source.scope().kind() == kind) pending_.sources.push_back({source, true, {}});
  }
}

// Tells the engine if so.
bool Scenario::Runner::fails(const Source& source) {
  if (failing_.empty()) return false;
  const Key scope = source.scope();
  for (const std::string_view version : {std::string_view(), scope.api_version()}) {
    if (const std::string& reason = failing_[fmt::format("{} {}", scope.kind(), version)]; !reason.empty()) {
      engine->step(input::Failed{source, reason, "the test says so"});
      return true;
    }
  }
  return false;
}

void Scenario::Runner::open(const Source& source) {
  open_.insert(source);
  (source.is_question() ? questions_ : watches_by_scope_[plain_scope(source.scope())]).insert(source);
  if (source.is_question() || fails(source)) return;
  if (!serves(source.scope().type())) {
    engine->step(input::Failed{source, kNotServed, "the test has another version of this kind"});
    return;
  }
  engine->step(input::ListBegan{source});
  for (const Value& object : cluster.list(source.scope())) {
    if (ListSelector::parse(source.selector()).matches(object)) engine->step(input::Listed{source, object});
  }
  engine->step(input::ListEnded{source});
}

void Scenario::Runner::close(const Source& source) {
  open_.erase(source);
  (source.is_question() ? questions_ : watches_by_scope_[plain_scope(source.scope())]).erase(source);
}

// Those whose scope holds the key, in order.
std::vector<Source> Scenario::Runner::watches_of(const Key& key) const {
  std::set<Source> watches;
  for (const std::string_view ns : {std::string_view(), key.ns()}) {
    for (const std::string_view name : {std::string_view(), key.name()}) {
      const auto found = watches_by_scope_.find({key.type(), ns, name});
      if (found != watches_by_scope_.end()) watches.insert(found->second.begin(), found->second.end());
    }
  }
  return {watches.begin(), watches.end()};
}

void Scenario::Runner::answer(const Source& question, const Answer& answerer) {
  const SourcePhase phase = state().sources().phase(question);
  const bool live = question_mode(question.scope()) == QuestionType::Mode::kLive;
  const bool waits = phase == SourcePhase::kListing || (phase == SourcePhase::kFailed && !question.is_action());
  if ((!live && !waits) || fails(question) || !answerer) return;
  if (const Value given = answerer(question.scope())) engine->step(Answered{question.scope(), given});
}

bool Scenario::Runner::turn(const Answer& answerer) {
  const size_t records_before = records.size();
  engine->begin_turn(now);
  const Effects effects = std::exchange(pending_, {});
  for (const WriteRequest& request : effects.writes) {
    writes.push_back(fmt::format("{} {}", name_of(request.write.verb), request.write.key.to_string()));
    engine->step(serve_write(cluster, request, now));
  }
  for (const FakeCluster::Event& event : cluster.take_events()) {
    for (const Source& source : watches_of(event.key)) {
      if (state().sources().phase(source) == SourcePhase::kSynced) deliver(event, source, *engine);
    }
  }
  for (const Effects::SourceOrder& order : effects.sources) {
    close(order.source);
    if (order.open) open(order.source);
  }
  for (const Effects::Action& action : effects.actions) {
    actions.push_back(action.question);
    open(Source(action.question));
  }
  for (const Source& question : questions_) answer(question, answerer);
  pending_ = engine->end_turn();
  events.insert(events.end(), pending_.events.begin(), pending_.events.end());
  check_paths(records_before);
  return records.size() != records_before || !pending_.sources.empty();
}

}  // namespace reckon
