#include "tests/fuzz/support.h"

#include <sys/mman.h>

#include "reckon/text.h"

namespace reckon::fuzz {

std::vector<std::string_view> pieces(std::string_view input, std::string_view separator) {
  std::vector<std::string_view> all;
  for (size_t end = 0; (end = input.find(separator)) != std::string_view::npos;) {
    all.push_back(input.substr(0, end));
    input.remove_prefix(end + separator.size());
  }
  all.push_back(input);
  return all;
}

std::vector<std::string> in_chunks(std::string_view bytes) {
  std::vector<std::string> chunks;
  for (size_t state = std::hash<std::string_view>()(bytes); !bytes.empty();) {
    state = (state * 6364136223846793005U) + 1;
    const size_t longest = state >> 63 == 0 ? 3 : 150;
    bytes.remove_prefix(chunks.emplace_back(bytes.substr(0, 1 + ((state >> 32) % longest))).size());
  }
  return chunks;
}

bool is_utf8(std::string_view text) {
  while (const size_t length = utf8_length(text)) text.remove_prefix(length);
  return text.empty();
}

Pattern::Pattern(const std::string& expression) {
  RECKON_CHECK(regcomp(&compiled_, ("^" + expression + "$").c_str(), REG_EXTENDED) == 0);
}

bool Pattern::matches(std::string_view text) const {
  return text.find_first_of(std::string_view("\0\n", 2)) == std::string_view::npos &&
         regexec(&compiled_, std::string(text).c_str(), 0, nullptr, 0) == 0;
}

std::vector<std::string> Pattern::groups(std::string_view text) const {
  if (!matches(text)) return {};
  std::vector<regmatch_t> places(compiled_.re_nsub + 1);
  if (regexec(&compiled_, std::string(text).c_str(), places.size(), places.data(), 0) != 0) return {};
  std::vector<std::string> found;
  found.reserve(places.size());
  for (const auto [start, end] : places) found.emplace_back(start < 0 ? "" : text.substr(start, end - start));
  return found;
}

MemoryFile::MemoryFile(std::string_view bytes) : file_(memfd_create("input", MFD_CLOEXEC)) {
  RECKON_CHECK(write_all(file_.get(), bytes, "a file in memory"));
}

}  // namespace reckon::fuzz
