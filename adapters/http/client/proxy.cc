#include "adapters/http/client/proxy.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <optional>

#include "reckon/text.h"

namespace reckon {
namespace {

constexpr size_t kMappedBits = 96;

// An IPv4 address is held in its IPv6 form, ::ffff:a.b.c.d.
struct Ip {
  std::array<uint8_t, 16> bytes = {};

  bool is_v4() const { return shares(mapped(), kMappedBits); }
  bool is_loopback() const {
    return is_v4() ? bytes[12] == 127 : *this == Ip{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}};
  }
  bool operator==(const Ip&) const = default;

  bool shares(const Ip& other, size_t bits) const {
    for (size_t bit = 0; bit < bits; ++bit) {
      if (((bytes.at(bit / 8) ^ other.bytes.at(bit / 8)) & (0x80U >> (bit % 8))) != 0) return false;
    }
    return true;
  }

  static Ip mapped() { return {{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF}}; }

  static std::optional<Ip> parse(std::string_view text) {
    const std::string terminated(text);
    Ip ip = mapped();
    const bool valid = inet_pton(AF_INET, terminated.c_str(), &ip.bytes[12]) == 1 ||
                       inet_pton(AF_INET6, terminated.c_str(), ip.bytes.data()) == 1;
    return valid ? std::optional(ip) : std::nullopt;
  }
};

std::string_view without_brackets(std::string_view host) {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

bool in_network(const Ip& ip, std::string_view address, std::string_view length) {
  const std::optional<Ip> network = Ip::parse(address);
  size_t bits = 0;
  const auto [end, error] = std::from_chars(length.begin(), length.end(), bits);
  if (!network || error != std::errc() || end != length.end() || bits > 128) return false;
  if (address.find(':') == std::string_view::npos) bits += kMappedBits;
  return bits <= 128 && network->is_v4() == ip.is_v4() && ip.shares(*network, bits);
}

// `entry` and `host` are in lower case.
bool names(std::string_view entry, std::string_view host, std::string_view port) {
  if (entry == "*") return true;
  const std::optional<Ip> ip = Ip::parse(host);
  if (const size_t slash = entry.find('/'); slash != std::string_view::npos)
    return ip && in_network(*ip, entry.substr(0, slash), entry.substr(slash + 1));
  if (const size_t colon = entry.rfind(':'); colon != std::string_view::npos && !Ip::parse(entry)) {
    if (colon + 1 < entry.size() && entry.substr(colon + 1) != port) return false;
    entry = without_brackets(entry.substr(0, colon));
  }
  if (ip) return ip == Ip::parse(entry);
  if (entry.starts_with("*.")) entry.remove_prefix(1);
  if (entry.starts_with('.')) return host.ends_with(entry);
  return !entry.empty() && (host == entry || host.ends_with("." + std::string(entry)));
}

std::string variable(const std::string& name) {
  for (const std::string& spelling : {name, to_lower(name)}) {
    if (const char* value = std::getenv(spelling.c_str()); value != nullptr && *value != 0) return value;
  }
  return {};
}

}  // namespace

bool bypasses_proxy(const ServerAddress& server, std::string_view no_proxy) {
  const std::string host = to_lower(without_brackets(server.host));
  if (host == "localhost" || Ip::parse(host).value_or(Ip()).is_loopback()) return true;
  return std::ranges::any_of(split(no_proxy, ','),
                             [&](std::string_view entry) { return names(to_lower(trim(entry)), host, server.port); });
}

std::string proxy_for(const ClusterConfig& config) {
  if (config.is_pod) return {};
  const ServerAddress server = parse_server_address(config.server).value_or(ServerAddress());
  std::string proxy = config.proxy_url;
  if (proxy.empty() && !bypasses_proxy(server, variable("NO_PROXY")))
    proxy = variable(server.has_tls() ? "HTTPS_PROXY" : "HTTP_PROXY");
  if (proxy.empty()) return {};
  const size_t end = proxy.find("://");
  if (end == std::string::npos) return "http://" + proxy;
  const std::string scheme = to_lower(proxy.substr(0, end));
  return (scheme == "socks5" ? "socks5h" : scheme) + proxy.substr(end);  // The proxy looks the name up.
}

}  // namespace reckon
