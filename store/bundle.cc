#include "store/bundle.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reckon/json.h"
#include "reckon/text.h"
#include "store/io/files.h"
#include "store/key_file.h"

namespace reckon {
namespace {

// The odd bytes show when a terminal or a text-mode transfer has had the file.
constexpr std::string_view kMagic = "\x89reckon bundle\r\n\x1a\n";
constexpr size_t kNameInMagic = 14;
constexpr size_t kLongestHead = 4096;
constexpr size_t kKeyBytes = 17;
constexpr size_t kFrameBytes = kKeyBytes + 4;
constexpr BlockKey kEndKey{UINT64_MAX, BlockPart::kRecords, UINT64_MAX};

class StreamedBlocks : public MemoryBlocks {
 public:
  explicit StreamedBlocks(BundleWriter::Output output) : output_(std::move(output)) {}

  Result<void> put(const BlockKey& key, std::string_view bytes) override {
    std::string frame = key.bytes();
    for (int shift = 0; shift < 32; shift += 8) frame += static_cast<char>(bytes.size() >> shift);
    keys += frame.substr(0, kKeyBytes);
    return output_(frame.append(bytes));
  }

  std::string keys;

 private:
  BundleWriter::Output output_;
};

std::string read_at(const Descriptor& file, uint64_t offset, size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(std::max<ssize_t>(pread(file.get(), bytes.data(), count, static_cast<off_t>(offset)), 0));
  return bytes;
}

class FileBlocks : public Blocks {
 public:
  explicit FileBlocks(Descriptor file) : file_(std::move(file)) {}

  // Returns the end block, or nothing if the frames do not lead to one at the end of the file.
  std::optional<std::string> index_from(uint64_t offset) {
    struct stat status{};
    const auto size = static_cast<uint64_t>(fstat(file_.get(), &status) == 0 ? status.st_size : 0);
    for (;;) {
      const std::string frame = read_at(file_, offset, kFrameBytes);
      const std::optional<BlockKey> key = BlockKey::from_bytes(std::string_view(frame).substr(0, kKeyBytes));
      if (frame.size() < kFrameBytes || !key) return std::nullopt;
      size_t length = 0;
      for (size_t i = kFrameBytes; i-- > kKeyBytes;) length = (length << 8) | static_cast<uint8_t>(frame[i]);
      const uint64_t start = offset + kFrameBytes;
      offset = start + length;
      if (offset > size || (!places_.empty() && *key <= places_.rbegin()->first)) return std::nullopt;
      if (*key == kEndKey) return offset == size ? std::optional(read_at(file_, start, length)) : std::nullopt;
      places_[*key] = {start, length};
    }
  }

  // The end block vouches for these.
  std::string keys() const {
    std::string all;
    for (const auto& [key, place] : places_) all += key.bytes();
    return all;
  }

  Result<std::optional<Block>> next(const BlockKey& from) override {
    const auto found = places_.lower_bound(from);
    if (found == places_.end()) return std::nullopt;
    return Block{found->first, read_at(file_, found->second.first, found->second.second)};
  }

  Result<void> put(const BlockKey& /*key*/, std::string_view /*bytes*/) override {
    return fail("a bundle cannot be changed");
  }
  Result<void> sync() override { return {}; }
  Result<void> cut() override { return {}; }
  Result<void> trim(uint64_t /*first_kept*/) override { return {}; }

 private:
  Descriptor file_;
  std::map<BlockKey, std::pair<uint64_t, size_t>> places_;
};

}  // namespace

Result<BundleWriter> BundleWriter::begin(Output output, const std::optional<std::string>& key_file) {
  const std::string log_key = random_bytes(Seal::kKeyBytes);
  const Result<Value> label = key_file ? make_label(log_key, *key_file)
                                       : Value::object({{"format", kFormatVersion}, {"key", base64_encode(log_key)}});
  RECKON_TRY(label);
  std::string head = fmt::format("{}{}\n", kMagic, to_json(*label));
  RECKON_TRY(output(head));
  return BundleWriter({std::make_shared<StreamedBlocks>(std::move(output)), Seal(log_key), !key_file}, std::move(head));
}

Result<void> BundleWriter::finish() {
  auto& blocks = static_cast<StreamedBlocks&>(*storage_.blocks);
  return blocks.put(kEndKey, storage_.seal.close("", head_ + blocks.keys));
}

bool is_bundle(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;  // Opening a pipe would use it up.
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return read_at(file, 0, kNameInMagic) == kMagic.substr(0, kNameInMagic);
}

Result<LogStorage> open_bundle(const std::string& path, const std::string& key_file) {
  const auto damaged = [&](std::string_view how) {
    return fail(fmt::format("the bundle {} is {}", path, how),
                "copy or export it again, and without a terminal (no -t) if it comes out of a Pod",
                ErrorCode::kCorrupt);
  };
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return system_failure("read", path);
  std::string head = read_at(file, 0, kLongestHead);
  const size_t end = head.find('\n', kMagic.size());
  if (!head.starts_with(kMagic) || end == std::string::npos) return damaged("garbled at its start");
  head.resize(end + 1);

  const Value label = parse_json(std::string_view(head).substr(kMagic.size())).value_or(Value());
  const bool masked = label["key"].is_string();
  RECKON_TRY(check_format(label, "the bundle " + path));
  const Result<std::string> log_key =
      masked ? base64_decode(label["key"].str()).value_or("") : log_key_in(label, key_file, "the bundle " + path);
  RECKON_TRY(log_key);

  const Seal seal(*log_key);
  const auto blocks = std::make_shared<FileBlocks>(std::move(file));
  const std::optional<std::string> last = blocks->index_from(head.size());
  if (!last) return damaged("cut short or damaged");
  if (!seal.open(*last, head + blocks->keys())) return damaged("damaged");
  return LogStorage{blocks, seal, masked};
}

}  // namespace reckon
