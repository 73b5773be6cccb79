#include "tests/fuzz/reference_json.h"

#include <cerrno>
#include <charconv>
#include <cstdlib>

#include "tests/fuzz/support.h"

namespace reckon::fuzz {
namespace {

// Once `valid` is false every loop ends, and what is returned means nothing.
struct PlainReader {
  std::string_view rest;
  bool valid = true;
  bool undecided = false;

  bool take(std::string_view word) {
    if (!rest.starts_with(word)) return false;
    rest.remove_prefix(word.size());
    return true;
  }

  size_t skip(std::string_view characters) {
    const size_t count = std::min(rest.find_first_not_of(characters), rest.size());
    rest.remove_prefix(count);
    return count;
  }

  bool token(std::string_view word) {
    skip(" \t\r\n");
    return take(word);
  }

  bool expect(bool condition) { return valid = valid && condition; }

  Value number() {
    constexpr std::string_view kDigits = "0123456789";
    const char* start = rest.data();
    take("-");
    expect(take("0") || skip(kDigits) > 0);
    if (take(".")) expect(skip(kDigits) > 0);
    if (take("e") || take("E")) {
      if (!take("+")) take("-");
      expect(skip(kDigits) > 0);
    }
    const std::string text(start, rest.data());
    char* end = nullptr;
    errno = 0;
    const int64_t whole = std::strtoll(text.c_str(), &end, 10);
    if (errno == 0 && *end == '\0') return whole;
    errno = 0;
    const double real = std::strtod(text.c_str(), nullptr);
    undecided = undecided || errno != 0 || text.size() > 100;
    return real;
  }

  uint32_t code_unit() {
    uint32_t unit = 0;
    if (expect(rest.size() >= 4 && std::from_chars(rest.data(), rest.data() + 4, unit, 16).ptr == rest.data() + 4))
      rest.remove_prefix(4);
    return unit;
  }

  void unicode_escape(std::string& out) {
    uint32_t point = code_unit();
    if (point >= 0xD800 && point < 0xE000) {
      const uint32_t low = take("\\u") ? code_unit() : 0;
      undecided = undecided || point >= 0xDC00 || low < 0xDC00 || low >= 0xE000;
      point = 0x10000 + ((point & 0x3FF) << 10) + (low & 0x3FF);
    }
    constexpr uint32_t kLimits[] = {0x80, 0x800, 0x10000, 0x110000};
    constexpr uint32_t kLeads[] = {0, 0xC0, 0xE0, 0xF0};
    int more = 0;
    while (point >= kLimits[more]) ++more;
    out += static_cast<char>(kLeads[more] | (point >> (6 * more)));
    while (more-- > 0) out += static_cast<char>(0x80 | ((point >> (6 * more)) & 0x3F));
  }

  std::string string() {
    std::string out;
    while (!take("\"") && expect(!rest.empty() && static_cast<uint8_t>(rest[0]) >= ' ')) {
      if (take("\\u")) {
        unicode_escape(out);
      } else if (take("\\")) {
        const size_t index = rest.empty() ? std::string_view::npos : std::string_view(R"("\/bfnrt)").find(rest[0]);
        if (!expect(index != std::string_view::npos)) break;
        out += "\"\\/\b\f\n\r\t"[index];
        rest.remove_prefix(1);
      } else {
        out += rest[0];
        rest.remove_prefix(1);
      }
    }
    return out;
  }

  Value container(Value made, std::string_view end, int depth) {
    undecided = undecided || depth > kMaxDepth - 8;
    if (!expect(!undecided) || token(end)) return made;
    do {
      if (made.is_array()) {
        made = made.appended(value(depth + 1));
      } else if (expect(token("\""))) {
        const std::string key = string();
        if (expect(token(":"))) made = made.with_member(key, value(depth + 1));
      }
    } while (valid && token(","));
    expect(token(end));
    return made;
  }

  Value value(int depth) {
    if (token("null")) return nullptr;
    if (take("true")) return true;
    if (take("false")) return false;
    if (take("\"")) return string();
    if (take("[")) return container(Value::array(), "]", depth);
    if (take("{")) return container(Value::object(), "}", depth);
    return number();
  }
};

}  // namespace

std::optional<Value> reference_json(std::string_view text) {
  if (text.starts_with("\uFEFF")) return std::nullopt;
  PlainReader reader{text};
  const Value value = reader.value(0);
  reader.token("");
  if (reader.undecided) return std::nullopt;
  return reader.valid && reader.rest.empty() && is_utf8(text) ? value : Value();
}

}  // namespace reckon::fuzz
