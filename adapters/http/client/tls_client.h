// Private to the transport.
#pragma once

#include <openssl/types.h>

#include <memory>
#include <new>

#include "adapters/http/client/carrier.h"

namespace reckon {

struct TlsClientDeleter {
  void operator()(SSL* client) const;
};
using TlsClient = std::unique_ptr<SSL, TlsClientDeleter>;

// OpenSSL's state for one connection, before its handshake. It trusts and presents what CurlPool's handles do.
tl::expected<TlsClient, TransferFailure> make_tls_client(const ClusterConfig& config, const TlsMaterial& tls);

// For what OpenSSL allocates.
template <typename T>
T* made(T* pointer) {
  if (pointer == nullptr) throw std::bad_alloc();
  return pointer;
}

}  // namespace reckon
