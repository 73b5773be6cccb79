// Private to the transport.
#pragma once

#include "adapters/http/client/carrier.h"
#include "adapters/system/event_loop.h"

namespace reckon {

// For the busy traffic, watches and writes. libcurl's own transfers cost several system calls for each request, and
// visit every request of a connection for each packet. This sends a batch with one call, and reads one with another.
// It speaks only HTTP/2, on a TlsStream.
std::unique_ptr<Carrier> make_http2_carrier(EventLoop& loop, const ClusterConfig& config, const TlsMaterial& tls,
                                            Carrier::Owner& owner);

}  // namespace reckon
