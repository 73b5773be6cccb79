#include "core/redact/secret_copies.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <string>
#include <vector>

#include "core/redact/encoded_text.h"
#include "core/value/children.h"
#include "reckon/key.h"
#include "reckon/text.h"

namespace reckon {
namespace {

constexpr size_t kLongestRemark = 256;
constexpr size_t kLongestWord = 24;
constexpr size_t kShortestSought = 4;
constexpr size_t kMostValuesSought = 1024;

// These hold names, which may be long, look random, or be among the data as well.
constexpr std::string_view kNamingPrefixes[] = {"kubernetes.io/service-account.", "meta.helm.sh/", "cert-manager.io/"};
constexpr std::string_view kNamingSuffixes[] = {"name", "names", "namespace", "uid", "kind", "group", "sans"};

constexpr std::string_view kCopyWords[] = {"passw", "applied", "original", "previous", "copy"};
constexpr std::string_view kCopySuffixes[] = {"value", "token", "secret", "key", "data", "backup"};

bool shows_secret(std::string_view text) {
  return has_key(text, "stringData") ||
         (has_key(text, "data") &&
          (has_key(text, "kind", "Secret") || has_key(text, "kind", "SecretList") || has_key(text, "type", "Opaque")));
}

bool shows_object(std::string_view text) {
  const auto has = [&](std::string_view key) { return has_key(text, key); };
  // Some tools leave out the kind, or keep only the part that they own.
  return (has("apiVersion") && (has("metadata") || has("spec"))) || has("containers") || shows_secret(text) ||
         (trim(text).starts_with('{') && (has("spec") || has("data") || has("binaryData") || has("env")));
}

bool names_something(std::string_view key, std::string_view text) {
  return std::ranges::any_of(kNamingPrefixes, [&](std::string_view prefix) { return key.starts_with(prefix); }) &&
         std::ranges::any_of(kNamingSuffixes, [&](std::string_view suffix) { return key.ends_with(suffix); }) &&
         text.find_first_of("{\"=\n") == std::string_view::npos && !holds_object(text);
}

bool announces_copy(std::string_view key) {
  const std::string name = to_lower(key.substr(key.find('/') + 1));
  return std::ranges::any_of(kCopyWords,
                             [&](std::string_view word) { return name.find(word) != std::string_view::npos; }) ||
         std::ranges::any_of(kCopySuffixes, [&](std::string_view suffix) { return name.ends_with(suffix); });
}

// People write "camelCase" and "T10", but rarely as many capitals and digits among small letters as base64 has.
bool looks_encoded(std::string_view word) {
  const auto small = static_cast<size_t>(std::ranges::count_if(word, absl::ascii_islower));
  const auto capitals = static_cast<size_t>(std::ranges::count_if(word, absl::ascii_isupper));
  return word.size() > kLongestWord || (word.size() >= 8 && small > 0 && capitals > 1 && small * 4 < word.size() * 3);
}

// A few words, names, numbers, times or switches.
bool is_remark(std::string_view text) {
  if (text.size() > kLongestRemark || text.find(": ") != std::string_view::npos) return false;
  if (text.find(':') != std::string_view::npos && text.find('@') != std::string_view::npos) return false;
  for (size_t begin = 0, at = 0; at <= text.size(); ++at) {
    if (at < text.size() && absl::ascii_isalnum(text[at])) continue;
    if (looks_encoded(text.substr(begin, at - begin))) return false;
    const std::string_view rest = text.substr(at);
    const bool is_switch = rest.starts_with("=true") || rest.starts_with("=false");
    if (!rest.empty() && !is_switch && std::string_view(" .,:;/@_-+*()'").find(rest[0]) == std::string_view::npos)
      return false;
    begin = at + 1;
  }
  return true;
}

// Decides which annotations of one Secret can be shown: only those that plainly are no copy.
class SecretAnnotations {
 public:
  explicit SecretAnnotations(const Value& secret) : metadata_(secret["metadata"]) {
    for (const Value& value : secret.member("stringData").children()) seek(value.str());
    for (const Value& value : secret.member("data").children()) {
      if (value.str().size() > 2 * kLongestRemark) continue;
      seek(value.str());
      seek(base64_decode(value.str()).value_or(""));
    }
  }

  bool is_harmless(std::string_view key, const Value& value) const {
    const std::string_view text = value.str();
    if (value.empty() || value == "true" || value == "false") return true;
    if (!value.is_string()) return false;
    return names_something(key, text) || (!announces_copy(key) && is_remark(text) && !repeats_data(text));
  }

 private:
  void seek(std::string_view value) {
    value = trim(value);
    if (!value.empty() && value != metadata_["name"].str() && value != metadata_["namespace"].str())
      values_.emplace_back(value);
  }

  bool repeats_data(std::string_view text) const {
    const auto shows = [&](std::string_view plain) {
      return std::ranges::any_of(values_, [&](const std::string& value) {
        return value.size() < kShortestSought ? plain == value : plain.find(value) != std::string_view::npos;
      });
    };
    return values_.size() > kMostValuesSought || shows(text) || encodes(text, shows);
  }

  Value metadata_;
  std::vector<std::string> values_;
};

Value in_annotations(const Value& annotations, Sensitivity sensitivity, Replacer replace) {
  return with_children(annotations, [&](const Value& /*key*/, const Value& value) {
    if (!value.is_string()) return replace_secret_copies(value, Sensitivity::kNone, replace);
    const bool copy = sensitivity == Sensitivity::kNone ? holds_secret(value.str()) : holds_object(value.str());
    return copy ? replace(value) : value;
  });
}

Value in_secret(const Value& secret, Replacer replace) {
  const auto hidden = [&](const Value& /*key*/, const Value& value) {
    return value.is_null() ? value : replace(value);
  };
  return with_children(secret, [&](const Value& key, const Value& part) {
    if (key.str() == "data" || key.str() == "stringData")
      return part.is_object() || part.is_array() ? with_children(part, hidden) : hidden(key, part);
    const Value annotations = part["annotations"];
    if (key.str() != "metadata" || annotations.empty()) return part;
    const SecretAnnotations judge(secret);
    return part.with_member("annotations", with_children(annotations, [&](const Value& name, const Value& value) {
                              return judge.is_harmless(name.str(), value) ? value : replace(value);
                            }));
  });
}

}  // namespace

bool holds_secret(std::string_view text) {
  return shows_secret(text) || encodes(text, [](std::string_view plain) { return shows_secret(plain); });
}

bool holds_object(std::string_view text) {
  return shows_object(text) || encodes(text, [](std::string_view plain) { return shows_object(plain); });
}

Value replace_secret_copies(const Value& object, Sensitivity sensitivity, Replacer replace) {
  if (sensitivity == Sensitivity::kSecret || object.member("kind").str() == kSecret.kind)
    return in_secret(object, replace);
  return with_children(object, [&](const Value& key, const Value& child) {
    if (child.children().empty() || key.str() == "managedFields") return child;
    return key.str() == "annotations" ? in_annotations(child, sensitivity, replace)
                                      : replace_secret_copies(child, sensitivity, replace);
  });
}

}  // namespace reckon
