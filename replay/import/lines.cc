#include "replay/import/lines.h"

#include <algorithm>
#include <utility>

namespace reckon {
namespace {

constexpr size_t kLongestPart = size_t{1} << 20;
constexpr size_t kSniffedBytes = 16;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

void append_utf8(uint32_t point, std::string& out) {
  if (point < 0x80) {
    out += static_cast<char>(point);
    return;
  }
  int more = point < 0x800 ? 1 : 2 + static_cast<int>(point >= 0x10000);
  out += static_cast<char>((0xFF80 >> more) | (point >> (6 * more)));
  while (more-- > 0) out += static_cast<char>(0x80 | ((point >> (6 * more)) & 0x3F));
}

}  // namespace

LineReader::LineReader(FunctionRef<std::string_view()> read) : read_(read) {
  while (undecoded_.size() < kSniffedBytes && !ended_) {
    const std::string_view chunk = read_();
    undecoded_ += chunk;
    ended_ = chunk.empty();
  }
  const std::string_view head = std::string_view(undecoded_).substr(0, kSniffedBytes);
  const auto is_wide = [&](size_t high) {
    return head.size() >= 4 && head[high] == 0 && head[high + 2] == 0 && head[1 - high] != 0 && head[3 - high] != 0;
  };
  if (head.starts_with("\xFF\xFE") || is_wide(1)) {
    encoding_ = Encoding::kUtf16Little;
  } else if (head.starts_with("\xFE\xFF") || is_wide(0)) {
    encoding_ = Encoding::kUtf16Big;
  } else if (head.find('\0') != std::string_view::npos) {
    encoding_ = Encoding::kBinary;
  }
  if (encoding_ == Encoding::kUtf8) append_text(std::exchange(undecoded_, {}));
  if (!is_binary()) decode_utf16();
}

void LineReader::decode_utf16() {
  const size_t high = encoding_ == Encoding::kUtf16Little ? 1 : 0;
  const auto unit = [&](size_t at) -> uint32_t {
    return (static_cast<uint8_t>(undecoded_[at + high]) << 8) | static_cast<uint8_t>(undecoded_[at + 1 - high]);
  };
  std::string utf8;
  size_t at = 0;
  for (; at + 2 <= undecoded_.size(); at += 2) {
    uint32_t point = unit(at);
    if ((point & 0xFC00) == 0xD800) {
      if (at + 4 > undecoded_.size()) break;
      if ((unit(at + 2) & 0xFC00) == 0xDC00) point = 0x10000 + ((point & 0x3FF) << 10) + (unit(at += 2) & 0x3FF);
    }
    append_utf8(point, utf8);
  }
  undecoded_.erase(0, at);
  append_text(utf8);
}

// CR, CRLF, and the CRCRLF of a file that was converted twice, all become LF.
void LineReader::append_text(std::string_view utf8) {
  if (!after_return_ && utf8.find('\r') == std::string_view::npos) {
    text_ += utf8;
    return;
  }
  for (const char byte : utf8) {
    const bool is_break = byte == '\r' || byte == '\n';
    if (!is_break || !after_return_) text_ += is_break ? '\n' : byte;
    after_return_ = byte == '\r';
  }
}

bool LineReader::fill() {
  const std::string_view chunk = ended_ ? std::string_view() : read_();
  ended_ = chunk.empty();
  text_.erase(0, std::exchange(position_, 0));
  if (encoding_ == Encoding::kUtf8) {
    append_text(chunk);
  } else {
    undecoded_ += chunk;
    decode_utf16();
  }
  return !ended_;
}

std::optional<Line> LineReader::next() {
  size_t end = text_.find('\n', position_);
  while (end == std::string::npos && text_.size() - position_ < kLongestPart) {
    const size_t searched = text_.size() - position_;
    if (!fill()) break;
    end = text_.find('\n', searched);
  }
  const bool has_break = end != std::string::npos;
  if (!has_break && position_ == text_.size()) return std::nullopt;
  end = std::min(end, text_.size());
  Line line{std::string_view(text_).substr(position_, end - position_), 0, at_line_start_, has_break || ended_};
  position_ = end + static_cast<size_t>(has_break);
  line.number = number_ += static_cast<uint64_t>(line.starts);
  if (line.starts && line.text.starts_with(kByteOrderMark)) line.text.remove_prefix(kByteOrderMark.size());
  at_line_start_ = has_break;
  unterminated_ = !has_break;
  return line;
}

}  // namespace reckon
