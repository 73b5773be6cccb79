#pragma once

#include <cstdint>
#include <memory>

#include "adapters/kube/credentials.h"
#include "adapters/kube/transport.h"
#include "adapters/system/event_loop.h"

namespace reckon {

// A quiet transport has one connection. A busy one keeps lists, watches and the rest apart, and batches the last two.
enum class Connections : uint8_t { kOne, kBusy };

// HTTP/2 where the server offers it. Each transport has connections of its own.
std::unique_ptr<Transport> make_curl_transport(EventLoop& loop, std::shared_ptr<Credentials> credentials,
                                               Connections connections);

}  // namespace reckon
