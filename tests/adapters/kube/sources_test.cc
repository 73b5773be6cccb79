#include "adapters/kube/sources.h"

#include "adapters/kube/watcher.h"
#include "reckon/json.h"
#include "reckon/scenario.h"
#include "tests/adapters/kube/fakes.h"
#include "tests/support/widget.h"

namespace reckon {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string event(const std::string& type, const std::string& object) {
  return R"({"type":")" + type + R"(","object":)" + object + "}\n";
}

class SourcesTest : public ManualServerTest, public InputSink {
 protected:
  void step(const Input& input) override {
    if (std::holds_alternative<input::ListBegan>(input)) heard.emplace_back("began");
    if (std::holds_alternative<input::ListEnded>(input)) heard.emplace_back("ended");
    if (std::holds_alternative<input::Gap>(input)) heard.emplace_back("gap");
    if (const auto* event = std::get_if<input::Listed>(&input)) hear("listed", event->object);
    if (const auto* event = std::get_if<input::Changed>(&input)) hear("changed", event->object);
    if (const auto* event = std::get_if<input::Deleted>(&input)) hear("deleted", event->object);
    if (const auto* event = std::get_if<input::Failed>(&input)) {
      heard.emplace_back(event->reason);
      message = event->message;
    }
  }

  Value known(const Key& key) const override { return key.name() == "known" ? known_widget : Value(); }
  Value known_widget = yaml(widget_json("known", 5));

  void hear(const std::string& what, const Value& object) {
    heard.push_back(what + " " + std::string(object.at("/metadata/name").str()));
  }
  std::vector<std::string> news() { return std::exchange(heard, {}); }

  void open_all() {
    sources.open(Source(Key(kWidget, "", "")), {});
    reply("/apis/test.dev/v1", {200, kTestResources});
  }
  void sync_at_10() {
    open_all();
    reply("limit=500", {200, list_json(10)});
    news();
  }

  // Opens just enough named sources that they share a watch.
  void crowd() {
    for (size_t i = 0; i < Sources::kMostSingleWatches; ++i)
      sources.open(Source(Key(kWidget, "a", std::to_string(i))), {});
    sources.open(Source(Key(kWidget, "a", "shared")), {});
    reply("/apis/test.dev/v1", {200, kTestResources});
    news();
  }

  std::vector<std::string> heard;
  std::string message;
  int connections = 0;
  Sources sources{server,
                  [this](const ClusterConfig&) {
                    ++connections;
                    return std::make_unique<ManualTransport>();
                  },
                  *this, false};
};

TEST(ListSplitter, FindsTheSameItemsWhereverTheStreamIsCut) {
  const std::string first = R"({"a":"}\"{\\","items":[{}]})";
  const std::string text = R"({"x":[{"items":[{}]}],"y":"\"items\":[", "items" : [)" + first + R"(,{}],"z":{}})";
  for (size_t size = 1; size <= text.size(); ++size) {
    ListSplitter splitter;
    std::vector<std::string> items;
    for (size_t at = 0; at < text.size(); at += size) {
      splitter.feed(std::string_view(text).substr(at, size), [&](std::string_view item) { items.emplace_back(item); });
    }
    ASSERT_THAT(items, ElementsAre(first, "{}")) << size;
    ASSERT_EQ(splitter.envelope(), R"({"x":[{"items":[{}]}],"y":"\"items\":[", "items" : [],"z":{}})");
  }
}

TEST_F(SourcesTest, AnExpiredPageStartsTheListOver) {
  open_all();
  reply("limit=500", {200, list_json(10, widget_json("x", 3), "a+b")});
  reply("continue=a%2Bb", {410});
  reply("limit=500", {200, list_json(12, widget_json("y", 4) + R"(,{"bad":tru})")});
  EXPECT_THAT(news(), ElementsAre("began", "listed x", "began", "listed y", "ended"));
  await("watch=1&resourceVersion=12&");
}

TEST_F(SourcesTest, ACutWatchResumesAfterItsLastWholeLine) {
  sync_at_10();
  const std::string lines = event("ADDED", widget_json("x", 11)) + event("DELETED", widget_json("x", 12)) +
                            event("BOOKMARK", R"({"metadata":{"resourceVersion":"15"}})") +
                            event("ADDED", widget_json("y", 16));
  transport.stream(await("watch=1"), lines.substr(0, 20));
  reply("watch=1", {200, lines.substr(20, lines.size() - 25), "the connection broke"});
  reply("limit=1", {200, list_json(20)});
  await("watch=1&resourceVersion=15&");
  EXPECT_THAT(news(), ElementsAre("changed x", "deleted x"));
}

TEST_F(SourcesTest, AListWithoutAVersionSyncsAndIsRepeatedAfterEachWatch) {
  open_all();
  reply("limit=500", {200, R"({"metadata":{},"items":[)" + widget_json("x", 3) + "]}"});
  transport.stream(await("watch=1&resourceVersion=0&timeoutSeconds="),
                   event("ADDED", widget_json("y", 9)) + event("DELETED", R"({"metadata":{"name":"x"}})"));
  EXPECT_THAT(news(), ElementsAre("began", "listed x", "ended", "changed y", "deleted x"));
  for (const Duration lasted : {Watcher::kLongestWatch, Duration{0}}) {
    loop.advance(lasted);
    reply("watch=1&resourceVersion=0&", {200});
    reply("limit=500", {200, R"({"kind":"WidgetList","metadata":{},"items":null})"});
    EXPECT_THAT(news(), ElementsAre("began", "ended"));
    await("watch=1");
  }
}

TEST_F(SourcesTest, AReplyThatIsNoListDeletesNothing) {
  open_all();
  reply("limit=500", {200, R"({"kind":"Status","metadata":{}})"});
  EXPECT_THAT(news(), Not(Contains("ended")));
}

TEST_F(SourcesTest, EveryKindOfGapListsAgain) {
  sync_at_10();
  const std::vector<HttpResponse> endings = {{410}, {200, event("ERROR", R"({"code":410})")}, {200, "{not json\n"}};
  for (const HttpResponse& ending : endings) {
    reply("watch=1", ending);
    reply("limit=500", {200, list_json(10)});
    EXPECT_THAT(news(), ElementsAre("gap", "began", "ended"));
  }
  reply("watch=1", {200});
  reply("limit=1", {200, list_json(9)});  // A restored etcd.
  await("limit=500");
  EXPECT_THAT(news(), ElementsAre("gap", "began"));
}

TEST_F(SourcesTest, OnlyALongOutageFailsTheSource) {
  sync_at_10();
  EXPECT_LT(transport.open.at(await("watch=1")).request.timeout, 80 * kSecond);
  reply("watch=1", {.status = 200, .error = "no answer in time", .timed_out = true});
  const Duration began = loop.now();
  while (heard.empty()) reply("limit=1", {.error = "Connection refused", .sent = false});
  EXPECT_GE(loop.now() - began, Watcher::kPatience);
  EXPECT_LT(transport.history.size(), 20);
  reply("limit=500", {200, list_json(10)});
  EXPECT_THAT(news(), ElementsAre("Unreachable", "began", "ended"));
}

TEST_F(SourcesTest, AForbiddenWatchNamesTheRightAndDoesNotFlap) {
  sync_at_10();
  for (int i = 0; i < 3; ++i) reply("watch=1", {403});
  EXPECT_THAT(news(), ElementsAre("Forbidden"));
  EXPECT_THAT(message, HasSubstr("watch widgets.test.dev in all namespaces"));
  reply("watch=1", {200});
  await("limit=500");
}

TEST_F(SourcesTest, MissingKindsShareOnePoll) {
  sources.open(Source(Key(kWidget, "", "")), {});
  sources.open(Source(Key(kPart, "", "")), {});
  reply("/apis/test.dev/v1", {404, "404 page not found"});
  reply("/apis", {.status = 200, .etag = "one"});
  reply("/apis/test.dev/v1", {503});
  reply("/apis", {.status = 200, .etag = "one"});
  reply("/apis/test.dev/v1", {404});
  EXPECT_EQ(transport.open.at(await("/apis")).request.if_none_match, "one");
  reply("/apis", {304});
  EXPECT_THAT(transport.open, IsEmpty());
  reply("/apis", {.status = 200, .etag = "two"});
  reply("/apis/test.dev/v1", {200, kTestResources});
  EXPECT_THAT(news(), ElementsAre("NotServed", "NotServed", "began", "began"));
}

TEST_F(SourcesTest, ManyNamesShareAMetadataWatchAndFetchOnlyTheirOwn) {
  crowd();
  EXPECT_EQ(transport.open.at(await("v1/widgets?limit=500")).request.accept, Accept::kMetadataList);
  reply("v1/widgets?limit=500", {200, list_json(10, widget_json("other", 1) + "," + widget_json("shared", 2))});
  news();
  const uint64_t watch = await("v1/widgets?watch=1");
  EXPECT_EQ(transport.open.at(watch).request.accept, Accept::kMetadata);

  // A change during the fetch needs another.
  transport.stream(watch, event("DELETED", widget_json("shared", 11)) + event("ADDED", widget_json("other", 12)));
  reply("/namespaces/a/widgets/shared", {200, widget_json("shared", 2)});
  loop.advance(kSecond);
  EXPECT_THAT(news(), ElementsAre("listed shared", "ended", "began", "ended"));
  EXPECT_THAT(transport.history, Not(Contains(HasSubstr("other"))));

  EXPECT_THAT(transport.history, Not(Contains(HasSubstr("fieldSelector"))));

  sources.close(Source(Key(kWidget, "a", "shared")));
  for (size_t i = 0; i < Sources::kMostSingleWatches; ++i) sources.close(Source(Key(kWidget, "a", std::to_string(i))));
  EXPECT_FALSE(transport.open.contains(watch));
}

TEST_F(SourcesTest, ASharedWatchTrustsNoVersionFromBeforeAStartOrAGap) {
  sources.open(Source(Key(kWidget, "a", "known")), {});
  crowd();
  for (int list = 0; list < 2; ++list) {
    reply("v1/widgets?limit=500", {200, list_json(10, widget_json("known", 5))});
    EXPECT_THAT(news(), Not(Contains("listed known")));
    reply("/namespaces/a/widgets/known", {200, widget_json("known", 5)});
    EXPECT_THAT(news(), Contains("listed known"));
    reply("v1/widgets?watch=1", {410});
  }
}

TEST_F(SourcesTest, EqualManagedFieldsSaveTheFetchAfterAStartOrAGap) {
  known_widget = known_widget.with("/metadata/managedFields", yaml("[{manager: a, time: '2026-01-01T00:00:00Z'}]"));
  sources.open(Source(Key(kWidget, "a", "known")), {});
  crowd();
  reply("v1/widgets?limit=500", {200, list_json(10, to_json(known_widget))});
  EXPECT_THAT(news(), Contains("listed known"));
  EXPECT_THAT(transport.history, Not(Contains(HasSubstr("/widgets/"))));

  reply("v1/widgets?watch=1", {410});
  const Value forked = known_widget.with("/metadata/managedFields/0/time", "2026-01-01T00:05:00Z");
  reply("v1/widgets?limit=500", {200, list_json(10, to_json(forked))});
  EXPECT_THAT(news(), Not(Contains("listed known")));
  await("/namespaces/a/widgets/known");
}

TEST_F(SourcesTest, ASharedWatchFetchesOnlyWhatIsNewOrWasAddedAfterItsList) {
  sources.open(Source(Key(kWidget, "a", "known")), {});
  crowd();
  reply("v1/widgets?limit=500", {200, list_json(10, widget_json("known", 4))});
  reply("/namespaces/a/widgets/known", {200, widget_json("known", 4)});
  news();
  transport.stream(await("v1/widgets?watch=1"), event("MODIFIED", widget_json("known", 5)));
  loop.advance(kSecond);
  EXPECT_THAT(news(), ElementsAre("began", "listed known", "ended"));
  EXPECT_THAT(transport.history, Contains(HasSubstr("/widgets/")).Times(1));

  // The watch may be behind, and a first read must not be.
  sources.open(Source(Key(kWidget, "a", "late")), {});
  reply("/namespaces/a/widgets/late", {404, kObjectMissing});
  transport.stream(await("v1/widgets?watch=1"), event("DELETED", widget_json("known", 11)));
  reply("/namespaces/a/widgets/known", {404, kObjectMissing});
}

TEST_F(SourcesTest, SelectionsByOneLabelShareAWatchAndHearOnlyOfTheirOwn) {
  const auto labelled = [](const std::string& name, int version, const char* value) {
    return to_json(yaml(widget_json(name, version)).with("/metadata/labels/of", value));
  };
  const auto of = [](size_t value) { return Source(Key(kWidget, "a", ""), "of=" + std::to_string(value)); };
  for (size_t i = 0; i <= Sources::kMostSingleWatches; ++i) sources.open(of(i), {});
  reply("/apis/test.dev/v1", {200, kTestResources});
  reply("v1/widgets?labelSelector=of&", {200, list_json(10, labelled("x", 1, "0") + "," + labelled("y", 2, "99"))});
  EXPECT_THAT(news(),
              ::testing::AllOf(Contains("listed x").Times(1), Not(Contains("listed y")), Contains("ended").Times(25)));

  transport.stream(await("watch=1"),
                   event("MODIFIED", labelled("x", 11, "1")) + event("MODIFIED", labelled("y", 12, "99")));
  EXPECT_THAT(news(), ElementsAre("deleted x", "changed x"));
  sources.open(of(99), {});
  loop.advance();
  EXPECT_THAT(news(), ElementsAre("began", "listed y", "ended"));

  // As a new leader does, which must not act on what it has heard so far.
  sources.open(of(99), {});
  loop.advance(kSecond);
  EXPECT_THAT(news(), Not(Contains("ended")));
  reply("v1/widgets?labelSelector=of&", {403});
  await("labelSelector=of%3D99");
}

TEST_F(SourcesTest, AForbiddenSharedWatchFallsBackToSingleOnes) {
  crowd();
  reply("v1/widgets?limit=500", {403});
  await("fieldSelector=metadata.name%3Dshared");
  EXPECT_THAT(news(), ::testing::Each("began"));
}

TEST_F(SourcesTest, AnotherClusterGetsOneConnectionForEachKubeconfig) {
  const auto open = [&](std::string_view selector, const std::string& user) {
    sources.open(Source(Key(type_of("v1", "Node", "a/b/c"), "", ""), selector),
                 "{current-context: canary, contexts: [{name: canary, context: {cluster: canary, user: canary}}],"
                 " clusters: [{name: canary, cluster: {server: 'https://canary'}}], users: [{name: canary, user: " +
                     user + "}]}");
  };
  open("x=1", "{token: a}");
  open("x=2", "{token: a}");
  EXPECT_EQ(connections, 1);
  open("x=1", "{token: b}");
  EXPECT_EQ(connections, 2);
  for (const char* user : {"{tokenFile: /canary}", "{exec: {command: canary}}", "{auth-provider: {name: canary}}",
                           "{client-key: canary}", "{token: \"canary\\nx: y\"}", "{canary"}) {
    open("x=1", user);
    EXPECT_THAT(news(), ElementsAre("KubeconfigInvalid")) << user;
    EXPECT_THAT(message, Not(HasSubstr("canary")));
  }
  EXPECT_EQ(connections, 2);
}

}  // namespace
}  // namespace reckon
