#include "adapters/kube/label_watch.h"

#include "core/engine/intake.h"
#include "reckon/logging.h"
#include "reckon/selector.h"
#include "reckon/view.h"

namespace reckon {
namespace {

std::string value_of(const Source& member) {
  return std::string(member.selector().substr(member.selector().find('=') + 1));
}

bool is_in(const Source& member, const Key& key) {
  return member.scope().ns().empty() || member.scope().ns() == key.ns();
}

}  // namespace

std::string_view sole_label_of(const Source& source) {
  const std::string_view selector = source.selector();
  const size_t equals = selector.find('=');
  const bool plain = equals != std::string_view::npos && equals + 1 < selector.size() &&
                     source.scope().name().empty() && selector.find_first_of(",;!( ") == std::string_view::npos &&
                     is_label_value(selector.substr(equals + 1));
  return plain ? selector.substr(0, equals) : std::string_view();
}

LabelWatch::LabelWatch(ApiServer& server, Source all, InputSink& inputs, GiveUp give_up)
    : server_(server), all_(std::move(all)), inputs_(inputs), give_up_(std::move(give_up)), timer_(server.loop, [this] {
        serve_waiting();
      }) {
  watcher_.emplace(server_, all_, static_cast<InputSink&>(*this));
}

void LabelWatch::add(const Source& source) {
  const bool is_new = members_[value_of(source)].insert(source).second;
  waiting_.insert(source);
  timer_.start_within(0);
  if (is_new) return;
  in_step_ = false;
  watcher_.emplace(server_, all_, static_cast<InputSink&>(*this));
}

void LabelWatch::remove(const Source& source) {
  waiting_.erase(source);
  const auto group = members_.find(value_of(source));
  if (group != members_.end() && group->second.erase(source) != 0 && group->second.empty()) members_.erase(group);
}

std::string LabelWatch::label_of(const Value& object) const {
  return std::string(object.member("metadata").member("labels").member(all_.selector()).str());
}

Value LabelWatch::known(const Key& key) const {
  const auto found = objects_.find(key);
  return found == objects_.end() ? inputs_.known(key) : found->second;
}

std::vector<Source> LabelWatch::members_for(const Value& object) const {
  std::vector<Source> found;
  const auto group = members_.find(label_of(object));
  if (!in_step_ || group == members_.end()) return found;
  for (const Source& member : group->second) {
    if (is_in(member, key_in(all_.scope(), object)) && !waiting_.contains(member)) found.push_back(member);
  }
  return found;
}

// A member hears of an object that leaves its selection as it would from the API server: as a deletion.
void LabelWatch::store(const Value& object, bool exists) {
  const Key key = key_in(all_.scope(), object);
  if (const auto old = objects_.find(key);
      old != objects_.end() && (!exists || label_of(old->second) != label_of(object))) {
    const Value before = objects_.extract(old).mapped();
    const auto keys = keys_.find(label_of(before));
    if (keys->second.erase(key); keys->second.empty()) keys_.erase(keys);
    for (const Source& member : members_for(before)) inputs_.step(input::Deleted{member, object});
  }
  if (!exists) return;
  if (objects_.insert_or_assign(key, object).second) keys_[label_of(object)].insert(key);
  for (const Source& member : members_for(object)) inputs_.step(input::Changed{member, object});
}

void LabelWatch::step(const Input& input) {
  if (std::holds_alternative<input::ListBegan>(input)) {
    in_step_ = false;
    objects_.clear();
    keys_.clear();
    waiting_.clear();
    for (const Source& member : members()) inputs_.step(input::ListBegan{member});
  }
  if (const auto* event = std::get_if<input::Listed>(&input)) store(event->object, true);
  if (std::holds_alternative<input::ListEnded>(input)) list_ended();
  if (const auto* event = std::get_if<input::Changed>(&input)) store(event->object, true);
  if (const auto* event = std::get_if<input::Deleted>(&input)) store(event->object, false);
  if (const auto* event = std::get_if<input::Failed>(&input)) failed(*event);
  if (const auto* event = std::get_if<input::Gap>(&input)) {
    in_step_ = false;
    for (const Source& member : members()) inputs_.step(input::Gap{member, event->reason});
  }
}

std::vector<Source> LabelWatch::members() const {
  std::vector<Source> all;
  for (const auto& [value, group] : members_) all.insert(all.end(), group.begin(), group.end());
  return all;
}

void LabelWatch::end_list_of(const Source& member) {
  if (const auto keys = keys_.find(value_of(member)); keys != keys_.end()) {
    for (const Key& key : keys->second) {
      if (is_in(member, key)) inputs_.step(input::Listed{member, objects_.at(key)});
    }
  }
  inputs_.step(input::ListEnded{member});
}

void LabelWatch::list_ended() {
  in_step_ = true;
  failure_.reset();
  for (const Source& member : members()) {
    if (!waiting_.contains(member)) end_list_of(member);
  }
  timer_.start_within(0);
}

void LabelWatch::failed(const input::Failed& failure) {
  in_step_ = false;
  if (failure.reason == kForbidden) {
    log_line(Level::kInfo, "watching selections one by one, since they cannot share a watch",
             {{"source", all_.to_string()}, {"detail", failure.message}});
    refused_ = true;
    timer_.start(0);
    return;
  }
  failure_ = {failure.reason, std::string(failure.message)};
  for (const Source& member : members()) inputs_.step(input::Failed{member, failure.reason, failure.message});
}

void LabelWatch::serve_waiting() {
  if (refused_) {
    watcher_.reset();
    for (const Source& member : members()) {
      remove(member);
      give_up_(member);
    }
  } else if (in_step_) {
    for (const Source& member : std::exchange(waiting_, {})) {
      inputs_.step(input::ListBegan{member, true});
      end_list_of(member);
    }
  } else if (failure_) {
    for (const Source& member : waiting_) inputs_.step(input::Failed{member, failure_->reason, failure_->message()});
  }
}

}  // namespace reckon
