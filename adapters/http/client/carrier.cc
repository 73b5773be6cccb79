#include "adapters/http/client/carrier.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>

namespace reckon {
namespace {

constexpr size_t kLargestBody = size_t{64} << 20;
constexpr int64_t kLongestRetryAfterSeconds = 60;
constexpr int64_t kLastSecond = 253'402'300'799;  // Of the year 9999.

constexpr std::array<std::string_view, 5> kMethodNames = {"GET", "POST", "PUT", "PATCH", "DELETE"};
// An aggregated API may have nothing but plain JSON.
constexpr std::array<std::string_view, 4> kAcceptedTypes = {
    "application/json", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json",
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json",
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json"};

}  // namespace

bool Transfer::take(std::string_view data) noexcept {
  if (cancelled) return true;
  try {
    if (!request.on_data || response.status != 200) return response.body.append(data).size() <= kLargestBody;
    request.on_data(data);
    return true;
  } catch (...) {
    thrown = std::current_exception();
    return false;
  }
}

void Transfer::set_retry_after(int64_t seconds) {
  if (response.status >= 400)
    response.retry_after = std::clamp<int64_t>(seconds, 0, kLongestRetryAfterSeconds) * kSecond;
}

void Transfer::set_date(const char* header) {
  // Parsing a date costs as much as the rest of a reply's headers, and it changes only once a second.
  static thread_local std::pair<std::string, Time> last;
  if (last.first != header)
    last = {header, std::clamp<int64_t>(curl_getdate(header, nullptr), 0, kLastSecond) * kSecond};
  response.date = last.second;
}

std::string_view Transfer::method() const { return kMethodNames.at(static_cast<size_t>(request.method)); }
std::string_view Transfer::accept() const { return kAcceptedTypes.at(static_cast<size_t>(request.accept)); }

std::string_view Transfer::content_type() const {
  if (request.method == Method::kGet) return {};
  if (!request.content_type.empty()) return request.content_type;
  return request.method == Method::kPatch ? "application/merge-patch+json" : "application/json";
}

}  // namespace reckon
