// Private to the transport.
#pragma once

#include "adapters/http/client/carrier.h"
#include "adapters/system/event_loop.h"

namespace reckon {

// libcurl's own transfers. It reaches every server, by HTTP/2 or HTTP/1.1, and can decompress.
std::unique_ptr<Carrier> make_curl_carrier(EventLoop& loop, const ClusterConfig& config, const TlsMaterial& tls,
                                           Carrier::Owner& owner);

}  // namespace reckon
