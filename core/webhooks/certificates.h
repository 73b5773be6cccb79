// The webhook server's CA and serving certificate, kept in Secrets, and the CA's place in the webhook configurations.
#pragma once

#include <vector>

#include "reckon/controller.h"

namespace reckon::webhook_pki {

// Settings. Nothing is read or written unless kServing is true, which only --webhook-port makes it.
constexpr std::string_view kServing = "servesWebhooks";
constexpr std::string_view kOperatorNamespace = "OPERATOR_NAMESPACE";
constexpr std::string_view kCertificateDirectory = "WEBHOOK_CERT_DIR";

// The kinds that the reconciler uses.
std::vector<Use> uses();

// The webhook configurations that get the CA under these settings.
std::vector<Key> injected_configurations(const WebhookCertificates& names, const Value& config);

// Whether a caBundle holds this CA. Both are in base64.
bool bundle_holds(const Value& bundle, const Value& ca);

}  // namespace reckon::webhook_pki
