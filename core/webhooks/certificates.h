// The webhook server's CA and serving certificate, kept in Secrets, and the CA's place in the webhook configurations.
// The names are CloudNativePG's, so that either operator can take over the other's.
#pragma once

#include <vector>

#include "reckon/controller.h"

namespace reckon::webhook_pki {

constexpr std::string_view kCaSecret = "cnpg-ca-secret";
constexpr std::string_view kServingSecret = "cnpg-webhook-cert";

// Settings. Nothing is read or written unless kServing is true, which only --webhook-port makes it.
constexpr std::string_view kServing = "servesWebhooks";
constexpr std::string_view kOperatorNamespace = "OPERATOR_NAMESPACE";
constexpr std::string_view kCertificateDirectory = "WEBHOOK_CERT_DIR";

// Adds the reducer, with its rights and settings, to the controller whose webhooks are served.
Controller added_to(Controller controller);

// The webhook configurations that get the CA under these settings.
std::vector<Key> injected_configurations(const Value& config);

// Whether a caBundle holds this CA. Both are in base64.
bool bundle_holds(const Value& bundle, const Value& ca);

}  // namespace reckon::webhook_pki
