// The channel protocol of Kubernetes over a WebSocket. Without input the client sends no frame, so the reply's body is
// all that there is to it.
#include "reckon/exec.h"

#include <fmt/core.h>
#include <openssl/rand.h>

#include <array>
#include <optional>

#include "reckon/json.h"
#include "reckon/text.h"

namespace reckon {
namespace {

constexpr int kSwitchingProtocols = 101;
constexpr uint8_t kContinuation = 0;
constexpr uint8_t kFirstControlFrame = 8;
constexpr size_t kLongestMessage = 512;
enum Channel : uint8_t { kOutput = 1, kErrors, kStatus, kChannels };

struct Frame {
  uint8_t opcode;
  std::string_view payload;
};

// RFC 6455, 5.2. A server's frames are not masked.
std::optional<Frame> take_frame(std::string_view& bytes) {
  if (bytes.size() < 2) return std::nullopt;
  uint64_t length = static_cast<uint8_t>(bytes[1]) & 0x7fU;
  const size_t header = length == 126 ? 4 : length == 127 ? 10 : 2;
  if (bytes.size() < header) return std::nullopt;
  if (header > 2) length = 0;
  for (const char byte : bytes.substr(2, header - 2)) length = length << 8U | static_cast<uint8_t>(byte);
  if (bytes.size() - header < length) return std::nullopt;
  const Frame frame{static_cast<uint8_t>(static_cast<uint8_t>(bytes[0]) & 0x0fU), bytes.substr(header, length)};
  bytes.remove_prefix(header + length);
  return frame;
}

}  // namespace

HttpRequest exec_request(const PodCommand& command) {
  std::string path =
      fmt::format("/api/v1/namespaces/{}/pods/{}/exec?container={}&stdout=true&stderr=true", percent_encode(command.ns),
                  percent_encode(command.pod), percent_encode(command.container));
  for (const std::string& word : command.command) path += "&command=" + percent_encode(word);
  std::string nonce(16, 0);
  RAND_bytes(reinterpret_cast<unsigned char*>(nonce.data()), static_cast<int>(nonce.size()));
  return {.path = path,
          .headers = {"Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13",
                      "Sec-WebSocket-Key: " + base64_encode(nonce), "Sec-WebSocket-Protocol: v4.channel.k8s.io"}};
}

Result<ExecResult> exec_result(const HttpResponse& response) {
  if (response.status == 0) return fail(response.error);
  if (response.status != kSwitchingProtocols) {
    const Value message = parse_json(response.body).value_or(Value())["message"].or_else("");
    return fail(fmt::format("HTTP status {}: {}", response.status, clip(message.str(), kLongestMessage)));
  }
  std::array<std::string, kChannels> channels;
  uint8_t channel = 0;
  std::string_view rest = response.body;
  while (std::optional<Frame> frame = take_frame(rest)) {
    if (frame->opcode >= kFirstControlFrame || frame->payload.empty()) continue;
    if (frame->opcode != kContinuation) {
      channel = static_cast<uint8_t>(frame->payload.front());
      frame->payload.remove_prefix(1);
    }
    if (channel < kChannels) channels.at(channel) += frame->payload;
  }
  const Value status = parse_json(channels[kStatus]).value_or(Value());
  if (!status["status"]) return fail("the connection ended before the command did");
  const Value failure = status["status"] == "Success" ? Value() : status["message"].or_else("the command failed");
  return ExecResult{channels[kOutput], channels[kErrors], std::string(clip(failure.str(), kLongestMessage))};
}

}  // namespace reckon
