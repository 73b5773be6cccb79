#include "replay/import/json_splitter.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/value/json.h"

namespace reckon {
namespace {

// Deeper than any parser here accepts; it only keeps a flood of brackets from filling memory.
constexpr size_t kDeepestTracked = size_t{1} << 16;

bool ends_with_list_member(std::string_view text) {
  text = trim(text);
  if (!text.ends_with(':')) return false;
  text = trim(text.substr(0, text.size() - 1));
  return std::ranges::any_of(kListMembers,
                             [&](std::string_view name) { return text.ends_with('"' + std::string(name) + '"'); });
}

}  // namespace

// A prompt such as "[me@host ~]$" does not.
bool JsonSplitter::starts_document(std::string_view text) {
  text = trim(text);
  if (!text.starts_with('{') && !text.starts_with('[')) return false;
  const std::string_view rest = trim(text.substr(1));
  return rest.empty() || std::string_view(text[0] == '{' ? "\"}" : "{[]").find(rest[0]) != std::string_view::npos;
}

void JsonSplitter::take(Line line) {
  if (line.starts) resynchronise(line.text);
  if (!is_open() && line.ends && line.text.ends_with('}')) {
    if (const Result<Value> value = parse_json(line.text)) return sink_->document(*value, {}, line.number);
  }
  while (!line.text.empty()) {
    if (!is_open()) {
      line.text.remove_prefix(std::min(line.text.find_first_not_of(" \t,"), line.text.size()));
      if (line.text.empty()) break;
      if (!starts_document(line.text)) return sink_->noise(line.number);
      draft_.open(line.number);
      indented_ = trim(line.text).size() == 1;
    }
    line.text.remove_prefix(scan(line.text, line.number));
  }
  if (!line.ends || !is_open()) return;
  draft_.append("\n");
  in_string_ = escaped_ = false;  // No string spans lines.
}

// A brace where the last document or item had its first one means that that one was never closed.
void JsonSplitter::resynchronise(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t");
  const bool brace = first != std::string_view::npos && text[first] == '{';
  indent_ = brace ? first : 0;
  if (!brace || !is_open()) return;
  const bool fits = last_ == ':' || (open_.back() == '[' && (last_ == '[' || last_ == ','));
  if (indent_ == 0 && !at_item_level() && !(fits && indented_)) {
    finish();
  } else if (indent_ != 0 && indent_ == item_indent_ && items_depth_ != 0 && open_.size() > items_depth_) {
    open_.resize(items_depth_);
  }
}

// Returns how much of the text belongs to the open document.
size_t JsonSplitter::scan(std::string_view text, uint64_t line) {
  size_t copied = 0;
  const auto copy_up_to = [&](size_t end) { draft_.append(text.substr(copied, end - copied)), copied = end; };
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (in_string_) {
      in_string_ = escaped_ || c != '"';
      escaped_ = !escaped_ && c == '\\';
      continue;
    }
    if (c != ' ' && c != '\t') last_ = c;
    if (c == '"') {
      in_string_ = true;
    } else if (c == '{' || c == '[') {
      copy_up_to(at);
      enter(c, line);
      copied = at + 1;
    } else if (c == '}' || c == ']') {
      copy_up_to(at + 1);
      leave();
      if (!is_open()) return copied;
    }
  }
  copy_up_to(text.size());
  return text.size();
}

void JsonSplitter::enter(char bracket, uint64_t line) {
  if (at_item_level()) {
    draft_.begin_item(line);
    item_indent_ = indent_;
  }
  const bool opens_items = bracket == '[' && (open_.empty() || (open_ == "{" && ends_with_list_member(draft_.text())));
  draft_.append({&bracket, 1});
  if (open_.size() < kDeepestTracked) open_ += bracket;
  if (!opens_items) return;
  items_depth_ = open_.size();
  draft_.begin_items();
}

void JsonSplitter::leave() {
  open_.pop_back();
  if (at_item_level()) draft_.end_item();
  if (open_.size() < items_depth_) items_depth_ = 0;
  if (open_.empty()) draft_.close(true);
}

void JsonSplitter::finish() {
  draft_.close(false);
  open_.clear();
  items_depth_ = 0;
  in_string_ = escaped_ = false;
}

}  // namespace reckon
