// One zstd stream that runs across blocks, so that a block of two records compresses as well as one of thousands.
#pragma once

#include <memory>
#include <string>
#include <string_view>

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace reckon {

class Compressor {
 public:
  Compressor();
  void restart();

  // All of `plain` can be read back from what has been appended so far.
  void append(std::string_view plain, std::string& out);

 private:
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> context_;
};

class Decompressor {
 public:
  Decompressor();
  void restart();

  // Replaces `out`. Throws Malformed.
  void expand(std::string_view compressed, std::string& out);

 private:
  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> context_;
};

}  // namespace reckon
