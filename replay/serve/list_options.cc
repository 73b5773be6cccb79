#include "replay/serve/list_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "reckon/json.h"
#include "reckon/selector.h"
#include "reckon/text.h"

namespace reckon {
namespace {

bool holds_for(const ListOptions::FieldTerm& term, const Value& object) {
  const Value field = object.at(term.pointer);
  const bool same = field.is_string() ? field.str() == term.value
                    : field.empty()   ? term.value.empty() || term.value == "false" || term.value == "0"
                                      : to_json(field) == term.value;
  return same == term.equal;
}

// Any field will do, not only those that the API server indexes.
Result<std::vector<ListOptions::FieldTerm>> parse_field_selector(std::string_view selector) {
  std::vector<ListOptions::FieldTerm> terms;
  for (const std::string_view term : split(selector, ',')) {
    if (term.empty()) continue;
    const size_t sign = term.find('=');
    if (sign == 0 || sign == std::string_view::npos)
      return fail("a field selector has the form field=value or field!=value");
    const bool equal = term[sign - 1] != '!';
    std::string pointer = fmt::format("/{}", trim(term.substr(0, equal ? sign : sign - 1)));
    std::ranges::replace(pointer, '.', '/');
    terms.push_back(
        {std::move(pointer), std::string(term.substr(sign + (term.substr(sign).starts_with("==") ? 2 : 1))), equal});
  }
  return terms;
}

}  // namespace

std::string_view parameter(const Query& query, std::string_view name) {
  const auto entry = query.find(name);
  return entry == query.end() ? std::string_view() : entry->second;
}

bool is_on(const Query& query, std::string_view name) {
  return to_lower(parameter(query, name)) == "true" || parameter(query, name) == "1";
}

Result<ListOptions> ListOptions::parse(std::string_view ns, std::string_view name, const Query& query,
                                       std::string_view accept) {
  const Result<std::vector<FieldTerm>> fields = parse_field_selector(parameter(query, "fieldSelector"));
  RECKON_TRY(fields);
  const std::string_view labels = parameter(query, "labelSelector");
  RECKON_TRY(check_selector(labels));
  return ListOptions{std::string(ns),
                     std::string(name),
                     std::string(labels),
                     *fields,
                     accept.find("as=Table") != std::string_view::npos,
                     parameter(query, "includeObject") == "Object"};
}

Value ListOptions::object_in(std::string_view json) const {
  if (json.empty()) return {};
  const Value object = parse_json(json).value_or(Value());
  const Value metadata = object["metadata"];
  const bool is_selected = (ns.empty() || metadata["namespace"].or_else(ns) == ns) &&
                           (name.empty() || metadata["name"] == name) && selector_matches(labels, metadata["labels"]) &&
                           std::ranges::all_of(fields, [&](const FieldTerm& term) { return holds_for(term, object); });
  return is_selected ? object : Value();
}

}  // namespace reckon
