#include "adapters/kube/framing.h"

#include "core/value/object_json.h"
#include "reckon/json.h"
#include "tests/fuzz/reference_json.h"
#include "tests/fuzz/support.h"
#include "tests/fuzz/targets.h"

namespace reckon::fuzz {
namespace {

using Texts = std::vector<std::string>;

template <typename Splitter>
Texts fed(Splitter& splitter, const Texts& chunks) {
  Texts taken;
  for (const std::string& chunk : chunks)
    splitter.feed(chunk, [&](std::string_view piece) { taken.emplace_back(piece); });
  return taken;
}

void check_lines(std::string_view stream) {
  const std::vector<std::string_view> lines = pieces(stream, "\n");
  Texts finished(lines.begin(), lines.end() - 1);
  std::erase(finished, "");
  LineSplitter splitter;
  RECKON_CHECK(fed(splitter, in_chunks(stream)) == finished);
}

void check_chunks_do_not_matter(std::string_view list) {
  ListSplitter whole;
  ListSplitter chunked;
  RECKON_CHECK(fed(whole, {std::string(list)}) == fed(chunked, in_chunks(list)));
  RECKON_CHECK(whole.envelope() == chunked.envelope());
}

void check_as_item(std::string_view text) {
  const std::string object(text.substr(text.find('{'), text.rfind('}') + 1 - text.find('{')));
  const std::string head = R"({"metadata":)" + object + R"(,"items":[)";
  ListSplitter splitter;
  RECKON_CHECK(fed(splitter, in_chunks(head + object + "," + object + "]}")) == Texts(2, object));
  RECKON_CHECK(splitter.envelope() == head + "]}");
}

Value checked_parse(std::string_view text) {
  bool cut = false;
  Value value = parse_json_cutting(text, cut).value_or(Value());
  RECKON_CHECK(value == reference_json(text).value_or(value));
  RECKON_CHECK(parse_json(text).value_or(Value()) == (cut ? Value() : value));
  if (value && !cut) RECKON_CHECK(parse_json(to_json(value)).value_or(Value()) == value);
  return value;
}

void check_hint(std::string_view text, const Value& plain, const Value& hint) {
  const auto previous = [&](std::string_view, std::string_view) { return hint; };
  RECKON_CHECK(parse_object(text, previous) == plain);
  const WatchEvent event = parse_watch_event(text, previous);
  RECKON_CHECK(event.object == plain["object"]);
  RECKON_CHECK(!event.object || event.type == plain["type"].str());
}

}  // namespace

// The input is read as a list and as a watch, where each line is the earlier version of the next.
void framing(std::string_view input) {
  check_lines(input);
  check_chunks_do_not_matter(input);
  checked_parse(input);
  Value earlier;
  for (const std::string_view line : pieces(input, "\n")) {
    const Value plain = checked_parse(line);
    for (const Value& hint : {earlier, earlier["object"], plain, plain["object"]}) check_hint(line, plain, hint);
    if (!plain) continue;
    // The API server's own spelling, which a reader may have a short cut for.
    check_hint(to_json(plain), plain, earlier["object"].or_else(earlier));
    if (plain.is_object() && !has_cut_part(plain)) check_as_item(line);
    earlier = plain;
  }
}

}  // namespace reckon::fuzz
