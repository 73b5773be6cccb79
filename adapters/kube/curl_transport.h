#pragma once

#include <cstdint>
#include <memory>

#include "adapters/kube/credentials.h"
#include "adapters/kube/transport.h"
#include "adapters/system/event_loop.h"

namespace reckon {

// libcurl polls every request of a connection for each packet on it, so busy clusters keep their watches apart.
enum class Connections : uint8_t { kOne, kWatchesApart };

// HTTP/2 where the server offers it. Each transport has connections of its own.
std::unique_ptr<Transport> make_curl_transport(EventLoop& loop, std::shared_ptr<Credentials> credentials,
                                               Connections connections);

}  // namespace reckon
