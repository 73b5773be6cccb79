#include "core/value/object_json.h"

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>  // Picks the widest vectors that the processor has.
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "core/base/same_text.h"
#include "core/value/object_end.h"
#include "core/value/prefetch.h"
#include "core/value/shape_cache.h"
#include "reckon/check.h"
#include "reckon/json.h"

namespace reckon {
namespace {

constexpr int kDeepest = 48;
constexpr int kDeepestHashed = 6;
constexpr size_t kOpeningBytes = 32;
constexpr ptrdiff_t kLongestRecent = 4096;
constexpr size_t kLongestInteger = 18;
constexpr size_t kLargestKeptStack = 4096;

// Of metadata.managedFields[].fieldsV1. Its members, such as f:spec, are one deeper.
constexpr int kFieldSetDepth = 4;
constexpr size_t kFieldSetsKept = 2048;
constexpr size_t kLongestKeptFieldSet = 16384;

uint64_t word_at(const char* at) {
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

// The first byte that is a quote, a backslash, a control character or not ASCII.
const char* end_of_plain_text(const char* at, const char* end) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t kOnes = 0x0101010101010101;
  for (; end - at >= 8; at += 8) {
    const uint64_t word = word_at(at);
    // A borrow can mark a wrong byte only after a right one.
    const uint64_t marks =
        (((word ^ (kOnes * '"')) - kOnes) | ((word ^ (kOnes * '\\')) - kOnes) | (word - (kOnes * ' ')) | word) &
        (kOnes * 0x80);
    if (marks != 0) return at + (std::countr_zero(marks) / 8);
  }
  return std::find_if(at, end, [](uint8_t c) { return c == '"' || c == '\\' || c < ' ' || c >= 0x80; });
}

// Every update changes the metadata, most the status, and few the spec.
void prefetch_usual_changes(const Value& object) {
  prefetch_children(object);
  const std::array<Value, 2> parts{object.member("metadata"), object.member("status")};
  prefetch_trees(parts, 4);
}

// Reads the compact JSON that API servers write. Each object or list remembers the length and hash of the text that
// it was read from, so the part of `like` in its place is taken whole if the same text comes again.
//
// It decides nothing hard. Escapes, text beyond ASCII and unusual numbers go to parse_json() token by token, and at
// white space, great depth or any error it gives up, so that the caller asks parse_json_cutting().
class CompactReader {
 public:
  CompactReader() { XXH3_generateSecret_fromSeed(key_.data(), 0); }

  void set_key(std::string_view key) {
    RECKON_CHECK(key.size() == key_.size());
    std::ranges::copy(key, key_.begin());
  }

  // Takes the value that the text starts with. Absent if it gives up.
  Value take(std::string_view& text, const Value& like, std::span<Value> recent) {
    recent_ = recent;
    at_ = text.data();
    end_ = at_ + text.size();
    values_.clear();
    keys_.clear();
    Value value = read(like, 0) ? std::move(values_.back()) : Value();
    text = {at_, end_};
    values_.clear();
    escaped_keys_.clear();
    if (values_.capacity() > kLargestKeptStack) {
      values_ = std::vector<Value>();
      keys_ = std::vector<std::string_view>();
      escaped_keys_ = std::vector<Value>();
    }
    return value;
  }

 private:
  bool skip(char wanted) {
    if (at_ == end_ || *at_ != wanted) return false;
    ++at_;
    return true;
  }

  // Each of these pushes one value if it succeeds.
  bool read(const Value& like, int depth) {
    if (at_ == end_) return false;
    if (*at_ == '"') return read_string(like);
    return *at_ == '{' || *at_ == '[' ? read_container(like, depth) : read_scalar();
  }

  // Takes `like` whole if it was read from the text that comes next. `seen` gets any spelling that was worked out.
  bool take_unchanged(const Value& like, char closer, heap::Spelling& seen) {
    if (!like.is_object() && !like.is_array()) return false;
    const heap::Spelling known = heap::node(like.identity()).spelling();
    if (known.length == 0 || known.length > end_ - at_ || at_[known.length - 1] != closer) return false;
    if (seen.length != known.length) seen = spelling_of(at_, known.length);
    if (seen != known) return false;
    at_ += known.length;
    values_.push_back(like);
    return true;
  }

  // The place of the latest container whose text opened as this one does, or null.
  Value* recent_place() const {
    if (recent_.empty() || static_cast<size_t>(end_ - at_) < kOpeningBytes) return nullptr;
    uint64_t hash = 0;
    for (size_t i = 0; i < kOpeningBytes; i += sizeof hash)
      hash = (std::rotl(hash, 29) ^ word_at(at_ + i)) * 0x9E3779B97F4A7C15;
    return &recent_[((hash >> 32) * recent_.size()) >> 32];
  }

  // A manager's fields are mostly the same in all objects of a kind, so they are looked up by their text.
  bool read_field_set(const Value& like, int depth) {
    if (at_ == end_ || *at_ != '{') return read(like, depth);
    heap::Spelling seen;
    if (take_unchanged(like, '}', seen)) return true;
    const size_t length = ObjectEnd().scan({at_, std::min<size_t>(end_ - at_, kLongestKeptFieldSet)});
    if (seen.length != length) seen = spelling_of(at_, length);
    Value& kept = field_sets_[seen.hash_low % field_sets_.size()];
    if (take_unchanged(kept, '}', seen)) return true;
    if (!read_container(like, depth)) return false;
    if (length < kLongestKeptFieldSet) kept = values_.back();
    return true;
  }

  bool read_container(const Value& like, int depth) {
    const char* const start = at_;
    const bool hashed = depth <= kDeepestHashed;
    const char closer = *start == '{' ? '}' : ']';
    heap::Spelling seen;
    if (hashed && take_unchanged(like, closer, seen)) return true;
    Value* const recent = hashed && depth > 0 ? recent_place() : nullptr;
    if (recent != nullptr && take_unchanged(*recent, closer, seen)) return true;
    if (depth == 0) {
      prefetch_usual_changes(like);
    } else {
      prefetch_children(like);
    }
    ++at_;
    if (depth == kDeepest || !(closer == '}' ? read_object(like, depth + 1) : read_array(like, depth + 1)))
      return false;
    if (hashed && at_ - start <= UINT32_MAX)
      heap::node(values_.back().identity()).spelling() =
          seen.length == at_ - start ? seen : spelling_of(start, at_ - start);
    if (recent != nullptr && at_ - start <= kLongestRecent) *recent = values_.back();
    return true;
  }

  heap::Spelling spelling_of(const char* text, size_t length) const {
    const uint64_t hash = XXH3_64bits_withSecret(text, length, key_.data(), key_.size());
    return {static_cast<uint32_t>(length), static_cast<uint32_t>(hash), static_cast<uint32_t>(hash >> 32)};
  }

  bool read_array(const Value& like, int depth) {
    const std::span<const Value> known = like.is_array() ? like.children() : std::span<const Value>();
    const size_t first = values_.size();
    for (size_t count = 0; !skip(']'); ++count) {
      if ((count > 0 && !skip(',')) || !read(count < known.size() ? known[count] : nothing_, depth)) return false;
    }
    const std::span<const Value> items = std::span(values_).subspan(first);
    return replace_from(first, like.is_array() && std::ranges::equal(items, known) ? like : Value::array(items));
  }

  bool read_object(const Value& like, int depth) {
    const std::span<const Value> known_keys = like.shape().children();
    const std::span<const Value> known = like.children();
    const size_t first = values_.size();
    const size_t first_key = keys_.size();
    values_.push_back(like.shape());
    bool in_step = like.is_object();
    size_t count = 0;
    for (; !skip('}'); ++count) {
      std::string_view key;
      if ((count > 0 && !skip(',')) || !read_key(key) || !skip(':')) return false;
      keys_.push_back(key);
      in_step = in_step && count < known_keys.size() && same_text(known_keys[count].str(), key);
      const Value& before = in_step ? known[count] : like.member(key);
      const bool is_field_set =
          depth == kFieldSetDepth ? key == "fieldsV1" : depth == kFieldSetDepth + 1 && key.starts_with("f:");
      if (!(is_field_set ? read_field_set(before, depth) : read(before, depth))) return false;
    }
    const std::span<const Value> slots = std::span(values_).subspan(first);
    Value made;
    if (!in_step || count != known_keys.size()) {
      made = object_of(std::span(keys_).subspan(first_key), slots.subspan(1));
    } else {
      made = std::ranges::equal(slots.subspan(1), known) ? like : Value::object_from_shape(slots);
    }
    keys_.resize(first_key);
    return replace_from(first, std::move(made));
  }

  bool replace_from(size_t first, Value made) {
    values_.resize(first);
    values_.push_back(std::move(made));
    return true;
  }

  // With at_ on the opening quote. False unless the string stands for exactly its bytes.
  bool read_plain_text(std::string_view& text) {
    const char* const stop = end_of_plain_text(at_ + 1, end_);
    if (stop == end_ || *stop != '"') return false;
    text = {at_ + 1, stop};
    at_ = stop + 1;
    return true;
  }

  Value read_other_text() {
    const char* const start = at_++;
    while (at_ != end_ && *at_ != '"') at_ += *at_ == '\\' && at_ + 1 != end_ ? 2 : 1;
    return skip('"') ? parse_json({start, at_}).value_or(Value()) : Value();
  }

  bool read_key(std::string_view& key) {
    if (at_ == end_ || *at_ != '"') return false;
    if (read_plain_text(key)) return true;
    key = escaped_keys_.emplace_back(read_other_text()).str();
    return escaped_keys_.back().is_string();
  }

  bool read_string(const Value& like) {
    std::string_view text;
    if (!read_plain_text(text)) return values_.emplace_back(read_other_text()).is_string();
    if (like.is_string() && same_text(like.str(), text)) {
      values_.push_back(like);
    } else {
      values_.emplace_back(text);
    }
    return true;
  }

  bool read_scalar() {
    const char* const start = at_;
    at_ = std::find_if(at_, end_, [](char c) { return c == ',' || c == '}' || c == ']' || c == '[' || c == '{'; });
    const std::string_view token(start, at_);
    const bool is_plain_integer = !token.empty() && token.size() <= kLongestInteger &&
                                  (token[0] != '0' || token.size() == 1) &&
                                  std::ranges::all_of(token, [](char c) { return c >= '0' && c <= '9'; });
    if (is_plain_integer) {
      int64_t number = 0;
      for (const char digit : token) number = (number * 10) + (digit - '0');
      values_.emplace_back(number);
    } else if (token == "true" || token == "false") {
      values_.emplace_back(token == "true");
    } else {
      values_.push_back(token == "null" ? Value(nullptr) : parse_json(token).value_or(Value()));
    }
    return static_cast<bool>(values_.back());
  }

  std::array<char, kTextHashKeyBytes> key_{};
  std::array<Value, kFieldSetsKept> field_sets_;
  std::span<Value> recent_;
  const char* at_ = nullptr;
  const char* end_ = nullptr;
  std::vector<Value> values_;
  std::vector<std::string_view> keys_;
  std::vector<Value> escaped_keys_;  // They own the text of some of keys_.
  Value nothing_;
};

CompactReader& this_threads_reader() {
  static thread_local CompactReader reader;
  return reader;
}

// string_view::find stops at each quote, of which JSON is full. This looks for the rarer first and last letters at
// once.
size_t find_mark(std::string_view text, std::string_view mark) {
  using Block = char __attribute__((vector_size(16)));
  size_t at = 0;
  for (; at + mark.size() + sizeof(Block) <= text.size(); at += sizeof(Block)) {
    Block firsts;
    Block lasts;
    std::memcpy(&firsts, text.data() + at + 1, sizeof firsts);
    std::memcpy(&lasts, text.data() + at + mark.size() - 2, sizeof lasts);
    const auto hits = std::bit_cast<std::array<uint64_t, 2>>((firsts == mark[1]) & (lasts == mark[mark.size() - 2]));
    if ((hits[0] | hits[1]) == 0) continue;
    const size_t found = text.substr(at, sizeof(Block) + mark.size() - 1).find(mark);
    if (found != std::string_view::npos) return at + found;
  }
  return text.find(mark, at);
}

std::string_view text_after(std::string_view text, size_t found, std::string_view mark) {
  if (found == std::string_view::npos) return {};
  text.remove_prefix(found + mark.size());
  return text.substr(0, text.find('"'));
}

// It follows the namespace, and is always a new text: looking for it misses every cache.
void prefetch_version(std::string_view text) {
  constexpr std::string_view kVersion = R"("resourceVersion":")";
  prefetch_lookup(text_after(text, find_mark(text, kVersion), kVersion));
}

// In metadata the name stands just before the namespace, whether the keys are sorted or in a Go struct's order.
Value guess_previous(std::string_view text, FindPrevious previous) {
  constexpr std::string_view kNamespace = R"("namespace":")";
  constexpr std::string_view kName = R"("name":")";
  if (const size_t ns = find_mark(text, kNamespace); ns != std::string_view::npos) {
    prefetch_version(text.substr(ns));
    Value found = previous(text_after(text, ns, kNamespace), text_after(text, text.rfind(kName, ns), kName));
    if (found) return found;
  }
  return previous("", text_after(text, find_mark(text, kName), kName));
}

Value read_compact(std::string_view text, FindPrevious previous, const Value& similar = {}) {
  const Value like = guess_previous(text, previous).or_else(similar);
  const Value value = take_compact_json(text, like, {});
  return text.empty() ? value : Value();
}

Value read_any(std::string_view text) {
  bool cut = false;
  return parse_json_cutting(text, cut).value_or(Value());
}

}  // namespace

Value parse_object(std::string_view text, FindPrevious previous, const Value& similar) {
  Value object = read_compact(text.ends_with('\n') ? text.substr(0, text.size() - 1) : text, previous, similar);
  return object ? object : read_any(text);
}

WatchEvent parse_watch_event(std::string_view text, FindPrevious previous) {
  constexpr std::string_view kBeforeType = R"({"type":")";
  constexpr std::string_view kAfterType = R"(","object":)";
  if (text.starts_with(kBeforeType) && text.ends_with('}')) {
    const std::string_view type(text.data() + kBeforeType.size(),
                                end_of_plain_text(text.data() + kBeforeType.size(), text.data() + text.size()));
    if (std::string_view rest = text.substr(kBeforeType.size() + type.size()); rest.starts_with(kAfterType)) {
      rest = rest.substr(kAfterType.size(), rest.size() - kAfterType.size() - 1);
      if (Value object = read_compact(rest, previous)) return {std::string(type), std::move(object)};
    }
  }
  const Value event = read_any(text);
  return event["object"] ? WatchEvent{std::string(event["type"].str()), event["object"]} : WatchEvent();
}

Value take_compact_json(std::string_view& text, const Value& like, std::span<Value> recent) {
  return this_threads_reader().take(text, like, recent);
}

bool take_plain_string(std::string_view& text, std::string_view& content) {
  if (!text.starts_with('"')) return false;
  const char* const stop = end_of_plain_text(text.begin() + 1, text.end());
  if (stop == text.end() || *stop != '"') return false;
  content = {text.begin() + 1, stop};
  text = {stop + 1, text.end()};
  return true;
}

void key_text_hashes(std::string_view key) { this_threads_reader().set_key(key); }

}  // namespace reckon
