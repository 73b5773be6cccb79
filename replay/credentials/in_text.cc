#include "replay/credentials/in_text.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "core/base/text.h"
#include "replay/credentials/names.h"

namespace reckon {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kSpace = " \t\r\n";
constexpr std::string_view kWordEnds = " \t\r\n\"'`";
constexpr size_t kShortestToken = 16;
constexpr size_t kShortestQuoted = 6;

constexpr std::pair<std::string_view, std::string_view> kPasswordFlags[] = {
    {"mysql", "-p"},      {"mariadb", "-p"}, {"mongo", "-p"}, {"sshpass", "-p"}, {"login", "-p"},   {"redis-cli", "-a"},
    {"valkey-cli", "-a"}, {"sqlcmd", "-P"},  {"ldap", "-w"},  {"curl", "-u"},    {"curl", "--user"}};
constexpr std::string_view kTokenPrefixes[] = {"eyJhbGci", "eyJ0eXAi",    "eyJraWQi", "ghp_",  "gho_",  "ghs_",
                                               "ghu_",     "github_pat_", "glpat-",   "xoxb-", "xoxp-", "sk_live_",
                                               "sk-ant-",  "sk-proj-",    "AKIA",     "AIza",  "hvs."};
constexpr std::string_view kSecretPaths[] = {"hooks.slack.com/services/", "discord.com/api/webhooks/"};
// "oidc:alice@example.com" is no password.
constexpr std::string_view kIdentities[] = {"mailto", "oidc", "group", "serviceAccount", "sip"};
constexpr std::string_view kRefusals[] = {
    "denied the request: ", "denied request: ", "Invalid value: ", "Unsupported value: ", "Duplicate value: "};
// What validation says after a field's name.
constexpr std::string_view kVerdicts[] = {"Invalid value", "Unsupported value", "Required value", "Forbidden: "};
constexpr std::string_view kValueWords[] = {"env",  "environment", "variable", "arg",
                                            "args", "argument",    "command",  "header"};

char char_at(std::string_view text, size_t at) { return at < text.size() ? text[at] : '\n'; }
bool is_quote(char c) { return c == '"' || c == '\''; }
bool in_name(char c) { return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.'; }
std::string_view part(std::string_view text, Span span) { return text.substr(span.begin, span.end - span.begin); }

size_t next_of(std::string_view text, std::string_view characters, size_t from) {
  return std::min(text.find_first_of(characters, from), text.size());
}

size_t skip(std::string_view text, std::string_view characters, size_t from) {
  return std::min(text.find_first_not_of(characters, from), text.size());
}

Span next_name(std::string_view text, size_t at) {
  while (at < text.size() && !in_name(text[at])) ++at;
  Span name{at, at};
  while (name.end < text.size() && in_name(text[name.end])) ++name.end;
  return name;
}

bool opens_quote(std::string_view text, size_t at) { return is_quote(char_at(text, skip(text, "\\", at))); }

// What is between the quote at `at` and its like. In JSON within JSON, both have backslashes before them.
Span quoted(std::string_view text, size_t at) {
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

Span without_trailing(std::string_view text, std::string_view characters, Span span) {
  while (span.end > span.begin && characters.find(text[span.end - 1]) != kNone) --span.end;
  return span;
}

// A quoted text, a mask, or else one word.
Span value_at(std::string_view text, size_t at, std::string_view ends = kWordEnds) {
  if (opens_quote(text, at)) return quoted(text, at);
  if (text.substr(at).starts_with("<masked")) return {at, std::min(next_of(text, ">", at) + 1, text.size())};
  return without_trailing(text, "\\,;", {at, next_of(text, ends, at)});
}

// Reads a text from name to name, and looks at what follows each.
class NamedValues {
 public:
  NamedValues(std::string_view text, std::vector<Span>& found) : text_(text), found_(found) {}

  void find() {
    for (name_ = next_name(text_, 0); name_.begin < text_.size(); name_ = next_name(text_, resume_)) {
      resume_ = name_.end;
      const std::string_view name = part(text_, name_);
      // The name's own closing quote, or that of a key in brackets.
      const size_t after = skip(text_, " \t", skip(text_, "\\\"']", name_.end));
      const char sign = char_at(text_, after);
      if (name.starts_with('-') && sign != '=') {
        read_flag(name, after);
      } else if (sign == '=' || (sign == ':' && !text_.substr(after).starts_with("://"))) {
        read_assignment(name, after);
      } else if (sign == '>' && before_name() == '<' && marking_of_variable(name) != Marking::kNone) {
        take(marking_of_variable(name), {after + 1, next_of(text_, "<", after)});
      } else if (char_at(text_, name_.end) == ' ') {
        read_phrase(name, skip(text_, " ", name_.end));
      }
      if (std::ranges::any_of(kPasswordFlags, [&](const auto& row) { return name.starts_with(row.first); }))
        program_ = name;
    }
  }

 private:
  char before_name() const { return name_.begin == 0 ? '\n' : text_[name_.begin - 1]; }

  void take(Marking marking, Span value) {
    if (marks(marking, part(text_, value))) found_.push_back(value);
    resume_ = std::max(resume_, value.end);
  }

  // How far the name is indented, if nothing else is before it on its line.
  size_t indent() const {
    const size_t before = name_.begin == 0 ? kNone : text_.find_last_not_of(" \t-", name_.begin - 1);
    return before == kNone || text_[before] == '\n' ? name_.begin - (before + 1) : kNone;
  }

  void read_flag(std::string_view flag, size_t after) {
    if (flag.size() > 2 && flag[1] != '-' && is_password_flag(program_, flag.substr(0, 2)))
      return take(Marking::kAlways, value_at(text_, name_.begin + 2));
    const Marking marking = is_password_flag(program_, flag) ? Marking::kAlways : marking_of_variable(flag);
    if (marking == Marking::kNone) return;
    // In a list, the next item may be after a comma or on the next line.
    size_t at = char_at(text_, after) == ',' ? skip(text_, kSpace, after + 1) : skip(text_, " \t\r\n", name_.end);
    if (text_.substr(at).starts_with("\\\n")) at = skip(text_, kSpace, at + 1);
    if (text_.substr(at).starts_with("- ")) at += 2;
    if (char_at(text_, skip(text_, "\\\"'", at)) != '-') take(marking, value_at(text_, at));
  }

  void read_assignment(std::string_view name, size_t sign) {
    const size_t at = skip(text_, " \t", skip(text_, "=>", sign + 1));
    if (name == "name" || name == "Name") {
      const Span named = next_name(text_, at);
      named_ = marking_of_variable(part(text_, named));
      return;
    }
    const bool of_pair = name == "value" || name == "Value";
    const Marking marking = of_pair ? std::exchange(named_, Marking::kNone) : marking_of_variable(name);
    // "PASSWORD= next" is empty, unlike "password = x".
    if (marking == Marking::kNone || (text_[sign] == '=' && sign == name_.end && char_at(text_, sign + 1) == ' '))
      return;
    if (opens_quote(text_, at)) return take(marking, quoted(text_, at));
    if (std::ranges::any_of(kVerdicts, [&](std::string_view verdict) { return text_.substr(at).starts_with(verdict); }))
      return;
    const bool spaced = text_[sign] == ':' || sign > name_.end;
    if (const size_t depth = indent(); depth != kNone && spaced) return take(marking, rest_of_entry(at, depth));
    const std::string lower = to_lower(name);
    if (lower.ends_with("authorization") || lower.ends_with("cookie"))
      return take(marking, without_trailing(text_, "\\", {at, next_of(text_, "\r\n\"'", at)}));
    // "system:token:x" is a name, and "cannot refresh the token: connection refused" a sentence.
    const bool may_be_prose = text_[sign] == ':' && !of_pair && !is_variable_name(name);
    if (char_at(text_, at) == '{' || (may_be_prose && (before_name() == ':' || before_name() == '/'))) return;
    const bool in_query = before_name() == '?' || before_name() == '&';
    const Span value = value_at(text_, at, in_query ? " \t\r\n\"'`&" : kWordEnds);
    if (!may_be_prose || !is_plain_word(part(text_, value)) || char_at(text_, value.end) != ' ') take(marking, value);
  }

  // To the end of the line, or of YAML's block of text.
  Span rest_of_entry(size_t at, size_t depth) const {
    Span value = without_trailing(text_, kSpace, {at, next_of(text_, "\n", at)});
    if (char_at(text_, at) != '|' && char_at(text_, at) != '>') return value;
    for (size_t line = next_of(text_, "\n", at) + 1; line < text_.size(); line = value.end + 1) {
      const size_t first = skip(text_, " ", line);
      if (first - line <= depth && char_at(text_, first) != '\n') break;
      value.end = next_of(text_, "\n", first);
    }
    return value;
  }

  void read_phrase(std::string_view name, size_t at) {
    const std::string word = to_lower(name);
    const bool sql = word == "password" || (word == "by" && identified_) || name == "SECRET";
    if (word == "identified") identified_ = true;
    if (sql && char_at(text_, at) == 'E' && opens_quote(text_, at + 1)) ++at;
    if (sql && opens_quote(text_, at)) return take(Marking::kAlways, quoted(text_, at));
    const bool scheme = word == "bearer" || name == "Basic";
    // A file's line such as "requirepass x", or a sentence such as "the password x is too short".
    const bool setting = word != "secret" && indent() != kNone && marking_of_variable(name) == Marking::kAlways;
    if (!scheme && !setting && word != "password") return;
    const Span value = value_at(text_, at);
    const std::string_view next = part(text_, without_trailing(text_, ".:)", value));
    const bool whole_line = setting && text_.size() != value.end - name_.begin && char_at(text_, value.end) == '\n';
    if (whole_line || (!is_plain_word(next) && next.size() >= kShortestQuoted && !opens_quote(text_, at)))
      take(Marking::kAlways, value);
  }

  std::string_view text_;
  std::vector<Span>& found_;
  Span name_;
  size_t resume_ = 0;
  std::string_view program_;        // The last one named that takes a password by a short flag.
  Marking named_ = Marking::kNone;  // By the last "name:", for the "value:" after it.
  bool identified_ = false;
};

// In "scheme://user:password@host/path". People put any character in a password unescaped, so it runs to the last "@".
void find_in_url(std::string_view text, Span url, std::vector<Span>& found) {
  const std::string_view rest = part(text, url);
  const size_t authority = next_of(rest, "/?#", 0);
  const size_t colon = rest.find(':');
  const size_t first_at = rest.find('@');
  if (first_at == kNone) return;
  const size_t at = rest.rfind('@');
  if (colon > first_at) {
    if (first_at < authority && first_at >= kShortestToken) found.push_back({url.begin, url.begin + first_at});
    return;
  }
  const bool port = first_at > authority && colon + 1 < authority && skip(rest, "0123456789", colon + 1) == authority;
  if (colon < authority && !port && !rest.starts_with('[') && marks(Marking::kAlways, part(rest, {colon + 1, at})))
    found.push_back({url.begin + colon + 1, url.begin + at});
}

// "user:password@host" without a scheme, as Go's MySQL driver has it.
void find_in_address(std::string_view text, Span word, const KnownValues& known, std::vector<Span>& found) {
  const std::string_view all = part(text, without_trailing(text, ".,:;)\\", word));
  const size_t at = all.rfind('@');
  const size_t colon = all.find(':');
  if (at == kNone || colon > at || at + 1 == all.size() || all.substr(at).starts_with("@sha") || known.is_name(all))
    return;
  const std::string_view user = all.substr(0, colon);
  if (!is_one_of(user, kIdentities) && !text.substr(0, word.begin).ends_with("User \"") &&
      marks(Marking::kAlways, part(all, {colon + 1, at})))
    found.push_back({word.begin + colon + 1, word.begin + at});
}

void find_in_word(std::string_view text, Span word, const KnownValues& known, std::vector<Span>& found) {
  const std::string_view all = part(text, word);
  size_t scheme = all.find("://");
  if (scheme == kNone) find_in_address(text, word, known, found);
  while (scheme != kNone) {
    const size_t begin = scheme + 3;
    scheme = all.find("://", begin);
    find_in_url(text, {word.begin + begin, word.begin + std::min(scheme, all.size())}, found);
  }
  for (const std::string_view path : kSecretPaths) {
    if (const size_t at = all.find(path); at != kNone) found.push_back({word.begin + at + path.size(), word.end});
  }
  for (Span name = next_name(all, 0); name.begin < all.size(); name = next_name(all, name.end)) {
    const std::string_view token = part(all, name);
    if (token.size() > kShortestToken &&
        std::ranges::any_of(kTokenPrefixes, [&](std::string_view prefix) { return token.starts_with(prefix); }))
      found.push_back({word.begin + name.begin, word.begin + name.end});
  }
}

// Where the text first speaks of a value that may be a credential.
size_t first_mention(std::string_view text, size_t from, bool every_value) {
  for (Span name = next_name(text, from); name.begin < text.size(); name = next_name(text, name.end)) {
    const std::string_view word = part(text, name);
    if (marking_of_variable(word) != Marking::kNone) return name.end;
    if (every_value && (is_one_of(word, kValueWords) || (is_variable_name(word) && word.find('_') != kNone)))
      return name.end;
  }
  return kNone;
}

bool is_field_path(std::string_view word) {
  return word.starts_with("spec.") || word.starts_with("/spec/") || word.starts_with("metadata.");
}

}  // namespace

bool is_password_flag(std::string_view program, std::string_view flag) {
  return std::ranges::any_of(kPasswordFlags,
                             [&](const auto& row) { return flag == row.second && program.find(row.first) != kNone; });
}

void find_named(std::string_view text, std::vector<Span>& found) { NamedValues(text, found).find(); }

void find_shaped(std::string_view text, const KnownValues& known, std::vector<Span>& found) {
  for (size_t at = 0; at < text.size();) {
    // An apostrophe may be in a password.
    const Span word{at, next_of(text, " \t\r\n\"`", at)};
    find_in_word(text, word, known, found);
    at = word.end + 1;
  }
  for (size_t at = 0; (at = text.find("PRIVATE KEY", at)) != kNone;) {
    const size_t body = skip(text, "-", skip(text, " BLOCK", at + std::string_view("PRIVATE KEY").size()));
    const size_t end = text[body - 1] == '-' ? std::min(text.find("-----END", body), text.size()) : body;
    if (end > body) found.push_back({body, end});
    at = end > body ? next_of(text, "Y", end) : body;
  }
}

void find_refused(std::string_view text, bool every_value, const KnownValues& known, std::vector<Span>& found) {
  size_t start = kNone;
  for (const std::string_view lead : kRefusals) {
    if (const size_t at = text.find(lead); at != kNone) start = std::min(start, at + lead.size());
  }
  if (start == kNone) return;
  // Validation names the field first.
  const size_t field = text.substr(0, start).ends_with("value: ") ? 0 : start;
  const size_t mention = first_mention(text, field, every_value);
  if (mention == kNone && !every_value) return;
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
