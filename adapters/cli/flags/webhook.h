#pragma once

#include "adapters/cli/command.h"
#include "adapters/webhooks/webhook_server.h"

namespace reckon {

constexpr Flag kWebhookPortFlag{"webhook-port", "PORT",
                                "Serve admission webhooks over HTTPS on this port (default 0: none)"};
constexpr Flag kWebhookHostFlag{"webhook-bind-address", "HOST", "The interface for --webhook-port (default all)"};

// Null unless the flags name a port. See WebhookServer::start().
Result<std::unique_ptr<WebhookServer>> start_webhooks(const Arguments& arguments,
                                                      std::span<const Controller> controllers, EngineSettings& settings,
                                                      Loop& loop);

}  // namespace reckon
