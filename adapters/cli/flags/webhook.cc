#include "adapters/cli/flags/webhook.h"

namespace reckon {

Result<std::unique_ptr<WebhookServer>> start_webhooks(const Arguments& arguments,
                                                      std::span<const Controller> controllers, EngineSettings& settings,
                                                      Loop& loop) {
  const Result<int64_t> port = arguments.integer(kWebhookPortFlag.name, 0, 0, UINT16_MAX);
  RECKON_TRY(port);
  const std::string host = arguments.text(kWebhookHostFlag.name);
  if (ListenAddress::parse(host))
    return fail("--webhook-bind-address takes only a host: give the port with --webhook-port");
  if (*port == 0) return nullptr;
  return WebhookServer::start({host, static_cast<uint16_t>(*port)}, controllers, settings, loop);
}

}  // namespace reckon
