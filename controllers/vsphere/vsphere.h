// VSphereClusters and their identities: which credentials each uses, and whether its vCenter accepts them.
#pragma once

#include "reckon/controller.h"

namespace reckon::vsphere {

// Arguments: {file}. Answer: {revision, error}. The revision counts the good pairs that the file has held, and is
// absent until there is one; the error says what is wrong with the file now. The pair itself stays in the adapter.
constexpr QuestionType kCredentialsFile{"vsphere-credentials-file", QuestionType::Mode::kLive};

// Arguments: {server, thumbprint, insecure, keepAlive, checkEvery, file, uid, revision}. The last two only tell
// questions apart, so that a new cluster or a changed Secret gets a check of its own.
// Secret: {username, password} in base64, unless `file` names the credentials. Answer: {version} or {error}.
constexpr QuestionType kSession{"vsphere-session", QuestionType::Mode::kLive};

// The adapter answers a session with `file` for any other server with an error, and sends nothing.
constexpr ConfigKey kFileServers{"VSPHERE_CREDENTIALS_SERVERS", "", ConfigKey::Type::kList,
                                 "The vCenters that may get the credentials file's password (default none)",
                                 "credentials-servers"};

constexpr std::string_view kPodNamespace = "POD_NAMESPACE";

Controller controller();

}  // namespace reckon::vsphere
