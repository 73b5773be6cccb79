#include <algorithm>

#include "reckon/text.h"
#include "replay/credentials/in_text.h"
#include "replay/credentials/names.h"
#include "replay/credentials/scanning.h"

namespace reckon {
namespace {

using namespace scanning;

constexpr size_t kLongestAccount = 128;
constexpr std::pair<std::string_view, std::string_view> kPasswordFlags[] = {
    {"mysql", "-p"},      {"mariadb", "-p"}, {"mongo", "-p"}, {"sshpass", "-p"}, {"login", "-p"},   {"redis-cli", "-a"},
    {"valkey-cli", "-a"}, {"sqlcmd", "-P"},  {"ldap", "-w"},  {"curl", "-u"},    {"curl", "--user"}};
// No values: what validation says after a field's name, and MySQL's function.
constexpr std::string_view kNoValues[] = {"Invalid value", "Unsupported value", "Required value",
                                          "Forbidden: ", "PASSWORD("};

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
      } else if (sign == '(' && name == "PASSWORD" && opens_quote(text_, after + 1)) {
        take(Marking::kAlways, quoted(text_, after + 1));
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
    const size_t before = name_.begin == 0 ? kNowhere : text_.find_last_not_of(" \t-", name_.begin - 1);
    return before == kNowhere || text_[before] == '\n' ? name_.begin - (before + 1) : kNowhere;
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
    if (std::ranges::any_of(kNoValues, [&](std::string_view opening) { return text_.substr(at).starts_with(opening); }))
      return;
    const bool spaced = text_[sign] == ':' || sign > name_.end;
    // A file's setting runs to the end of its line, unlike a variable before a command.
    const size_t depth = indent();
    if (depth != kNowhere && (spaced || (!is_variable_name(name) && next_of(text_, "\n", at) < text_.size())))
      return take(marking, rest_of_entry(at, depth));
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
    if (name == "PASSWORD" && text_.substr(at).starts_with("FOR ")) {
      const size_t equals = text_.substr(at, kLongestAccount).find('=');
      if (equals != kNowhere) at = skip(text_, " ", at + equals + 1);
    }
    if (sql && char_at(text_, at) == 'E' && opens_quote(text_, at + 1)) ++at;
    if (sql && opens_quote(text_, at)) return take(Marking::kAlways, quoted(text_, at));
    const bool scheme = word == "bearer" || name == "Basic";
    // A file's line such as "requirepass x", or a sentence such as "the password x is too short".
    const bool setting = word != "secret" && indent() != kNowhere && marking_of_variable(name) == Marking::kAlways;
    const bool identifier = name.starts_with("X-") || (is_variable_name(name) && name.find('_') != kNowhere);
    const bool announces = word == "password" || (identifier && marking_of_variable(name) == Marking::kAlways);
    if (!scheme && !setting && !announces) return;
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

}  // namespace

bool is_password_flag(std::string_view program, std::string_view flag) {
  return std::ranges::any_of(
      kPasswordFlags, [&](const auto& row) { return flag == row.second && program.find(row.first) != kNowhere; });
}

void find_named(std::string_view text, std::vector<Span>& found) { NamedValues(text, found).find(); }

}  // namespace reckon
