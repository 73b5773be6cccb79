#include "adapters/monitoring/profile/pprof.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <span>

#include "reckon/clock.h"
#include "store/io/files.h"

namespace reckon {
namespace {

constexpr int64_t kNanosecondsPerTick = 1000;

std::string demangled(const char* symbol) {
  char* readable = abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr);
  std::string name = readable != nullptr ? readable : symbol;
  std::free(readable);
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (size_t at = name.find(kAnonymous); at != name.npos; at = name.find(kAnonymous, at))
    name.erase(at, kAnonymous.size());
  return name;
}

// The executable's functions, most of which dladdr() cannot see.
class Symbols {
 public:
  Symbols() {
    const Descriptor file(open("/proc/self/exe", O_RDONLY | O_CLOEXEC));
    size_ = std::max<off_t>(lseek(file.get(), 0, SEEK_END), 0);
    mapping_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (mapping_ == MAP_FAILED) return;
    const ElfW(Ehdr)& header = *at<ElfW(Ehdr)>(0);
    const std::span sections(at<ElfW(Shdr)>(header.e_shoff), header.e_shnum);
    for (const ElfW(Shdr) & section : sections) {
      if (section.sh_type != SHT_SYMTAB) continue;
      names_ = at<char>(sections[section.sh_link].sh_offset);
      for (const ElfW(Sym) & symbol :
           std::span(at<ElfW(Sym)>(section.sh_offset), section.sh_size / sizeof(ElfW(Sym)))) {
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0) functions_.push_back(&symbol);
      }
    }
    std::ranges::sort(functions_, {}, &ElfW(Sym)::st_value);
  }
  Symbols(const Symbols&) = delete;
  Symbols& operator=(const Symbols&) = delete;
  ~Symbols() {
    if (mapping_ != MAP_FAILED) munmap(mapping_, size_);
  }

  // As the linker spells it; or the library, in brackets.
  std::string symbol_at(const void* address) const {
    Dl_info info{};
    link_map* object = nullptr;
    if (dladdr1(address, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0) return "[unknown]";
    const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - object->l_addr;
    const auto later = std::ranges::upper_bound(functions_, offset, {}, &ElfW(Sym)::st_value);
    if (object->l_prev == nullptr && later != functions_.begin()) {
      const ElfW(Sym)& symbol = **(later - 1);
      if (offset < symbol.st_value + symbol.st_size) return names_ + symbol.st_name;
    }
    const std::string_view path = info.dli_fname;
    return info.dli_sname != nullptr ? info.dli_sname : fmt::format("[{}]", path.substr(path.rfind('/') + 1));
  }

 private:
  template <typename T>
  const T* at(size_t offset) const {
    return reinterpret_cast<const T*>(static_cast<const char*>(mapping_) + offset);
  }

  void* mapping_ = MAP_FAILED;
  size_t size_ = 0;
  const char* names_ = nullptr;
  std::vector<const ElfW(Sym)*> functions_;
};

// A protocol buffer.
class Message {
 public:
  Message& number(int field, uint64_t value) { return varint(field << 3).varint(value); }
  Message& text(int field, std::string_view value) {
    varint((field << 3) | 2).varint(value.size()).bytes_.append(value);
    return *this;
  }
  Message& message(int field, const Message& value) { return text(field, value.bytes_); }
  const std::string& bytes() const { return bytes_; }

 private:
  Message& varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
    bytes_ += static_cast<char>(value);
    return *this;
  }

  std::string bytes_;
};

// Each function has one location, with the same number. Parts of a message have their field numbers in order.
class Encoder {
 public:
  std::string encode(const Profile& profile) {
    constexpr int kHasFunctions = 7;
    string("");
    out_.message(kSampleType, measure(profile.count)).message(kSampleType, measure(profile.amount));
    out_.message(kMapping, Message().number(1, 1).number(5, string("reckon")).number(kHasFunctions, 1));
    for (const Profile::Sample& sample : profile.samples) {
      Message encoded;
      for (void* address : sample.stack) encoded.number(1, location(address));
      if (sample.stack.empty()) encoded.number(1, function("[C libraries and start-up]"));
      out_.message(kSample, encoded.number(2, sample.count).number(2, sample.amount));
    }
    out_.number(kTime, (wall_time() - profile.length) * kNanosecondsPerTick)
        .number(kLength, profile.length * kNanosecondsPerTick);
    return out_.message(kPeriodType, measure(profile.amount)).number(kPeriod, profile.period).bytes();
  }

 private:
  enum Field : uint8_t {
    kSampleType = 1,
    kSample,
    kMapping,
    kLocation,
    kFunction,
    kString,
    kTime = 9,
    kLength,
    kPeriodType,
    kPeriod
  };

  uint64_t string(std::string_view text) {
    const auto [entry, added] = strings_.try_emplace(std::string(text), strings_.size());
    if (added) out_.text(kString, text);
    return entry->second;
  }

  Message measure(const Profile::Measure& what) {
    return Message().number(1, string(what.name)).number(2, string(what.unit));
  }

  uint64_t function(const std::string& symbol) {
    const auto [entry, added] = functions_.try_emplace(symbol, functions_.size() + 1);
    const uint64_t id = entry->second;
    if (!added) return id;
    // Given the same text twice, pprof drops the parameters and template arguments.
    const uint64_t name = string(demangled(symbol.c_str()));
    out_.message(kFunction, Message().number(1, id).number(2, name).number(3, name));
    out_.message(kLocation, Message().number(1, id).number(2, 1).message(4, Message().number(1, id)));
    return id;
  }

  uint64_t location(void* return_address) {
    uint64_t& id = locations_[return_address];
    if (id == 0) id = function(symbols_.symbol_at(static_cast<char*>(return_address) - 1));
    return id;
  }

  Symbols symbols_;
  Message out_;
  std::map<std::string, uint64_t> strings_;
  std::map<std::string, uint64_t> functions_;
  std::map<void*, uint64_t> locations_;
};

}  // namespace

std::string encode_profile(const Profile& profile) { return Encoder().encode(profile); }

}  // namespace reckon
