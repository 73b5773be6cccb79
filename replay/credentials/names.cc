#include "replay/credentials/names.h"

#include <absl/strings/ascii.h>

#include "core/redact/redact.h"

namespace reckon {
namespace {

constexpr size_t kLongestName = 128;
constexpr size_t kLongestUnit = 3;

// Also at the end of a longer word, as in PGPASSWORD.
constexpr std::string_view kCredentials[] = {
    "password",   "passwd",     "passphrase",  "token",       "secret",    "apikey",   "accesskey",  "secretkey",
    "privatekey", "credential", "credentials", "requirepass", "masterkey", "passcode", "masterauth", "passwords"};
// These mean something else before another word: AUTH_MODE, PASS_THROUGH.
constexpr std::string_view kLastWords[] = {"pass",  "pwd",    "pw",     "auth",   "authorization", "cookie",
                                           "creds", "bearer", "jwt",    "psk",    "dsn",           "salt",
                                           "pat",   "sig",    "dbpass", "sshpass"};
constexpr std::string_view kSecretKeys[] = {"api",     "access",     "secret", "private", "license",     "licence",
                                            "signing", "encryption", "master", "account", "client",      "auth",
                                            "shared",  "app",        "admin",  "session", "subscription"};
constexpr std::string_view kOtherKeys[] = {"public", "partition", "sort",    "cache",
                                           "label",  "topology",  "routing", "primary"};
constexpr std::string_view kSecretSecrets[] = {"client", "shared", "app", "api", "jwt", "session", "cookie", "signing"};
// After a credential's word, these say where it is or how it is used.
constexpr std::string_view kAboutIt[] = {
    "name",     "names",    "namespace", "ref",     "refs",    "file",      "files",      "path",     "dir",
    "url",      "uri",      "endpoint",  "host",    "type",    "mode",      "method",     "provider", "policy",
    "source",   "store",    "ttl",       "timeout", "version", "header",    "issuer",     "audience", "enabled",
    "selector", "arn",      "id",        "format",  "backend", "algorithm", "encryption", "engine",   "user",
    "username", "location", "realm",     "server",  "servers", "hosts",     "port",       "command"};
constexpr std::string_view kNoValues[] = {"",     "true", "false", "True", "False", "null",
                                          "none", "yes",  "no",    "on",   "off"};

bool is_credential(std::string_view word) {
  return std::ranges::any_of(kCredentials, [&](std::string_view end) { return word.ends_with(end); });
}

std::string_view last_but_one(const std::vector<std::string>& words) {
  return words.size() < 2 ? std::string_view() : words[words.size() - 2];
}

bool is_object_name(std::string_view text) {
  return std::ranges::all_of(text, [](char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-' || c == '.' || c == '/';
  });
}

// base64 may begin with a slash too, but it has capitals.
bool is_file_path(std::string_view text) {
  return text.starts_with('/') && text.rfind('/') != 0 && is_object_name(text);
}

bool is_placeholder(std::string_view text) {
  return (text.starts_with("$(") && text.find(')') == text.size() - 1) ||
         (text.starts_with("${") && text.ends_with('}') && is_variable_name(text.substr(2, text.size() - 3))) ||
         (text.starts_with('$') && is_variable_name(text.substr(1))) ||
         (text.starts_with("{{") && text.ends_with("}}")) || is_mask(text);
}

}  // namespace

std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  for (size_t at = 0; at < name.size(); ++at) {
    if (!absl::ascii_isalpha(name[at])) continue;
    const char before = at == 0 ? ' ' : name[at - 1];
    const bool small_follows = at + 1 < name.size() && absl::ascii_islower(name[at + 1]);
    const bool hump = absl::ascii_isupper(name[at]) && (absl::ascii_islower(before) || small_follows);
    if (!absl::ascii_isalpha(before) || hump) words.emplace_back();
    words.back() += absl::ascii_tolower(name[at]);
  }
  return words;
}

Marking marking_of_variable(std::string_view name) {
  if (name.size() > kLongestName) name.remove_prefix(name.size() - kLongestName);
  const std::vector<std::string> words = words_of(name);
  if (!words.empty() && words.back() == "header" && last_but_one(words).starts_with("auth")) return Marking::kAlways;
  if (words.empty() || is_one_of(words.back(), kAboutIt)) return Marking::kNone;
  if (is_credential(words.back()) || is_one_of(words.back(), kLastWords)) return Marking::kAlways;
  if (words.back() == "key" && words.size() > 1 && is_variable_name(name) &&
      !is_one_of(last_but_one(words), kOtherKeys))
    return Marking::kUnlessNumber;
  for (size_t i = 0; i < words.size(); ++i) {
    if (is_credential(words[i])) return Marking::kUnlessNumber;
    if (i > 0 && words[i] == "key" && is_one_of(words[i - 1], kSecretKeys))
      return i + 1 == words.size() ? Marking::kAlways : Marking::kUnlessNumber;
  }
  return Marking::kNone;
}

Marking marking_of_field(std::string_view name) {
  if (is_variable_name(name) || name.find('_') != std::string_view::npos) return marking_of_variable(name);
  const std::vector<std::string> words = words_of(name);
  if (words.empty()) return Marking::kNone;
  const std::string_view last = words.back();
  if (last == "secret") return is_one_of(last_but_one(words), kSecretSecrets) ? Marking::kAlways : Marking::kUnlessName;
  if (last == "key") {
    if (words.size() == 2 && words[0] == "secret") return Marking::kUnlessName;  // Mostly a key in a Secret.
    return is_one_of(last_but_one(words), kSecretKeys) ? Marking::kAlways : Marking::kNone;
  }
  if (last == "auth" || last.starts_with("credential")) return Marking::kUnlessName;
  return is_credential(last) || is_one_of(last, kLastWords) ? Marking::kAlways : Marking::kNone;
}

bool marks(Marking marking, std::string_view value) {
  if (marking == Marking::kNone || is_one_of(value, kNoValues) || is_placeholder(value) || is_file_path(value))
    return false;
  if (marking == Marking::kUnlessName) return !is_object_name(value) && !is_plain_word(value);
  return marking == Marking::kAlways || !is_number(value);
}

bool is_plain_word(std::string_view text) {
  return !text.empty() && absl::ascii_isalpha(text[0]) &&
         (std::ranges::all_of(text.substr(1), absl::ascii_islower) || std::ranges::all_of(text, absl::ascii_isupper));
}

bool is_number(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string_view unit = text.substr(digits);
  return digits > 0 && unit.size() <= kLongestUnit && std::ranges::all_of(unit, absl::ascii_isalpha);
}

bool is_variable_name(std::string_view text) {
  return !text.empty() && absl::ascii_isupper(text[0]) &&
         std::ranges::all_of(text, [](char c) { return absl::ascii_isupper(c) || absl::ascii_isdigit(c) || c == '_'; });
}

}  // namespace reckon
