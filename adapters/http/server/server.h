#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "reckon/result.h"
#include "reckon/time.h"

namespace reckon {

struct ListenAddress {
  std::string host;   // Empty means every interface.
  uint16_t port = 0;  // 0 picks a free one.

  // ":8080", "localhost:8080", "127.0.0.1:0" or "[::1]:8080".
  static Result<ListenAddress> parse(std::string_view text);
  std::string to_string() const;
};

// An HTTP/1.1 server on threads of its own, so that it answers while the engine is busy or stuck.
// A request that is too large, too slow or malformed never reaches the handler, and holds up no other.
class HttpServer {
 public:
  using Fields = std::map<std::string, std::string, std::less<>>;

  struct Request {
    std::string method;
    std::string path;  // Decoded, as are the values in `query`.
    Fields query;
    Fields headers;  // Names are in lower case.
    std::string body;
  };

  struct Response {
    int status = 200;
    std::string body = {};
    std::string content_type = "text/plain; charset=utf-8";
    Fields headers = {};

    // The rest of the body, for a concurrent server. Each call waits a moment at most, and gives more of it, or "", or
    // nothing at its end.
    std::function<std::optional<std::string>()> more = {};
  };

  // It must not touch another thread's Values. An exception becomes a 500.
  using Handler = std::function<Response(const Request&)>;

  struct Options {
    ListenAddress address;
    bool tls = false;  // 1.2 or later. Handshakes fail until set_certificate() has succeeded.
    size_t body_limit = size_t{64} << 10;
    Duration request_timeout = 5 * kSecond;  // To send a whole request, however steadily it trickles.
    Duration idle_timeout = 2 * kMinute;     // Longer than Go's clients keep a connection, so that they close first.
    size_t connection_limit = 64;            // Past it, the waiting connection that would time out first is closed.
    bool concurrent = true;                  // A thread a connection, so handlers may block. Else one thread for all.
    std::function<void(std::string_view path, int status)> on_response = {};  // Also for a body that is refused.
  };

  // It listens by the time that this returns.
  static Result<std::unique_ptr<HttpServer>> start(Options options, Handler handler);

  // Waits for the handlers that are running.
  virtual ~HttpServer() = default;

  // With the port that it got.
  virtual const ListenAddress& address() const = 0;

  // For handshakes from now on; any thread may call it. After an error the earlier certificate stays.
  virtual Result<void> set_certificate(std::string_view chain_pem, std::string_view key_pem) = 0;
};

}  // namespace reckon
