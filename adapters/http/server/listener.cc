#include "adapters/http/server/listener.h"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <charconv>

#include "reckon/text.h"

namespace reckon {
namespace {

Result<Descriptor> listen_at(const char* host, ListenAddress& address) {
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host, std::to_string(address.port).c_str(), &wanted, &found); error != 0)
    return fail(fmt::format("cannot listen on {}: {}", printable(address.to_string()), gai_strerror(error)),
                "name an address of this machine");
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);

  Descriptor listener(socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!listener) return system_failure("listen on", address.to_string());
  const int on = 1;
  const int off = 0;
  setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (found->ai_family == AF_INET6) setsockopt(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);

  sockaddr_in6 bound{};  // The port is in the same place for both families.
  socklen_t size = sizeof bound;
  if (bind(listener.get(), found->ai_addr, found->ai_addrlen) != 0 || listen(listener.get(), SOMAXCONN) != 0 ||
      getsockname(listener.get(), reinterpret_cast<sockaddr*>(&bound), &size) != 0) {
    return system_failure("listen on", address.to_string());
  }
  address.port = ntohs(bound.sin6_port);
  return listener;
}

}  // namespace

Result<ListenAddress> ListenAddress::parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const std::string_view digits = colon == std::string_view::npos ? "" : text.substr(colon + 1);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  uint16_t port = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), port);
  if (error != std::errc() || end != digits.end() || (!bracketed && host.find(':') != std::string_view::npos))
    return fail(fmt::format("\"{}\" is not an address such as :8080 or 127.0.0.1:8080", printable(text)));
  return ListenAddress{std::string(host), port};
}

std::string ListenAddress::to_string() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

Result<Descriptor> listen_on(ListenAddress& address) {
  if (address.host == "localhost") return listen_at("127.0.0.1", address);
  if (!address.host.empty()) return listen_at(address.host.c_str(), address);
  Result<Descriptor> both_families = listen_at("::", address);
  return both_families ? std::move(both_families) : listen_at("0.0.0.0", address);
}

}  // namespace reckon
