#include "store/key_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "reckon/text.h"
#include "store/io/files.h"

namespace reckon {
namespace {

constexpr std::string_view kKeyContext = "reckon log key";
constexpr size_t kShortestKey = 16;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Result<Seal> read_key_file(const std::string& key_file) {
  const Result<std::string> path = key_file_path(key_file);
  RECKON_TRY(path);
  const Result<std::string> text = read_file(*path);
  if (!text) {
    return fail(text.error().message, "name the key file with --key-file",
                text.error().code == ErrorCode::kNotFound ? ErrorCode::kWrongKey : ErrorCode::kFailed);
  }
  if (trim(*text).size() < kShortestKey) {
    return fail(fmt::format("the key in {} is shorter than {} bytes", *path, kShortestKey),
                "'openssl rand -base64 32' makes one");
  }
  return Seal(trim(*text));
}

tl::unexpected<Error> damaged_label(const std::string& what) {
  return fail(fmt::format("the label of {} is damaged", what), "restore it from a copy", ErrorCode::kCorrupt);
}

}  // namespace

Result<std::string> key_file_path(const std::string& key_file) {
  if (!key_file.empty()) return key_file;
  if (!variable("XDG_CONFIG_HOME").empty()) return fmt::format("{}/reckon/key", variable("XDG_CONFIG_HOME"));
  if (!variable("HOME").empty()) return fmt::format("{}/.config/reckon/key", variable("HOME"));
  return fail("neither XDG_CONFIG_HOME nor HOME is set, so the key has no default place", "name it with --key-file");
}

std::string random_key() { return base64_encode(random_bytes(Seal::kKeyBytes)); }

Result<void> ensure_key_file(const std::string& key_file) {
  const Result<std::string> path = key_file_path(key_file);
  RECKON_TRY(path);
  if (access(path->c_str(), F_OK) == 0) return {};
  if (const size_t slash = path->rfind('/'); slash != std::string::npos)
    RECKON_TRY(make_directories(path->substr(0, slash + 1)));
  return write_file(*path, random_key() + "\n", IfExists::kKeep);
}

Result<Value> make_label(const std::string& log_key, const std::string& key_file) {
  const Result<Seal> user_key = read_key_file(key_file);
  RECKON_TRY(user_key);
  return Value::object(
      {{"format", kFormatVersion}, {"sealedKey", base64_encode(user_key->close(log_key, kKeyContext))}});
}

Result<void> check_format(const Value& label, const std::string& what) {
  const int64_t format = label["format"].integer();
  if (format < 1) return damaged_label(what);
  if (format <= kFormatVersion) return {};
  return fail(fmt::format("{} has format {}, from a newer reckon", what, format),
              fmt::format("this one reads up to format {}, so upgrade it", kFormatVersion), ErrorCode::kNewerFormat);
}

Result<std::string> log_key_in(const Value& label, const std::string& key_file, const std::string& what) {
  RECKON_TRY(check_format(label, what));
  const std::optional<std::string> sealed_key = base64_decode(label["sealedKey"].str());
  if (!sealed_key || sealed_key->empty()) return damaged_label(what);
  const Result<Seal> user_key = read_key_file(key_file);
  if (!user_key) return fail(what + " is sealed", user_key.error());
  if (std::optional<std::string> log_key = user_key->open(*sealed_key, kKeyContext)) return std::move(*log_key);
  return fail(fmt::format("wrong key: {} does not open {}", *key_file_path(key_file), what),
              "name the one that sealed it with --key-file", ErrorCode::kWrongKey);
}

}  // namespace reckon
