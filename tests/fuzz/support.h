#pragma once

#include <regex.h>

#include <string>
#include <string_view>
#include <vector>

#include "reckon/check.h"
#include "store/io/files.h"

namespace reckon::fuzz {

// At least one.
std::vector<std::string_view> pieces(std::string_view input, std::string_view separator);

// The bytes as a socket might deliver them. The sizes depend on the content alone.
std::vector<std::string> in_chunks(std::string_view bytes);

bool is_utf8(std::string_view text);

// A POSIX extended expression, which must match a whole text.
class Pattern {
 public:
  explicit Pattern(const std::string& expression);
  Pattern(const Pattern&) = delete;
  Pattern& operator=(const Pattern&) = delete;
  ~Pattern() { regfree(&compiled_); }

  // The text and then each group, or nothing.
  std::vector<std::string> groups(std::string_view text) const;
  bool matches(std::string_view text) const;

 private:
  regex_t compiled_{};
};

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes);
  std::string path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }

 private:
  Descriptor file_;
};

}  // namespace reckon::fuzz
