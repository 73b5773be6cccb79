#pragma once

#include "adapters/http/server.h"
#include "store/files.h"

namespace reckon {

// A listening TCP socket. `address` gets the port that was bound.
Result<Descriptor> listen_on(ListenAddress& address);

}  // namespace reckon
