// Steps through a text, for the searches of in_text.h. No position is past the text's end unless the caller's was.
#pragma once

#include <absl/strings/ascii.h>

#include <algorithm>
#include <string_view>

#include "replay/credentials/known_values.h"

namespace reckon::scanning {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSpace = " \t\r\n";
constexpr std::string_view kWordEnds = " \t\r\n\"'`";
constexpr size_t kShortestQuoted = 6;

inline char char_at(std::string_view text, size_t at) { return at < text.size() ? text[at] : '\n'; }
inline bool is_quote(char c) { return c == '"' || c == '\''; }
inline bool in_name(char c) { return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.'; }
inline std::string_view part(std::string_view text, Span span) {
  return text.substr(span.begin, span.end - span.begin);
}

inline size_t next_of(std::string_view text, std::string_view characters, size_t from) {
  return std::min(text.find_first_of(characters, from), text.size());
}

inline size_t skip(std::string_view text, std::string_view characters, size_t from) {
  return std::min(text.find_first_not_of(characters, from), text.size());
}

inline Span next_name(std::string_view text, size_t at) {
  while (at < text.size() && !in_name(text[at])) ++at;
  Span name{at, at};
  while (name.end < text.size() && in_name(text[name.end])) ++name.end;
  return name;
}

inline bool opens_quote(std::string_view text, size_t at) { return is_quote(char_at(text, skip(text, "\\", at))); }

// What is between the quote at `at` and its like. In JSON within JSON, both have backslashes before them.
inline Span quoted(std::string_view text, size_t at) {
  const size_t open = skip(text, "\\", at);
  const size_t depth = open - at;
  for (size_t i = open + 1, slashes = 0; i < text.size(); ++i) {
    if (text[i] == text[open] && slashes % (2 * depth + 2) == depth) {
      if (text[i] != '\'' || char_at(text, i + 1) != '\'') return {open + 1, i - depth};
      ++i;  // SQL and YAML double it.
    }
    slashes = text[i] == '\\' ? slashes + 1 : 0;
  }
  return {open + 1, text.size()};
}

inline Span without_trailing(std::string_view text, std::string_view characters, Span span) {
  while (span.end > span.begin && characters.find(text[span.end - 1]) != kNowhere) --span.end;
  return span;
}

// A quoted text, a mask, or else one word.
inline Span value_at(std::string_view text, size_t at, std::string_view ends = kWordEnds) {
  if (opens_quote(text, at)) return quoted(text, at);
  if (text.substr(at).starts_with("<masked")) return {at, std::min(next_of(text, ">", at) + 1, text.size())};
  return without_trailing(text, "\\,;", {at, next_of(text, ends, at)});
}

}  // namespace reckon::scanning
