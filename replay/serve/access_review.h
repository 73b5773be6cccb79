// k9s asks what it may do before it lists anything.
#pragma once

#include <string_view>

#include "replay/serve/kubernetes_api.h"

namespace reckon {

constexpr std::string_view kAccessReviewPath = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";

// Allows get, list and watch. The review is JSON, or protobuf as client-go sends it.
KubernetesApi::Reply review_access(std::string_view body);

}  // namespace reckon
