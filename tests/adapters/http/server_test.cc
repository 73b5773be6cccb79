#include "adapters/http/server/server.h"

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <poll.h>
#include <sys/socket.h>

#include <future>
#include <set>
#include <thread>

#include "reckon/json.h"
#include "store/io/files.h"

namespace reckon {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

constexpr int kPatienceMs = 20'000;

class Client {
 public:
  explicit Client(const HttpServer& server) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    const sockaddr_in to{AF_INET, htons(server.address().port), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(socket_.get(), reinterpret_cast<const sockaddr*>(&to), sizeof to), 0);
  }

  Client& say(std::string_view text) {
    send(socket_.get(), text.data(), text.size(), MSG_NOSIGNAL);
    return *this;
  }

  bool has_news(int wait_ms) {
    pollfd wanted{socket_.get(), POLLIN};
    return poll(&wanted, 1, wait_ms) == 1;
  }

  std::string until_closed() {
    std::string all;
    for (char piece[4096]; has_news(kPatienceMs);) {
      const ssize_t count = recv(socket_.get(), piece, sizeof piece, 0);
      if (count <= 0) return all;
      all.append(piece, count);
    }
    return "still open";
  }

 private:
  Descriptor socket_;
};

HttpServer::Response echo(const HttpServer::Request& request) {
  if (request.path == "/throw") throw std::runtime_error("oops");
  const auto query = request.query.find("q");
  return {200, request.method + " " + request.path + " " + (query != request.query.end() ? query->second : "") + " " +
                   request.headers.at("host") + " " + request.body};
}

std::unique_ptr<HttpServer> serve(HttpServer::Options options, HttpServer::Handler handler = echo) {
  options.address = {"127.0.0.1", 0};
  return HttpServer::start(std::move(options), std::move(handler)).value();
}

std::string get(const HttpServer& server, const std::string& path) {
  return Client(server).say("GET " + path + " HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n").until_closed();
}

const std::string kPost = "POST /p HTTP/1.1\r\nHost: h\r\nConnection: close\r\n";

TEST(HttpServer, HandsOverTheDecodedRequest) {
  for (const bool concurrent : {true, false}) {
    const auto server = serve({.concurrent = concurrent});
    EXPECT_THAT(get(*server, "/a%20b?q=x%3Dy"), EndsWith("GET /a b x=y h "));
    EXPECT_THAT(Client(*server).say(kPost + "Content-Length: 2\r\n\r\nhi").until_closed(), EndsWith("POST /p  h hi"));
    EXPECT_THAT(get(*server, "/throw"), StartsWith("HTTP/1.1 500"));
  }
}

TEST(HttpServer, RefusesLargeAndMalformedRequests) {
  const auto server = serve({.body_limit = 4});
  EXPECT_THAT(Client(*server).say(kPost + "Content-Length: 5\r\n\r\n").until_closed(), StartsWith("HTTP/1.1 413"));
  const std::string chunked = kPost + "Transfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n";
  EXPECT_THAT(Client(*server).say(chunked + "2\r\nde\r\n0\r\n\r\n").until_closed(), StartsWith("HTTP/1.1 413"));
  EXPECT_THAT(Client(*server).say(chunked + "1\r\nd\r\n0\r\n\r\n").until_closed(), EndsWith("abcd"));
  EXPECT_THAT(Client(*server).say(kPost + "Content-Length: x\r\n\r\n").until_closed(), StartsWith("HTTP/1.1 400"));
}

TEST(HttpServer, CutsOffARequestThatTrickles) {
  const auto server = serve({.request_timeout = 100 * kMillisecond});
  Client slow(*server);
  slow.say(kPost + "Content-Length: 10000\r\n\r\n");
  int bytes = 0;
  while (!slow.say("x").has_news(20) && bytes < 1000) ++bytes;
  EXPECT_LT(bytes, 1000);
  EXPECT_EQ(slow.until_closed(), "");
}

TEST(HttpServer, MakesRoomByClosingTheLongestWaiting) {
  const auto server = serve({.request_timeout = kHour, .connection_limit = 3});
  Client silent[] = {Client(*server), Client(*server), Client(*server)};
  EXPECT_THAT(get(*server, "/"), StartsWith("HTTP/1.1 200"));
  EXPECT_EQ(silent[0].until_closed(), "");
  EXPECT_FALSE(silent[2].has_news(0));
}

TEST(HttpServer, ABlockedHandlerHoldsUpNoOther) {
  std::promise<void> release;
  const auto server = serve({}, [&](const HttpServer::Request& request) {
    request.path == "/wait" ? release.get_future().wait() : release.set_value();
    return HttpServer::Response();
  });
  Client waiting(*server);
  waiting.say("GET /wait HTTP/1.0\r\n\r\n");
  EXPECT_THAT(get(*server, "/release"), StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(waiting.until_closed(), HasSubstr(" 200 "));
}

TEST(HttpServer, ItsThreadsReuseOneAnothersHeaps) {
  std::set<uint32_t> chunks;
  for (int i = 0; i < 20; ++i)
    std::thread([&] { chunks.insert(parse_json(R"({"a": "b"})")->identity() >> (heap::kChunkBits + 1)); }).join();
  EXPECT_EQ(chunks.size(), 1);
}

TEST(HttpServer, NamesAnAddressThatItCannotUse) {
  const auto first = serve({});
  EXPECT_THAT(HttpServer::start({first->address()}, echo).error().message, HasSubstr(first->address().to_string()));
  for (const char* good : {":8080", "localhost:1", "[::1]:65535"})
    EXPECT_EQ(ListenAddress::parse(good)->to_string(), good);
  for (const char* bad : {"", "8080", "a:", "a:65536", "a:-1", "::1:80", "a:80x"})
    EXPECT_FALSE(ListenAddress::parse(bad)) << bad;
}

}  // namespace
}  // namespace reckon
