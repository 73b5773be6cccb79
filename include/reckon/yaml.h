// YAML as Kubernetes reads it: version 1.1, so plain `yes` is a boolean and `0644` is octal.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "reckon/result.h"
#include "reckon/value.h"

namespace reckon {

// How many values the aliases of one document may stand for.
constexpr size_t kMaxAliasedValues = 100'000;

// The non-empty documents of a stream, in UTF-8 or, with a byte-order mark, UTF-16.
// An error gives the line, counted from `first_line`, and never quotes the text.
Result<std::vector<Value>> parse_yaml_documents(std::string_view text, size_t first_line = 1);

// At most one document; none gives absent. Text that is JSON is read as JSON.
Result<Value> parse_yaml(std::string_view text);

// The same, but what follows the first document is never looked at.
Result<Value> parse_first_yaml_document(std::string_view text);

// Block style, as kubectl prints it, and safe for a terminal. It reads back as the same value.
std::string to_yaml(const Value& value);

// What a plain, unquoted scalar stands for.
Value resolve_yaml_scalar(std::string_view text);

}  // namespace reckon
