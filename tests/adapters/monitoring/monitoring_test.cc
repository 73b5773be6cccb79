#include <arpa/inet.h>
#include <sys/socket.h>

#include <future>
#include <thread>

#include "adapters/monitoring/endpoints.h"
#include "adapters/monitoring/metered_transport.h"
#include "adapters/monitoring/record_metrics.h"
#include "adapters/runtime/capabilities.h"
#include "adapters/system/event_loop.h"
#include "controllers/postgres/postgres.h"
#include "reckon/json.h"
#include "tests/adapters/kube/fakes.h"

namespace reckon {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string get(const ListenAddress& address, const std::string& path) {
  const Descriptor client(socket(AF_INET, SOCK_STREAM, 0));
  const sockaddr_in to{AF_INET, htons(address.port), {htonl(INADDR_LOOPBACK)}};
  EXPECT_EQ(connect(client.get(), reinterpret_cast<const sockaddr*>(&to), sizeof to), 0);
  EXPECT_TRUE(write_all(client.get(), "GET " + path + " HTTP/1.0\r\n\r\n", "the socket"));
  std::string reply;
  char piece[4096];
  for (ssize_t count = 0; (count = recv(client.get(), piece, sizeof piece, 0)) > 0;) reply.append(piece, count);
  return reply;
}

TEST(Probes, LivenessFailsOnlyWhileTheLoopIsStuck) {
  EventLoop loop;
  const ListenAddress address = (*HttpServer::start({.address = {"127.0.0.1"}}, {}))->address();
  const auto checks = [] { return std::vector<Check>{{"engine", ""}}; };
  const auto endpoints = Endpoints::start(loop, {.probes = address, .patience = 3 * kSecond}, {{}, checks, checks});
  ASSERT_TRUE(endpoints);

  EXPECT_THAT(get(address, "/healthz"), HasSubstr("200 OK"));
  EXPECT_THAT(get(address, "/readyz"), HasSubstr("503"));
  std::this_thread::sleep_for(std::chrono::seconds(2));
  EXPECT_THAT(get(address, "/healthz"), HasSubstr("[-]engine failed: it has not answered"));

  auto reply = std::async([&] { return get(address, "/healthz"); });
  Timer tick(loop, [&] { tick.start(kMillisecond); });
  tick.start(0);
  loop.run_until([&] { return reply.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
  EXPECT_THAT(reply.get(), HasSubstr("200 OK"));
}

TEST(Metrics, LabelValuesStayText) {
  Exposition out;
  out.gauge("unused", "Left out.");
  out.gauge("g", "Help.").add(1.5, Value::object({{"a", "x\"} 1\nother{"}, {"b", 404}}));
  EXPECT_EQ(std::ranges::count(out.text(), '\n'), 3);
  EXPECT_THAT(out.text(),
              testing::AllOf(HasSubstr(R"(g{a="x\"} 1\\)"), testing::EndsWith("other{\",b=\"404\"} 1.5\n")));
}

TEST(Metrics, ControllersGaugesAreBounded) {
  State state;
  Decision decision;
  decision.gauges = *parse_json(R"([{"name":"size","value":2},{"name":"bad name","value":1}])");
  for (Seq seq = 1; seq <= 1200; ++seq) {
    decision.task = {"widgets", Key(kConfigMap, "a", std::to_string(seq))};
    state.apply({seq, 0, decision});
  }
  Exposition out;
  expose_state(out, state);
  EXPECT_THAT(out.text(), HasSubstr("\nreckon_size{name=\"1\",namespace=\"a\"} 2\n"));
  EXPECT_THAT(out.text(), HasSubstr("\nreckon_omitted_series 1400\n"));
}

using ManagerServerTest = ManualServerTest;

TEST_F(ManagerServerTest, ASilentWatchGrowsStaleAndCountsAsAStall) {
  MeteredTransport metered(loop, transport, "host");
  const auto text = [&] {
    Exposition out;
    metered.expose(out, nullptr);
    return out.text();
  };
  const Call call = metered.send(
      {.path = "/api/v1/namespaces/a/pods?watch=1", .is_watch = true, .on_data = [](auto) {}}, [](const auto&) {});
  loop.advance(kMinute);
  transport.stream(transport.find("pods"), "{}");
  loop.advance(7 * kSecond);
  EXPECT_THAT(text(), HasSubstr("reckon_watch_staleness_seconds{resource=\"pods\"} 7\n"));
  transport.finish(transport.find("pods"), {.status = 200, .error = "no answer in time", .timed_out = true});
  EXPECT_THAT(text(), testing::AllOf(HasSubstr("reckon_watch_stalls_total 1\n"), Not(HasSubstr("pods"))));
}

TEST_F(ManagerServerTest, ACapabilityThatCannotBeToldKeepsItsValue) {
  Capabilities capabilities(server, std::array{postgres_controller()}, true, [] {});
  const auto round = [&](const HttpResponse& openshift, const std::string& minor, const std::string& uid) {
    reply("security.openshift.io", openshift);
    reply("snapshot.storage", {200, R"({"kind":"APIResourceList","resources":[{"name":"volumesnapshotclasses"}]})"});
    reply("monitoring.coreos.com", {503});
    reply("/version", {200, R"({"minor":")" + minor + "\"}"});
    reply("kube-system", {200, R"({"metadata":{"uid":")" + uid + "\"}}"});
    return to_json(capabilities.found());
  };
  EXPECT_EQ(round({503}, "23+", "one"), R"({"seccomp":false,"volumeSnapshots":false})");
  EXPECT_FALSE(capabilities.complete());
  const std::string all = R"({"seccomp":true,"securityContextConstraints":true,"volumeSnapshots":false})";
  EXPECT_EQ(
      round({200, R"({"kind":"APIResourceList","resources":[{"name":"securitycontextconstraints"}]})"}, "24+", "one"),
      all);
  EXPECT_EQ(round({503}, "31", "two"), all);
  EXPECT_EQ(capabilities.cluster_uid(), "two");
}

}  // namespace
}  // namespace reckon
