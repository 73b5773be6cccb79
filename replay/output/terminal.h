// Text for a terminal. All that comes from a history passes through here, and comes out printable.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "reckon/patch.h"
#include "reckon/time.h"

namespace reckon {

// The numbers are those of the terminal's escape codes.
enum class Ink : uint8_t { kPlain = 0, kBold = 1, kFaint = 2, kRed = 31, kGreen = 32, kYellow = 33, kCyan = 36 };

struct Palette {
  bool colour = false;

  // Escapes the text, and then colours it.
  std::string operator()(Ink ink, std::string_view text) const;
};

// One line of JSON, cut at `limit` bytes, or "(none)".
std::string brief(const Value& value, size_t limit = 100);

// The same for two values. Long ones that begin alike are shown from near where they part.
std::pair<std::string, std::string> brief_pair(const Value& first, const Value& second, size_t limit);

// The value as lines of YAML, each after `prefix`. Empty if it is absent.
std::string display_block(std::string_view prefix, const Value& value, const Palette& palette = {},
                          Ink ink = Ink::kPlain);

// "Deployment shop/web", from the members that key_value() gives.
std::string display_key(const Value& named);

// To the second, or "-" if it is unknown.
std::string display_time(Time time);

// A history with only some of a file's records is numbered on from here, and its numbers are never shown.
constexpr uint64_t kUnnumbered = uint64_t{1} << 40;

// "12", or "-" for such a record.
std::string display_seq(uint64_t seq);

// "record 12 at 2026-01-31T09:30:00Z", or only the record if its time is unknown.
std::string display_moment(uint64_t seq, Time time);
std::string display_moment(const Value& moment);  // From its "seq" and "time".

// "/spec/replicas: 2 -> 5"
std::string display_difference(const Difference& difference, const Palette& palette, size_t limit = 100);

// Columns three spaces apart, as kubectl prints them.
std::string display_table(const std::vector<std::vector<std::string>>& rows);

// "1 write", "2 writes".
std::string counted(size_t count, std::string_view noun);

}  // namespace reckon
