// A clock that tests move, and a transport whose requests they answer by hand.
#pragma once

#include <gmock/gmock.h>

#include <map>
#include <string>
#include <vector>

#include "adapters/kube/api_server.h"

namespace reckon {

class ManualLoop final : public Loop {
 public:
  Duration now() const override { return now_; }
  Time wall() const override { return (20'000 * kDay) + now_; }
  void post(std::function<void()> /*task*/) override { ADD_FAILURE() << "no thread should be involved"; }

  void advance(Duration span = 0) {
    const Duration end = now_ + span;
    while (next_deadline() >= 0 && next_deadline() <= end) {
      now_ = std::max(now_, next_deadline());
      run_due_timers();
    }
    now_ = end;
  }

 private:
  Duration now_ = 0;
};

class ManualTransport final : public Transport {
 public:
  struct Open {
    HttpRequest request;
    Done done;
    bool withdrawn = false;
  };

  std::map<uint64_t, Open> open;
  std::vector<std::string> history;  // Paths.

  // The oldest open request whose path has `part`, or 0.
  uint64_t find(std::string_view part) const {
    for (const auto& [id, call] : open) {
      if (call.request.path.find(part) != std::string::npos) return id;
    }
    return 0;
  }

  void stream(uint64_t id, std::string_view data) { feed(id, data); }

  void finish(uint64_t id, HttpResponse response) {
    if (response.status == 200 && open.at(id).request.on_data) feed(id, std::exchange(response.body, {}));
    if (const auto call = open.extract(id)) call.mapped().done(std::move(response));
  }

 private:
  void feed(uint64_t id, std::string_view data) {
    const auto on_data = open.at(id).request.on_data;  // It may cancel its own call.
    on_data(data);
  }
  uint64_t start(HttpRequest request, Done done) override {
    history.push_back(request.path);
    open[history.size()] = {std::move(request), std::move(done)};
    return history.size();
  }
  void cancel(uint64_t id) override { open.erase(id); }
  void withdraw(uint64_t id) override {
    if (open.contains(id)) open.at(id).withdrawn = true;
  }
};

constexpr const char* kTestResources = R"({"kind":"APIResourceList","resources":[
  {"name":"widgets/status","kind":"Widget","namespaced":true},{"name":"widgets","kind":"Widget","namespaced":true},
  {"name":"parts","kind":"Part","namespaced":true}]})";
constexpr const char* kObjectMissing = R"({"kind":"Status","reason":"NotFound","details":{"name":"w"}})";

inline std::string widget_json(const std::string& name, int version) {
  return R"({"apiVersion":"test.dev/v1","kind":"Widget","metadata":{"namespace":"a","name":")" + name +
         R"(","uid":"u-)" + name + R"(","resourceVersion":")" + std::to_string(version) +
         R"("},"spec":{"part":{"size":1}}})";
}

inline std::string list_json(int version, const std::string& items = "", const std::string& token = "") {
  return R"({"items":[)" + items + R"(],"metadata":{"resourceVersion":")" + std::to_string(version) +
         R"(","continue":")" + token + R"("}})";
}

class ManualServerTest : public testing::Test {
 protected:
  // Moves the clock until a request whose path has `part` is open.
  uint64_t await(std::string_view part) {
    loop.advance();
    for (int i = 0; i < 1200 && transport.find(part) == 0; ++i) loop.advance(50 * kMillisecond);
    EXPECT_NE(transport.find(part), 0) << "no request for " << part << " in "
                                       << testing::PrintToString(transport.history);
    return transport.find(part);
  }

  void reply(std::string_view part, HttpResponse response) {
    transport.finish(await(part), std::move(response));
    loop.advance();
  }

  ManualLoop loop;
  ManualTransport transport;
  ApiServer server{loop, transport, 1};
};

}  // namespace reckon
