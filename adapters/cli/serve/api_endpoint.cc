#include "adapters/cli/serve/api_endpoint.h"

#include <fmt/core.h>

#include <initializer_list>
#include <utility>

#include "adapters/cli/output.h"
#include "adapters/external/x509.h"
#include "reckon/clock.h"
#include "reckon/text.h"
#include "reckon/yaml.h"
#include "replay/serve/access_review.h"
#include "store/io/files.h"

namespace reckon {
namespace {

constexpr std::string_view kKubeconfigHead = "# Written by reckon serve. It works until that process ends.\n";
constexpr std::string_view kServerName = "localhost";

// kubectl sends a token only over TLS. All is PEM in base64, and the keys never leave memory.
struct Identity {
  Value authority;
  Value certificate;
  Value key;
};

Identity make_identity() {
  const auto issue = [](std::string_view usage, const Value& secret) {
    const Value arguments = Value::object({{"usage", usage},
                                           {"commonName", fmt::format("reckon serve {}", usage)},
                                           {"dnsNames", usage == "ca" ? Value() : Value::array({kServerName})},
                                           {"notBefore", format_time(wall_time() - kHour)},
                                           {"notAfter", format_time(wall_time() + (365 * kDay))}});
    return answer_issue_certificate(arguments, secret)["secret"];
  };
  const Value authority_key = answer_make_key({}, {})["secret"];
  const Value key = answer_make_key({}, {})["secret"];
  const Value authority = issue("ca", Value::object({{"key", authority_key}}));
  return {authority,
          issue("server", Value::object({{"key", key}, {"caCertificate", authority}, {"caKey", authority_key}})), key};
}

std::string kubeconfig_for(const ListenAddress& address, const Identity& identity, std::string_view token) {
  const auto only = [](std::string_view member, std::initializer_list<Value::Member> fields) {
    return Value::array({Value::object({{"name", "reckon"}, {member, Value::object(fields)}})});
  };
  return std::string(kKubeconfigHead) +
         to_yaml(Value::object({{"apiVersion", "v1"},
                                {"kind", "Config"},
                                {"current-context", "reckon"},
                                {"contexts", only("context", {{"cluster", "reckon"}, {"user", "reckon"}})},
                                {"users", only("user", {{"token", token}})},
                                {"clusters", only("cluster", {{"server", "https://" + address.to_string()},
                                                              {"tls-server-name", kServerName},
                                                              {"certificate-authority-data", identity.authority}})}}));
}

KubernetesApi::Reply api_reply(const KubernetesApi& api, const Gate& gate, const HttpServer::Request& request) {
  if (const auto objection = Gate::objection_to(request, "https"))
    return KubernetesApi::refusal(403, "Forbidden", *objection);
  if (!gate.has_token(request))
    return KubernetesApi::refusal(401, "Unauthorized", "use the kubeconfig that this reckon serve wrote");
  if (request.method == "POST" && request.path == kAccessReviewPath) return review_access(request.body);
  if (request.method != "GET") return KubernetesApi::refusal(405, "MethodNotAllowed", "a history is read-only");
  return api.get(request.path, request.query, header_of(request, "accept"));
}

}  // namespace

Result<void> check_kubeconfig_path(const std::string& path) {
  return check_replaceable(path, "a kubeconfig that was written by reckon serve",
                           [](std::string_view head) { return head.starts_with(kKubeconfigHead); });
}

Result<std::unique_ptr<HttpServer>> serve_api(const KubernetesApi& api, const Gate& gate, uint16_t port,
                                              const std::string& kubeconfig) {
  const HttpServer::Options options{.address = {"127.0.0.1", port}, .tls = true, .connection_limit = 256};
  Result<std::unique_ptr<HttpServer>> server = HttpServer::start(options, [&](const HttpServer::Request& request) {
    KubernetesApi::Reply reply = api_reply(api, gate, request);
    return HttpServer::Response{reply.status, std::move(reply.json), "application/json", {}, std::move(reply.more)};
  });
  RECKON_TRY(server);
  const Identity identity = make_identity();
  RECKON_TRY((*server)->set_certificate(base64_decode(identity.certificate.str()).value_or(""),
                                        base64_decode(identity.key.str()).value_or("")));
  RECKON_TRY(write_file(kubeconfig, kubeconfig_for((*server)->address(), identity, gate.token())));
  return server;
}

}  // namespace reckon
