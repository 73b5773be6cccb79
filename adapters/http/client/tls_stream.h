// Private to the transport.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "adapters/http/client/carrier.h"
#include "adapters/system/event_loop.h"
#include "reckon/function_ref.h"

namespace reckon {

// A TLS connection for HTTP/2, read and written a whole batch to a system call. It can pass an HTTP or SOCKS proxy,
// but not one that itself speaks TLS.
class TlsStream {
 public:
  enum class State : uint8_t { kConnecting, kOpen, kFailed };

  // `ready` is called from the loop when the state changes or there is something to read. It must not destroy this.
  static std::unique_ptr<TlsStream> open(EventLoop& loop, const ClusterConfig& config, const TlsMaterial& tls,
                                         std::function<void()> ready);
  virtual ~TlsStream() = default;

  virtual State state() const = 0;
  virtual const TransferFailure& failure() const = 0;

  // Hands over a bounded amount of what has arrived.
  virtual void read(FunctionRef<void(std::string_view)> take) = 0;

  // What the socket does not take at once is kept, and sent when it does.
  virtual void write(std::string_view data) = 0;
  virtual bool backed_up() const = 0;
};

}  // namespace reckon
