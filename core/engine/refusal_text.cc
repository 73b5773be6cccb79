#include "core/engine/refusal_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "reckon/text.h"

namespace reckon {
namespace {

constexpr size_t kLongestText = 1024;
constexpr int kForbiddenCode = 403;

// Strict and ill-typed patches are quoted whole, resource version and all, before the actual complaint.
std::string_view without_quoted_object(std::string_view message) {
  const size_t end = message.rfind("}\": ");
  return message.find("\"{") != std::string_view::npos && end != std::string_view::npos ? message.substr(end + 4)
                                                                                        : message;
}

bool is_rbac_denial(int code, std::string_view message) {
  return code == kForbiddenCode && message.find(" is forbidden: User ") != std::string_view::npos &&
         message.find("admission webhook") == std::string_view::npos;
}

}  // namespace

std::string refusal_text(const WriteOutcome& outcome, bool kind_has_secrets) {
  const Value& reply = outcome.reply;
  const std::string_view message = trim(reply.is_string() ? reply.str() : reply["message"].str());
  if (outcome.code == 0) return std::string(clip(message, kLongestText));

  std::vector<std::string> causes;
  for (const Value& cause : reply.at("/details/causes").items()) {
    const std::string_view detail =
        kind_has_secrets ? cause["reason"].str() : without_quoted_object(cause["message"].str());
    causes.push_back(fmt::format("{}: {}", cause["field"].str(), detail));
  }
  std::ranges::sort(causes);
  std::string detail = join(causes, "; ");
  if (causes.empty()) {
    const bool withheld = kind_has_secrets && !is_rbac_denial(outcome.code, message);
    detail = withheld ? "the message is withheld, since it may quote secrets" : without_quoted_object(message);
  }
  const std::string text =
      fmt::format("{}: {}", trim(fmt::format("{} {}", outcome.code, reply["reason"].str())), detail);
  return std::string(clip(text, kLongestText));
}

}  // namespace reckon
