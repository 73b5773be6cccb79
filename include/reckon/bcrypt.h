// Questions about bcrypt. Passwords travel in base64, since they may be any bytes.
#pragma once

#include <cstddef>
#include <string_view>

#include "reckon/question.h"

namespace reckon {

// Secret: {password, hash}. Answer: {verifies}, which is false for a malformed hash.
constexpr QuestionType kBcryptVerify{"bcrypt-verify", QuestionType::Mode::kPure};

// Arguments: {cost, uid, purpose}. Secret: {password}. Answer: {secret: the hash}.
constexpr QuestionType kBcryptHash{"bcrypt-hash", QuestionType::Mode::kRandom};

constexpr size_t kBcryptHashLength = 60;
constexpr size_t kBcryptPasswordLimit = 72;  // bcrypt ignores any further bytes.

}  // namespace reckon
