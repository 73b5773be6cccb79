#include "adapters/kube/shared_watch.h"

#include <algorithm>

#include "core/engine/intake.h"
#include "reckon/logging.h"
#include "reckon/view.h"

namespace reckon {
namespace {

constexpr size_t kMostFetches = 8;
constexpr int kFailuresBeforeReporting = 4;
constexpr size_t kLeastFetchesForAList = 32;

// The reply to a write usually comes within this time of its event, and saves the fetch.
constexpr Duration kWaitForReply = 20 * kMillisecond;

Value version_of(const Value& object) {
  const Value& metadata = object.member("metadata");
  return Value::array({metadata["uid"], metadata["resourceVersion"]});
}

// managedFields date each change of content, so they tell apart what a restored etcd gave one resourceVersion.
bool has_same_history(const Value& object, const Value& known) {
  const Value& metadata = object.member("metadata");
  return !metadata.member("managedFields").empty() && metadata == known.member("metadata");
}

}  // namespace

SharedWatch::SharedWatch(ApiServer& server, const Key& scope, InputSink& inputs, GiveUp give_up)
    : server_(server), scope_(scope), inputs_(inputs), give_up_(std::move(give_up)), timer_(server.loop, [this] {
        pump();
      }) {
  list_again();
}

void SharedWatch::list_again() {
  suspend();
  watcher_.emplace(server_, Source(scope_), static_cast<InputSink&>(*this), Watcher::Detail::kMetadata);
}

void SharedWatch::add(const Source& source) {
  const auto [member, is_new] = members_.try_emplace(source.scope(), Member{source});
  member->second.listed = false;
  ++unlisted_;
  if (!is_new && in_step_) return list_again();
  if (!timer_.running()) timer_.start(0);
  mark_stale(member->second);
}

void SharedWatch::remove(const Source& source) {
  const auto removed = members_.extract(source.scope());
  if (!removed || !removed.mapped().fetch) return;
  --fetching_;
  if (!timer_.running()) timer_.start(0);
}

void SharedWatch::mark_stale(Member& member) {
  if (!std::exchange(member.stale, true) && !member.fetch) queue_.push_back(member.source.scope());
  if (!timer_.running()) timer_.start(kWaitForReply);
}

void SharedWatch::step(const Input& input) {
  if (std::holds_alternative<input::ListBegan>(input)) {
    suspend();
    versions_.clear();
    unlisted_ = 0;
    for (auto& [key, member] : members_) member.listed = true;
  }
  if (std::holds_alternative<input::ListEnded>(input)) list_ended();
  if (const auto* event = std::get_if<input::Listed>(&input)) mentioned(event->object, true);
  if (const auto* event = std::get_if<input::Changed>(&input)) mentioned(event->object, true);
  if (const auto* event = std::get_if<input::Deleted>(&input)) mentioned(event->object, false);
  if (const auto* event = std::get_if<input::Gap>(&input)) gap(event->reason);
  if (const auto* event = std::get_if<input::Failed>(&input)) failed(event->source, event->reason, event->message);
}

// Every fetch begins after the list's snapshot, so the watch mentions any change that a fetch can miss.
void SharedWatch::list_ended() {
  in_step_ = true;
  failure_.reset();
  timer_.start(0);
  for (auto& [key, member] : members_) mark_stale(member);
}

void SharedWatch::mentioned(const Value& object, bool exists) {
  const Key key = key_in(scope_, object);
  if (exists) {
    versions_[key] = version_of(object);
  } else {
    versions_.erase(key);
  }
  const auto found = members_.find(key);
  if (found == members_.end()) return;
  if (in_step_) return mark_stale(found->second);
  if (has_same_history(object, inputs_.known(key))) found->second.checked = true;
}

// The watch may be behind what is known, so only agreement saves the fetch.
bool SharedWatch::serve_known(Member& member) {
  const Key key = member.source.scope();
  const Value known = inputs_.known(key);
  const auto version = versions_.find(key);
  const bool agrees =
      version == versions_.end() ? !known : known && member.checked && version->second == version_of(known);
  if (!member.listed || !agrees) return false;
  member.checked = true;
  inputs_.step(input::ListBegan{member.source});
  if (known) inputs_.step(input::Listed{member.source, known});
  inputs_.step(input::ListEnded{member.source});
  return true;
}

void SharedWatch::suspend() {
  in_step_ = false;
  fetching_ = 0;
  queue_.clear();
  for (auto& [key, member] : members_) {
    member.stale = false;
    member.fetch.reset();
  }
}

// etcd may be restored meanwhile, and then gives the same resourceVersions to other content.
void SharedWatch::lose_touch() {
  suspend();
  for (auto& [key, member] : members_) member.checked = false;
}

void SharedWatch::gap(std::string_view reason) {
  lose_touch();
  for (const auto& [key, member] : members_) inputs_.step(input::Gap{member.source, reason});
}

void SharedWatch::failed(const Source& source, std::string_view reason, std::string_view message) {
  lose_touch();
  if (reason == kForbidden) {
    log_line(Level::kInfo, "watching objects one by one, since they cannot share a watch",
             {{"source", source.to_string()}, {"detail", message}});
    refused_ = true;
    timer_.start(0);
    return;
  }
  failure_ = {reason, std::string(message)};
  for (const auto& [key, member] : members_) inputs_.step(input::Failed{member.source, reason, message});
}

void SharedWatch::pump() {
  if (refused_) {
    watcher_.reset();
    while (!members_.empty()) hand_back(Key(members_.begin()->first));
  }
  if (in_step_ && std::min(unlisted_, queue_.size()) >= std::max(kLeastFetchesForAList, versions_.size() / 8))
    return list_again();
  while (!queue_.empty() && fetching_ < kMostFetches) {
    const Key key = std::move(queue_.front());
    queue_.pop_front();
    const auto found = members_.find(key);
    if (found == members_.end() || !found->second.stale || found->second.fetch) continue;
    found->second.stale = false;
    if (!in_step_) {
      if (failure_) inputs_.step(input::Failed{found->second.source, failure_->reason, failure_->message()});
    } else if (serve_known(found->second)) {
      continue;
    } else if (const Resource* resource = server_.discovery.find(key)) {
      fetch(found->second, *resource);
    } else {
      hand_back(key);
    }
  }
}

void SharedWatch::fetch(Member& member, const Resource& resource) {
  const Key key = member.source.scope();
  ++fetching_;
  inputs_.step(input::ListBegan{member.source});
  member.fetch = server_.transport.send({.path = resource.object_path(key)},
                                        [this, key, action = resource.action("get", key.ns())](
                                            const HttpResponse& response) { fetched(key, response, action); });
}

void SharedWatch::fetched(const Key& key, const HttpResponse& response, const std::string& action) {
  Member& member = members_.at(key);
  member.fetch.reset();
  --fetching_;
  bool again = std::exchange(member.stale, false);
  if (const Value object = reply_of(response);
      (response.ok() && object.is_object()) || means_object_missing(response)) {
    if (response.ok()) inputs_.step(input::Listed{member.source, object});
    inputs_.step(input::ListEnded{member.source});
    member.failures = 0;
    member.listed = member.checked = true;
    backoff_.reset();
    timer_.start(0);
  } else if (response.status == http::kForbidden || response.status == http::kNotFound) {
    hand_back(key);
    timer_.start(0);
    return;
  } else {
    if (++member.failures >= kFailuresBeforeReporting) {
      const Failure failure = failure_of(response, action);
      inputs_.step(input::Failed{member.source, failure.reason, failure.message()});
    }
    if (!timer_.running()) timer_.start(backoff_.next(server_.jitter, response.retry_after));
    again = true;
  }
  if (again) mark_stale(member);
}

void SharedWatch::hand_back(const Key& key) {
  const Source source = members_.at(key).source;
  remove(source);
  give_up_(source);
}

}  // namespace reckon
