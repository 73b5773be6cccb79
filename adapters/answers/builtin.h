#pragma once

#include <vector>

#include "adapters/answers/answerer.h"
#include "adapters/answers/bcrypt.h"
#include "adapters/answers/x509.h"
#include "core/api/certificates.h"

namespace reckon {

// The functions behind the built-in controllers' pure and random questions, one a row.
inline std::vector<AnswerFunction> builtin_answer_functions() {
  return {
      {kBcryptVerify.name, bcrypt_verify},
      {kBcryptHash.name, bcrypt_hash},
      {kMakeKey.name, answer_make_key},
      {kIssueCertificate.name, answer_issue_certificate},
      {kInspectCertificate.name, answer_inspect_certificate},
      {kRandomPassword.name, answer_random_password},
  };
}

}  // namespace reckon
