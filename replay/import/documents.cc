#include "replay/import/documents.h"

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/value/json.h"
#include "replay/import/json_splitter.h"

namespace reckon {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr size_t kMostTopKeys = 1000;

bool starts_with_word(std::string_view text, std::string_view word) {
  return text.starts_with(word) && (text.size() == word.size() || text[word.size()] == ' ');
}

// The key that a line of YAML starts with. "Warning: ..." and "error: ..." are kubectl talking.
std::string_view leading_key(std::string_view text) {
  constexpr std::string_view kKeyCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./@'\"";
  const std::string_view key = text.substr(0, text.find_first_not_of(kKeyCharacters));
  if (!starts_with_word(text.substr(key.size()), ":")) return {};
  const std::string word = to_lower(key);
  return word == "warning" || word == "error" ? std::string_view() : key;
}

// Finds where YAML documents and their items end, by indentation alone.
class YamlSplitter {
 public:
  explicit YamlSplitter(DocumentSink& sink) : sink_(&sink), draft_(Syntax::kYaml, sink) {}

  bool is_open() const { return draft_.is_open(); }

  // Whether the line lies inside a value of the open document.
  bool continues(const Line& line) const {
    return is_open() && (!line.starts || line.text.find_first_not_of(" \t") > margin_);
  }

  void take(const Line& line) {
    const size_t indent = line.text.find_first_not_of(' ');
    const std::string_view content = trim(line.text);
    if (continues(line)) {
      if (line.starts) mark_item(content, indent, line.number);
    } else if (content.empty() || !line.starts || !take_top_line(content, indent, line.number)) {
      return;
    }
    draft_.append(line.text);
    if (line.ends) draft_.append("\n");
  }

  void finish() {
    draft_.close(true);
    keys_.clear();
    in_items_ = false;
    item_indent_ = kNone;
  }

 private:
  // Returns whether the line is part of a document.
  bool take_top_line(std::string_view content, size_t indent, uint64_t number) {
    if (starts_with_word(content, "---") || content == "...") {
      finish();
      return false;
    }
    if (content.starts_with('#') || content.starts_with('%')) return is_open();
    const std::string_view key = leading_key(content);
    const bool is_item = starts_with_word(content, "-");
    if (key.empty() && !is_item) {
      sink_->noise(number);
      return false;
    }
    // Files that were joined without "---" repeat a key.
    if (indent < margin_ || keys_.contains(key)) finish();
    if (!is_open()) {
      draft_.open(number);
      margin_ = indent;
      in_items_ = is_item;
    }
    if (is_item) {
      mark_item(content, indent, number);
      return true;
    }
    draft_.end_item();
    if (keys_.size() < kMostTopKeys) keys_.emplace(key);
    in_items_ = key == "items";
    if (in_items_) draft_.begin_items();
    return true;
  }

  void mark_item(std::string_view content, size_t indent, uint64_t number) {
    if (!in_items_ || !starts_with_word(content, "-")) return;
    if (item_indent_ == kNone) item_indent_ = indent;
    if (indent == item_indent_) draft_.begin_item(number);
  }

  DocumentSink* sink_;
  Draft draft_;
  std::set<std::string, std::less<>> keys_;
  size_t margin_ = 0;
  size_t item_indent_ = kNone;
  bool in_items_ = false;
};

// CloudWatch's exports and `aws logs tail` put a time and a stream's name before each entry.
size_t json_after_prefix(std::string_view text) {
  if (text.empty() || text[0] < '0' || text[0] > '9') return kNone;
  const size_t start = text.find("{\"");
  return start != kNone && start > 0 && (text[start - 1] == ' ' || text[start - 1] == '\t') ? start : kNone;
}

// What kubectl writes to standard error while it watches, such as "W0102 15:04:05.000000 ...".
bool is_kubectl_message(std::string_view text) {
  const bool klog = text.size() > 6 && std::string_view("IWE").find(text[0]) != kNone &&
                    text.find_first_not_of("0123456789", 1) == 5 && text[5] == ' ';
  return klog || text.starts_with("Warning: ");
}

}  // namespace

void split_documents(LineReader& lines, DocumentSink& sink) {
  JsonSplitter json(sink);
  YamlSplitter yaml(sink);
  bool in_container_log = false;  // `kubectl cluster-info dump` prints them between its lists.
  bool line_is_json = false;
  uint64_t last_line = 0;
  while (std::optional<Line> line = lines.next()) {
    last_line = line->number;
    if (in_container_log || line->text.starts_with("==== START logs for ")) {
      in_container_log = line->text.find("==== END logs for ") == kNone;
      continue;
    }
    if (line->starts && is_kubectl_message(line->text)) {
      sink.noise(line->number);
      continue;
    }
    if (line->starts) {
      if (const size_t start = json_after_prefix(line->text); start != kNone) line->text.remove_prefix(start);
      line_is_json = json.is_open() || (!yaml.continues(*line) && JsonSplitter::starts_document(line->text));
    }
    if (line_is_json) {
      yaml.finish();
      json.take(*line);
    } else {
      yaml.take(*line);
    }
  }
  json.finish();
  // Half a YAML document is still YAML, so this is the only sign.
  const bool may_be_cut = yaml.is_open() && lines.unterminated();
  yaml.finish();
  if (may_be_cut)
    sink.broken(last_line, "the last line has no line break; if the file was cut off, its last object is incomplete");
}

}  // namespace reckon
