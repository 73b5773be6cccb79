#include "adapters/auth/credentials.h"

#include <algorithm>
#include <limits>

#include "reckon/text.h"
#include "store/io/files.h"

namespace reckon {
namespace {

constexpr Duration kFileLifetime = kMinute;
constexpr Duration kShortestLifetime = kSecond;
constexpr Duration kPluginLimit = kMinute;
constexpr Duration kExpiryMargin = 10 * kSecond;

Result<void> load(const Material& material, std::string& into) {
  if (material.empty()) return {};
  const Result<std::string> content = material.path.empty() ? material.data : read_file(material.path);
  RECKON_TRY(content);
  if (trim(*content).empty()) return fail(material.path + " is empty");
  into = *content;
  return {};
}

}  // namespace

Result<std::shared_ptr<const Identity>> Credentials::current(const std::shared_ptr<Listener>& ready) {
  if (loop_.now() > good_until_) {
    if (config_.exec) {
      if (waiting_.empty()) start_plugin();
      const auto is_ready = [&](const std::weak_ptr<Listener>& listener) { return listener.lock() == ready; };
      if (std::ranges::none_of(waiting_, is_ready)) waiting_.push_back(ready);
      return nullptr;
    }
    adopt(ExecCredential());
  }
  if (!identity_) return fail(error_);
  return identity_;
}

void Credentials::rejected(const std::shared_ptr<const Identity>& identity) {
  if (identity == identity_) good_until_ = std::min(good_until_, renewed_at_ + kShortestLifetime);
}

Result<Identity> Credentials::assemble(const ExecCredential& from_plugin) {
  Identity identity{{"", from_plugin.certificate, from_plugin.key}, config_.headers};
  RECKON_TRY(load(config_.authority, identity.tls.authority));
  RECKON_TRY(load(config_.certificate, identity.tls.certificate));
  RECKON_TRY(load(config_.key, identity.tls.key));
  if (const Result<void> loaded = load(config_.token, token_); !loaded && token_.empty()) return fail(loaded.error());
  const std::string& token = config_.exec ? from_plugin.token : token_;
  if (!is_header_text(trim(token))) return fail("the token has a control character");
  if (!token.empty()) identity.headers.push_back("Authorization: Bearer " + std::string(trim(token)));
  return identity;
}

void Credentials::adopt(const Result<ExecCredential>& from_plugin) {
  const Result<Identity> identity = from_plugin ? assemble(*from_plugin) : fail(from_plugin.error());
  renewed_at_ = loop_.now();
  if (!identity) {
    // A file may be missing for a moment while it is replaced, so the last good content stays in use.
    if (!from_plugin) identity_ = nullptr;
    error_ = identity.error();
    good_until_ = renewed_at_ + kShortestLifetime;
    return;
  }
  if (!identity_ || *identity_ != *identity) identity_ = std::make_shared<const Identity>(*identity);
  if (from_plugin->expires != 0) {
    const Duration left = from_plugin->expires - loop_.wall();
    good_until_ = renewed_at_ + std::max({left - kExpiryMargin, left / 2, kShortestLifetime});
  } else {
    good_until_ = config_.exec ? std::numeric_limits<Duration>::max() : renewed_at_ + kFileLifetime;
  }
}

void Credentials::start_plugin() {
  const auto result = std::make_shared<Result<ExecCredential>>();
  worker_.run([this, result] { *result = run_exec_plugin(*config_.exec, kPluginLimit, abandoned_); },
              [this, result] {
                adopt(*result);
                for (const std::weak_ptr<Listener>& waiter : std::exchange(waiting_, {})) {
                  if (const std::shared_ptr<Listener> listener = waiter.lock()) (*listener)();
                }
              });
}

}  // namespace reckon
