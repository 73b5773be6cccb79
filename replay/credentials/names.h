// What a name says about the value that goes with it.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace reckon {

// "DB_PASSWORD", "--db-password" and "dbPassword" all give {"db", "password"}.
std::vector<std::string> words_of(std::string_view name);

inline bool is_one_of(std::string_view word, std::span<const std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// From weakest to strongest.
enum class Marking : uint8_t {
  kNone,
  kUnlessName,    // "tlsSecret" mostly names a Secret.
  kUnlessNumber,  // "TOKEN_GITHUB" holds one, and "TOKEN_BUCKET" a count.
  kAlways,
};

// For a variable, a flag, a header or a key in a configuration file.
Marking marking_of_variable(std::string_view name);

// For a field of an object. The API's habit is to refer to a Secret, so this takes fewer for credentials.
Marking marking_of_field(std::string_view name);

// No name makes a credential of "true", "$(DB_PASSWORD)", "/certs/tls.key" or an empty value.
bool marks(Marking marking, std::string_view value);

// "timeout", "Running" or "EOF".
bool is_plain_word(std::string_view text);

// Also with a unit: "4096", "1.5Gi", "30s".
bool is_number(std::string_view text);

// "DB_PASSWORD" or "PORT".
bool is_variable_name(std::string_view text);

}  // namespace reckon
