// These leave the run-time choice of DOM parser alone, and halve the compile time.
#define SIMDJSON_IMPLEMENTATION_ICELAKE 0
#define SIMDJSON_IMPLEMENTATION_HASWELL 0
#define SIMDJSON_IMPLEMENTATION_WESTMERE 0
#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "core/value/shape_cache.h"
#include "reckon/json.h"

namespace reckon {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kCutMarker = "\0cut: nested too deeply"sv;
constexpr std::string_view kCutMarkerJson = R"("\u0000cut: nested too deeply")";

// Turns simdjson's tree into values.
class Reader {
 public:
  Reader() { restart(); }

  simdjson::error_code parse(std::string_view text, Value& value) {
    if (text.empty()) return simdjson::EMPTY;  // It would copy from a null pointer.
    simdjson::dom::element root;
    const simdjson::error_code error = parser_.parse(text.data(), text.size()).get(root);
    if (error == simdjson::SUCCESS) value = convert(root);
    // The parser's buffers are many times the size of the text.
    if (text.size() > kLargestKeptCapacity || error == simdjson::MEMALLOC) restart();
    return error;
  }

 private:
  static constexpr size_t kLargestKeptCapacity = 256 * size_t{1024};

  void restart() {
    parser_ = simdjson::dom::parser();
    if (parser_.allocate(4096, kMaxDepth) != simdjson::SUCCESS) throw std::bad_alloc();
    values_.clear();
    keys_.clear();
  }

  Value convert(simdjson::dom::element element) {
    using simdjson::dom::element_type;
    switch (element.type()) {
      case element_type::OBJECT:
        return convert_object(element.get_object().value_unsafe());
      case element_type::ARRAY:
        return convert_array(element.get_array().value_unsafe());
      case element_type::STRING:
        return element.get_string().value_unsafe();
      case element_type::INT64:
        return element.get_int64().value_unsafe();
      case element_type::UINT64:
      case element_type::DOUBLE:
        return element.get_double().value_unsafe();
      case element_type::BOOL:
        return element.get_bool().value_unsafe();
      default:
        return nullptr;
    }
  }

  Value convert_array(simdjson::dom::array array) {
    const size_t first = values_.size();
    for (const simdjson::dom::element item : array) values_.push_back(convert(item));
    Value made = Value::array(std::span(values_).subspan(first));
    values_.resize(first);
    return made;
  }

  Value convert_object(simdjson::dom::object object) {
    const size_t first = values_.size();
    const size_t first_key = keys_.size();
    for (auto member = object.begin(); member != object.end(); ++member) {
      keys_.push_back(member.key());
      values_.push_back(convert(member.value()));
    }
    Value made = object_of(std::span(keys_).subspan(first_key), std::span(values_).subspan(first));
    values_.resize(first);
    keys_.resize(first_key);
    return made;
  }

  simdjson::dom::parser parser_;
  std::vector<Value> values_;
  std::vector<std::string_view> keys_;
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
std::string repaired(std::string_view text, int deepest_kept, bool& cut) {
  std::string out;
  for (int depth = 0; !text.empty();) {
    const std::string_view token = text.substr(0, token_length(text));
    text.remove_prefix(token.size());
    if ((token == "[" || token == "{") && ++depth == deepest_kept + 1) {
      out += kCutMarkerJson;
      cut = true;
    }
    if (depth <= deepest_kept) out.append(token).append(is_oversized_integer(token) ? "e0" : "");
    if (token == "]" || token == "}") --depth;
  }
  return out;
}

}  // namespace

Result<Value> parse_json_cutting(std::string_view text, bool& cut) {
  static thread_local Reader reader;
  cut = false;
  Value value;
  simdjson::error_code error = reader.parse(text, value);
  if (error == simdjson::NUMBER_ERROR) error = reader.parse(repaired(text, kMaxDepth, cut), value);
  if (error == simdjson::DEPTH_ERROR) error = reader.parse(repaired(text, kMaxDepth - 2, cut), value);
  if (error != simdjson::SUCCESS) return fail(std::string("invalid JSON: ") + simdjson::error_message(error));
  return value;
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
