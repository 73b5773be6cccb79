#pragma once

#include "adapters/http/server/server.h"
#include "store/io/files.h"

namespace reckon {

// A listening TCP socket. `address` gets the port that was bound.
Result<Descriptor> listen_on(ListenAddress& address);

}  // namespace reckon
