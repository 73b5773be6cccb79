#pragma once

#include <cstdint>
#include <memory>

#include "adapters/auth/credentials.h"
#include "adapters/system/event_loop.h"
#include "reckon/http.h"

namespace reckon {

// A quiet transport has one connection. A busy one keeps lists, watches and the rest apart, and with HTTP/2 it batches
// the last two. It is not for a Pod.
enum class Connections : uint8_t { kOne, kBusy };

// HTTP/2 where the server offers it. Each transport has connections of its own.
std::unique_ptr<Transport> make_curl_transport(EventLoop& loop, std::shared_ptr<Credentials> credentials,
                                               Connections connections);

}  // namespace reckon
