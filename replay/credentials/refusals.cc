#include <algorithm>

#include "replay/credentials/in_text.h"
#include "replay/credentials/names.h"
#include "replay/credentials/scanning.h"

namespace reckon {
namespace {

using namespace scanning;

constexpr std::string_view kRefusals[] = {
    "denied the request: ", "denied request: ", "Invalid value: ", "Unsupported value: ", "Duplicate value: "};
constexpr std::string_view kValueWords[] = {"env",  "environment", "variable", "arg",
                                            "args", "argument",    "command",  "header"};

// Where the text first speaks of a value that may be a credential.
size_t first_mention(std::string_view text, size_t from, bool every_value) {
  for (Span name = next_name(text, from); name.begin < text.size(); name = next_name(text, name.end)) {
    const std::string_view word = part(text, name);
    if (marking_of_variable(word) != Marking::kNone) return name.end;
    if (every_value && (is_one_of(word, kValueWords) || (is_variable_name(word) && word.find('_') != kNowhere)))
      return name.end;
  }
  return kNowhere;
}

bool is_field_path(std::string_view word) {
  return word.starts_with("spec.") || word.starts_with("/spec/") || word.starts_with("metadata.");
}

}  // namespace

void find_refused(std::string_view text, bool every_value, const KnownValues& known, std::vector<Span>& found) {
  size_t start = kNowhere;
  for (const std::string_view lead : kRefusals) {
    if (const size_t at = text.find(lead); at != kNowhere) start = std::min(start, at + lead.size());
  }
  if (start == kNowhere) return;
  // Validation names the field first.
  const size_t field = text.substr(0, start).ends_with("value: ") ? 0 : start;
  const size_t mention = first_mention(text, field, every_value);
  if (mention == kNowhere && !every_value) return;
  const auto is_shown = [&](std::string_view value) {
    return !marks(Marking::kUnlessNumber, value) || known.is_name(value) || is_field_path(value) ||
           (is_variable_name(value) && marking_of_variable(value) != Marking::kNone);
  };
  for (size_t at = skip(text, kSpace, start); at < text.size();) {
    at = skip(text, "([{", at);
    const bool in_quotes = opens_quote(text, at);
    Span value = value_at(text, at, " \t\r\n\"=");
    const bool assigned = text[at - 1] == '=';
    at = skip(text, " \t\r\n=", std::max(in_quotes ? skip(text, "\\", value.end) + 1 : value.end, at + 1));
    if (!in_quotes) value = without_trailing(text, ".:)]}", value);
    const std::string_view word = part(text, value);
    const bool unusual = word.size() >= kShortestQuoted && !is_plain_word(word) && !word.starts_with("--") &&
                         char_at(text, value.end) != '=';
    if ((in_quotes || (mention <= value.begin && (assigned || unusual))) && !is_shown(word)) found.push_back(value);
  }
}

}  // namespace reckon
