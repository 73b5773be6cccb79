// Private to the transport: a request on its way, and what takes it there.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <string_view>

#include "adapters/auth/credentials.h"
#include "reckon/http.h"

namespace reckon {

class Carrier;

// A connection that sat idle for longer may have died unnoticed.
constexpr Duration kLongestIdle = 30 * kSecond;
constexpr Duration kLongestConnect = 10 * kSecond;
constexpr Duration kLongestPodConnect = 2 * kSecond;

constexpr const char* kConnectionBroke = "the connection broke";
constexpr const char* kNoAnswerInTime = "no answer in time";
constexpr const char* kReplyTooLarge = "the reply is too large";

enum class Protocol : uint8_t { kUnknown, kHttp1, kHttp2 };

struct Transfer {
  uint64_t id = 0;
  HttpRequest request;
  Transport::Done done;
  HttpResponse response = {.sent = false};
  std::shared_ptr<const Identity> identity = {};
  Carrier* carrier = nullptr;
  bool cancelled = false;
  bool withdrawn = false;
  bool tls_failed = false;
  Protocol protocol = Protocol::kUnknown;  // What the server chose for the connection.
  std::exception_ptr thrown = {};          // By on_data, which is called through C.

  // Takes a piece of the reply's body, once the status is set. False means that the transfer must end.
  bool take(std::string_view data) noexcept;
  void set_retry_after(int64_t seconds);
  void set_date(const char* header);

  // Header values. The content type is empty if there is no body.
  std::string_view method() const;
  std::string_view accept() const;
  std::string_view content_type() const;
};

struct TransferFailure {
  std::string error;
  bool timed_out = false;
  bool tls = false;
  Protocol protocol = Protocol::kUnknown;

  void apply_to(Transfer& transfer) const {
    transfer.response.error = error;
    transfer.response.timed_out = timed_out;
    transfer.tls_failed = tls;
    transfer.protocol = protocol;
  }
};

// Connections made with one set of TLS material. Neither call may be made from a request's on_data.
class Carrier {
 public:
  class Owner {
   public:
    virtual ~Owner() = default;

    // Called from the loop, never from start(), after the carrier has let go of the transfer.
    virtual void finished(Transfer& transfer) = 0;
  };

  virtual ~Carrier() = default;
  virtual void start(Transfer& transfer) = 0;
  virtual void abandon(Transfer& transfer) = 0;

  // Call it after a batch of those.
  virtual void flush() {}
  virtual bool idle() const = 0;
};

}  // namespace reckon
