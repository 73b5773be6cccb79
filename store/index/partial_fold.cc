#include "store/index/partial_fold.h"

#include <algorithm>
#include <variant>

#include "store/snapshot_reader.h"

namespace reckon {
namespace {

// A start goes on with the API version of the objects that it holds, and this fold may have none of those.
Value with_versions_in_use(const Value& new_settings, const EngineSettings& before) {
  EngineSettings settings = EngineSettings::from_value(new_settings);
  for (EngineSettings::ControllerInfo& controller : settings.controllers) {
    const EngineSettings::ControllerInfo* earlier = before.find_controller(controller.name);
    if (earlier == nullptr) continue;
    for (VersionTable& table : controller.versions) {
      const auto old = std::ranges::find(earlier->versions, table.types, &VersionTable::types);
      if (old != earlier->versions.end()) controller.use_version(table, old->in_use);
    }
  }
  return settings.to_value();
}

}  // namespace

PartialFold::PartialFold(IndexReader& index, std::span<const Key> scopes)
    : index_(index), scopes_(scopes.begin(), scopes.end()) {
  choose({});
}

void PartialFold::choose(std::span<const Key> related) {
  places_ = {only(kProcessPlace)};
  exact_ = {kProcessPlace};
  ranges_.clear();
  for (const Key& scope : scopes_) add(scope);
  for (const Key& key : related) {
    if (!holds(place_of(key))) add(key);
  }
}

void PartialFold::add(const Key& scope) {
  const Places objects = places_in(scope);
  const auto [in_namespace, everywhere] = sources_of(objects);
  for (const Places& places : {objects, in_namespace, everywhere}) {
    if (places.mask != UINT64_MAX) {
      ranges_.push_back(places);
    } else if (!exact_.insert(places.bits).second) {
      continue;
    }
    places_.push_back(places);
  }
}

bool PartialFold::holds(Place place) const {
  return exact_.contains(place) || std::ranges::any_of(ranges_, [&](const Places& some) { return some.holds(place); });
}

std::vector<Key> PartialFold::related_to(const IndexReader::Found& found) const {
  std::vector<Key> related;
  const auto add_questions = [&](const std::vector<Read>& reads) {
    for (const Read& read : reads) {
      if (read.key.is_question() && (read.unknown || read.handles_unknown)) related.push_back(read.key);
    }
  };
  for (const TaskState* task : state_.tasks().all()) {
    if (holds(place_of(task->id.key))) add_questions(task->reads);
  }
  for (const StoredRecord& stored : found.records) {
    const auto* decision = stored.record.as<Decision>();
    if (decision == nullptr) continue;
    related.push_back(decision->task.key);
    add_questions(decision->reads);
    for (const Write& write : decision->writes) {
      if (decision->shadow) related.push_back(write.key);
    }
  }
  std::erase_if(related, [&](const Key& key) { return holds(place_of(key)); });
  return related;
}

Result<bool> PartialFold::fold_with_related(size_t segment, Seq last, Visit visit) {
  choose({});
  const Result<IndexReader::Found> found = index_.find(segment, places_, last);
  RECKON_TRY(found);
  if (!restored_ || std::exchange(has_related_, false)) RECKON_TRY(restore(segment, found->snapshot_blocks));
  const std::vector<Key> related = related_to(*found);
  if (related.empty()) return apply(segment, *found, visit);
  choose(related);
  has_related_ = true;
  restored_ = false;
  return fold(segment, last, visit);
}

Result<void> PartialFold::restore(size_t segment, std::span<const uint64_t> blocks) {
  const Segment& from = index_.log().segments()[segment];
  restored_ = true;
  return guarded("the snapshot before record", from.first_seq, [&] {
    const auto wanted = [&](const Key& key, const Source& source, bool /*is_absent*/) {
      return holds(source ? place_of(source) : place_of(key));
    };
    BlockDecoder decoder;
    SnapshotReader snapshot(index_.log().storage(), from, decoder);
    if (blocks.empty() || blocks.front() != 0) snapshot.read_block(0, wanted);
    for (const uint64_t block : blocks) snapshot.read_block(block, wanted);
    state_ = snapshot.take_state();
  });
}

Result<bool> PartialFold::fold(size_t segment, Seq last, Visit visit) {
  const Result<IndexReader::Found> found = index_.find(segment, places_, last);
  RECKON_TRY(found);
  return apply(segment, *found, visit);
}

Result<bool> PartialFold::apply(size_t segment, const IndexReader::Found& found, Visit visit) {
  if (!restored_) RECKON_TRY(restore(segment, found.snapshot_blocks));
  for (const StoredRecord& stored : found.records) {
    const auto* decision = stored.record.as<Decision>();
    if (decision != nullptr && !holds(place_of(decision->task.key))) continue;
    Record record;
    RECKON_TRY(guarded("record", stored.record.seq, [&] {
      require(stored.record.seq > state_.last_seq(), "it is in two segments");
      record = stored.completed(state_);
    }));
    state_.skip_to(record.seq - 1, record.time);
    if (!visit(record, state_)) return false;
    if (auto* started = std::get_if<Started>(&record.body))
      started->settings = with_versions_in_use(started->settings, state_.settings());
    state_.apply(record);
  }
  return true;
}

}  // namespace reckon
