#include "replay/report/pool.h"

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <string_view>

#include "reckon/json.h"
#include "reckon/text.h"

namespace reckon {
namespace {

constexpr size_t kLongestPiece = 4096;
constexpr size_t kWordsInAPiece = 64;
constexpr int64_t kLargestExact = int64_t{1} << 53;

// A piece ends after a word that its hash picks, so that an edit leaves the other pieces as they were.
std::string_view first_piece(std::string_view text) {
  const std::string_view most = clip(text, kLongestPiece);
  size_t end = 0;
  for (size_t next = 0; (next = most.find_first_of("\n ,", end)) != std::string_view::npos;) {
    const size_t hash = std::hash<std::string_view>()(most.substr(end, next - end));
    end = next + 1;
    if (hash % kWordsInAPiece == 0 && end > kWordsInAPiece) return most.substr(0, end);
  }
  return end != 0 ? most.substr(0, end) : most.empty() ? text.substr(0, kLongestPiece) : most;
}

}  // namespace

size_t Pool::add(const Value& value) {
  const auto known = indexes_.find(value);
  return known != indexes_.end() ? known->second : append(value, item_for(value));
}

std::string Pool::item_for(const Value& value) {
  std::string list;
  const auto name = [&](auto index) { list.append(list.empty() ? "" : ",").append(std::to_string(index)); };
  if (value.is_array() || value.is_object()) {
    if (value.is_object()) name(-1 - static_cast<int64_t>(add(value.shape().or_else(Value::array()))));
    for (const Value& child : value.children()) name(add(child));
    return fmt::format("[{}]", list);
  }
  if (value.str().size() > kLongestPiece) {
    for (std::string_view rest = value.str(); !rest.empty();) {
      const std::string_view piece = first_piece(rest);
      name(add(piece));
      rest.remove_prefix(piece.size());
    }
    return fmt::format(R"({{"text":[{}]}})", list);
  }
  const bool is_inexact =
      value.type() == Value::Type::kInt && (value.integer() > kLargestExact || value.integer() < -kLargestExact);
  return is_inexact ? fmt::format(R"({{"integer":"{}"}})", value.integer()) : to_json(value);
}

size_t Pool::append(const Value& value, const std::string& item) {
  if (!indexes_.empty()) json_ += ',';
  for (const char c : item) c == '<' ? json_ += "\\u003c" : json_ += c;
  return indexes_.emplace(value, indexes_.size()).first->second;
}

}  // namespace reckon
