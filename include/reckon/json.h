#pragma once

#include <string>
#include <string_view>

#include "reckon/result.h"
#include "reckon/value.h"

namespace reckon {

// Of duplicate keys the last wins, and an integer past 64 bits becomes a double, as in the API server.
// An error never quotes the text.
Result<Value> parse_json(std::string_view text);

// For the API server's replies, where one object must not spoil a list or a watch: whatever is nested too deeply is
// cut off instead of refused. `cut` says whether that happened, and has_cut_part() then finds the objects concerned.
Result<Value> parse_json_cutting(std::string_view text, bool& cut);
bool has_cut_part(const Value& value);

// Compact, with sorted keys, and safe for a terminal. Bytes that are not UTF-8 become U+FFFD. Absent is `null`.
std::string to_json(const Value& value);
void append_json(const Value& value, std::string& out);

// Indented by four, as kubectl prints it, with a final newline.
std::string to_pretty_json(const Value& value);

}  // namespace reckon
