#include "controllers/postgres/glob.h"

namespace reckon::postgres {
namespace {

// Removes one character, which may be escaped, from a non-empty glob.
char pop_literal(std::string_view& glob) {
  if (glob.front() == '\\' && glob.size() > 1) glob.remove_prefix(1);
  const char literal = glob.front();
  glob.remove_prefix(1);
  return literal;
}

// Removes `?`, a class or a literal from a non-empty glob, and says whether `c` fits it.
bool pop_and_match(std::string_view& glob, char c) {
  const char first = glob.front();
  if (first != '?' && first != '[') return pop_literal(glob) == c;
  glob.remove_prefix(1);
  if (first == '?') return c != '/';
  const bool negated = glob.starts_with('^');
  if (negated) glob.remove_prefix(1);
  bool found = false;
  while (!glob.empty() && glob.front() != ']') {
    const char low = pop_literal(glob);
    char high = low;
    if (glob.size() > 1 && glob.front() == '-') {
      glob.remove_prefix(1);
      high = pop_literal(glob);
    }
    found |= low <= c && c <= high;
  }
  if (glob.empty()) return false;
  glob.remove_prefix(1);
  return found != negated;
}

}  // namespace

bool glob_matches(std::string_view glob, std::string_view text) {
  for (; !glob.empty() && glob.front() != '*'; text.remove_prefix(1)) {
    if (text.empty() || !pop_and_match(glob, text.front())) return false;
  }
  if (glob.empty()) return text.empty();
  while (glob.starts_with('*')) glob.remove_prefix(1);
  for (; !glob_matches(glob, text); text.remove_prefix(1)) {
    if (text.empty() || text.front() == '/') return false;
  }
  return true;
}

}  // namespace reckon::postgres
