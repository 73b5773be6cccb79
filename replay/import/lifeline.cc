#include "replay/import/lifeline.h"

#include <algorithm>

#include "core/api/key.h"
#include "replay/import/sorter.h"

namespace reckon {
namespace {

using What = Fact::What;

bool same_version(const Fact& a, const Fact& b) {
  return a.uid == b.uid && a.resource_version == b.resource_version &&
         (!a.resource_version.empty() || a.body == b.body);
}

void credit(Fact& change, const Fact& request) {
  change.time = request.time != 0 ? request.time : change.time;
  change.request = request.request;
  change.request_id = request.request_id;
}

}  // namespace

std::string Lifeline::name_of(const Fact& fact) {
  std::string name;
  put_text(group_of(fact.api_version), name);
  for (const std::string* part : {&fact.kind, &fact.ns, &fact.name}) put_text(*part, name);
  return name;
}

std::string Lifeline::sort_key(const Fact& fact) {
  std::string key = name_of(fact);
  key += static_cast<char>(fact.what != What::kRemoved);
  if (fact.what != What::kRemoved) put_number(fact.revision, key);
  if (fact.what != What::kRemoved && fact.revision == 0) put_number(fact.ordinal, key);
  put_text(fact.uid, key);
  key += static_cast<char>(fact.what);
  put_number(fact.time, key);
  return key + fact.request_id;
}

void Lifeline::add(Fact fact) {
  if (fact.what == What::kRemoved) return add_removal(std::move(fact));
  if (version_ && !same_version(*version_, fact)) settle_version();
  merge(std::move(fact));
}

void Lifeline::add_removal(Fact removal) {
  const auto [first, last] = removals_.equal_range(removal.uid);
  if (first != last && std::prev(last)->second.request_id == removal.request_id) {
    ++summary_->duplicates;
  } else if (first != last && !removal.uid.empty()) {
    demote(std::move(removal));
  } else {
    removals_.emplace(removal.uid, removal);
  }
}

void Lifeline::merge(Fact fact) {
  ended_ = ended_ || fact.what == What::kEnded;
  if (fact.what == What::kSeen && fact.witnessed != 0 && (first_read_ == 0 || fact.witnessed < first_read_))
    first_read_ = fact.witnessed;
  if (!version_) {
    version_ = std::move(fact);
    return;
  }
  Fact& version = *version_;
  // The fuller body is the one that still has its managedFields.
  if (fact.body.size() > version.body.size() || (fact.body.size() == version.body.size() && fact.body > version.body)) {
    version.body = fact.body;
    version.api_version = fact.api_version;
  }
  if (fact.what != What::kWritten) {
    version.time = std::max(version.time, fact.time);
  } else if (!version.request.empty() && version.request_id == fact.request_id) {
    // The same audit entry, from another file.
  } else if (!version.request.empty() || (first_read_ != 0 && first_read_ < fact.witnessed)) {
    return demote(std::move(fact));  // The version was there before, so this write changed nothing.
  } else {
    credit(version, fact);
  }
  ++summary_->duplicates;
}

void Lifeline::settle_version() {
  Fact version = *std::exchange(version_, std::nullopt);
  const bool ended = std::exchange(ended_, false);
  first_read_ = 0;
  if (version.body.empty()) {
    ++summary_->writes_without_body;
    return demote(std::move(version));
  }
  if (!std::exchange(counted_, true)) ++summary_->objects;
  if (living_ && living_->uid != version.uid) end_life_if_removed();
  const bool known = living_ && living_->uid == version.uid;
  if (!ended || !known) {
    if (living_ && living_->api_version != version.api_version) {
      living_->time = version.time;
      living_->revision = version.revision;
      emit_in_order(*living_, What::kRespelled);
    }
    emit_in_order(version, What::kSeen);
    ++summary_->versions;
    version.body.clear();
    living_ = version;
  }
  if (!ended) return;
  version.body.clear();
  if (const std::optional<Fact> removal = take_removal()) credit(version, *removal);
  end_life(std::move(version));
}

std::optional<Fact> Lifeline::take_removal() {
  auto found = living_->uid.empty() ? removals_.end() : removals_.find(living_->uid);
  if (found == removals_.end()) {
    const auto [first, last] = removals_.equal_range("");
    found = std::find_if(first, last, [&](const auto& entry) { return entry.second.time >= time_; });
    if (found == last) return std::nullopt;
  }
  return std::move(removals_.extract(found).mapped());
}

void Lifeline::end_life(Fact end) {
  end.api_version = living_->api_version;
  emit_in_order(end, What::kEnded);
  ++summary_->deletions;
  living_.reset();
}

void Lifeline::end_life_if_removed() {
  std::optional<Fact> removal = take_removal();
  if (!removal) return;
  removal->revision = living_->revision;
  removal->resource_version.clear();
  end_life(std::move(*removal));
}

void Lifeline::emit_in_order(Fact& fact, What what) {
  fact.what = what;
  fact.time = time_ = std::max(time_, fact.time);
  emit_(fact);
}

void Lifeline::demote(Fact request) {
  request.what = What::kRequest;
  request.body.clear();
  emit_(request);
}

void Lifeline::finish() {
  if (version_) settle_version();
  if (living_) end_life_if_removed();
  for (auto& [uid, removal] : removals_) demote(std::move(removal));
}

}  // namespace reckon
