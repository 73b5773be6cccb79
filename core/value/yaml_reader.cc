#include <fmt/core.h>
#include <yaml.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "reckon/json.h"
#include "reckon/text.h"
#include "reckon/yaml.h"

namespace reckon {
namespace {

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

Value resolve_number(std::string_view text) {
  std::string plain(text);
  std::erase(plain, '_');
  std::string_view digits = plain;
  const bool negative = digits.starts_with('-');
  if (negative || digits.starts_with('+')) digits.remove_prefix(1);
  if (digits.empty() || digits.find_first_of(".0123456789") != 0) return {};

  constexpr std::pair<std::string_view, int> kBases[] = {{"0x", 16}, {"0X", 16}, {"0b", 2}, {"0B", 2},
                                                         {"0O", 8},  {"0o", 8},  {"0", 8},  {"", 10}};
  const auto& [prefix, base] =
      *std::ranges::find_if(kBases, [&](const auto& row) { return digits.starts_with(row.first); });
  uint64_t magnitude = 0;
  const auto whole = std::from_chars(digits.begin() + prefix.size(), digits.end(), magnitude, base);
  if (whole.ec == std::errc() && whole.ptr == digits.end()) {
    if (magnitude <= uint64_t{INT64_MAX} + (negative ? 1 : 0))
      return static_cast<int64_t>(negative ? 0 - magnitude : magnitude);
    if (digits.size() == plain.size()) return static_cast<double>(magnitude);  // Go then tries it as unsigned.
  }
  double number = 0;
  const auto real = std::from_chars(digits.begin(), digits.end(), number);
  if (real.ec != std::errc() || real.ptr != digits.end()) return {};
  return negative ? -number : number;
}

std::string_view text_of(const yaml_char_t* text) { return text == nullptr ? "" : reinterpret_cast<const char*>(text); }

class Reader {
 public:
  Reader(std::string_view text, size_t first_line) : text_(text), first_line_(first_line) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text.empty() ? "" : text.data()),
                                 text.size());
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  Result<std::vector<Value>> documents(size_t most = SIZE_MAX) {
    std::vector<Value> all;
    RECKON_TRY(advance());
    for (;;) {
      RECKON_TRY(advance());
      if (event_.type != YAML_DOCUMENT_START_EVENT) return all;
      anchors_.clear();
      aliased_ = 0;
      RECKON_TRY(advance());
      const Result<Node> document = node(0);
      RECKON_TRY(document);
      if (!document->value.is_null()) all.push_back(document->value);
      if (all.size() == most) return all;
      RECKON_TRY(advance());
    }
  }

 private:
  // With its size once aliases are expanded.
  struct Node {
    Value value;
    size_t weight = 1;
    int height = 0;

    void include(const Node& child) {
      weight += child.weight;
      height = std::max(height, child.height + 1);
    }
  };

  tl::unexpected<Error> error_at(size_t line, std::string_view problem) const {
    return fail(fmt::format("invalid YAML at line {}: {}", line + first_line_, problem));
  }
  tl::unexpected<Error> error(std::string_view problem) const { return error_at(event_.start_mark.line, problem); }

  Result<void> advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return {};
    const size_t line = parser_.error == YAML_READER_ERROR
                            ? static_cast<size_t>(std::ranges::count(text_.substr(0, parser_.problem_offset), '\n'))
                            : parser_.problem_mark.line;
    return error_at(line, parser_.problem != nullptr ? parser_.problem : "out of memory");
  }

  Result<Node> node(int depth) {
    if (depth >= kMaxDepth) return error(fmt::format("nested more than {} levels deep", kMaxDepth));
    switch (event_.type) {
      case YAML_ALIAS_EVENT:
        return alias(depth);
      case YAML_SCALAR_EVENT:
        return remember(std::string(text_of(event_.data.scalar.anchor)), Node{scalar()});
      case YAML_SEQUENCE_START_EVENT: {
        const std::string anchor(text_of(event_.data.sequence_start.anchor));
        return remember(anchor, sequence(depth));
      }
      default: {
        const std::string anchor(text_of(event_.data.mapping_start.anchor));
        return remember(anchor, mapping(depth));
      }
    }
  }

  Result<Node> remember(const std::string& anchor, Result<Node> made) {
    if (made && !anchor.empty()) anchors_[anchor] = *made;
    return made;
  }

  Result<Node> alias(int depth) {
    const auto found = anchors_.find(std::string(text_of(event_.data.alias.anchor)));
    if (found == anchors_.end()) return error("an alias names no earlier anchor");
    aliased_ += found->second.weight;
    if (aliased_ > kMaxAliasedValues)
      return error(fmt::format("aliases expand to more than {} values", kMaxAliasedValues));
    if (depth + found->second.height >= kMaxDepth)
      return error(fmt::format("nested more than {} levels deep", kMaxDepth));
    return found->second;
  }

  Value scalar() const {
    const std::string_view text(reinterpret_cast<const char*>(event_.data.scalar.value), event_.data.scalar.length);
    const std::string_view tag = text_of(event_.data.scalar.tag);
    if (tag == "tag:yaml.org,2002:binary") return base64_decode(text).value_or(std::string(text));
    const bool typed = tag.empty() ? event_.data.scalar.style == YAML_PLAIN_SCALAR_STYLE
                                   : is_one_of(tag, {YAML_INT_TAG, YAML_FLOAT_TAG, YAML_BOOL_TAG, YAML_NULL_TAG});
    return typed ? resolve_yaml_scalar(text) : Value(text);
  }

  // A long string weighs as much as the values that would fill its place.
  Result<Node> child(Node& parent, int depth) {
    Result<Node> made = node(depth + 1);
    if (!made) return made;
    parent.include(*made);
    parent.weight += made->value.str().size() / 64;
    if (event_.type == YAML_ALIAS_EVENT) aliased_ += made->value.str().size() / 64;
    RECKON_TRY(advance());
    return made;
  }

  Result<Node> sequence(int depth) {
    Node made;
    std::vector<Value> items;
    RECKON_TRY(advance());
    while (event_.type != YAML_SEQUENCE_END_EVENT) {
      const Result<Node> item = child(made, depth);
      RECKON_TRY(item);
      items.push_back(item->value);
    }
    made.value = Value::array(items);
    return made;
  }

  Result<Node> mapping(int depth) {
    Node made;
    std::vector<Value> owners;  // Of the text that the members' keys point to.
    std::vector<Value::Member> inherited;
    std::vector<Value::Member> members;
    RECKON_TRY(advance());
    while (event_.type != YAML_MAPPING_END_EVENT) {
      const bool plain = event_.type == YAML_SCALAR_EVENT && event_.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
      const Result<Node> key = child(made, depth);
      RECKON_TRY(key);
      if (key->value.is_array() || key->value.is_object()) return error("a key must be a scalar");
      const Result<Node> value = child(made, depth);
      RECKON_TRY(value);
      if (plain && key->value.str() == "<<") {
        const Value& merged =
            owners.emplace_back(value->value.is_array() ? value->value : Value::array({value->value}));
        for (size_t i = merged.size(); i-- > 0;) {  // Earlier maps win.
          if (!merged.item(i).is_object()) return error("only maps can be merged with <<");
          for (Value::Member member : merged.item(i).members()) inherited.push_back(std::move(member));
        }
      } else {
        members.push_back(
            {owners.emplace_back(key->value.is_string() ? key->value : to_json(key->value)).str(), value->value});
      }
    }
    members.insert(members.begin(), inherited.begin(), inherited.end());
    made.value = Value::object(members);
    return made;
  }

  std::string_view text_;
  size_t first_line_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::map<std::string, Node> anchors_;
  size_t aliased_ = 0;
};

Result<Value> one_document(std::string_view text, size_t most_read) {
  // Some of JSON's escapes are not YAML 1.1's.
  if (trim(text).starts_with('{')) {
    if (Result<Value> json = parse_json(text)) return json;
  }
  const Result<std::vector<Value>> documents = Reader(text, 1).documents(most_read);
  RECKON_TRY(documents);
  if (documents->size() > 1) return fail(fmt::format("expected one YAML document, found {}", documents->size()));
  return documents->empty() ? Value() : documents->front();
}

}  // namespace

Value resolve_yaml_scalar(std::string_view text) {
  if (is_one_of(text, {"", "~", "null", "Null", "NULL"})) return nullptr;
  if (is_one_of(text, {"y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"})) return true;
  if (is_one_of(text, {"n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"})) return false;
  if (text.find_first_of("+-.0123456789") != 0) return text;
  const Value number = resolve_number(text);
  return number ? number : Value(text);
}

Result<std::vector<Value>> parse_yaml_documents(std::string_view text, size_t first_line) {
  return Reader(text, first_line).documents();
}

Result<Value> parse_yaml(std::string_view text) { return one_document(text, SIZE_MAX); }

Result<Value> parse_first_yaml_document(std::string_view text) { return one_document(text, 1); }

}  // namespace reckon
