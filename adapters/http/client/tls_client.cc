#include "adapters/http/client/tls_client.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "adapters/http/client/curl_pool.h"

namespace reckon {
namespace {

// A server without HTTP/2 can then say so, where it might otherwise end the handshake.
constexpr std::string_view kProtocols = "\x02h2\x08http/1.1";

template <auto release>
struct Releaser {
  void operator()(auto* pointer) const { release(pointer); }
};
template <typename T, auto release>
using Held = std::unique_ptr<T, Releaser<release>>;

Held<BIO, BIO_free> reader_of(const std::string& pem) {
  return Held<BIO, BIO_free>(made(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size()))));
}

std::vector<Held<X509, X509_free>> certificates_in(const std::string& pem) {
  std::vector<Held<X509, X509_free>> certificates;
  const auto reader = reader_of(pem);
  while (X509* next = PEM_read_bio_X509_AUX(reader.get(), nullptr, nullptr, nullptr)) certificates.emplace_back(next);
  return certificates;
}

bool trust(X509_STORE* store, const std::string& authority) {
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);  // The authority need not be a root.
  const std::string roots = authority.empty() ? roots_from_environment() : authority;
  const curl_version_info_data& system = *curl_version_info(CURLVERSION_NOW);
  if (authority.empty()) X509_STORE_load_path(store, system.capath);
  if (roots.empty()) X509_STORE_load_file(store, system.cainfo);
  const auto certificates = certificates_in(roots);
  for (const auto& certificate : certificates) X509_STORE_add_cert(store, certificate.get());
  return roots.empty() || !certificates.empty();
}

bool present(SSL* client, const TlsMaterial& tls) {
  const auto chain = certificates_in(tls.certificate);
  char no_password[] = "";  // Never prompt.
  const Held<EVP_PKEY, EVP_PKEY_free> key(
      PEM_read_bio_PrivateKey(reader_of(tls.key).get(), nullptr, nullptr, no_password));
  if (chain.empty() || !key || SSL_use_cert_and_key(client, chain[0].get(), key.get(), nullptr, 1) != 1) return false;
  for (size_t i = 1; i < chain.size(); ++i) {
    if (SSL_add1_chain_cert(client, chain[i].get()) != 1) return false;
  }
  return true;
}

bool expect_name(SSL* client, const ClusterConfig& config) {
  std::string name = config.tls_server_name;
  if (name.empty()) name = parse_server_address(config.server).value_or(ServerAddress()).host;
  if (name.starts_with('[')) name = name.substr(1, name.find_first_of("%]") - 1);
  if (name.ends_with('.')) name.pop_back();
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(client), name.c_str()) == 1) return true;
  SSL_set_hostflags(client, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  // To OpenSSL, an empty name means that any will do.
  return !name.empty() && SSL_set1_host(client, name.c_str()) == 1 &&
         SSL_set_tlsext_host_name(client, name.c_str()) == 1;
}

tl::unexpected<TransferFailure> refuse(CURLcode cause) {
  ERR_clear_error();
  return tl::unexpected(transfer_failure(cause));
}

}  // namespace

void TlsClientDeleter::operator()(SSL* client) const { SSL_free(client); }

tl::expected<TlsClient, TransferFailure> make_tls_client(const ClusterConfig& config, const TlsMaterial& tls) {
  // A context costs more than a handshake, so there is one, which trusts and presents nothing.
  static SSL_CTX* const kContext = made(SSL_CTX_new(TLS_client_method()));
  TlsClient client(made(SSL_new(kContext)));
  SSL_set_min_proto_version(client.get(), config.is_pod ? TLS1_3_VERSION : TLS1_2_VERSION);
  if (config.is_pod) SSL_set_mode(client.get(), SSL_MODE_RELEASE_BUFFERS);  // There are many, and mostly idle.
  SSL_set_verify(client.get(), config.insecure ? SSL_VERIFY_NONE : SSL_VERIFY_PEER, nullptr);
  const Held<X509_STORE, X509_STORE_free> roots(made(X509_STORE_new()));
  if (!config.insecure && !trust(roots.get(), tls.authority)) return refuse(CURLE_SSL_CACERT_BADFILE);
  SSL_set1_verify_cert_store(client.get(), roots.get());
  if (!tls.certificate.empty() && !present(client.get(), tls)) return refuse(CURLE_SSL_CERTPROBLEM);
  if (!config.is_pod && !expect_name(client.get(), config)) return refuse(CURLE_PEER_FAILED_VERIFICATION);
  const auto* protocols = reinterpret_cast<const unsigned char*>(kProtocols.data());
  if (SSL_set_alpn_protos(client.get(), protocols, kProtocols.size()) != 0) throw std::bad_alloc();
  SSL_set_connect_state(client.get());
  ERR_clear_error();  // Reading PEM to its end leaves one.
  return client;
}

}  // namespace reckon
