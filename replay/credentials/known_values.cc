#include "replay/credentials/known_values.h"

#include <absl/strings/ascii.h>

#include "reckon/text.h"

namespace reckon {
namespace {

constexpr size_t kShortestValue = 6;
constexpr size_t kLongestValue = 512;

bool splits_word(std::string_view text, size_t at) {
  return at > 0 && at < text.size() && absl::ascii_isalnum(text[at - 1]) && absl::ascii_isalnum(text[at]);
}

}  // namespace

void KnownValues::add_credential(std::string_view value) {
  value = trim(value);
  if (value.size() < kShortestValue || value.size() > kLongestValue || !values_.emplace(value).second) return;
  lengths_by_head_[std::string(value.substr(0, kShortestValue))].insert(value.size());
}

void KnownValues::find(std::string_view text, std::vector<Span>& found) const {
  for (size_t at = 0; !values_.empty() && at + kShortestValue <= text.size(); ++at) {
    if (splits_word(text, at)) continue;
    const auto lengths = lengths_by_head_.find(text.substr(at, kShortestValue));
    if (lengths == lengths_by_head_.end()) continue;
    for (const size_t length : lengths->second) {
      if (at + length > text.size() || splits_word(text, at + length)) continue;
      const std::string_view candidate = text.substr(at, length);
      if (!values_.contains(candidate) || is_name(candidate)) continue;
      found.push_back({at, at + length});
      at += length - 1;
      break;
    }
  }
}

}  // namespace reckon
