// These leave the run-time choice of DOM parser alone, and halve the compile time.
#define SIMDJSON_IMPLEMENTATION_ICELAKE 0
#define SIMDJSON_IMPLEMENTATION_HASWELL 0
#define SIMDJSON_IMPLEMENTATION_WESTMERE 0
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "core/value/json.h"
#include "core/value/object_json.h"

namespace reckon {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kCutMarker = "\0cut: nested too deeply"sv;
constexpr std::string_view kCutMarkerJson = R"("\u0000cut: nested too deeply")";

// Turns simdjson's tree into values. Objects repeat few key sequences, so each is sorted and interned only once.
class Reader {
 public:
  Reader() { restart(); }

  // `take` gets the document's root.
  template <typename Take>
  simdjson::error_code parse(std::string_view text, const Take& take) {
    simdjson::dom::element root;
    const simdjson::error_code error = parser_.parse(text.data(), text.size()).get(root);
    if (error == simdjson::SUCCESS) take(root);
    // The parser's buffers are many times the size of the text.
    if (text.size() > kLargestKeptCapacity || error == simdjson::MEMALLOC) restart();
    return error;
  }

  // Whatever equals the same part of `like` is taken from there, which costs a comparison and no look-up.
  Value convert(simdjson::dom::element element, const Value& like) {
    Value other;
    if (matches(element, like, other)) other = like;
    return other;
  }

 private:
  static constexpr size_t kLargestKeptCapacity = 256 * size_t{1024};
  static constexpr size_t kLargestCachedShape = 64;

  struct Shape {
    Value keys;
    std::array<uint8_t, kLargestCachedShape> place{};  // Of each key as written, among `keys`.
  };

  void restart() {
    parser_ = simdjson::dom::parser();
    if (parser_.allocate(4096, kMaxDepth) != simdjson::SUCCESS) throw std::bad_alloc();
    values_.clear();
    keys_.clear();
  }

  // If it does not, `other` is what it is instead.
  bool matches(simdjson::dom::element element, const Value& like, Value& other) {
    using simdjson::dom::element_type;
    switch (element.type()) {
      case element_type::OBJECT:
        return object_matches(element.get_object().value_unsafe(), like, other);
      case element_type::ARRAY:
        return array_matches(element.get_array().value_unsafe(), like, other);
      case element_type::STRING: {
        const std::string_view text = element.get_string().value_unsafe();
        if (like.str() == text && like.is_string()) return true;
        other = text;
        return false;
      }
      case element_type::INT64:
        other = element.get_int64().value_unsafe();
        break;
      case element_type::UINT64:
      case element_type::DOUBLE:
        other = element.get_double().value_unsafe();
        break;
      case element_type::BOOL:
        other = element.get_bool().value_unsafe();
        break;
      default:
        other = nullptr;
    }
    return other == like;
  }

  // Children go on the stack only from the first that differs; those before it are then copied from `known`.
  void take_child(simdjson::dom::element element, const Value& like, std::span<const Value> known, size_t index,
                  bool& same) {
    Value other;
    const bool matched = matches(element, like, other);
    if (matched && same) return;
    if (std::exchange(same, false))
      values_.insert(values_.end(), known.begin(), known.begin() + static_cast<ptrdiff_t>(index));
    if (matched) other = like;
    values_.push_back(std::move(other));
  }

  bool array_matches(simdjson::dom::array array, const Value& like, Value& other) {
    const std::span<const Value> known = like.is_array() ? like.children() : std::span<const Value>();
    like.prefetch_children();
    const size_t first = values_.size();
    size_t count = 0;
    bool same = like.is_array();
    for (const simdjson::dom::element item : array) {
      take_child(item, count < known.size() ? known[count] : nothing_, known, count, same);
      ++count;
    }
    if (same && count == known.size()) return true;
    other = Value::array(same ? known.first(count) : std::span(values_).subspan(first));
    values_.resize(first);
    return false;
  }

  bool object_matches(simdjson::dom::object object, const Value& like, Value& other) {
    if (object.begin() == object.end()) {
      if (like != empty_object_) other = empty_object_;
      return like == empty_object_;
    }
    like.prefetch_children();
    const Value& shape = like.shape();
    const std::span<const Value> keys = shape.children();
    const std::span<const Value> known = like.children();
    const size_t first = values_.size();
    size_t count = 0;
    bool same = true;
    auto member = object.begin();
    for (; member != object.end() && count < keys.size() && keys[count].str() == member.key(); ++member, ++count) {
      take_child(member.value(), known[count], known, count, same);
    }
    const bool same_keys = member == object.end() && count == keys.size();
    if (same_keys && same) return true;
    if (same) values_.insert(values_.end(), known.begin(), known.begin() + static_cast<ptrdiff_t>(count));
    if (same_keys) {
      values_.insert(values_.begin() + static_cast<ptrdiff_t>(first), shape);
      other = Value::object_from_shape(std::span(values_).subspan(first));
    } else {
      for (; member != object.end(); ++member) values_.push_back(convert(member.value(), like.member(member.key())));
      other = assemble(object, std::span(values_).subspan(first));
    }
    values_.resize(first);
    return other == like;
  }

  Value assemble(simdjson::dom::object object, std::span<Value> values) {
    keys_.clear();
    size_t hash = 0;
    for (auto member = object.begin(); member != object.end(); ++member) {
      const std::string_view key = keys_.emplace_back(member.key());
      const size_t ends =
          key.empty() ? 0 : (static_cast<uint8_t>(key[key.size() / 2]) << 8) | static_cast<uint8_t>(key.back());
      hash = (hash + key.size() + (ends << 8)) * 0x9E3779B97F4A7C15;
    }
    return assemble(shapes_[hash >> 54], keys_, values);
  }

  Value assemble(Shape& shape, std::span<const std::string_view> keys, std::span<Value> values) {
    const std::span<const Value> known = shape.keys.children();
    bool same = known.size() == keys.size();
    for (size_t i = 0; same && i < keys.size(); ++i) same = known[shape.place[i]].str() == keys[i];
    if (same) {
      slots_[0] = shape.keys;
      for (size_t i = 0; i < keys.size(); ++i) slots_[shape.place[i] + 1] = std::move(values[i]);
      return Value::object_from_shape(std::span(slots_).first(keys.size() + 1));
    }
    std::vector<Value::Member> members;
    members.reserve(keys.size());
    for (size_t i = 0; i < keys.size(); ++i) members.push_back({keys[i], std::move(values[i])});
    Value made = Value::object(members);
    if (made.size() == keys.size() && keys.size() <= kLargestCachedShape) {
      shape.keys = made.shape();
      const std::span<const Value> in_order = shape.keys.children();
      for (size_t i = 0; i < keys.size(); ++i) {
        shape.place[i] = std::ranges::lower_bound(in_order, keys[i], {}, &Value::str) - in_order.begin();
      }
    }
    return made;
  }

  simdjson::dom::parser parser_;
  std::vector<Value> values_;
  std::vector<std::string_view> keys_;
  std::vector<Shape> shapes_ = std::vector<Shape>(1024);
  std::array<Value, kLargestCachedShape + 1> slots_;
  Value nothing_;
  Value empty_object_ = Value::object();
};

size_t token_length(std::string_view text) {
  if (text[0] == '"') {
    size_t end = 1;
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
  }
  return std::clamp<size_t>(text.find_first_not_of("+-.0123456789eE"), 1, text.size());
}

bool is_oversized_integer(std::string_view token) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(token.begin(), token.end(), number);
  return error == std::errc::result_out_of_range && end == token.end();
}

// Rewrites the two things that are valid JSON and that simdjson refuses: huge integers and deep nesting.
std::string repaired(std::string_view text, bool& cut) {
  constexpr int kDeepestKept = kMaxDepth - 2;
  std::string out;
  for (int depth = 0; !text.empty();) {
    const std::string_view token = text.substr(0, token_length(text));
    text.remove_prefix(token.size());
    if ((token == "[" || token == "{") && ++depth == kDeepestKept + 1) {
      out += kCutMarkerJson;
      cut = true;
    }
    if (depth <= kDeepestKept) out.append(token).append(is_oversized_integer(token) ? "e0" : "");
    if (token == "]" || token == "}") --depth;
  }
  return out;
}

Reader& this_threads_reader() {
  static thread_local Reader reader;
  return reader;
}

template <typename Take>
Result<void> parse_repairing(std::string_view text, bool& cut, const Take& take) {
  cut = false;
  simdjson::error_code error = this_threads_reader().parse(text, take);
  if (error == simdjson::NUMBER_ERROR || error == simdjson::DEPTH_ERROR)
    error = this_threads_reader().parse(repaired(text, cut), take);
  if (error != simdjson::SUCCESS) return fail(std::string("invalid JSON: ") + simdjson::error_message(error));
  return {};
}

std::string_view text_of(simdjson::simdjson_result<simdjson::dom::element> element) {
  std::string_view text;
  return element.get(text) == simdjson::SUCCESS ? text : std::string_view();
}

Value convert_object(simdjson::dom::element object, FindPrevious previous) {
  const auto metadata = object["metadata"];
  return this_threads_reader().convert(object, previous(text_of(metadata["namespace"]), text_of(metadata["name"])));
}

}  // namespace

Result<Value> parse_json_cutting(std::string_view text, bool& cut) {
  Value value;
  RECKON_TRY(parse_repairing(text, cut,
                             [&](simdjson::dom::element root) { value = this_threads_reader().convert(root, {}); }));
  return value;
}

Value parse_object(std::string_view text, FindPrevious previous) {
  Value object;
  bool cut = false;
  static_cast<void>(
      parse_repairing(text, cut, [&](simdjson::dom::element root) { object = convert_object(root, previous); }));
  return object;
}

WatchEvent parse_watch_event(std::string_view text, FindPrevious previous) {
  WatchEvent event;
  bool cut = false;
  static_cast<void>(parse_repairing(text, cut, [&](simdjson::dom::element root) {
    simdjson::dom::element object;
    if (root["object"].get(object) == simdjson::SUCCESS)
      event = {std::string(text_of(root["type"])), convert_object(object, previous)};
  }));
  return event;
}

Result<Value> parse_json(std::string_view text) {
  bool cut = false;
  Result<Value> value = parse_json_cutting(text, cut);
  if (cut) return fail("the JSON is nested more than " + std::to_string(kMaxDepth) + " levels deep");
  return value;
}

bool has_cut_part(const Value& value) {
  return value.str() == kCutMarker || std::ranges::any_of(value.children(), has_cut_part);
}

}  // namespace reckon
