#include "replay/import/scratch.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

namespace reckon {
namespace {

constexpr size_t kMostBytesInMemory = size_t{4} << 20;

std::string temporary_folder() {
  const char* named = std::getenv("TMPDIR");
  return named != nullptr && *named != '\0' ? named : "/tmp";
}

tl::unexpected<Error> with_folder_advice(const Error& error) {
  return fail(with_advice(error, "large inputs need scratch space, so set TMPDIR to a folder with room"));
}

class ScratchBlocks : public Blocks {
 public:
  Result<std::optional<Block>> next(const BlockKey& from) override {
    const auto found = extents_.lower_bound(from);
    if (found == extents_.end()) return std::nullopt;
    Result<std::string> bytes = scratch_.read(found->second);
    RECKON_TRY(bytes);
    return Block{found->first, std::move(*bytes)};
  }

  Result<void> put(const BlockKey& key, std::string_view bytes) override {
    const Result<ScratchFile::Extent> extent = scratch_.append(bytes);
    RECKON_TRY(extent);
    extents_[key] = *extent;
    return {};
  }

  Result<void> sync() override { return {}; }
  Result<void> cut() override { return {}; }
  Result<void> trim(uint64_t /*first_kept*/) override { return {}; }

 private:
  ScratchFile scratch_;
  std::map<BlockKey, ScratchFile::Extent> extents_;
};

}  // namespace

Result<ScratchFile::Extent> ScratchFile::append(std::string_view bytes) {
  if (!file_ && size_ + bytes.size() > kMostBytesInMemory) {
    std::string path = temporary_folder() + "/reckon-XXXXXX";
    file_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
    if (!file_) return with_folder_advice(system_failure("make a file in", temporary_folder()).value());
    unlink(path.c_str());
  }
  if (!file_) {
    memory_ += bytes;
  } else if (const Result<void> written = write_all(file_.get(), bytes, temporary_folder()); !written) {
    return with_folder_advice(written.error());
  }
  size_ += bytes.size();
  return Extent{size_ - bytes.size(), bytes.size()};
}

Result<std::string> ScratchFile::read(const Extent& extent) const {
  if (extent.offset < memory_.size()) return memory_.substr(extent.offset, extent.size);
  std::string bytes(extent.size, '\0');
  if (pread(file_.get(), bytes.data(), bytes.size(), extent.offset - memory_.size()) != std::ssize(bytes))
    return system_failure("read back a scratch file in", temporary_folder());
  return bytes;
}

LogStorage scratch_log() { return {std::make_shared<ScratchBlocks>(), Seal(random_bytes(Seal::kKeyBytes))}; }

}  // namespace reckon
