// Credentials outside Secrets, which what is passed on must not hold. docs/secrets.md gives the rules.
#pragma once

#include <memory>

#include "core/redact/redact.h"
#include "replay/history/history.h"

namespace reckon {

// What to do with one of the places that often hold a credential.
enum class Hide : uint8_t {
  kNothing,
  kMarked,  // The values that a name or their shape marks. All other places get this.
  kAll,
};

struct CredentialRules {
  Hide env = Hide::kMarked;
  Hide config_maps = Hide::kMarked;
  Hide commands = Hide::kMarked;  // With arguments, headers and SQL.
  bool quotations = false;        // Whether all copies of objects go, and all values that a refusal quotes.

  bool operator==(const CredentialRules&) const = default;
};

class KnownValues;

// Learns the values that messages may quote, from as much of a history as it is shown.
class CredentialSurvey {
 public:
  explicit CredentialSurvey(const CredentialRules& rules = {});

  // With the objects that were there when the period began.
  Result<void> read(History& history, const Period& period, const Scopes& scopes);
  void read(const Moment& moment);

  // For Redactor::hide_also(). After more has been read, ask for a new one.
  Redactor::Search search() const;

 private:
  CredentialRules rules_;
  std::shared_ptr<KnownValues> known_;
};

// For Redactor::hide_also(). It first reads the period, to learn the values that messages may quote; damage ends that
// reading, and is left to the caller to meet. Equal values are treated alike wherever in the period they stand.
Redactor::Search credential_search(History& history, const Period& period, const CredentialRules& rules);

}  // namespace reckon
