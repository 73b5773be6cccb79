#pragma once

#include <unordered_map>
#include <unordered_set>

#include "core/redact/secret_copies.h"
#include "replay/credentials/credentials.h"
#include "replay/credentials/known_values.h"
#include "replay/credentials/names.h"

namespace reckon {

// Finds the credentials in objects and in merge patches of them, by the fields that they stand in. Of a text that holds
// one among other things, only that part is replaced.
class ObjectCredentials {
 public:
  // `known` must outlive this, and be complete before the first search.
  ObjectCredentials(const CredentialRules& rules, const KnownValues& known) : rules_(rules), known_(known) {}

  // Without a key, `value` is a message or anything else that is no object.
  Value replace_in(const Key& key, const Value& value, Replacer replace);

 private:
  enum class Role : uint8_t { kNone, kSkipped, kName, kMessage, kAnnotations, kEnv, kCommand, kHeaders, kSql };
  struct Field {
    Role role = Role::kNone;
    Marking marking = Marking::kNone;
  };
  class Walk;

  Field field_named(const Value& name);

  CredentialRules rules_;
  const KnownValues& known_;
  std::unordered_map<Value, Field, ValueHash> fields_;
  std::unordered_set<Value, ValueHash> clean_;  // Most of a version is shared with the one before.
};

}  // namespace reckon
