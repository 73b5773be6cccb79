#include "replay/credentials/credentials.h"

#include <memory>
#include <unordered_set>

#include "reckon/text.h"
#include "replay/credentials/in_object.h"
#include "replay/credentials/names.h"

namespace reckon {
namespace {

constexpr size_t kShortestUnmarked = 8;
constexpr size_t kMostRemembered = 200'000;
constexpr std::string_view kNamingFields[] = {"name", "namespace", "nodeName", "image", "user", "impersonatedBy"};

// Gathers a history's names and masked values.
class Survey {
 public:
  Survey(const CredentialRules& rules, KnownValues& known)
      : known_(known),
        marked_({}, nothing_known_),
        all_(rules, nothing_known_),
        masks_more_(rules != CredentialRules()) {}

  void look_at(const Record& record) {
    if (const auto* seen = record.as<ObjectSeen>()) {
      look_at(seen->key, seen->object);
      note_names(seen->actor);
    } else if (const auto* noted = record.as<Noted>()) {
      note_names(noted->note);
    } else if (const auto* decision = record.as<Decision>()) {
      for (const Write& write : decision->writes) look_at(write.key, write.body);
    }
  }

  void look_at(const Key& key, const Value& object) {
    note_names(object);
    if (key.kind() == kSecret.kind) {
      for (const auto& [name, value] : object["stringData"].members()) note_datum(name, value.str());
      for (const auto& [name, value] : object["data"].members()) {
        note_unmarked(value.str());
        note_datum(name, base64_decode(value.str()).value_or(""));
      }
      return;
    }
    // What is found in messages is a guess, which must not spread to other messages.
    if (key.kind() == "Event") return;
    const Value wanted = object.with_member("status", {});
    marked_.replace_in(key, wanted, [&](const Value& value) {
      known_.add_credential(value.str());
      return value;
    });
    if (!masks_more_) return;
    all_.replace_in(key, wanted, [&](const Value& value) {
      note_unmarked(value.str());
      return value;
    });
  }

 private:
  void note_datum(std::string_view name, std::string_view value) {
    if (marks(marking_of_variable(name), value)) known_.add_credential(value);
    note_unmarked(value);
  }

  // "production" and "4096" are in many a message that does not quote them.
  void note_unmarked(std::string_view value) {
    if (value.size() >= kShortestUnmarked && !is_plain_word(value) && !is_number(value)) known_.add_credential(value);
  }

  void note_names(const Value& value) {
    if (value.children().empty() || !visited_.insert(value).second) return;
    if (visited_.size() > kMostRemembered) visited_.clear();
    for (const Value& item : value.items()) note_names(item);
    for (const auto& [field, part] : value.members()) {
      if (field == "managedFields" || field == "data" || field == "stringData") continue;
      if (part.is_string() && is_one_of(field, kNamingFields)) known_.add_name(part.str());
      note_names(part);
    }
  }

  KnownValues& known_;
  const KnownValues nothing_known_;
  ObjectCredentials marked_;
  ObjectCredentials all_;
  bool masks_more_;
  std::unordered_set<Value, ValueHash> visited_;
};

}  // namespace

CredentialSurvey::CredentialSurvey(const CredentialRules& rules)
    : rules_(rules), known_(std::make_shared<KnownValues>()) {}

Result<void> CredentialSurvey::read(History& history, const Period& period, const Scopes& scopes) {
  Survey survey(rules_, *known_);
  bool first = true;
  return history.scan(period, scopes, [&](const Record& record, const Moment& before) {
    if (std::exchange(first, false)) read(before);
    survey.look_at(record);
    return true;
  });
}

void CredentialSurvey::read(const Moment& moment) {
  Survey survey(rules_, *known_);
  for (const ObjectState* stored : moment.objects()) survey.look_at(stored->key, stored->object);
}

Redactor::Search CredentialSurvey::search() const {
  return [known = known_, objects = std::make_shared<ObjectCredentials>(rules_, *known_)](
             const Key& key, const Value& value, Replacer replace) { return objects->replace_in(key, value, replace); };
}

Redactor::Search credential_search(History& history, const Period& period, const CredentialRules& rules) {
  CredentialSurvey survey(rules);
  static_cast<void>(survey.read(history, period, everything()));
  return survey.search();
}

}  // namespace reckon
