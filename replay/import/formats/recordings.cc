#include "replay/import/formats/recordings.h"

#include <fmt/core.h>

#include <algorithm>

#include "reckon/json.h"
#include "reckon/patch.h"
#include "reckon/text.h"
#include "replay/import/files/bundle_paths.h"
#include "replay/import/text/draft.h"
#include "replay/import/text/well_formed.h"

namespace reckon {
namespace {

using What = Fact::What;

constexpr std::string_view kAdded = "crust-gather.io/added";
constexpr std::string_view kUpdated = "crust-gather.io/updated";
constexpr std::string_view kDeleted = "crust-gather.io/deleted";

std::string without_ending(const std::string& file) { return file.substr(0, file.rfind('.')); }

Time crust_gather_time(const Value& text) {
  const std::string_view spelled = text.str();
  return spelled.ends_with(" UTC") ? time_in(fmt::format("{}Z", spelled.substr(0, spelled.rfind(' ')))) : time_in(text);
}

// Quoted or not; -1 if it is none.
int64_t number_in(const Value& value) {
  return (value.is_string() ? parse_json(value.str()).value_or(Value()) : value).integer(-1);
}

bool has_type_and_name(const Value& object) {
  return !object["apiVersion"].str().empty() && !object["kind"].str().empty() && !object.at("/metadata/name").empty();
}

}  // namespace

bool is_sloop_event(const Value& value) { return value["kind"].is_string() && value["payload"].is_string(); }

// Only a change of a known version happened when it was seen: a watch starts by listing what is there, and may repeat
// it.
Fact Recordings::watched(What what, const Value& object, Time seen, bool modified) {
  Fact fact = Fact::about(what, object);
  const auto [known, is_new] = revisions_.try_emplace(fact.uid, fact.revision);
  const bool changed = modified && !is_new && known->second != fact.revision;
  known->second = fact.revision;
  if (what == What::kEnded) revisions_.erase(known);
  if (changed || what == What::kEnded) fact.time = std::max(fact.time, seen);
  return fact;
}

Result<Fact> Recordings::read_sloop_event(const Value& event) {
  constexpr int64_t kLastSecond = 253'402'300'799;
  constexpr int64_t kNanosInSecond = 1'000'000'000;
  const Result<Value> payload = parse_json(event["payload"].str());
  if (!payload) return fail("in the payload", payload.error());
  Value object = (*payload)["Obj"].or_else(*payload);  // client-go wraps an object whose deletion it missed.
  if (object["kind"].empty()) object = with_missing_type(object.with_member("kind", event["kind"]), {});
  if (!has_type_and_name(object)) return fail("the payload lacks its apiVersion or name");
  const Value type = event["watchType"].or_else(0);
  const auto is = [&](int number, std::string_view name) { return number_in(type) == number || type == name; };
  if (!is(0, "ADD") && !is(1, "UPDATE") && !is(2, "DELETE")) return fail("its watchType is not 0, 1 or 2");
  const Time seen = (std::clamp<int64_t>(number_in(event.at("/timestamp/seconds")), 0, kLastSecond) * kSecond) +
                    (std::clamp<int64_t>(number_in(event.at("/timestamp/nanos")), 0, kNanosInSecond) / 1000);
  return watched(is(2, "DELETE") ? What::kEnded : What::kSeen, object, std::max(seen, time_in(event["timestamp"])),
                 is(1, "UPDATE"));
}

// crust-gather's annotations were never on the object.
Fact Recordings::gathered(What what, const Value& object) {
  const Value all = object.at("/metadata/annotations");
  const Value own = all.with_member(kAdded, {}).with_member(kUpdated, {}).with_member(kDeleted, {});
  const Value plain = own.size() == all.size() ? object : object.with("/metadata/annotations", own.unless_empty());
  return watched(all[kDeleted] ? What::kEnded : what, plain, crust_gather_time(all[kDeleted].or_else(all[kUpdated])),
                 all[kUpdated].is_string());
}

Fact Recordings::read_object(What what, const Value& object, const std::string& file) {
  const std::string_view folder = std::string_view(file).substr(0, file.rfind('/') + 1);
  const bool in_its_place = file.ends_with(".yaml") && folder.ends_with(to_lower(object["kind"].str()) + "/");
  const std::string name = without_ending(file);
  if (!in_its_place && !patches_.contains(name)) return Fact::about(what, object);
  firsts_[name] = well_formed_value(object);
  return gathered(what, object);
}

void Recordings::read_patches(const std::string& file, LineReader& lines) {
  std::vector<std::string> patches;
  while (const std::optional<Line> line = lines.next()) {
    if (patches.empty() && !line->text.starts_with("[{")) break;
    if (line->starts) patches.emplace_back();
    if (patches.back().size() <= kLargestEntry) patches.back() += line->text;
  }
  if (patches.empty()) return summary_->skip("files without Kubernetes data", file, 0);
  patches_[without_ending(file)] = std::move(patches);
}

void Recordings::apply_patches(const std::string& file) {
  const std::string name = without_ending(file);
  if (!firsts_.contains(name) || !patches_.contains(name)) return;
  Result<Value> object = firsts_.extract(name).mapped();
  const auto patches = patches_.extract(name);
  ++summary_->files;
  uint64_t line = 0;
  for (const std::string& text : patches.mapped()) {
    ++line;
    if (trim(text).empty()) continue;
    const Result<Value> patch = parse_json(text);
    object = patch ? apply_json_patch(*object, *patch) : patch;
    if (object && !has_type_and_name(*object))
      object = fail("it leaves an object without its apiVersion, kind or name");
    if (!object) {
      return summary_->problem(name + std::string(kPatchEnding), line,
                               "this patch and those after it are left out: " + object.error().text());
    }
    ++summary_->entries["watch events"];
    Fact fact = gathered(What::kSeen, *object);
    fact.ordinal = line + 1;
    emit_(std::move(fact));
  }
}

void Recordings::finish() {
  for (const auto& [name, patches] : patches_) {
    summary_->problem(name + std::string(kPatchEnding), 0,
                      "its patches need the object in the .yaml file of the same name; import their folder");
  }
}

}  // namespace reckon
