#include "store/value_codec.h"

#include <algorithm>
#include <bit>

#include "core/value/prefetch.h"

namespace reckon {
namespace {

enum Tag : uint8_t { kNullTag, kFalseTag, kTrueTag, kIntTag, kDoubleTag, kStringTag, kArrayTag, kObjectTag };
enum Op : uint8_t { kSame, kReplace, kText, kEdit, kResize, kReshape };

constexpr size_t kMostTableEntries = 16384;
constexpr size_t kMostTableText = size_t{1} << 20;
constexpr size_t kLongestInlineText = 64;
constexpr uint64_t kHeaviestValue = uint64_t{1} << 29;
constexpr int kDeepestValue = kMaxDepth + 32;  // Records wrap objects in a few more levels.

size_t home_of(const Value& value) { return (value.identity() * uint64_t{0x9E3779B97F4A7C15}) >> 32; }

void put_number(uint64_t number, std::string& out) {
  for (; number >= 0x80; number >>= 7) out += static_cast<char>(number | 0x80);
  out += static_cast<char>(number);
}

void put_tagged(uint8_t tag, uint64_t number, std::string& out) {
  out += static_cast<char>(tag);
  put_number(number, out);
}

void require(bool condition, const char* otherwise) {
  if (!condition) throw Malformed(otherwise);
}

std::string_view take_bytes(uint64_t count, std::string_view& in) {
  require(count <= in.size(), "a value is cut short");
  const std::string_view bytes = in.substr(0, count);
  in.remove_prefix(count);
  return bytes;
}

uint8_t take_byte(std::string_view& in) { return take_bytes(1, in)[0]; }

uint64_t take_number(std::string_view& in) {
  uint64_t number = 0;
  for (int shift = 0;; shift += 7) {
    require(shift < 64, "a number is too long");
    const uint8_t byte = take_byte(in);
    number |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
}

}  // namespace

ValueEncoder::Slot& ValueEncoder::slot_for(const Value& value) {
  const size_t mask = slots_.size() - 1;
  size_t at = home_of(value);
  while (slots_[at & mask].ref != 0 && slots_[at & mask].identity != value.identity()) ++at;
  return slots_[at & mask];
}

uint32_t ValueEncoder::add(const Value& value) {
  table_.push_back(value);
  if (table_.size() * 2 > slots_.size()) {
    slots_.assign(slots_.size() * 2, {});
    for (uint32_t ref = 1; ref < table_.size(); ++ref) slot_for(table_[ref - 1]) = {table_[ref - 1].identity(), ref};
  }
  return (slot_for(value) = {value.identity(), static_cast<uint32_t>(table_.size())}).ref;
}

uint32_t ValueEncoder::ref(const Value& value) {
  if (!value) return 0;
  if (const uint32_t known = slot_for(value).ref) return known;
  switch (value.type()) {
    case Value::Type::kAbsent:
    case Value::Type::kNull:
      additions_ += static_cast<char>(kNullTag);
      break;
    case Value::Type::kBool:
      additions_ += static_cast<char>(value.is_true() ? kTrueTag : kFalseTag);
      break;
    case Value::Type::kInt:
      put_tagged(kIntTag, (static_cast<uint64_t>(value.integer()) << 1) ^ static_cast<uint64_t>(value.integer() >> 63),
                 additions_);
      break;
    case Value::Type::kDouble:
      put_tagged(kDoubleTag, std::bit_cast<uint64_t>(value.number()), additions_);
      break;
    case Value::Type::kString:
      put_tagged(kStringTag, value.str().size(), additions_);
      additions_ += value.str();
      text_bytes_ += value.str().size();
      break;
    case Value::Type::kArray:
    case Value::Type::kObject: {
      prefetch_children(value);
      for (const Value& child : value.children()) prefetch(&slots_[home_of(child) & (slots_.size() - 1)]);
      const uint32_t shape = ref(value.shape());
      const size_t first = child_refs_.size();
      const size_t entries_before = table_.size();
      for (const Value& child : value.children()) child_refs_.push_back(ref(child));
      put_tagged(value.is_object() ? kObjectTag : kArrayTag, value.is_object() ? shape : value.size(), additions_);
      // New children count back from here and old ones from the start, so that like objects give like bytes.
      for (const uint32_t child : std::span(child_refs_).subspan(first)) {
        put_number(child > entries_before ? ((table_.size() - child) * 2) + 1 : uint64_t{child} * 2, additions_);
      }
      child_refs_.resize(first);
    }
  }
  return add(value);
}

void ValueEncoder::append_delta(const Value& before, const Value& after, std::string& out) {
  if (before == after) {
    out += static_cast<char>(kSame);
  } else if (after.is_string() && after.str().size() <= kLongestInlineText) {
    put_tagged(kText, after.str().size(), out);
    out += after.str();
  } else if (before.type() != after.type() || before.children().empty() || after.children().empty()) {
    put_tagged(kReplace, ref(after), out);
  } else if (before.shape() != after.shape()) {
    put_tagged(kReshape, ref(after.shape()), out);
    for (const auto& [key, member] : after.members()) append_delta(before.member(key), member, out);
  } else if (before.size() != after.size()) {
    put_tagged(kResize, after.size(), out);
    for (size_t i = 0; i < after.size(); ++i) append_delta(before.item(i), after.children()[i], out);
  } else {
    out += static_cast<char>(kEdit);
    const std::span<const Value> old_children = before.children();
    const std::span<const Value> children = after.children();
    for (size_t i = 0; i < children.size(); ++i) {
      if (old_children[i] == children[i]) continue;
      put_number(i + 1, out);
      append_delta(old_children[i], children[i], out);
    }
    put_number(0, out);
  }
}

bool ValueEncoder::is_large() const { return table_.size() > kMostTableEntries || text_bytes_ > kMostTableText; }

void ValueEncoder::clear() {
  constexpr size_t kAhead = 16;
  for (; !table_.empty(); table_.pop_back()) {
    if (table_.size() > kAhead) prefetch(table_[table_.size() - kAhead]);
  }
  slots_.assign(std::min(slots_.size(), 4 * kMostTableEntries), {});
  text_bytes_ = 0;
}

const ValueDecoder::Entry& ValueDecoder::entry(uint64_t ref) const {
  require(ref >= 1 && ref <= table_.size(), "a value is not in the table");
  return table_[ref - 1];
}

const Value& ValueDecoder::shape(uint64_t ref) {
  const Value& keys = entry(ref).value;
  if (!std::exchange(table_[ref - 1].known_shape, true)) {
    require(keys.is_array() && std::ranges::all_of(keys.children(), &Value::is_string) &&
                std::ranges::adjacent_find(keys.children(), std::ranges::greater_equal(), &Value::str) ==
                    keys.children().end(),
            "an object's keys are not sorted strings");
  }
  return keys;
}

ValueDecoder::Entry ValueDecoder::read_container(bool object, std::string_view& in) {
  uint64_t count = take_number(in);
  uint64_t weight = 1;
  int height = 0;
  stack_.clear();
  if (object) {
    stack_.push_back(shape(count));
    weight += entry(count).weight;
    count = stack_[0].size();
  }
  for (; count > 0; --count) {
    const uint64_t code = take_number(in);
    const Entry& child = entry(code % 2 == 0 ? code / 2 : table_.size() - (code / 2));
    stack_.push_back(child.value);
    weight += child.weight;
    height = std::max(height, child.height + 1);
  }
  require(weight <= kHeaviestValue && height <= kDeepestValue, "a value is too large or too deep");
  return {object ? Value::object_from_shape(stack_) : Value::array(stack_), static_cast<uint32_t>(weight),
          static_cast<uint16_t>(height)};
}

void ValueDecoder::add(std::string_view additions) {
  while (!additions.empty()) {
    const uint8_t tag = take_byte(additions);
    require(tag <= kObjectTag, "a value has an unknown tag");
    if (tag >= kArrayTag) {
      table_.push_back(read_container(tag == kObjectTag, additions));
      continue;
    }
    Value scalar = tag == kNullTag ? Value(nullptr) : Value(tag == kTrueTag);
    const uint64_t number = tag >= kIntTag ? take_number(additions) : 0;
    if (tag == kIntTag) scalar = static_cast<int64_t>((number >> 1) ^ (0 - (number & 1)));
    if (tag == kDoubleTag) scalar = std::bit_cast<double>(number);
    if (tag == kStringTag) scalar = take_bytes(number, additions);
    table_.push_back({scalar, static_cast<uint32_t>(scalar.str().size() + 2)});
  }
}

Value ValueDecoder::apply_delta(const Value& before, std::string_view delta) {
  stack_.clear();
  Value after = read_delta(before, delta, 0);
  require(delta.empty(), "a delta has bytes left over");
  return after;
}

Value ValueDecoder::read_delta(const Value& before, std::string_view& in, int depth) {
  require(depth <= kDeepestValue, "a delta is too deep");
  const uint8_t op = take_byte(in);
  if (op == kSame) return before;
  uint64_t number = take_number(in);
  if (op == kReplace) return value(number);
  if (op == kText) return take_bytes(number, in);

  const size_t first = stack_.size();
  const auto child = [&](const Value& old) {
    Value made = read_delta(old, in, depth + 1);
    require(static_cast<bool>(made), "a delta does not fit the version before it");
    return made;
  };
  if (op == kReshape) {
    const Value keys = stack_.emplace_back(shape(number));
    for (const Value& key : keys.children()) stack_.push_back(child(before.member(key.str())));
  } else if (op == kResize) {
    for (uint64_t i = 0; i < number; ++i) stack_.push_back(child(before.item(i)));
  } else {
    require(op == kEdit && !before.children().empty(), "a delta does not fit the version before it");
    if (before.is_object()) stack_.push_back(before.shape());
    const size_t start = stack_.size();
    stack_.insert(stack_.end(), before.children().begin(), before.children().end());
    for (; number != 0; number = take_number(in)) {
      require(number <= before.size(), "a delta does not fit the version before it");
      Value edited = child(before.children()[number - 1]);
      stack_[start + number - 1] = std::move(edited);
    }
  }
  const std::span<const Value> slots = std::span(stack_).subspan(first);
  Value made =
      op == kReshape || (op == kEdit && before.is_object()) ? Value::object_from_shape(slots) : Value::array(slots);
  stack_.resize(first);
  return made;
}

}  // namespace reckon
