#include <fmt/core.h>
#include <gmock/gmock.h>

#include "core/value/object_json.h"
#include "reckon/json.h"
#include "reckon/patch.h"
#include "reckon/scenario.h"
#include "reckon/selector.h"
#include "reckon/text.h"
#include "reckon/yaml.h"
#include "tests/support/random_value.h"

namespace reckon {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

Value json(std::string_view text) { return parse_json(text).value(); }

TEST(Value, EqualContentIsEqualHoweverItWasWritten) {
  EXPECT_EQ(json(R"({"b": [1.0, 1e3, -0.0], "a": "\u003c", "a": "<"})"), json(R"({"a":"<","b":[1,1000,0]})"));
  EXPECT_NE(json("[]"), json("{}"));
  EXPECT_NE(json("null"), Value());
  EXPECT_EQ(json("9007199254740993").integer(), 9007199254740993);
}

TEST(Value, PointersReadAndWrite) {
  const Value object = yaml("{a/b: {c~d: 1}, list: [{type: x/y, n: 1}, {type: z}]}");
  EXPECT_EQ(object.at("/a~1b/c~0d"), 1);
  EXPECT_EQ(object.at("/list/[type=x~1y]"), object.at("/list/0"));
  EXPECT_FALSE(object.at("/list/2/type"));
  EXPECT_EQ(object.without("/missing/deeper"), object);
  EXPECT_EQ(object.without("/list/[type=x~1y]")["list"], yaml("[{type: z}]"));
  EXPECT_EQ(Value().with("/p/q", 2), yaml("p: {q: 2}"));
}

TEST(Value, NothingIsLeftWhenTheLastReferenceGoes) {
  const size_t before = heap::live_nodes();
  {
    RandomValues random(1);
    Value value = random.object();
    for (int i = 0; i < 3000; ++i) value = random.mutated(value);
    EXPECT_GT(heap::live_nodes(), before);
  }
  EXPECT_EQ(heap::live_nodes(), before);
}

TEST(Json, NumbersPrintAsTheApiServerPrintsThem) {
  EXPECT_EQ(to_json(json("[1.10, 0.0000001, 1e21, 0.3, 100000000000000000000, -9223372036854775808]")),
            "[1.1,1e-7,1e+21,0.3,100000000000000000000,-9223372036854775808]");
}

TEST(Json, OutputIsValidAndHarmlessInATerminal) {
  EXPECT_EQ(to_json("\x1b[2J\"\\\n\xff\u009b\u202eé"), "\"\\u001b[2J\\\"\\\\\\n\uFFFD\\u009b\\u202eé\"");
}

TEST(Json, DeepNestingIsRefusedOrCutAndSparesItsNeighbours) {
  const std::string text = R"({"items": [{"x": "]]\"["}, )" + std::string(3000, '[') + std::string(3000, ']') + "]}";
  EXPECT_THAT(parse_json(text).error().message, HasSubstr("nested"));
  bool cut = false;
  const Value list = parse_json_cutting(text, cut).value();
  EXPECT_TRUE(cut);
  EXPECT_EQ(list.at("/items/0/x"), "]]\"[");
  EXPECT_FALSE(has_cut_part(list.at("/items/0")));
  EXPECT_TRUE(has_cut_part(list.at("/items/1")));
}

TEST(Yaml, TypesScalarsAsKubernetesDoes) {
  EXPECT_EQ(
      yaml("[yes, Off, 0644, 0x1f, 1_000, 089, 1e3, .5, ~, '012', \"true\", !!str 1, 1.2.3, 12:30, 2026-01-01, -]"),
      json(
          R"([true, false, 420, 31, 1000, 89, 1000, 0.5, null, "012", "true", "1", "1.2.3", "12:30", "2026-01-01", "-"])"));
  EXPECT_EQ(yaml("{base: &b {p: 1, q: 2}, use: {<<: *b, q: 3}, 1: one}"),
            json(R"({"base":{"p":1,"q":2},"use":{"p":1,"q":3},"1":"one"})"));
}

TEST(Yaml, RefusesBombsAndNamesTheLineButNotTheText) {
  std::string bomb = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i) bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(parse_yaml(bomb).error().message, HasSubstr("aliases expand"));
  EXPECT_THAT(parse_yaml(std::string(20000, '[')).error().message, HasSubstr("nested"));
  EXPECT_THAT(parse_yaml("a: 1\nb: canary: x\n").error().message,
              ::testing::AllOf(HasSubstr("line 2"), Not(HasSubstr("canary"))));
}

TEST(Properties, TextFormsReadBackAsTheSameValue) {
  RandomValues random(2);
  for (int i = 0; i < 1000; ++i) {
    const Value value = random.object();
    ASSERT_EQ(json(to_json(value)), value);
    ASSERT_EQ(json(to_pretty_json(value)), value);
    ASSERT_EQ(parse_yaml(to_yaml(value)).value(), value) << to_yaml(value);
  }
}

TEST(Properties, ParsingAgainstAnotherVersionChangesNoResult) {
  RandomValues random(4);
  for (int i = 0; i < 3000; ++i) {
    Value before = random.object();
    const Value after = i % 10 == 0 ? random.any() : random.mutated(random.mutated(before));
    const auto previous = [&](std::string_view, std::string_view) { return before; };
    ASSERT_EQ(parse_object(to_json(after), previous), after) << before;
    ASSERT_EQ(parse_object(R"({"b": 1, "a": 2, "b": )" + to_json(before["b"]) + "}", previous),
              yaml("a: 2").with("/b", before["b"] ? before["b"] : nullptr));
  }
}

TEST(Properties, ManagedFieldsAreReadRightWhetherOrNotTheyCameBefore) {
  RandomValues random(6);
  const auto none = [](std::string_view, std::string_view) { return Value(); };
  std::vector<Value> sets{Value::object({{"f:" + std::string(20'000, 'x'), Value::object()}})};
  Value last;
  for (int i = 0; i < 5000; ++i) {
    const auto any_set = [&] { return sets[random.below(sets.size())]; };
    if (i % 3 == 0) sets.push_back(i % 2 == 0 ? random.any(2) : random.mutated(sets.back()));
    const Value fields = i % 7 == 0 ? any_set() : Value::object({{"f:spec", any_set()}, {"f:status", any_set()}});
    const Value object = Value().with("/metadata/managedFields", Value::array({Value().with("/fieldsV1", fields)}));
    const std::string text = to_json(object);
    ASSERT_FALSE(parse_object(text.substr(0, random.below(text.size())), none, last)) << text;
    ASSERT_EQ(last = parse_object(text, none, last), object) << text;
  }
}

TEST(Properties, ParsingAgainstTheLastResultAgreesWithAPlainParseEvenOfDamagedText) {
  RandomValues random(5);
  Value last = random.object();
  const auto previous = [&](std::string_view, std::string_view) { return last; };
  constexpr std::string_view kBytes = "\"\\{}[],:01-e.tn \n\x01\xC3";
  for (int i = 0; i < 20000; ++i) {
    std::string text = to_json(i % 50 == 0 ? random.object() : i % 3 == 0 ? last : random.mutated(last));
    if (i % 2 == 1)
      text.replace(random.below(text.size()), random.below(2), random.below(2), kBytes[random.below(kBytes.size())]);
    const Value plain = parse_json(text).value_or(Value());
    ASSERT_EQ(parse_object(text, previous), plain) << text;
    const std::string line = R"({"type":"ADDED","object":)" + text + "}";
    ASSERT_EQ(parse_watch_event(line, previous).object, parse_json(line).value_or(Value())["object"]) << line;
    if (plain.is_object()) last = plain;
  }
}

TEST(ObjectJson, FindsThePreviousVersionInSortedKeysInAStructsOrderAndWithoutANamespace) {
  const auto asked_for = [](std::string_view metadata) {
    std::string asked;
    parse_object(fmt::format(R"({{"kind":"K","metadata":{{{}}},"spec":{{"name":"x","namespace":"y"}}}})", metadata),
                 [&](std::string_view ns, std::string_view name) {
                   if (name == "web") asked = fmt::format("{}/{}", ns, name);
                   return asked.empty() ? Value() : Value::object();
                 });
    return asked;
  };
  EXPECT_EQ(asked_for(R"("labels":{"name":"other"},"name":"web","namespace":"shop")"), "shop/web");
  EXPECT_EQ(asked_for(R"("name":"web","generateName":"w","namespace":"shop")"), "shop/web");
  EXPECT_EQ(asked_for(R"("name":"web")"), "/web");
}

TEST(Properties, ApplyingADifferenceGivesTheTarget) {
  RandomValues random(3, false);
  for (int i = 0; i < 2000; ++i) {
    const Value from = random.object();
    const Value to = random.mutated(random.mutated(from));
    ASSERT_EQ(apply_merge_patch(from, merge_patch_between(from, to)), to) << from;
    ASSERT_EQ(diff(from, to).empty(), from == to);
    for (const Difference& difference : diff(from, to)) {
      ASSERT_EQ(from.at(difference.pointer), difference.before);
      ASSERT_EQ(to.at(difference.pointer), difference.after);
    }
  }
}

TEST(Patch, IsMinimalAndListsAreComparedByName) {
  const Value from = yaml("{same: 1, gone: 1, map: {p: 1, q: 2}, list: [{name: a, v: 1}, {name: b}]}");
  const Value to = yaml("{same: 1, map: {p: 1, q: 3}, list: [{name: b}, {name: a, v: 2}], none: null}");
  EXPECT_EQ(merge_patch_between(from, to), yaml("{gone: null, map: {q: 3}, list: [{name: b}, {name: a, v: 2}]}"));
  EXPECT_THAT(diff(from["list"], to["list"]), ElementsAre(Difference{"/[name=a]/v", 1, 2}));
}

TEST(Time, ReadsAndPrintsAsGoDoes) {
  EXPECT_EQ(format_micro_time(parse_time("2026-03-01T01:02:03.456789123+02:00").value()),
            "2026-02-28T23:02:03.456789Z");
  for (const char* bad : {"", "infinite-future", "2026-13-01T00:00:00Z", "2026-01-01"})
    EXPECT_FALSE(parse_time(bad)) << bad;
  for (const auto& [given, printed] :
       {std::pair{"43800h", "43800h0m0s"}, {"90m", "1h30m0s"}, {"10m", "10m0s"}, {"1.5s", "1.5s"}, {"0", "0s"}}) {
    EXPECT_EQ(format_duration(parse_duration(given).value()), printed);
  }
  for (const char* bad : {"", "5", "h", "1x", "1..2s", "9999999999h"}) EXPECT_FALSE(parse_duration(bad)) << bad;
}

TEST(Selector, MatchesEveryForm) {
  const Value labels = yaml("{app: web, tier: '', a.io/b: c}");
  for (const char* yes : {"", "app=web", "app==web,tier=", "app in (db, web), !x", "x!=1", "x notin (1)", "a.io/b"}) {
    EXPECT_TRUE(selector_matches(yes, labels)) << yes;
  }
  for (const char* no : {"app=db", "app!=web", "x", "!app", "x=", "app notin (web)", "app in web"})
    EXPECT_FALSE(selector_matches(no, labels)) << no;
  for (const char* bad : {"=a", "a in b", "a=b c", "!a=b", "a,,b", "a notin"}) EXPECT_FALSE(check_selector(bad)) << bad;
  EXPECT_EQ(selector_from(yaml("{matchLabels: {a: b}, matchExpressions: [{key: c, operator: NotIn, values: [d, e]}]}"))
                .value(),
            "a=b,c notin (d,e)");
  EXPECT_FALSE(selector_from(yaml("matchLabels: {a: 'b,c'}")));
}

}  // namespace
}  // namespace reckon
