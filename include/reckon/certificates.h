// Keys, X.509 certificates and passwords. Most reducers need only keep_certificate() and random_password().
//
// Keys are ECDSA P-256 in SEC 1 form. Keys and certificates travel as PEM in base64, exactly as a Secret's `data` holds
// them. A reducer passes them on untouched, so its decisions replay from a redacted bundle.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "reckon/controller.h"

namespace reckon {

// Arguments: {uid, purpose}. Answer: {secret: the key}.
constexpr QuestionType kMakeKey{"make-key", QuestionType::Mode::kRandom};

// Arguments: {uid, purpose, usage: ca|server|client, commonName, organizationalUnit, dnsNames, notBefore, notAfter}.
// Secret: {key, caCertificate, caKey, renews}. Without a CA it is self-signed. `renews` is an earlier certificate,
// whose subject and key identifier are kept. Answer: {secret: the certificate}.
constexpr QuestionType kIssueCertificate{"issue-certificate", QuestionType::Mode::kRandom};

// Secret: {certificate, key, caCertificate}; the last two are optional, and dates play no part in `chainsToCa`.
// Answer: {commonName, dnsNames, notBefore, notAfter, isCa, matchesKey, chainsToCa}, or {error} if it is no
// certificate.
constexpr QuestionType kInspectCertificate{"inspect-certificate", QuestionType::Mode::kPure};

// Arguments: {uid, purpose, length}. Answer: {secret: letters and digits, in base64}.
constexpr QuestionType kRandomPassword{"random-password", QuestionType::Mode::kRandom};

// For the Controller of any reducer that calls keep_certificate().
constexpr ConfigKey kCertificateDuration{"CERTIFICATE_DURATION", "90", ConfigKey::Type::kInteger,
                                         "Days for which a new certificate is valid"};
constexpr ConfigKey kExpiringCheckThreshold{"EXPIRING_CHECK_THRESHOLD", "7", ConfigKey::Type::kInteger,
                                            "Days before its end at which a certificate is renewed"};

struct KeyPair {
  Value certificate;
  Value key;
};

// `prefix` is "tls" for tls.crt and tls.key, or "ca".
KeyPair key_pair_in(const Object& secret, std::string_view prefix);
void store_key_pair(Change& secret, std::string_view prefix, const KeyPair& pair);

struct CertificateSpec {
  enum class Usage : uint8_t { kCa, kServer, kClient };

  Value uid;            // The asker's. With `purpose` it makes sure that no two certificates share a key.
  std::string purpose;  // The Secret's name will do.
  Usage usage = Usage::kServer;
  std::string common_name;
  std::string organizational_unit = {};
  std::vector<std::string> dns_names = {};
};

struct KeptCertificate {
  KeyPair pair;            // What to store: the stored pair, unless it is new or renewed.
  Time expires = 0;        // Of `pair`.
  Time renew_at = 0;       // Pass it to Plan::wake_at.
  bool other_ca = false;   // The stored certificate does not chain to the CA.
  std::string error = {};  // If not empty, `pair` is the stored one.
};

// Makes a pair if none is stored. Renews the certificate, keeping key and subject, if it nears its end, is not valid
// yet, has other DNS names or does not chain to `ca`. Half a pair, or halves that disagree, are an error and stay.
// For a CA, pass no `ca`.
KeptCertificate keep_certificate(const View& view, const CertificateSpec& spec, const KeyPair& stored,
                                 const KeyPair& ca = {});

// In base64. It stays the same while the reducer goes on asking. Absent if it cannot be had.
Value random_password(const View& view, const Value& uid, std::string_view purpose, int length = 64);

}  // namespace reckon
