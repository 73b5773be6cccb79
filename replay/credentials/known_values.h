#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace reckon {

// The bytes of a text from `begin` up to `end`.
struct Span {
  size_t begin = 0;
  size_t end = 0;
};

// What a history masks in its objects, so that a message which quotes one can be masked too; and the names that it
// shows anyway, which are never taken for credentials.
class KnownValues {
 public:
  // Values that are too short to be told from ordinary text, or too long to be quoted, are not kept.
  void add_credential(std::string_view value);
  void add_name(std::string_view name) { names_.emplace(name); }

  bool is_name(std::string_view text) const { return names_.contains(text); }

  // Adds each place where a value stands in the text, other than as a piece of a longer word.
  void find(std::string_view text, std::vector<Span>& found) const;

 private:
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using Texts = std::unordered_set<std::string, TextHash, std::equal_to<>>;

  Texts values_;
  Texts names_;
  std::unordered_map<std::string, std::set<size_t, std::greater<>>, TextHash, std::equal_to<>> lengths_by_head_;
};

}  // namespace reckon
