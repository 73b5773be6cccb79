#include "adapters/kube/framing.h"

#include "reckon/text.h"

namespace reckon {
namespace {

constexpr size_t kLargestKeptBuffer = size_t{64} << 10;

void append_bounded(std::string& buffer, std::string_view data) {
  buffer.append(data.substr(0, kLongestPiece - buffer.size()));
}

// Most pieces lie within one read, and are never copied.
void finish_piece(std::string& partial, std::string_view last_part, TakePiece take) {
  if (partial.empty()) {
    if (!last_part.empty()) take(last_part);
    return;
  }
  append_bounded(partial, last_part);
  take(partial);
  partial.clear();
  if (partial.capacity() > kLargestKeptBuffer) partial.shrink_to_fit();
}

bool ends_with_items_key(std::string_view text) {
  text = trim(text);
  return text.ends_with(':') && trim(text.substr(0, text.size() - 1)).ends_with("\"items\"");
}

}  // namespace

void LineSplitter::feed(std::string_view data, TakePiece take) {
  for (size_t end = 0; (end = data.find('\n')) != std::string_view::npos; data.remove_prefix(end + 1)) {
    finish_piece(partial_, data.substr(0, end), take);
  }
  append_bounded(partial_, data);
}

void ListSplitter::feed(std::string_view data, TakePiece take) {
  while (!data.empty()) {
    if (!item_.is_open()) data.remove_prefix(scan_envelope(data));
    if (data.empty()) return;
    const size_t length = item_.scan(data);
    if (!item_.is_open()) {
      finish_piece(partial_, data.substr(0, length), take);
    } else {
      append_bounded(partial_, data);
    }
    data.remove_prefix(length);
  }
}

// Follows strings and their escapes. True if `c` is part of one.
bool ListSplitter::in_text(char c) {
  if (escaped_) {
    escaped_ = false;
  } else if (c == '"') {
    in_string_ = !in_string_;
    return true;
  } else {
    escaped_ = in_string_ && c == '\\';
  }
  return in_string_;
}

// Up to the start of the next item.
size_t ListSplitter::scan_envelope(std::string_view data) {
  for (size_t at = 0; at < data.size(); ++at) {
    const char c = data[at];
    if (!in_text(c)) {
      const bool between_items = in_items_ && depth_ == 2;
      if (between_items && c == '{') return at;
      if (between_items && c == ',') continue;
      if (c == '[' && depth_ == 1) in_items_ = ends_with_items_key(envelope_);
      if (c == '[' || c == '{') ++depth_;
      if ((c == ']' || c == '}') && --depth_ == 1) in_items_ = false;
    }
    if (envelope_.size() < kLongestPiece) envelope_ += c;
  }
  return data.size();
}

}  // namespace reckon
