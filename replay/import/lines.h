#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/function_ref.h"

namespace reckon {

// A line without its break, or a part of a very long one.
struct Line {
  std::string_view text;
  uint64_t number = 0;
  bool starts = true;
  bool ends = true;
};

// Reads text as editors and shells save it: UTF-8 or UTF-16, with or without byte-order marks, with any line break.
class LineReader {
 public:
  explicit LineReader(FunctionRef<std::string_view()> read);

  bool is_binary() const { return encoding_ == Encoding::kBinary; }

  // The text lasts until the next call.
  std::optional<Line> next();

  // Whether the last line that next() gave had no line break.
  bool unterminated() const { return unterminated_; }

 private:
  enum class Encoding : uint8_t { kUtf8, kUtf16Little, kUtf16Big, kBinary };

  bool fill();
  void decode_utf16();
  void append_text(std::string_view utf8);

  FunctionRef<std::string_view()> read_;
  Encoding encoding_ = Encoding::kUtf8;
  std::string undecoded_;
  std::string text_;
  size_t position_ = 0;
  uint64_t number_ = 0;
  bool at_line_start_ = true;
  bool after_return_ = false;
  bool unterminated_ = false;
  bool ended_ = false;
};

}  // namespace reckon
